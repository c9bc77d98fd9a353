package lint

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func messageRules() Topic {
	return Topic{"Messages", []*session.Rule{
		jsonInvalid, stdioNoise, jsonrpcVersion, messageShape, idType, idReused, responseUnmatched, responseShape,
		batchForbidden, methodNotInRevision, errorCodeReserved, errorCodeUnusual, errorDataMissing, metaKeyFormat,
	}}
}

var (
	jsonInvalid = &session.Rule{
		ID: "json-invalid", Severity: session.Must, Page: "basic/transports",
		Summary: "Every message is valid JSON in UTF-8.",
		Fix:     "Write messages with a JSON encoder, in UTF-8, each whole on one line.",
	}
	stdioNoise = &session.Rule{
		ID: "stdio-noise", Severity: session.Must, Page: "basic/transports", ModernPage: "basic/transports/stdio",
		Summary: "Stdin and stdout carry only JSON-RPC messages.",
		Fix:     "Write it to stderr.",
	}
	jsonrpcVersion = &session.Rule{
		ID: "jsonrpc-version", Severity: session.Must, Page: "basic",
		Summary: `Every message is JSON-RPC, with "jsonrpc": "2.0".`,
		Fix:     `Send a request, response or notification that has "jsonrpc": "2.0".`,
	}
	messageShape = &session.Rule{
		ID: "message-shape", Severity: session.Must, Page: "schema",
		Summary: "Params and results have the members and types that the revision requires.",
		Fix:     "Add or correct the member at the path. Leave out an optional member rather than send null.",
	}
	idType = &session.Rule{
		ID: "id-type", Severity: session.Must, Page: "basic",
		Summary: "A request has a string or integer id, and a notification has none.",
		Fix:     "Give each request an integer or string id, and leave the member out of notifications.",
	}
	idReused = &session.Rule{
		ID: "id-reused", Severity: session.Must, Page: "basic",
		Summary: "A side uses a request id once in a session; from 2026-07-28, once among its open requests.",
		Fix:     "Take ids from a counter that never resets.",
	}
	responseUnmatched = &session.Rule{
		ID: "response-unmatched", Severity: session.Must, Page: "basic",
		Summary: "A response answers one open request, once.",
		Fix:     "Reply once to each request, with its id unchanged in value and type, and never to a notification.",
	}
	responseShape = &session.Rule{
		ID: "response-shape", Severity: session.Must, Page: "basic",
		Summary: "A response has either a result object, or an error with an integer code and a message.",
		Fix:     `Send only one of "result" and "error". An empty result is {}.`,
	}
	batchForbidden = &session.Rule{
		ID: "batch-forbidden", Severity: session.Must, Page: "basic",
		Summary: "Only 2025-03-26 has batches, and initialize is never in one.",
		Fix:     "Send each message by itself.",
	}
	methodNotInRevision = &session.Rule{
		ID: "method-not-in-revision", Severity: session.Should, Page: "schema",
		Summary: "A core method is used only in the revisions that define it, and by the side that they name.",
		Fix:     "Choose methods by the revision in force.",
	}
	errorCodeReserved = &session.Rule{
		ID: "error-code-reserved", Severity: session.Must, Since: v260728, Page: "basic",
		Summary: "Errors do not use -32002, -32042 or an undefined code from -32020 to -32099.",
		Fix:     "Use a standard code, or one of your own outside -32768 to -32000.",
	}
	errorCodeUnusual = &session.Rule{
		ID: "error-code-unusual", Severity: session.Hint, Page: "basic",
		Summary: "Errors avoid code 0 and, from 2026-07-28, the draft codes -32001, -32003 and -32004.",
		Fix:     "Use -32603 for an internal error. The draft codes became -32020, -32021 and -32022.",
	}
	errorDataMissing = &session.Rule{
		ID: "error-data-missing", Severity: session.Must, Since: v260728, Page: "schema",
		Summary: "Error -32022 has data.supported and data.requested, and -32021 has data.requiredCapabilities.",
		Fix:     "Add the data, which tells the client how to try again.",
	}
	metaKeyFormat = &session.Rule{
		ID: "meta-key-format", Severity: session.Must, Since: v250618, Page: "basic",
		Summary: "A _meta key is an optional dotted prefix and a slash, then a name that starts and ends with a letter or digit.",
		Fix:     "Rename the key, as in com.example/trace-id.",
	}
)

