package demo

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

// Values of a tool's execution.taskSupport.
const (
	taskOptional = "optional"
	taskRequired = "required"
)

// Annotations that several tools share.
const (
	readOnly    = `{"readOnlyHint":true,"openWorldHint":false}`
	additive    = `{"destructiveHint":false,"openWorldHint":false}`
	destructive = `{"destructiveHint":true,"idempotentHint":true,"openWorldHint":false}`
	openWorld   = `{"destructiveHint":false,"openWorldHint":true}`
)

type tool struct {
	name, title, description string
	icons                    []protocol.JSON
	annotations              string
	input, output            string // schemas; no input means no fields
	taskSupport              string

	since, until protocol.Revision // the revisions that have what the tool needs
	managerOnly  bool

	run func(r *request, args protocol.JSON) (protocol.JSON, error)
}

// tools returns every tool, in the order that they are listed.
var tools = sync.OnceValue(func() []tool {
	return slices.Concat(orderTools(), elicitingTools(), samplingTools(), slowTools(), []tool{deliveryTool()}, managerTools(), []tool{misbehaveTool()})
})

func (t tool) inputSchema() protocol.JSON {
	return protocol.JSON(cmp.Or(t.input, `{"type":"object","properties":{},"additionalProperties":false}`)).Compact()
}

func (t tool) definition() protocol.JSON {
	return protocol.Object(
		protocol.M("name", quote(t.name)),
		protocol.M("title", quote(t.title)),
		protocol.M("description", quote(t.description)),
		protocol.M("icons", protocol.When(t.icons != nil, protocol.Array(t.icons...))),
		protocol.M("annotations", protocol.JSON(t.annotations)),
		protocol.M("execution", protocol.When(t.taskSupport != "", fill(`{"taskSupport":%s}`, quote(t.taskSupport)))),
		protocol.M("inputSchema", t.inputSchema()),
		protocol.M("outputSchema", protocol.JSON(t.output).Compact()))
}

func (r *request) offeredTools() []tool {
	manager := r.server.shop.managerMode()
	return slices.DeleteFunc(slices.Clone(tools()), func(t tool) bool {
		return r.revision < t.since || t.until != "" && r.revision > t.until || t.managerOnly && !manager
	})
}

func (r *request) listTools() (protocol.JSON, error) {
	var definitions []protocol.JSON
	for _, t := range r.offeredTools() {
		definitions = append(definitions, t.definition())
	}
	return r.page("tools", definitions)
}

func (r *request) callTool() (protocol.JSON, error) {
	offered := r.offeredTools()
	at := slices.IndexFunc(offered, func(t tool) bool { return r.params.Get("name").Is(t.name) })
	if at < 0 {
		return nil, invalidParams("Unknown tool %s", r.params.Get("name"))
	}
	t := offered[at]
	asTask, err := r.runsAsTask(t)
	switch {
	case err != nil:
		return nil, err
	case asTask:
		return r.startTask(t.call), nil
	}
	return t.call(r)
}

// runsAsTask settles whether a call becomes a task. In 2025-11-25 the client decides, and later the server.
func (r *request) runsAsTask(t tool) (bool, error) {
	switch {
	case r.revision.Modern():
		err := r.require(tasksCapability())
		if t.taskSupport == taskRequired {
			return true, err
		}
		return t.taskSupport == taskOptional && err == nil, nil
	case r.revision < protocol.Rev20251125:
		return false, nil
	}
	asked := r.params.Get("task").IsObject()
	switch {
	case asked && t.taskSupport == "":
		return false, &protocol.Error{Code: protocol.CodeMethodNotFound, Message: t.name + " cannot run as a task"}
	case !asked && t.taskSupport == taskRequired:
		return false, &protocol.Error{Code: protocol.CodeMethodNotFound, Message: t.name + " runs only as a task"}
	}
	return asked, nil
}

// call checks the arguments and runs the tool.
func (t tool) call(r *request) (protocol.JSON, error) {
	args := r.params.Get("arguments")
	if args == nil {
		args = protocol.Object()
	}
	var result protocol.JSON
	err := conform(args, t.inputSchema())
	switch {
	case err == nil:
		result, err = t.run(r, withDefaults(args, t.inputSchema()))
	case r.revision < protocol.Rev20251125 || !args.IsObject():
		err = invalidParams("Invalid arguments: %v", err)
	default:
		err = toolFailure("Invalid arguments: " + err.Error())
	}
	if reason, ok := errors.AsType[stopped](err); ok {
		return say("%s", reason)
	}
	if failure, ok := errors.AsType[toolFailure](err); ok {
		return blocks(textBlock(string(failure))).With("isError", protocol.Bool(true)), nil
	}
	return r.fit(result), err
}

func withDefaults(args, input protocol.JSON) protocol.JSON {
	for name, property := range input.Get("properties").Members() {
		if args.Get(name) == nil {
			args = args.With(name, property.Get("default"))
		}
	}
	return args
}

// conform says how a value breaks one of the server's own schemas.
func conform(value, rules protocol.JSON) error {
	validator, err := schema.Compile(rules)
	if err != nil {
		return err
	}
	var reasons []string
	for _, problem := range validator.Validate(value) {
		reasons = append(reasons, problem.String())
	}
	if reasons != nil {
		return errors.New(strings.Join(reasons, "; "))
	}
	return nil
}
