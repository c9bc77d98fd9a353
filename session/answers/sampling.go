package answers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// HumanModel is the model's name in a reply that a person wrote.
const HumanModel = "human-in-the-loop"

// ToolChoice says whether a reply may call tools.
type ToolChoice string

// The modes of a request's toolChoice.
const (
	ToolsAuto     ToolChoice = "auto"
	ToolsRequired ToolChoice = "required"
	ToolsNone     ToolChoice = "none"
)

// ChoiceOf returns a request's tool choice, which some servers send as a bare string.
func ChoiceOf(q *session.Question) ToolChoice {
	choice := q.Params.Get("toolChoice")
	return ToolChoice(cmp.Or(choice.Get("mode").Text(), choice.Text(), string(ToolsAuto)))
}

// Tool is one that a sampling request offers. Its text is untrusted.
type Tool struct {
	Name, Description string
	Schema            protocol.JSON
}

// Tools returns the tools that a sampling request offers.
func Tools(q *session.Question) []Tool {
	var tools []Tool
	for _, tool := range q.Params.Get("tools").List() {
		tools = append(tools, Tool{tool.Get("name").Text(), tool.Get("description").Text(), tool.Get("inputSchema")})
	}
	return tools
}

// FindTool returns the tool of a name, or one with that name alone if there is none.
func FindTool(tools []Tool, name string) (Tool, bool) {
	if index := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name }); index >= 0 {
		return tools[index], true
	}
	return Tool{Name: name}, false
}

// ToolCall is a use of a tool within a reply.
type ToolCall struct {
	Name  string
	Input protocol.JSON
}

// Reply is an answer to sampling. An empty Model is HumanModel, and an empty StopReason follows from the content.
type Reply struct {
	Text              string
	Calls             []ToolCall
	Model, StopReason string
}

// ReplyOf reads a sampling answer, and leaves a model and stop reason that are the usual ones empty.
func ReplyOf(answer protocol.JSON) Reply {
	reply := Reply{Text: TextOf(answer.Get("content"))}
	for block := range protocol.Blocks(answer.Get("content")) {
		if block.Type == protocol.ToolUseBlock {
			reply.Calls = append(reply.Calls, ToolCall{block.Name.Text(), block.Input})
		}
	}
	if model := answer.Get("model").Text(); model != HumanModel {
		reply.Model = model
	}
	if reason := answer.Get("stopReason").Text(); reason != reply.Stop() {
		reply.StopReason = reason
	}
	return reply
}

// Stop returns the stop reason that goes out.
func (r Reply) Stop() string {
	if len(r.Calls) > 0 {
		return cmp.Or(r.StopReason, "toolUse")
	}
	return cmp.Or(r.StopReason, "endTurn")
}

// Answer builds the result. Text alone is a single block, which every revision
// reads. Tool use is always an array, which some servers count on.
func (r Reply) Answer(q *session.Question) protocol.JSON {
	content := protocol.Object(protocol.M("type", protocol.String("text")), protocol.M("text", protocol.String(r.Text)))
	if len(r.Calls) > 0 {
		blocks, nextID := []protocol.JSON{protocol.When(r.Text != "", content)}, freshIDs(q)
		for _, call := range r.Calls {
			blocks = append(blocks, protocol.Object(
				protocol.M("type", protocol.String("tool_use")), protocol.M("id", protocol.String(nextID())),
				protocol.M("name", protocol.String(call.Name)), protocol.M("input", call.input())))
		}
		content = protocol.Array(blocks...)
	}
	return protocol.Object(
		protocol.M("role", protocol.String("assistant")), protocol.M("content", content),
		protocol.M("model", protocol.String(cmp.Or(r.Model, HumanModel))), protocol.M("stopReason", protocol.String(r.Stop())))
}

func (c ToolCall) input() protocol.JSON {
	if c.Input == nil {
		return protocol.Object()
	}
	return c.Input
}

// freshIDs yields tool use ids that the conversation does not have yet, the same ones each time.
func freshIDs(q *session.Question) func() string {
	taken, number := map[string]bool{}, 0
	for _, message := range q.Params.Get("messages").Items() {
		for block := range protocol.Blocks(message.Get("content")) {
			taken[block.ID.Text()] = true
		}
	}
	return func() string {
		for {
			number++
			if id := "call_" + strconv.Itoa(number); !taken[id] {
				return id
			}
		}
	}
}

// CheckChoice says how a reply breaks the request's tool choice, or calls a tool that is not offered.
func (r Reply) CheckChoice(q *session.Question) error {
	tools := Tools(q)
	switch choice := ChoiceOf(q); {
	case choice == ToolsRequired && len(r.Calls) == 0:
		return errors.New("the tool choice is required, so the reply must call a tool")
	case choice == ToolsNone && len(r.Calls) > 0:
		return errors.New("the tool choice is none, so the reply must not call a tool")
	}
	for _, call := range r.Calls {
		if _, offered := FindTool(tools, call.Name); !offered {
			return fmt.Errorf("the request does not offer the tool %q", call.Name)
		}
	}
	return nil
}

// Check is CheckChoice, and also holds each call's input to its tool's schema.
func (r Reply) Check(q *session.Question) error {
	if err := r.CheckChoice(q); err != nil {
		return err
	}
	tools := Tools(q)
	for _, call := range r.Calls {
		tool, _ := FindTool(tools, call.Name)
		if err := listProblems(Problems(tool.Schema, call.input())); err != nil {
			return fmt.Errorf("in the input of %s, %w", call.Name, err)
		}
	}
	return nil
}

// TextOf joins the text of one content block or several, that of tool results included.
func TextOf(content protocol.JSON) string {
	var texts []string
	var add func(content protocol.JSON, results bool)
	add = func(content protocol.JSON, results bool) {
		for block := range protocol.Blocks(content) {
			switch {
			case block.Raw.IsString():
				texts = append(texts, block.Raw.Text())
			case block.Type == protocol.TextBlock:
				texts = append(texts, block.Text.Text())
			case block.Type == protocol.ToolResultBlock && results:
				add(block.Content, false)
			}
		}
	}
	add(content, true)
	return strings.Join(texts, "\n")
}

// Parameter is a setting of a sampling request, in words. Its text is untrusted.
type Parameter struct{ Name, Value string }

// Parameters lists all that a sampling request says besides its conversation and tools.
func Parameters(q *session.Question) []Parameter {
	var parameters []Parameter
	add := func(name, value string) { parameters = append(parameters, Parameter{name, value}) }
	for name, value := range q.Params.Members() {
		switch name {
		case "messages", "systemPrompt", "tools", "toolChoice", "_meta":
		case "modelPreferences":
			for name, preference := range value.Members() {
				if name != "hints" {
					add(name, preference.Compact().Display())
					continue
				}
				var hints []string
				for _, hint := range preference.List() {
					hints = append(hints, cmp.Or(hint.Get("name").Text(), hint.Compact().Display()))
				}
				add("model hints", strings.Join(hints, ", "))
			}
		default:
			add(name, value.Compact().Display())
		}
	}
	return parameters
}
