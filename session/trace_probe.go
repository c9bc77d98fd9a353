package session

import (
	"bytes"
	"unicode/utf8"
)

// ProbeLogSummary stands for a Trace that is OfProbe.
const ProbeLogSummary = "a harmless complaint about the probe"

// probeLog finds the one record that the Python SDK logs of the era probe, which lists why it is no request
// that the SDK knows. It goes by the text, since a server that is starting has other things to say at that time.
type probeLog struct {
	// probe is nil once the record has begun.
	probe, owner *Call
	open         *Trace
	// column is where the record's message begins, to which Rich indents the rest.
	column int
	// afterField means that the last line named a field, so that the next says what is wrong with it.
	afterField bool
}

// scanProbeLog takes the next line of stderr if it is of that record, and reports whether it did.
func (u *Update) scanProbeLog() bool {
	p, traces := &u.Conn.probeLog, &u.State.traces
	line := bytes.TrimRight(u.Frame.Data, " \r")
	switch {
	case p.open != nil && p.open.Lines < maxTraceLines && u.State.scanner.heard == 0 && p.continues(line):
		p.open.Last, p.open.Lines = u.Frame.Seq, p.open.Lines+1
	case p.begins(line, u.Entry.At):
		p.open = traces.add(Trace{First: u.Frame.Seq, Lead: u.Frame.Seq, Last: u.Frame.Seq, Lines: 1, OfProbe: true})
		p.owner, p.probe = p.probe, nil
	default:
		p.open = nil
		return false
	}
	u.Entry.Call = p.owner
	return true
}

func (p *probeLog) begins(line []byte, now Instant) bool {
	if p.probe == nil || p.probe.Status == Succeeded || p.probe.Ended != 0 && now > p.probe.Ended+stderrLag {
		return false
	}
	before, _, found := bytes.Cut(line[:min(len(line), scannedBytes)], []byte("Failed to validate request:"))
	p.column = utf8.RuneCount(before)
	return found
}

func (p *probeLog) continues(line []byte) bool {
	body := bytes.TrimLeft(line, " ")
	indent, afterField := len(line)-len(body), p.afterField
	model, _, _ := bytes.Cut(line, []byte("."))
	p.afterField = bytes.HasSuffix(model, []byte("Request")) && !bytes.ContainsRune(line, ' ')
	if p.afterField {
		p.column = 0 // Rich would have indented it.
	}
	return p.afterField || afterField && indent > 0 || p.column > 0 && indent >= p.column || startsWith(body, "For further information visit ")
}
