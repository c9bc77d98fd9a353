package lint

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/answers"
)

func questionRules() Topic {
	return Topic{"Elicitation, sampling and roots", []*session.Rule{
		elicitModeUndeclared, elicitSchema, elicitSecretInForm, elicitURLParams, elicitURLInsecure, elicitContent, elicitCompleteUnknown,
		samplingToolsUndeclared, samplingContextUndeclared, samplingToolResults, samplingToolChoice, rootURI,
	}}
}

const elicitationPage, samplingPage = "client/elicitation", "client/sampling"

var (
	elicitModeUndeclared = &session.Rule{
		ID: "elicit-mode-undeclared", Severity: session.Must, Since: v251125, Page: elicitationPage,
		Summary: "An elicitation uses a mode that the client declared.",
		Fix:     "Look for elicitation.form or elicitation.url first. An empty capability means forms only.",
	}
	elicitSchema = &session.Rule{
		ID: "elicit-schema", Severity: session.Must, Since: v250618, Page: elicitationPage,
		Summary: "A form is a flat object of strings, numbers, booleans and choices.",
		Fix:     "Flatten nested objects, give each field one type, and leave an optional field out of required.",
	}
	elicitSecretInForm = &session.Rule{
		ID: "elicit-secret-in-form", Severity: session.Hint, Since: v250618, Page: elicitationPage,
		Summary: "A form asks for no password, key, token or payment credential. This is a MUST, but can only be guessed from names.",
		Fix:     "Collect it on a page of your own, through a URL elicitation.",
	}
	elicitURLParams = &session.Rule{
		ID: "elicit-url-params", Severity: session.Must, Since: v251125, Page: elicitationPage,
		Summary: "A URL elicitation has a valid url and, in 2025-11-25, an elicitationId. So has each one that error -32042 lists.",
		Fix:     "Give an absolute URL and, in 2025-11-25, a unique elicitationId.",
	}
	elicitURLInsecure = &session.Rule{
		ID: "elicit-url-insecure", Severity: session.Should, Since: v251125, Page: elicitationPage,
		Summary: "An elicited URL is https, except on the local machine.",
		Fix:     "Serve the page over https.",
	}
	elicitContent = &session.Rule{
		ID: "elicit-content", Severity: session.Should, Since: v250618, Page: elicitationPage,
		Summary: "An accepted form's content fits its schema. Content in any other answer earns a hint.",
		Fix:     "Validate the form before sending it, and send content only with accept.",
	}
	elicitCompleteUnknown = &session.Rule{
		ID: "elicit-complete-unknown", Severity: session.Must, Since: v251125, Until: v251125, Page: elicitationPage,
		Summary: "A completion notice names an elicitation that was sent to this client.",
		Fix:     "Notify only the client that was asked, with the same elicitationId.",
	}
	samplingToolsUndeclared = &session.Rule{
		ID: "sampling-tools-undeclared", Severity: session.Must, Since: v251125, Page: samplingPage,
		Summary: "Sampling has tools or toolChoice only if the client declared sampling.tools.",
		Fix:     "Look for sampling.tools first, and sample without tools if it is absent.",
	}
	samplingContextUndeclared = &session.Rule{
		ID: "sampling-context-undeclared", Severity: session.Should, Since: v251125, Page: samplingPage,
		Summary: `includeContext is "none" unless the client declared sampling.context.`,
		Fix:     "Leave includeContext out.",
	}
	samplingToolResults = &session.Rule{
		ID: "sampling-tool-results", Severity: session.Must, Since: v251125, Page: samplingPage,
		Summary: "Each tool_use is answered in the next message, which holds nothing but tool results.",
		Fix:     "Follow the assistant's message with a user message that has one tool_result for each tool_use.",
	}
	samplingToolChoice = &session.Rule{
		ID: "sampling-tool-choice", Severity: session.Must, Since: v251125, Page: samplingPage,
		Summary: `The toolChoice "none" yields no tool_use, and "required" at least one.`,
		Fix:     "Pass toolChoice on to the model.",
	}
	rootURI = &session.Rule{
		ID: "root-uri", Severity: session.Must, Page: "client/roots",
		Summary: "A root is a file:// URI.",
		Fix:     "Send file:///path, not a bare path.",
	}
)

func (l *Linter) checkQuestions() {
	for _, q := range l.u.Raised {
		path := "/params"
		switch q.Via {
		case session.Pushed:
			l.checkQuestionTagged(q)
		case session.InError:
			index, _ := strconv.Atoi(q.Key)
			path = "/error/data/elicitations/" + strconv.Itoa(index-1)
		default:
			// A task repeats its questions in every poll, but raises each once.
			holder, body := l.body()
			path = schema.Pointer(holder+"/inputRequests", q.Key)
			if l.grammar.question != nil {
				l.walkAt(path, l.grammar.question, body.Get("inputRequests", q.Key))
			}
			path += "/params"
		}
		if l.u.Conn.Client.Capabilities.IsObject() && (q.Via != session.Pushed || !l.past.shared()) {
			l.checkDeclared(path, q)
		}
		if q.Kind == session.SamplingQuestion && q.Malformed != "" && q.Params.Get("messages").IsArray() {
			l.report(samplingToolResults, path+"/messages", "%s", q.Malformed)
		}
		for _, name := range answers.SecretFields(q) {
			l.report(elicitSecretInForm, schema.Pointer(path+"/requestedSchema/properties", name), "the field %s looks like a credential", quote(name))
		}
	}
}

