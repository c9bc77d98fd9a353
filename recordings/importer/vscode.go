package importer

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// editorLine reads the head of a line in an output channel of VS Code, or of an editor that is built on it.
// Its time is local to whoever saved it, with no zone. People often paste lines without that, or without the level too.
var editorLine = lazyRegexp(`^[\s>]*(?:(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:[.,]\d+)?) +)?(?:\[((?i:trace|debug|info|warn|warning|error))\] +)?`)

const toServer, toEditor, serverStderr = "[editor -> server]", "[server -> editor]", "[server stderr]"

func isVSCodeLog(line []byte) bool {
	head := editorLine().Find(line)
	text := string(line[len(head):])
	return hasAnyPrefix(text, toServer, toEditor) || bytes.Contains(head, []byte("[")) && hasAnyPrefix(text, "Connection state: ", serverStderr)
}

// isEditorLog is true of any output channel, such as Cursor's for MCP, which has no messages.
func isEditorLog(line []byte) bool {
	parts := editorLine().FindSubmatch(line)
	return parts[1] != nil && parts[3] != nil
}

// editorLog reads the output channel of an MCP server in VS Code.
type editorLog struct {
	hostLog
	// certain means that the log is known to be VS Code's, and inStderr that the latest line with a head was the server's.
	certain, inStderr bool
}

func newEditorLog(start []byte, certain bool) *editorLog {
	e := &editorLog{certain: certain}
	for line := range bytes.Lines(start) {
		if e.now.IsZero() {
			e.readHead(line)
		}
	}
	return e
}

// readHead takes a line's time, and returns the groups of editorLine.
func (e *editorLog) readHead(line []byte) [][]byte {
	parts := editorLine().FindSubmatch(line[:min(len(line), 256)])
	if stamp, err := time.ParseInLocation(time.DateTime, string(parts[1])+" "+string(parts[2]), time.Local); err == nil {
		e.now = stamp
	}
	return parts
}

func (e *editorLog) Name() string {
	if e.certain {
		return "VS Code log"
	}
	return "host's log"
}

func (*editorLog) Division() recordings.Division { return recordings.Division{Text: true} }

func (*editorLog) Flush(func(protocol.Frame)) {}

func (e *editorLog) End() error {
	switch {
	case e.messages > 0:
		return nil
	case e.certain:
		return errNoMessages(", which VS Code logs only once the level of the server's output is Debug or Trace")
	}
	return errNoMessages("")
}

func (e *editorLog) Convert(line []byte, emit func(protocol.Frame)) error {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	line = plainLine(line)
	parts := e.readHead(line)
	text, wasStderr := bytes.TrimRight(line[len(parts[0]):], " \t"), e.inStderr
	e.inStderr = false
	if data, is := bytes.CutPrefix(text, []byte(toServer)); is {
		e.message(protocol.Client, bytes.TrimSpace(data), emit)
	} else if data, is := bytes.CutPrefix(text, []byte(toEditor)); is {
		e.message(protocol.Server, bytes.TrimSpace(data), emit)
	} else if said, is := bytes.CutPrefix(text, []byte(serverStderr)); is {
		e.inStderr = true
		e.stderr(bytes.TrimPrefix(said, []byte(" ")), emit)
	} else if wasStderr && parts[1] == nil && parts[3] == nil {
		e.inStderr = true
		e.noteMissed(line, emit, toServer, toEditor)
		e.stderr(line, emit)
	} else {
		e.noteMissed(line, emit, toServer, toEditor)
		e.convertRemark(string(parts[3]), string(text), emit)
	}
	return nil
}

func (e *editorLog) convertRemark(level, text string, emit func(protocol.Frame)) {
	state, isState := strings.CutPrefix(text, "Connection state: ")
	quoted, isStray := strings.CutPrefix(text, "Failed to parse message: ")
	switch {
	case strings.HasPrefix(text, "Starting server ") && !strings.HasSuffix(text, " extension host"):
		if e.current == nil || e.current.initialized || e.current.exited {
			e.begin(e.current)
		}
	case strings.HasPrefix(text, "Stopping server ") && e.current != nil:
		e.current.stopping = true
	case isState && strings.HasPrefix(state, "Error"):
		e.exit(editorExit(strings.TrimLeft(strings.TrimPrefix(state, "Error"), ": ")), emit)
		return
	case isState && state == "Stopped" && e.current != nil:
		e.exit(protocol.Exit{Asked: e.current.stopping}, emit)
		return
	case isStray && quoted != `""`:
		// An empty one is a priming event of a stream, which is no fault.
		if stray := protocol.JSON(quoted); stray.IsString() && protocol.Valid(stray) {
			e.emit(protocol.Frame{From: protocol.Server, Data: bytes.TrimSuffix(stray.TextBytes(), []byte("\n"))}, emit)
		} else {
			e.emit(unread(protocol.Server, stray, "the log has only a part of something that the server wrote"), emit)
		}
		return
	}
	host := "host"
	if e.certain {
		host = "VS Code"
	}
	e.emit(protocol.EventFrame(protocol.Client, hostNotice(host, level, text)), emit)
}

func editorExit(reason string) protocol.Exit {
	if code, err := strconv.Atoi(strings.TrimPrefix(reason, "Process exited with code ")); err == nil {
		return protocol.Exit{Code: &code}
	}
	return protocol.Exit{Error: reason}
}
