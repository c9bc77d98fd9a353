package importer

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// inspectorExport reads the MCP Inspector's message log. An entry holds a request
// together with its response, so the frames are held back and sorted when all are known.
type inspectorExport struct {
	senders senders
	frames  []protocol.Frame
}

func (*inspectorExport) Name() string { return "Inspector export" }

func (e *inspectorExport) Flush(emit func(protocol.Frame)) {
	slices.SortStableFunc(e.frames, func(a, b protocol.Frame) int { return a.Time.Compare(b.Time) })
	for _, frame := range e.frames {
		emit(frame)
	}
	e.frames = nil
}

func (e *inspectorExport) Convert(record []byte, _ func(protocol.Frame)) error {
	entry, err := protocol.Check(record)
	if err != nil || !entry.Get("message").Exists() {
		return errors.New(`it has no "message"`)
	}
	frame := protocol.Frame{Conn: 1, Data: entry.Get("message").Clone()}
	if frame.Time, err = recordings.ParseTime(entry.Get("timestamp")); err != nil {
		return errors.New(`"timestamp" is missing, or is not an RFC 3339 time`)
	}
	if frame.From, err = recordings.ParseSide(entry.Get("origin")); err != nil {
		frame.From = e.senders.of(protocol.ParseValid(frame.Data))
	}
	e.frames = append(e.frames, frame)
	if response := entry.Get("response"); response.Exists() {
		milliseconds, _ := entry.Get("duration").Float()
		frame.Time = frame.Time.Add(max(0, time.Duration(milliseconds*float64(time.Millisecond))))
		frame.From, frame.Data = frame.From.Other(), response.Clone()
		e.frames = append(e.frames, frame)
	}
	return nil
}

// isOtherInspectorExport recognises the Inspector's logs of HTTP requests, log messages and stderr by their first entry.
func isOtherInspectorExport(start []byte) bool {
	list, isList := bytes.CutPrefix(bytes.TrimSpace(start), []byte("["))
	first := protocol.JSON(bytes.TrimSpace(list))
	return isList && (first.Get("receivedAt") != nil || first.Get("timestamp") != nil && (first.Get("url") != nil || first.Get("message").IsString()))
}
