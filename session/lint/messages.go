package lint

import (
	"bytes"
	"net/http"
	"strings"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

var (
	jsonInvalid = messageRules.Rule(session.Rule{
		ID: "json-invalid", Severity: session.Must, Page: "basic/transports", ModernPage: "basic/transports#messages",
		Summary: "Every message is valid JSON in UTF-8.",
		Fix:     "Write messages with a JSON encoder, in UTF-8, each whole on one line.",
	})
	stdioNoise = messageRules.Rule(session.Rule{
		ID: "stdio-noise", Severity: session.Must, Page: "basic/transports#stdio", ModernPage: "basic/transports/stdio",
		Summary: "Stdin and stdout carry only JSON-RPC messages.",
		Fix:     "Write it to stderr.",
	})
	stdioFraming = messageRules.Rule(session.Rule{
		ID: "stdio-framing", Severity: session.Must, Page: "basic/transports", ModernPage: "basic/transports/stdio",
		Summary: "On stdio, a line feed ends each message, and no header comes before it.",
		Fix:     "Write the message and a line feed, and then flush.",
	})
	jsonrpcVersion = messageRules.Rule(session.Rule{
		ID: "jsonrpc-version", Severity: session.Must, Page: "basic#messages",
		Summary: `Every message is JSON-RPC, with "jsonrpc": "2.0".`,
		Fix:     `Send a request, response or notification that has "jsonrpc": "2.0".`,
	})
	messageShape = messageRules.Rule(session.Rule{
		ID: "message-shape", Severity: session.Must, Page: "schema",
		Summary: "Params and results have the members and types that the revision requires.",
		Fix:     "Add or correct the member at the path. Leave out an optional member rather than send null.",
	})
	idType = messageRules.Rule(session.Rule{
		ID: "id-type", Severity: session.Must, Page: "basic#requests",
		Summary: "A request has a string or integer id, and a notification has none.",
		Fix:     "Give each request an integer or string id, and leave the member out of notifications.",
	})
	idReused = messageRules.Rule(session.Rule{
		ID: "id-reused", Severity: session.Must, Page: "basic#requests",
		Summary: "A side uses a request id once in a session; from 2026-07-28, once among its open requests.",
		Fix:     "Take ids from a counter that never resets.",
	})
	responseUnmatched = messageRules.Rule(session.Rule{
		ID: "response-unmatched", Severity: session.Must, Page: "basic#responses",
		Summary: "A response answers one open request, once.",
		Fix:     "Reply once to each request, with its id unchanged in value and type, and never to a notification.",
	})
	responseShape = messageRules.Rule(session.Rule{
		ID: "response-shape", Severity: session.Must, Page: "basic#responses",
		Summary: "A response has either a result object, or an error with an integer code and a message.",
		Fix:     `Send only one of "result" and "error". An empty result is {}.`,
	})
	batchForbidden = messageRules.Rule(session.Rule{
		ID: "batch-forbidden", Severity: session.Must, Page: "schema#jsonrpcmessage",
		Summary: "Only 2025-03-26 has batches, and initialize is never in one.",
		Fix:     "Send each message by itself.",
	})
	methodNotInRevision = messageRules.Rule(session.Rule{
		ID: "method-not-in-revision", Severity: session.Should, Page: "schema",
		Summary: "A core method is used only in the revisions that define it, and by the side that they name.",
		Fix:     "Choose methods by the revision in force.",
	})
	errorCodeReserved = messageRules.Rule(session.Rule{
		ID: "error-code-reserved", Severity: session.Must, Since: v260728, Page: "basic#error-codes",
		Summary: "Errors do not use -32002, -32042 or an undefined code from -32020 to -32099.",
		Fix:     "Use a standard code, or one of your own outside -32768 to -32000.",
	})
	errorCodeUnusual = messageRules.Rule(session.Rule{
		ID: "error-code-unusual", Severity: session.Hint, Page: "basic#responses", ModernPage: "basic#error-codes",
		Summary: "Errors avoid code 0 and, from 2026-07-28, the draft codes -32001, -32003 and -32004.",
		Fix:     "Use -32603 for an internal error. The draft codes became -32020, -32021 and -32022.",
	})
	errorDataMissing = messageRules.Rule(session.Rule{
		ID: "error-data-missing", Severity: session.Must, Since: v260728, Page: "schema#errors",
		Summary: "Error -32022 has data.supported and data.requested, and -32021 has data.requiredCapabilities.",
		Fix:     "Add the data, which tells the client how to try again.",
	})
	metaKeyFormat = messageRules.Rule(session.Rule{
		ID: "meta-key-format", Severity: session.Must, Since: v250618, Page: "basic#meta",
		Summary: "A _meta key is an optional dotted prefix and a slash, then a name that starts and ends with a letter or digit.",
		Fix:     "Rename the key, as in com.example/trace-id.",
	})
)

func init() { onFrame(checkFraming) }

func checkFraming(l *Linter) {
	u := l.Update
	message, data := &u.Message, u.Frame.Data
	if !message.Type.IsRPC() {
		l.past.garbled[u.Frame.From] = true
		reportStray(l, bytes.TrimSpace(data))
		return
	}
	if message.Type != protocol.Batch && !message.Version.Is("2.0") {
		l.Report(jsonrpcVersion, "/jsonrpc", `jsonrpc must be "2.0", but is %s`, Describe(message.Version))
	}
	if u.InBatch {
		if u.Method == protocol.Initialize && message.Type == protocol.Request {
			l.Report(batchForbidden, "", "initialize is in a batch")
		}
		return
	}
	switch {
	case u.Unreadable != nil:
		l.Report(jsonInvalid, "", "a reply cannot be read: %s", u.Unreadable.Why)
	case message.Noise != nil:
		rule := stdioNoise
		if u.Frame.Exchange != 0 {
			rule = jsonInvalid
		}
		l.Report(rule, "", "%s is glued to the front of this message", Quote(string(message.Noise)))
	case !utf8.Valid(data):
		offset := firstInvalidByte(data)
		l.Report(jsonInvalid, "", "byte 0x%02X at offset %d is not UTF-8", data[offset], offset)
	}
	if message.Type == protocol.Batch && l.Revision != "" && l.Revision != v250326 {
		l.Report(batchForbidden, "", "%s has no batches", l.Revision)
	}
}

func reportStray(l *Linter, data []byte) {
	u := l.Update
	stdio := u.Frame.Exchange == 0
	switch {
	case u.Continuation:
	case stdio && session.EndsInLengthHeader(data):
		l.Report(stdioFraming, "", "%s", session.LengthFraming)
	case u.Unreadable != nil:
		l.Report(jsonInvalid, "", "a reply cannot be read: %s", u.Unreadable.Why)
	case u.InBatch:
		l.Report(jsonrpcVersion, "", "a member of the batch is %s, not a JSON-RPC message", Describe(u.Message.Raw))
	case u.Message.Type == protocol.NotRPC && stdio && u.Message.Version == nil:
		l.Report(stdioNoise, "", "JSON, but not JSON-RPC")
	case u.Message.Type == protocol.NotRPC:
		l.Report(jsonrpcVersion, "", "JSON, but neither a request, a response nor a notification")
	case !stdio || bytes.HasPrefix(data, []byte(`{"`)):
		_, err := protocol.Check(data)
		l.Report(jsonInvalid, "", "%v", err)
	case len(data) == 0:
		l.Report(stdioNoise, "", "an empty line")
	default:
		l.Report(stdioNoise, "", "not JSON-RPC: %s", Quote(string(data)))
	}
}

func init() { OnEvent(checkTerminated) }

func checkTerminated(l *Linter, _ protocol.Unterminated) {
	l.Report(stdioFraming, "", "no line feed follows a message, so other clients go on waiting for it")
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

func init() { onFrame(checkID) }

func checkID(l *Linter) {
	switch u := l.Update; {
	case u.Message.Type == protocol.Request:
		checkRequestID(l)
	case u.Message.Type == protocol.Notification && u.Message.ID != nil:
		l.past.garbled[u.Frame.From] = true
		l.Report(idType, "/id", "the id of %s is null", Quote(u.Method))
	}
}

func checkRequestID(l *Linter) {
	u, past := l.Update, l.past
	from, key := u.Frame.From, idKey(u.Call.ID)
	if kindOf(u.Message.ID)&(aString|anInteger) == 0 {
		l.Report(idType, "/id", "the id must be a string or an integer, but is %s", Describe(u.Message.ID))
	}
	if u.Method == protocol.Initialize {
		// A session starts here, whatever an era probe or an earlier session used.
		clear(past.ids[protocol.Client])
		clear(past.ids[protocol.Server])
	}
	fresh := u.Method == protocol.Discover && !l.Revision.Modern() || past.ids[from].add(key)
	if u.Shadowed != nil {
		past.shadowed[from].add(key)
	}
	switch {
	case fresh && u.Shadowed == nil, l.Shared():
	case u.Shadowed != nil && u.Shadowed.Method != protocol.Discover && !past.hasGap:
		l.ReportUnless(Masked(u.Message.ID), idReused, "/id", "the id %s is that of %s, which is still open", Describe(u.Message.ID), Quote(u.Shadowed.Method))
	case !fresh && l.Revision != "" && !l.Revision.Modern() && !past.hasGap:
		l.ReportUnless(Masked(u.Message.ID), idReused, "/id", "the id %s was used earlier in the session", Describe(u.Message.ID))
	}
}

// checkMethod checks a request or notification against its method, and returns that unless the message is no use of it.
func checkMethod(l *Linter) *method {
	u := l.Update
	m, isRequest := l.grammar.method(u.Method), u.Message.Type == protocol.Request
	expected := m.params
	switch {
	case u.Method == protocol.Discover && !l.Revision.Modern(), m.senders == 0 && l.Revision == "":
		return nil
	case m.senders == 0:
		l.Report(methodNotInRevision, "/method", "%s does not have %s", l.Revision, u.Method)
		return nil
	case !m.sentBy(u.Frame.From):
		l.Report(methodNotInRevision, "/method", "only the %s sends %s", u.Frame.From.Other(), u.Method)
		return nil
	case m == l.grammar.custom:
		if !isRequest {
			expected = of(anObject)
		}
	case isRequest && m.result == nil:
		l.Report(idType, "/id", "%s is a notification, but has an id", u.Method)
		return nil
	case !isRequest && m.result != nil:
		if u.Message.ID == nil {
			l.past.garbled[u.Frame.From] = true
			l.Report(idType, "/id", "%s is a request, but has no id", u.Method)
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
func checkResponseShape(l *Linter) bool {
	result, failure := l.Update.Message.Result, l.Update.Message.Error
	if l.Update.Message.Method != nil {
		l.Report(responseShape, "/method", `the response has "method", which only requests and notifications have`)
	}
	switch {
	case result != nil && failure != nil:
		l.Report(responseShape, "", `the response has both "result" and "error"`)
	case result == nil && failure == nil:
		l.Report(responseShape, "", `the response has neither "result" nor "error"`)
	case failure != nil:
		return l.walkAt("/error", l.grammar.failure, failure)
	case !result.IsObject():
		l.Report(responseShape, "/result", "result must be an object, but is %s", Describe(result))
	default:
		return true
	}
	return false
}

func checkUnmatched(l *Linter) {
	u, past := l.Update, l.past
	id, asker := u.Message.ID, u.Frame.From.Other()
	key := idKey(protocol.IDOf(id))
	defer l.UnsureIf(Masked(id), ValueMasked)()
	switch {
	case u.Ambiguous && !id.Exists() && u.Message.Error.Exists() && !past.garbled[asker] && past.whole():
		l.Report(responseUnmatched, "/id", "an error has no id, so there is no telling what it answers: %s", Quote(u.Message.Failure().Message))
	case u.Message.Result == nil && (!id.Exists() || past.garbled[asker] || !l.Recorded()):
	case !past.whole() || past.shadowed[asker].has(key):
	case u.Frame.From == protocol.Client && l.Revision.Modern():
		l.Report(modernDirection, "", "the client sent a response")
	case !id.Exists():
		if !past.garbled[asker] {
			l.Report(responseUnmatched, "/id", "the result has no id, as if it answered a notification")
		}
	case past.ids[asker].has(key):
		l.Report(responseUnmatched, "/id", "the request %s has been answered already", Describe(id))
	case u.Conn.OpenCall(asker, protocol.IDOf(id).Retyped()) != nil:
		l.Report(responseUnmatched, "/id", retyped, Describe(id))
	default:
		l.Report(responseUnmatched, "/id", "no open request has the id %s", Describe(id))
	}
}

const retyped = "the id %s has changed its type: a string and a number are different ids"

func init() { onAnyReply(checkMatchedID) }

// checkMatchedID reports a reply that was placed by something other than its id.
func checkMatchedID(l *Linter) {
	u, id := l.Update, l.Update.Message.ID
	if u.Match == session.ByID {
		return
	}
	defer l.UnsureIf(Masked(id), ValueMasked)()
	switch {
	case u.Match == session.ByRetypedID:
		l.Report(responseUnmatched, "/id", retyped, Describe(id))
	case !id.Exists() && l.exchange != nil && l.exchange.status >= http.StatusBadRequest:
		// The body of an HTTP error may have no id.
	default:
		l.Report(responseUnmatched, "/id", "the id of the reply to %s is %s, not %s, so other clients cannot place it", Quote(u.Method), Describe(id), Describe(u.Call.ID.JSON()))
	}
}

func init() { OnError(checkErrorCode) }

func checkErrorCode(l *Linter) {
	u := l.Update
	failure := u.Message.Failure()
	code := failure.Code
	switch {
	case u.Method == protocol.ReadResource && checkNotFoundCode(l, failure):
	case code == protocol.CodeResourceNotFound, code <= protocol.CodeHeaderMismatch && code >= -32099 && !modernCode(code):
		l.Report(errorCodeReserved, "/error/code", "the code %d is reserved", code)
	case code == 0, l.Revision.Modern() && (code == -32001 || code == -32003 || code == -32004):
		l.Report(errorCodeUnusual, "/error/code", "the code %d means nothing to other implementations", code)
	}
}

// modernCode reports whether only a modern server sends the code.
func modernCode(code int64) bool {
	return code == protocol.CodeHeaderMismatch || code == protocol.CodeMissingCapability || code == protocol.CodeUnsupportedRevision
}

func checkMetaKey(l *Linter, name, _ protocol.JSON) {
	key := name.Text()
	if problem := metaKeyProblem(key); problem != "" {
		l.ReportUnless(Masked(key), metaKeyFormat, schema.Pointer("", key), "the key %s %s", Quote(key), problem)
	}
}

func metaKeyProblem(key string) string {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		prefix, name = "", key
	}
	for label := range strings.SplitSeq(prefix, ".") {
		if prefixed && (label == "" || !isLetter(rune(label[0])) || strings.HasSuffix(label, "-") || !madeOf(label, "-")) {
			return "has a prefix whose part " + Quote(label) + " is not a letter followed by letters, digits and inner hyphens"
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