// body returns the result or params of the message in hand, with the pointer to it.
func (l *Linter) body() (string, protocol.JSON) {
	if l.u.Message.Type == protocol.Response {
		return "/result", l.u.Message.Result
	}
	return "/params", l.u.Message.Params
}

func (l *Linter) checkDeclared(path string, q *session.Question) {
	const lacking = "%s needs the capability %s, which the client did not declare"
	switch missing := q.Undeclared; {
	case missing == "":
	case strings.HasPrefix(missing, "elicitation."):
		l.report(elicitModeUndeclared, path+"/mode", lacking, "a "+q.Kind.String()+" elicitation", missing)
	case missing == "sampling.tools":
		l.report(samplingToolsUndeclared, path+"/tools", lacking, "sampling with tools", missing)
	case q.Via == session.InResult || q.Via == session.InTask:
		l.report(mrtrUndeclared, strings.TrimSuffix(path, "/params"), lacking, q.Method, missing)
	default:
		l.reportUndeclaredUse(path, q.Method, protocol.Client, missing)
	}
	if q.Kind != session.SamplingQuestion || q.Undeclared == "sampling" {
		return
	}
	client := l.u.Conn.Client
	if declared := l.u.Params.Get("_meta", protocol.MetaCapabilities); declared != nil {
		client.Capabilities = declared
	}
	if context := q.Params.Get("includeContext"); (context.Is("thisServer") || context.Is("allServers")) && !client.Has("sampling", "context") {
		l.report(samplingContextUndeclared, path+"/includeContext", lacking, "includeContext "+string(context), "sampling.context")
	}
}

// checkAnswer judges a bare result, at a path, that answers a question.
func (l *Linter) checkAnswer(path string, q *session.Question, answer protocol.JSON) {
	if expected := l.grammar.answers[q.Method]; expected != nil && answer.IsObject() && l.walkAt(path, expected, answer) {
		l.checkAnswerFits(path, q.Method, q.Params, answer)
	}
}

func (l *Linter) checkAnswerFits(path, method string, params, answer protocol.JSON) {
	content := answer.Get("content")
	path += "/content"
	switch form := params.Get("requestedSchema"); {
	case method == protocol.CreateMessage:
		l.checkToolChoice(path, params.Get("toolChoice", "mode"), answer)
	case method != protocol.Elicit:
	case form.IsObject() && answer.Get("action").Is("accept"):
		if content == nil {
			content = noParams
		}
		l.checkValue(path, l.valueSchemaOf(form), content, elicitContent)
	case !isEmpty(content):
		l.report(elicitContent, path, "there is content, though no form was accepted").Severity = session.Hint
	}
}

func (l *Linter) checkToolChoice(path string, mode, answer protocol.JSON) {
	if mode == nil {
		return
	}
	used := slices.ContainsFunc(answer.Get("content").List(), func(block protocol.JSON) bool { return block.Get("type").Is("tool_use") })
	switch {
	case used && mode.Is("none"):
		l.report(samplingToolChoice, path, `a tool is used, though toolChoice is "none"`)
	case !used && mode.Is("required") && !answer.Get("stopReason").Is("maxTokens"):
		l.report(samplingToolChoice, path, `no tool is used, though toolChoice is "required"`)
	}
}

func (l *Linter) checkChoices(items protocol.JSON) {
	if items.Get("anyOf") == nil && (items.Get("enum") == nil || items.Get("type") == nil) {
		l.report(elicitSchema, "", `an array must be of choices: items needs "anyOf", or "type" and "enum"`)
	}
}

func (l *Linter) checkElicitedURL(value protocol.JSON) {
	address, err := url.Parse(value.Text())
	isMasked := masked(value)
	defer l.unsureIf(isMasked, ValueMasked)()
	switch {
	case isMasked && strings.HasPrefix(value.Text(), "https://"):
	case err != nil || !address.IsAbs():
		l.report(elicitURLParams, "", "%s is not an absolute URL", quote(value.Text()))
	case address.Scheme != "https" && !isLocal(address.Hostname()):
		l.report(elicitURLInsecure, "", "the URL is %s, on %s", quote(address.Scheme), quote(cmp.Or(address.Hostname(), "no host")))
	}
}

// isLocal also allows the names that are reserved for testing.
func isLocal(host string) bool { return protocol.IsLocalHost(host) || strings.HasSuffix(host, ".test") }

func (l *Linter) noteElicitationID(id protocol.JSON) { l.past.elicitations.add(digest(id.TextBytes())) }

func (l *Linter) checkCompletionNotice() {
	id := l.u.Params.Get("elicitationId")
	if l.u.Completed == nil && id.IsString() && l.past.whole() && !l.past.elicitations.has(digest(id.TextBytes())) {
		l.report(elicitCompleteUnknown, "/params/elicitationId", "no elicitation had the id %s", quote(id.Text()))
	}
}

func (l *Linter) checkRoot(uri protocol.JSON) {
	if !strings.HasPrefix(strings.ToLower(uri.Text()), "file://") {
		l.reportUnless(masked(uri), rootURI, "", "%s does not start with file://", quote(uri.Text()))
	}
}
