package lint

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/session"
)

const toolsPage = "server/tools"

var (
	toolInputSchema = toolRules.Rule(session.Rule{
		ID: "tool-input-schema", Severity: session.Must, Page: "schema#tool",
		Summary: `A tool has an inputSchema, whose type is "object".`,
		Fix:     `A tool with no arguments takes {"type": "object"}.`,
	})
	schemaInvalid = toolRules.Rule(session.Rule{
		ID: "schema-invalid", Severity: session.Must, Page: "basic#schema-validation",
		Summary: "A schema is valid in the dialect that it names, or else in 2020-12. Before 2025-11-25 any dialect will do, and for an inputSchema this is a SHOULD.",
		Fix:     "Correct the keyword at the path, or name the schema's dialect in $schema.",
	})
	schemaRootUnion = toolRules.Rule(session.Rule{
		ID: "schema-root-union", Severity: session.Hint, Page: toolsPage + "#tool",
		Summary: "An inputSchema has no oneOf, anyOf or allOf at its root. That is legal, but some hosts refuse it.",
		Fix:     "Move the alternatives under one property, or make them separate tools.",
	})
	schemaBoolean = toolRules.Rule(session.Rule{
		ID: "schema-boolean", Severity: session.Hint, Page: "schema#tool",
		Summary: "A property's schema is not true or false, for which some hosts discard every tool. At a schema's top level this is a MUST until 2025-11-25.",
		Fix:     `Write {} for true, and {"not": {}} for false.`,
	})
	schemaUnportable = toolRules.Rule(session.Rule{
		ID: "schema-unportable", Severity: session.Hint, Page: "basic#json-schema-usage",
		Summary: "The official clients can compile an outputSchema, or they refuse its tool or the whole list. A pattern that is not ECMA-262 in Unicode mode is a SHOULD.",
		Fix:     `Keep to 2020-12, or name draft-07. In a pattern, escape only what needs it, and avoid named groups and \p.`,
	})
	schemaUnchecked = toolRules.Rule(session.Rule{
		ID: string(SchemaUnchecked), Severity: session.Hint, Page: "basic#json-schema-usage",
		Summary: "A schema can be used as it is: in a known dialect, with no outside reference, and within mcploupe's limits.",
		Fix:     "Use 2020-12 or draft-07, and put referenced schemas under $defs. Past a limit, nothing need be wrong.",
	})
	toolNameFormat = toolRules.Rule(session.Rule{
		ID: "tool-name-format", Severity: session.Should, Since: v251125, Page: toolsPage + "#tool-names",
		Summary: "A tool's name is 1 to 128 letters, digits, underscores, hyphens and dots.",
		Fix:     "Rename the tool, and put the name for people in title.",
	})
	toolNameDuplicate = toolRules.Rule(session.Rule{
		ID: "tool-name-duplicate", Severity: session.Should, Since: v251125, Page: toolsPage + "#tool-names",
		Summary: "No two tools have the same name.",
		Fix:     "Rename one, or register it only once.",
	})
	toolOrderUnstable = toolRules.Rule(session.Rule{
		ID: "tool-order-unstable", Severity: session.Should, Since: v260728, Page: toolsPage + "#capabilities",
		Summary: "An unchanged set of tools is listed in the same order.",
		Fix:     "Sort the tools, for example by name.",
	})
	toolOutputMismatch = toolRules.Rule(session.Rule{
		ID: "tool-output-mismatch", Severity: session.Must, Since: v250618, Page: toolsPage + "#output-schema",
		Summary: "A successful result has structuredContent that fits the tool's outputSchema. A misfit in a failed one earns a hint.",
		Fix:     "Correct the result or the schema. A failure sets isError.",
	})
	toolOutputFormat = toolRules.Rule(session.Rule{
		ID: "tool-output-format", Severity: session.Hint, Since: v250618, Page: toolsPage + "#output-schema",
		Summary: `structuredContent keeps each "format" of the outputSchema. JSON Schema does not insist, but the TypeScript clients refuse the result.`,
		Fix:     "Correct the value, or take the format out of the schema. A date-time needs a zone.",
	})
	toolOutputNoText = toolRules.Rule(session.Rule{
		ID: "tool-output-no-text", Severity: session.Should, Since: v250618, Page: toolsPage + "#structured-content",
		Summary: "Structured content is also given as JSON in a text block, unless it only wraps what the text says.",
		Fix:     "Add a text block that holds structuredContent serialized, for clients that read only text.",
	})
)