func (l *Linter) checkFraming() {
	u := l.u
	message, data := &u.Message, u.Frame.Data
	if !message.Type.IsRPC() {
		l.past.garbled[u.Frame.From] = true
		l.reportStray(bytes.TrimSpace(data))
		return
	}
	if message.Type != protocol.Batch && !message.Version.Is("2.0") {
		l.report(jsonrpcVersion, "/jsonrpc", `jsonrpc must be "2.0", but is %s`, describe(message.Version))
	}
	if u.InBatch {
		if u.Method == protocol.Initialize && message.Type == protocol.Request {
			l.report(batchForbidden, "", "initialize is in a batch")
		}
		return
	}
	switch {
	case message.Noise != nil:
		rule := stdioNoise
		if u.Frame.Exchange != 0 {
			rule = jsonInvalid
		}
		l.report(rule, "", "%s is glued to the front of this message", quote(string(message.Noise)))
	case !utf8.Valid(data):
		offset := firstInvalidByte(data)
		l.report(jsonInvalid, "", "byte 0x%02X at offset %d is not UTF-8", data[offset], offset)
	}
	if message.Type == protocol.Batch && l.revision != "" && l.revision != v250326 {
		l.report(batchForbidden, "", "%s has no batches", l.revision)
	}
}

func (l *Linter) reportStray(data []byte) {
	u := l.u
	stdio := u.Frame.Exchange == 0
	switch {
	case u.InBatch:
		l.report(jsonrpcVersion, "", "a member of the batch is %s, not a JSON-RPC message", describe(u.Message.Raw))
	case u.Message.Type == protocol.NotRPC && stdio && u.Message.Version == nil:
		l.report(stdioNoise, "", "JSON, but not JSON-RPC")
	case u.Message.Type == protocol.NotRPC:
		l.report(jsonrpcVersion, "", "JSON, but neither a request, a response nor a notification")
	case !stdio || bytes.HasPrefix(data, []byte(`{"`)):
		_, err := protocol.Check(data)
		l.report(jsonInvalid, "", "%v", err)
	case len(data) == 0:
		l.report(stdioNoise, "", "an empty line")
	default:
		l.report(stdioNoise, "", "not JSON-RPC: %s", quote(string(data)))
	}
}

