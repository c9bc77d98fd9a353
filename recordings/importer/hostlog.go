package importer

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
)

// truncationMark is what Claude Desktop puts in place of the middle of a long message, which may leave it valid JSON.
var truncationMark = lazyRegexp(`\[\d+ chars truncated\]`)

// hostLog is what the readers of hosts' logs share. A log says nothing of the transport, so no connection has a Start.
type hostLog struct {
	messages messageCount
	conns    uint32
	// current is the run that was last spoken of, and now the time of the latest line that had one. It begins
	// as the file's first, for any lines before that.
	current *serverRun
	now     time.Time
}

// serverRun is one run of a server.
type serverRun struct {
	conn uint32
	// initialized means that it has had its handshake, stopping that the host is ending it, and exited that its Exit is logged.
	initialized, stopping, closed, exited bool
	// overlaps means that the run before it was not seen to close, and mixed that its lines may be of either.
	overlaps, mixed bool
	// requests holds the ids that the host has used, each with whether it awaits a reply.
	requests map[protocol.ID]bool
}

// begin starts a run after another of the same server, which may be nil.
func (h *hostLog) begin(before *serverRun) {
	h.conns++
	h.current = &serverRun{conn: h.conns, overlaps: before != nil && !before.closed, requests: map[protocol.ID]bool{}}
}

func (h *hostLog) emit(frame protocol.Frame, emit func(protocol.Frame)) {
	if h.current == nil {
		h.begin(nil)
	}
	frame.Time, frame.Conn = h.now, h.current.conn
	emit(frame)
}

// message emits a message as the host logged it. A host logs only what it has parsed, so broken JSON is the log's fault.
func (h *hostLog) message(from protocol.Side, data []byte, emit func(protocol.Frame)) {
	marked := bytes.Contains(data, []byte(" chars truncated]")) && truncationMark().Match(data)
	h.follow(from, protocol.JSON(data).Get("method").Text(), protocol.IDOf(protocol.JSON(data).Get("id")), emit)
	if marked || !protocol.Valid(data) {
		h.emit(unread(from, data, "the log has only a part of a message from the %s", from), emit)
		return
	}
	frame := protocol.Frame{From: from, Data: data, Valid: true}
	h.messages.note(frame)
	h.emit(frame, emit)
}

// follow starts a run at a further handshake, and marks the place from which two copies of a server may share the log.
func (h *hostLog) follow(from protocol.Side, method string, id protocol.ID, emit func(protocol.Frame)) {
	opens := from == protocol.Client && method == protocol.Initialize
	if h.current == nil || opens && (h.current.initialized || h.current.exited) {
		h.begin(h.current)
	}
	run, odd := h.current, false
	run.initialized = run.initialized || opens
	switch awaits, used := run.requests[id]; {
	case id == "":
	case from == protocol.Client && method != "":
		run.requests[id], odd = true, used && !opens
	case from == protocol.Server && method == "":
		run.requests[id], odd = false, run.overlaps && !awaits
	}
	if odd && !run.mixed {
		run.mixed = true
		h.emit(protocol.EventFrame(protocol.Client, protocol.Gap{
			Frames: 1, Reason: "the ids from here on are of two sessions, such as two copies of the server, which the log does not tell apart",
		}), emit)
	}
}

// exit ends the current run, unless that has been done.
func (h *hostLog) exit(exit protocol.Exit, emit func(protocol.Frame)) {
	if h.current == nil || !h.current.exited {
		h.emit(protocol.EventFrame(protocol.Server, exit), emit)
		h.current.closed, h.current.exited = true, true
	}
}

func (h *hostLog) stderr(line []byte, emit func(protocol.Frame)) {
	h.emit(protocol.Frame{From: protocol.Server, Channel: protocol.Stderr, Data: line}, emit)
}

// plainLine undoes what a terminal or a web page does to a log's line: colours, and no-break spaces outside its JSON.
func plainLine(line []byte) []byte {
	if bytes.IndexByte(line, ansi.ESC) >= 0 {
		line = []byte(ansi.Strip(string(line)))
	}
	const noBreakSpace = "\u00A0"
	if head, _, _ := bytes.Cut(line, []byte("{")); bytes.Contains(head, []byte(noBreakSpace)) {
		line = append(bytes.ReplaceAll(head, []byte(noBreakSpace), []byte(" ")), line[len(head):]...)
	}
	return line
}

// noteMissed emits a gap for a line that was not read as a message, though it has one of the marks of one.
func (h *hostLog) noteMissed(line []byte, emit func(protocol.Frame), marks ...string) {
	if slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) {
		h.emit(protocol.EventFrame(protocol.Client, protocol.Gap{Frames: 1, Reason: "the next line seems to hold a message, but does not start as the host's lines do"}), emit)
	}
}

// hostNotice is a line that is the host's own remark.
func hostNotice(host, level, text string) protocol.Notice {
	level = strings.ToLower(level)
	return protocol.Notice{Text: host + ": " + text, Warning: level == "error" || strings.HasPrefix(level, "warn")}
}