// Tool is what the rules need of a listed tool. It is worked out at the tool's first call.
type Tool struct {
	item *session.Item
	// TaskSupport is that of protocol.Definition.
	TaskSupport string
	output      *valueSchema
	marks       []protocol.HeaderMark
}

// ToolOf returns the definition that was in force for a call, or nil if that is not known.
func (l *Linter) ToolOf(call *session.Call) *Tool {
	if known, inForce := l.latestTool(call); inForce {
		return known
	}
	return nil
}

// latestTool returns the latest definition of a call's tool, if there is one, and whether that was in force for it.
func (l *Linter) latestTool(call *session.Call) (latest *Tool, inForce bool) {
	state := l.Update.State
	list := state.Catalog[protocol.Tools]
	item := list.Find(call.Name)
	if item == nil {
		return nil, false
	}
	// Another connection may be to another build of the server, unless a tap has them side by side.
	sameBuild := state.Entry(list.Seq).Conn == state.Entry(call.Request).Conn || l.Shared()
	known := l.past.tools[call.Name]
	if known == nil || known.item != item {
		known = &Tool{item: item, TaskSupport: item.TaskSupport()}
		known.marks, _ = protocol.HeaderMarks(item.Raw.Get("inputSchema"))
		if output := item.Raw.Get("outputSchema"); output.IsObject() {
			known.output = l.valueSchemaOf(output)
		}
		l.past.tools[call.Name] = known
	}
	return known, sameBuild && !list.Stale && item.Seq <= call.Request
}

func init() { OnEntry(protocol.Tools, checkToolName) }

func checkToolName(l *Linter, index int, entry protocol.JSON) {
	const longest = 128
	value := entry.Get("name")
	var problem string
	switch name := value.Text(); {
	case !value.IsString():
		return
	case name == "":
		problem = "the name is empty"
	case !madeOf(name, "_-."):
		at := bytes.IndexFunc([]byte(name), func(r rune) bool { return !madeOf(string(r), "_-.") })
		odd, _ := utf8.DecodeRuneInString(name[at:])
		problem = "the name has the character " + strconv.QuoteRune(odd)
	case len(name) > longest:
		problem = "the name has " + strconv.Itoa(len(name)) + " characters"
	}
	if problem != "" {
		l.ReportUnless(Masked(value), toolNameFormat, "/"+strconv.Itoa(index)+"/name", "%s", problem)
	}
}

func init() { OnList(protocol.Tools, checkToolList) }

func checkToolList(l *Linter, list *session.List) {
	items := list.Items[:list.Len()]
	for _, item := range items {
		if item.Key != "" && list.Find(item.Key) != item {
			finding := l.ReportUnless(Masked(item.Key), toolNameDuplicate, itemPath(item)+"/name", "%s is listed more than once", Quote(item.Key))
			finding.Item, finding.Seq = item, item.Seq
		}
	}
	before := list.Previous
	if before == nil || before.Len() != len(items) || len(items) != len(list.Items) || before.Problem != "" ||
		l.Update.State.Entry(before.Seq).Conn != l.Update.Entry.Conn ||
		slices.ContainsFunc(items, func(item *session.Item) bool { return item.Change == session.Added }) {
		return
	}
	for index, item := range items {
		if was := before.Items[index].Key; was != item.Key {
			l.Report(toolOrderUnstable, "/result/tools", "the same tools came in another order: %s is now where %s was", Quote(item.Key), Quote(was))
			return
		}
	}
}

// ToolResult is the result of a tool call, at a path in the current message.
type ToolResult struct {
	Path string
	Call *session.Call
	Raw  protocol.JSON
	protocol.Landmarks
}

func init() { OnResult(checkCallResult, protocol.CallTool) }

func checkCallResult(l *Linter) {
	if result := l.Update.Message.Result; l.soundResult || result.Get("content").IsArray() {
		runToolResultChecks(l, ToolResult{"/result", l.Update.Call.Root(), result, l.Update.Message.Body})
	}
}

// JudgeToolResult judges a tool call's result that came other than as the reply to that call.
func (l *Linter) JudgeToolResult(path string, call *session.Call, result protocol.JSON) {
	if l.walkAt(path, l.grammar.method(protocol.CallTool).result, result) {
		runToolResultChecks(l, ToolResult{path, call, result, protocol.LandmarksOf(result)})
	}
}

func runToolResultChecks(l *Linter, result ToolResult) {
	for _, check := range checks.toolResult {
		check(l, result)
	}
}

