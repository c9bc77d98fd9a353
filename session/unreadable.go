package session

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// LengthFraming is what is wrong with a server that sends each message after a header.
const LengthFraming = "Content-Length framing, as in LSP, where MCP has one message on each line"

// Unreadable is a server's reply that no client can read.
type Unreadable struct {
	// Why says what is wrong with it, and quotes the place. It is untrusted.
	Why string
	// Call is the call that it failed, if any. That is taken back if a readable reply follows,
	// since a server may print a reply for debugging before it sends it.
	Call *Call
}

// strayReader finds replies in what a server sends that is not JSON-RPC.
type strayReader struct {
	outline protocol.Outline
	// opening is the start of the text being outlined, and lines how many it has had.
	opening []byte
	lines   int
	// bare means that the text does not follow other words, as in a log line, and judged that it has been acted on.
	bare, judged bool
	// afterHeader means that a Content-Length header awaits its message.
	afterHeader bool
}

// readStray looks for replies in a line, or in what is glued to the front of a message.
func (u *Update) readStray(line []byte) {
	if u.Frame.From != protocol.Server || u.InBatch {
		return
	}
	r := &u.Conn.stray
	u.Continuation = r.afterHeader && (len(bytes.TrimSpace(line)) == 0 || hasPrefixFold(line, "content-type:"))
	r.afterHeader = EndsInLengthHeader(line) || r.afterHeader && len(line) < maxQuoted && !bytes.ContainsRune(line, '{')
	if u.Frame.Exchange != 0 || bytes.HasPrefix(line, []byte("{")) {
		r.outline = protocol.Outline{}
	}
	if u.Frame.Exchange != 0 && u.Message.Type == protocol.NotJSON {
		u.Conn.matcher.unplaced = Unplaced{Seq: u.Frame.Seq, Text: "something that is not JSON: " + quote(line, 0)}
	}
	rest := line
	if r.outline.Open() {
		r.lines++
		u.Continuation = u.Continuation || r.judged
		rest = r.outline.Read(rest)
		u.judgeOutline(line)
	} else if u.Message.Type == protocol.NotRPC && u.Message.Raw.IsString() {
		rest = u.Message.Raw.TextBytes()
	}
	u.noteBareOutcome()
	const mostOnALine = 64
	bare := true
	for range mostOnALine {
		start := bytes.IndexByte(rest, '{')
		if start < 0 {
			return
		}
		bare = bare && isBare(rest[:start])
		r.outline, r.lines, r.bare, r.judged = protocol.Outline{}, 1, bare, false
		r.opening = append(r.opening[:0], rest[start:min(len(rest), start+maxQuoted+1)]...)
		rest = r.outline.Read(rest[start:])
		u.judgeOutline(line)
	}
}

// noteBareOutcome keeps a result or an error that came with no JSON-RPC around it. It may be a log line, so it settles nothing.
func (u *Update) noteBareOutcome() {
	if u.Message.Type != protocol.NotRPC {
		return
	}
	value := u.Message.Raw
	onlyError := value.Get("error") != nil && len(value.Without("error")) == len("{}")
	if onlyError || looksLikeResult(value) {
		u.Conn.matcher.unplaced = Unplaced{Seq: u.Frame.Seq, Text: "JSON that is not JSON-RPC: " + quote(u.Message.Raw, 0)}
	}
}

// isBare reports whether what comes before a brace has no words: only spaces, a byte order mark, a length or Python's b'.
func isBare(before []byte) bool {
	return !slices.ContainsFunc(bytes.TrimPrefix(before, []byte("b'")), func(char byte) bool {
		return char|0x20 >= 'a' && char|0x20 <= 'z' || char == ':' || char == '>' || char == '<'
	})
}

// EndsInLengthHeader reports whether a line ends in a Content-Length header.
func EndsInLengthHeader(line []byte) bool {
	const name = "content-length:"
	line = bytes.TrimRight(line, "0123456789 \r")
	return hasPrefixFold(line[max(len(line)-len(name), 0):], name)
}

func hasPrefixFold(line []byte, prefix string) bool {
	return bytes.EqualFold(line[:min(len(line), len(prefix))], []byte(prefix))
}

