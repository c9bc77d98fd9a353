package lint

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

const elicitationPage, samplingPage = "client/elicitation", "client/sampling"

var (
	elicitModeUndeclared = questionRules.Rule(session.Rule{
		ID: "elicit-mode-undeclared", Severity: session.Must, Since: v251125, Page: elicitationPage + "#capabilities",
		Summary: "An elicitation uses a mode that the client declared.",
		Fix:     "Look for elicitation.form or elicitation.url first. An empty capability means forms only.",
	})
	elicitSchema = questionRules.Rule(session.Rule{
		ID: "elicit-schema", Severity: session.Must, Since: v250618, Page: elicitationPage + "#requested-schema",
		Summary: "A form is a flat object of strings, numbers, booleans and choices.",
		Fix:     "Flatten nested objects, give each field one type, and leave an optional field out of required.",
	})
	elicitSecretInForm = questionRules.Rule(session.Rule{
		ID: "elicit-secret-in-form", Severity: session.Hint, Since: v250618, Page: elicitationPage + "#user-interaction-model",
		Summary: "A form asks for no password, key, token or payment credential. This is a MUST, but can only be guessed from names.",
		Fix:     "Collect it on a page of your own, through a URL elicitation.",
	})
	elicitURLParams = questionRules.Rule(session.Rule{
		ID: "elicit-url-params", Severity: session.Must, Since: v251125, Page: elicitationPage + "#url-mode-elicitation-requests",
		Summary: "A URL elicitation has a valid url and, in 2025-11-25, an elicitationId. So has each one that error -32042 lists.",
		Fix:     "Give an absolute URL and, in 2025-11-25, a unique elicitationId.",
	})
	elicitURLInsecure = questionRules.Rule(session.Rule{
		ID: "elicit-url-insecure", Severity: session.Should, Since: v251125, Page: elicitationPage + "#safe-url-handling",
		Summary: "An elicited URL is https, except on the local machine.",
		Fix:     "Serve the page over https.",
	})
	elicitContent = questionRules.Rule(session.Rule{
		ID: "elicit-content", Severity: session.Should, Since: v250618, Page: elicitationPage + "#response-actions",
		Summary: "An accepted form's content fits its schema. Content in any other answer earns a hint.",
		Fix:     "Validate the form before sending it, and send content only with accept.",
	})
	elicitCompleteUnknown = questionRules.Rule(session.Rule{
		ID: "elicit-complete-unknown", Severity: session.Must, Since: v251125, Until: v251125, Page: elicitationPage + "#completion-notifications-for-url-mode-elicitation",
		Summary: "A completion notice names an elicitation that was sent to this client.",
		Fix:     "Notify only the client that was asked, with the same elicitationId.",
	})
	samplingToolsUndeclared = questionRules.Rule(session.Rule{
		ID: "sampling-tools-undeclared", Severity: session.Must, Since: v251125, Page: samplingPage + "#tools-in-sampling",
		Summary: "Sampling has tools or toolChoice only if the client declared sampling.tools.",
		Fix:     "Look for sampling.tools first, and sample without tools if it is absent.",
	})
	samplingContextUndeclared = questionRules.Rule(session.Rule{
		ID: "sampling-context-undeclared", Severity: session.Should, Since: v251125, Page: samplingPage + "#capabilities",
		Summary: `includeContext is "none" unless the client declared sampling.context.`,
		Fix:     "Leave includeContext out.",
	})
	samplingToolResults = questionRules.Rule(session.Rule{
		ID: "sampling-tool-results", Severity: session.Must, Since: v251125, Page: samplingPage + "#message-content-constraints",
		Summary: "Each tool_use is answered in the next message, which holds nothing but tool results.",
		Fix:     "Follow the assistant's message with a user message that has one tool_result for each tool_use.",
	})
	samplingToolChoice = questionRules.Rule(session.Rule{
		ID: "sampling-tool-choice", Severity: session.Must, Since: v251125, Page: samplingPage + "#tool-choice-modes",
		Summary: `The toolChoice "none" yields no tool_use, and "required" at least one.`,
		Fix:     "Pass toolChoice on to the model.",
	})
	rootURI = questionRules.Rule(session.Rule{
		ID: "root-uri", Severity: session.Must, Page: "client/roots#root",
		Summary: "A root is a file:// URI.",
		Fix:     "Send file:///path, not a bare path.",
	})
)

func init() { OnQuestion(checkDeclared) }

func checkDeclared(l *Linter, path string, q *session.Question) {
	const lacking = "%s needs the capability %s, which the client did not declare"
	if !l.Update.Conn.Client.Capabilities.IsObject() || q.Via == session.Pushed && l.Shared() {
		return
	}
	switch missing := q.Undeclared; {
	case missing == "":
	case strings.HasPrefix(missing, "elicitation."):
		l.Report(elicitModeUndeclared, path+"/mode", lacking, "a "+q.Kind.String()+" elicitation", missing)
	case missing == "sampling.tools":
		l.Report(samplingToolsUndeclared, path+"/tools", lacking, "sampling with tools", missing)
	case q.Via == session.InResult || q.Via == session.InTask:
		l.Report(mrtrUndeclared, strings.TrimSuffix(path, "/params"), lacking, q.Method, missing)
	default:
		reportUndeclaredUse(l, path, q.Method, protocol.Client, missing)
	}
	if q.Kind != session.SamplingQuestion || q.Undeclared == "sampling" {
		return
	}
	client := l.Update.Conn.Client
	if declared := l.Update.Params.Get("_meta", protocol.MetaCapabilities); declared != nil {
		client.Capabilities = declared
	}
	if context := q.Params.Get("includeContext"); (context.Is("thisServer") || context.Is("allServers")) && !client.Has("sampling", "context") {
		l.Report(samplingContextUndeclared, path+"/includeContext", lacking, "includeContext "+string(context), "sampling.context")
	}
}