func init() { OnToolResult(checkStructuredContent) }

func checkStructuredContent(l *Linter, result ToolResult) {
	path, call, structured := result.Path, result.Call, result.StructuredContent
	failed := result.IsError.Bool()
	switch {
	case failed && structured == nil, l.Revision == "", structured != nil && !structured.IsObject() && !l.Revision.Modern():
		return
	case l.Revision < v250618:
		defer l.asForeign()()
	case !failed && structured.Exists() && !repeatedAsText(result.Raw.Get("content"), structured):
		l.Report(toolOutputNoText, path+"/content", "no text block of %s holds structuredContent as JSON", Quote(call.Name))
	}
	if failed {
		checkFailedOutput(l, path, call, structured)
	} else {
		checkOutput(l, path, call, structured)
	}
}

// checkFailedOutput is checkOutput for a result with isError, which the specification does not clearly hold to the schema.
func checkFailedOutput(l *Linter, path string, call *session.Call, structured protocol.JSON) {
	known := l.ToolOf(call)
	if known == nil || known.output == nil || known.output.masked || Masked(structured) || len(structured) > maxValidated {
		return
	}
	if validator := known.output.compiled(); validator != nil {
		if problems := validator.Validate(structured); len(problems) > 0 && !problems[0].Unchecked {
			l.Report(toolOutputMismatch, path+"/structuredContent"+problems[0].Path,
				"%s, which version 1 of the TypeScript client insists on even with isError", problems[0]).Severity = session.Hint
		}
	}
}

// checkOutput holds structured content to the tool's latest outputSchema. A misfit proves nothing if another may have been in force.
func checkOutput(l *Linter, path string, call *session.Call, structured protocol.JSON) {
	known, inForce := l.latestTool(call)
	defer l.UnsureIf(!inForce, ToolUnlisted)()
	switch list := l.Update.State.Catalog[protocol.Tools]; {
	case known == nil && structured != nil && (list == nil || list.Partial || list.Stale || list.Problem != ""):
		l.Doubt(ToolUnlisted, toolOutputMismatch, "%s gave structuredContent, but no list has its definition", Quote(call.Name))
	case known == nil || known.output == nil:
	case structured == nil:
		l.Report(toolOutputMismatch, path+"/structuredContent", "%s has an outputSchema, but its result has no structuredContent", Quote(call.Name))
	default:
		checkValue(l, path+"/structuredContent", known.output, structured, toolOutputMismatch)
	}
}

// repeatedAsText accepts any text block that starts as JSON does. Comparing the values would cost more than the rule is worth.
func repeatedAsText(content, structured protocol.JSON) bool {
	const head = 64
	for _, block := range content.Items() {
		text := protocol.ParseBlock(block).Text
		if !text.IsString() {
			continue
		}
		start := bytes.TrimLeft(text[1:min(len(text), head)], ` \ntr`)
		if kindOf(structured)&(anObject|anArray) == 0 || len(start) > 0 && (start[0] == '{' || start[0] == '[') {
			return true
		}
	}
	return wrapsText(content, structured)
}

// wrapsText reports whether structured content is an object around one value that the text blocks
// spell out, as the Python SDK's {"result": ...} is. A list has a block for each item, and null has none.
func wrapsText(content, structured protocol.JSON) bool {
	var wrapped protocol.JSON
	for _, value := range structured.RawMembers() {
		if wrapped != nil {
			return false
		}
		wrapped = value
	}
	values := []protocol.JSON{wrapped}
	if wrapped.IsArray() {
		values = wrapped.List()
	}
	values = slices.DeleteFunc(values, func(value protocol.JSON) bool { return !value.Exists() })
	for _, block := range content.Items() {
		if text := protocol.ParseBlock(block).Text; len(values) > 0 && text.IsString() && spells(text, values[0]) {
			values = values[1:]
		}
	}
	return wrapped != nil && len(values) == 0
}

// spells reports whether a string says a value: as it is, or as JSON.
func spells(text, value protocol.JSON) bool {
	if bytes.Equal(text, value) || value.IsString() && bytes.Equal(text.TextBytes(), value.TextBytes()) {
		return true
	}
	said := protocol.JSON(text.TextBytes())
	if !protocol.Valid(said) {
		return false
	}
	number, isNumber := value.Float()
	other, _ := said.Float()
	return bytes.Equal(said, value) || isNumber && kindOf(said)&aNumber != 0 && number == other
}