// judgeOutline fails the call whose reply the text is, as soon as enough of it has come to tell.
func (u *Update) judgeOutline(line []byte) {
	conn, r := u.Conn, &u.Conn.stray
	outline := &r.outline
	// Logs have errors too, so text with no jsonrpc must begin as a reply does, or name a request.
	id := protocol.IDOf(outline.ID)
	suspect := outline.Declared || bytes.HasPrefix(r.opening, []byte(`{"result"`)) || conn.OpenCall(protocol.Client, id) != nil
	if r.judged || !outline.IsReply() || !suspect {
		return
	}
	response := protocol.Message{Type: protocol.Response, Version: protocol.JSON(`"2.0"`), ID: outline.ID}
	why := u.whyUnreadable(line)
	if outline.Declared && r.bare && (outline.ID != nil || outline.Closed || u.Frame.Exchange != 0) {
		r.judged, u.Unreadable = true, &Unreadable{Why: why}
		if request, _ := conn.requestAnsweredBy(&u.Frame, &response); request != nil && !request.answered {
			call := request.call
			request.answered, request.revocable = true, call.Status.Open()
			u.Unreadable.Call, u.Entry.Failed = call, true
			u.giveUp(call, Failed, "the reply to "+call.Method+" cannot be read: "+why)
			return
		}
	}
	// With its id, it is known to be no other request's reply.
	if conn.OpenCall(protocol.Client, id) != nil || !conn.matcher.used.has(id) {
		conn.matcher.unplaced = Unplaced{Seq: u.Frame.Seq, Text: "a reply that cannot be read: " + why}
	}
}

func (u *Update) whyUnreadable(line []byte) string {
	r := &u.Conn.stray
	switch {
	case bytes.HasPrefix(r.opening, []byte("{\x00")):
		return "it is in UTF-16, not UTF-8"
	case r.lines > 1:
		return "it is spread over several lines, where MCP has one message on each line"
	case EndsInLengthHeader(line):
		return "it has " + LengthFraming
	case u.Message.Type == protocol.NotRPC && u.Message.Raw.IsString():
		return "it is encoded twice, as a JSON string: " + quote(line, 0)
	case u.Message.Type == protocol.NotRPC:
		return "it is not JSON-RPC: " + quote(line, 0)
	}
	// The same line may hold many messages, and needs checking only once.
	if u.Unreadable != nil {
		return u.Unreadable.Why
	}
	if !r.bare {
		return "other text comes first: " + quote(r.opening, 0)
	}
	_, err := protocol.Check(line)
	syntax, broken := errors.AsType[*protocol.SyntaxError](err)
	if !broken || bytes.HasPrefix(line[min(syntax.Offset, len(line)):], []byte(`{"`)) && r.outline.Closed {
		return "it shares its line with another message"
	}
	return "it is not JSON (" + syntax.Error() + "): " + quote(line, syntax.Offset)
}

// revokeFailure opens a call again that an unreadable reply had failed, now that a readable one has come.
func (u *Update) revokeFailure(call *Call) {
	call.Status, call.Ended, call.extend().problem = Pending, 0, ""
	if call.Role == Round {
		u.revokeFailure(call.Parent)
	}
}

// noteUnterminated fails the call whose reply comes with a header in place of a line feed.
func (u *Update) noteUnterminated(event protocol.Unterminated) {
	if u.Frame.From != protocol.Server || !u.Conn.stray.afterHeader {
		return
	}
	if call := u.Conn.OpenCall(protocol.Client, protocol.IDOf(event.Replies)); call != nil {
		u.Call = call
		u.giveUp(call, Failed, "the reply to "+call.Method+" cannot be read: it has "+LengthFraming)
	}
}

// maxQuoted is how much of a server's text is quoted in a problem.
const maxQuoted = 240

// quote returns the text around an offset. It cuts between words, since half of a secret could no longer be masked.
func quote(data []byte, around int) string {
	const breaks = ` "',{}[]`
	from := max(min(around-maxQuoted/2, len(data)-maxQuoted), 0)
	to := min(from+maxQuoted, len(data))
	part := string(data[from:to])
	if to < len(data) {
		part = part[:strings.LastIndexAny(part, breaks)+1] + "..."
	}
	if from > 0 {
		part = "..." + strings.TrimLeftFunc(part, func(r rune) bool { return !strings.ContainsRune(breaks, r) })
	}
	return strings.TrimSpace(part)
}