func firstInvalidByte(data []byte) int {
	for offset := 0; ; {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

func (l *Linter) checkRequestID() {
	u, past := l.u, l.past
	from, key := u.Frame.From, idKey(u.Call.ID)
	if kindOf(u.Message.ID)&(aString|anInteger) == 0 {
		l.report(idType, "/id", "the id must be a string or an integer, but is %s", describe(u.Message.ID))
	}
	if u.Method == protocol.Initialize {
		// A session starts here, whatever an era probe or an earlier session used.
		clear(past.ids[protocol.Client])
		clear(past.ids[protocol.Server])
	}
	fresh := u.Method == protocol.Discover && !l.revision.Modern() || past.ids[from].add(key)
	if u.Shadowed != nil {
		past.shadowed[from].add(key)
	}
	switch {
	case fresh && u.Shadowed == nil, past.shared():
	case u.Shadowed != nil && u.Shadowed.Method != protocol.Discover && !past.holed:
		l.reportUnless(masked(u.Message.ID), idReused, "/id", "the id %s is that of %s, which is still open", describe(u.Message.ID), quote(u.Shadowed.Method))
	case !fresh && l.revision != "" && !l.revision.Modern() && !past.holed:
		l.reportUnless(masked(u.Message.ID), idReused, "/id", "the id %s was used earlier in the session", describe(u.Message.ID))
	}
}

// checkMethod checks a request or notification against its method, and returns that unless the message is no use of it.
func (l *Linter) checkMethod() *method {
	u := l.u
	m, isRequest := l.grammar.method(u.Method), u.Message.Type == protocol.Request
	expected := m.params
	switch {
	case u.Method == protocol.Discover && !l.revision.Modern(), m.senders == 0 && l.revision == "":
		return nil
	case m.senders == 0:
		l.report(methodNotInRevision, "/method", "%s does not have %s", l.revision, u.Method)
		return nil
	case !m.sentBy(u.Frame.From):
		l.report(methodNotInRevision, "/method", "only the %s sends %s", u.Frame.From.Other(), u.Method)
		return nil
	case m == l.grammar.custom:
		if !isRequest {
			expected = of(anObject)
		}
	case isRequest && m.result == nil:
		l.report(idType, "/id", "%s is a notification, but has an id", u.Method)
		return nil
	case !isRequest && m.result != nil:
		if u.Message.ID == nil {
			l.past.garbled[u.Frame.From] = true
			l.report(idType, "/id", "%s is a request, but has no id", u.Method)
		}
		return nil
	}
	params := u.Params
	if params == nil {
		params = noParams
	}
	l.walkAt("/params", expected, params)
	return m
}

var noParams = protocol.JSON("{}")

// checkResponseShape reports whether the response is a plain result or error.
func (l *Linter) checkResponseShape() bool {
	result, failure := l.u.Message.Result, l.u.Message.Error
	switch {
	case result != nil && failure != nil:
		l.report(responseShape, "", `the response has both "result" and "error"`)
	case result == nil && failure == nil:
		l.report(responseShape, "", `the response has neither "result" nor "error"`)
	case failure != nil:
		return l.walkAt("/error", l.grammar.failure, failure)
	case !result.IsObject():
		l.report(responseShape, "/result", "result must be an object, but is %s", describe(result))
	default:
		return true
	}
	return false
}

func (l *Linter) checkUnmatched() {
	u, past := l.u, l.past
	id, asker := u.Message.ID, u.Frame.From.Other()
	key := idKey(protocol.IDOf(id))
	defer l.unsureIf(masked(id), ValueMasked)()
	switch {
	case u.Message.Result == nil && (!id.Exists() || past.garbled[asker] || !past.recorded()):
	case !past.whole() || past.shadowed[asker].has(key):
	case u.Frame.From == protocol.Client && l.revision.Modern():
		l.report(modernDirection, "", "the client sent a response")
	case !id.Exists():
		if !past.garbled[asker] {
			l.report(responseUnmatched, "/id", "the result has no id, as if it answered a notification")
		}
	case past.ids[asker].has(key):
		l.report(responseUnmatched, "/id", "the request %s has been answered already", describe(id))
	case u.Conn.OpenCall(asker, protocol.ID(id.Text())) != nil, u.Conn.OpenCall(asker, protocol.IDOf(protocol.String(string(id)))) != nil:
		l.report(responseUnmatched, "/id", "the id %s has changed its type: a string and a number are different ids", describe(id))
	default:
		l.report(responseUnmatched, "/id", "no open request has the id %s", describe(id))
	}
}

func (l *Linter) checkError() {
	u := l.u
	failure := u.Message.Failure()
	code := failure.Code
	if l.revision.Modern() && !u.Conn.Revision.Modern() && !modernCode(code) {
		// Any request may be an era probe, and this may be a legacy server's refusal.
		return
	}
	if data := l.grammar.errorData[code]; data != nil {
		l.walkAt("/error", data, u.Message.Error)
	}
	switch {
	case u.Method == protocol.ReadResource && l.checkNotFoundCode(failure):
	case code == protocol.CodeResourceNotFound, code <= protocol.CodeHeaderMismatch && code >= -32099 && !modernCode(code):
		l.report(errorCodeReserved, "/error/code", "the code %d is reserved", code)
	case code == 0, l.revision.Modern() && (code == -32001 || code == -32003 || code == -32004):
		l.report(errorCodeUnusual, "/error/code", "the code %d means nothing to other implementations", code)
	}
	switch u.Method {
	case protocol.Ping:
		l.report(pingReply, "/error", "ping was answered with error %d", code)
	case protocol.Discover:
		if code == protocol.CodeMethodNotFound {
			l.report(discoverUnsupported, "/error", "server/discover was answered with error %d", code)
		}
	case protocol.CallTool:
		l.checkTaskRefusal(code)
	case protocol.CancelTask:
		l.checkCancelRefusal(code)
	}
}

// modernCode reports whether only a modern server sends the code.
func modernCode(code int64) bool {
	return code == protocol.CodeHeaderMismatch || code == protocol.CodeMissingCapability || code == protocol.CodeUnsupportedRevision
}

func (l *Linter) checkMetaKey(name, _ protocol.JSON) {
	key := name.Text()
	if problem := metaKeyProblem(key); problem != "" {
		l.reportUnless(masked(key), metaKeyFormat, schema.Pointer("", key), "the key %s %s", quote(key), problem)
	}
}

func metaKeyProblem(key string) string {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		prefix, name = "", key
	}
	for label := range strings.SplitSeq(prefix, ".") {
		if prefixed && (label == "" || !isLetter(rune(label[0])) || strings.HasSuffix(label, "-") || !madeOf(label, "-")) {
			return "has a prefix whose part " + quote(label) + " is not a letter followed by letters, digits and inner hyphens"
		}
	}
	switch {
	case name == "":
	case !madeOf(name, "-_."):
		return "has a name with more than letters, digits, hyphens, underscores and dots"
	case !isAlphanumeric(rune(name[0])) || !isAlphanumeric(rune(name[len(name)-1])):
		return "has a name that does not start and end with a letter or digit"
	}
	return ""
}