func init() { OnQuestion(checkToolResultsFollow) }

func checkToolResultsFollow(l *Linter, path string, q *session.Question) {
	if q.Kind == session.SamplingQuestion && q.Malformed != "" && q.Params.Get("messages").IsArray() {
		l.Report(samplingToolResults, path+"/messages", "%s", q.Malformed)
	}
}

func init() { OnQuestion(checkSecretFields) }

func checkSecretFields(l *Linter, path string, q *session.Question) {
	if q.Kind != session.FormQuestion {
		return
	}
	for _, name := range secrets.FormFields(q.Params) {
		l.Report(elicitSecretInForm, schema.Pointer(path+"/requestedSchema/properties", name), "the field %s looks like a credential", Quote(name))
	}
}

// Body returns the result or params of the message being judged, with the pointer to it.
func (l *Linter) Body() (string, protocol.JSON) {
	if l.Update.Message.Type == protocol.Response {
		return "/result", l.Update.Message.Result
	}
	return "/params", l.Update.Message.Params
}

// JudgeAnswer judges a bare result, at a path, that answers a question.
func (l *Linter) JudgeAnswer(path string, q *session.Question, answer protocol.JSON) {
	if expected := l.grammar.answers[q.Method]; expected != nil && answer.IsObject() && l.walkAt(path, expected, answer) {
		checkAnswerFits(l, path, q.Method, q.Params, answer)
	}
}

func init() { OnResult(checkPushedAnswer, protocol.Elicit, protocol.CreateMessage) }

func checkPushedAnswer(l *Linter) {
	if u := l.Update; l.soundResult {
		checkAnswerFits(l, "/result", u.Method, u.Params, u.Message.Result)
	}
}

func checkAnswerFits(l *Linter, path, method string, params, answer protocol.JSON) {
	content := answer.Get("content")
	path += "/content"
	switch form := params.Get("requestedSchema"); {
	case method == protocol.CreateMessage:
		checkToolChoice(l, path, params.Get("toolChoice", "mode"), answer)
	case method != protocol.Elicit:
	case form.IsObject() && answer.Get("action").Is("accept"):
		if content == nil {
			content = noParams
		}
		checkValue(l, path, l.valueSchemaOf(form), content, elicitContent)
	case !isEmpty(content):
		l.Report(elicitContent, path, "there is content, though no form was accepted").Severity = session.Hint
	}
}

func checkToolChoice(l *Linter, path string, mode, answer protocol.JSON) {
	if mode == nil {
		return
	}
	used := slices.ContainsFunc(answer.Get("content").List(), func(block protocol.JSON) bool { return protocol.ParseBlock(block).Type == protocol.ToolUseBlock })
	switch {
	case used && mode.Is("none"):
		l.Report(samplingToolChoice, path, `a tool is used, though toolChoice is "none"`)
	case !used && mode.Is("required") && !answer.Get("stopReason").Is("maxTokens"):
		l.Report(samplingToolChoice, path, `no tool is used, though toolChoice is "required"`)
	}
}

func checkChoices(l *Linter, items protocol.JSON) {
	if items.Get("anyOf") == nil && (items.Get("enum") == nil || items.Get("type") == nil) {
		l.Report(elicitSchema, "", `an array must be of choices: items needs "anyOf", or "type" and "enum"`)
	}
}

func checkElicitedURL(l *Linter, value protocol.JSON) {
	address, err := url.Parse(value.Text())
	isMasked := Masked(value)
	defer l.UnsureIf(isMasked, ValueMasked)()
	switch {
	case isMasked && strings.HasPrefix(value.Text(), "https://"):
	case err != nil || !address.IsAbs():
		l.Report(elicitURLParams, "", "%s is not an absolute URL", Quote(value.Text()))
	case address.Scheme != "https" && !isLocal(address.Hostname()):
		l.Report(elicitURLInsecure, "", "the URL is %s, on %s", Quote(address.Scheme), Quote(cmp.Or(address.Hostname(), "no host")))
	}
}

// isLocal also allows the names that are reserved for testing.
func isLocal(host string) bool { return protocol.IsLocalHost(host) || strings.HasSuffix(host, ".test") }

func noteElicitationID(l *Linter, id protocol.JSON) { l.past.elicitations.add(digest(id.TextBytes())) }

func init() { OnNotification(checkCompletionNotice, protocol.ElicitationComplete) }

func checkCompletionNotice(l *Linter) {
	id := l.Update.Params.Get("elicitationId")
	if l.Update.Completed == nil && id.IsString() && l.past.whole() && !l.past.elicitations.has(digest(id.TextBytes())) {
		l.Report(elicitCompleteUnknown, "/params/elicitationId", "no elicitation had the id %s", Quote(id.Text()))
	}
}

func checkRoot(l *Linter, uri protocol.JSON) {
	if !strings.HasPrefix(strings.ToLower(uri.Text()), "file://") {
		l.ReportUnless(Masked(uri), rootURI, "", "%s does not start with file://", Quote(uri.Text()))
	}
}
