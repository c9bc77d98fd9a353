package session

import (
	"sort"

	"mcploupe/protocol"
)

// maxTraceLines is the most lines of one Trace. A longer one goes on as another.
const maxTraceLines = 10_000

// Trace is a stack trace on stderr, or a server's complaint there about the era probe. Every stderr frame from First to Last is one of its lines.
type Trace struct {
	// Lead is the line that names the error. While the trace is arriving, Lead and Last may move on.
	First, Lead, Last protocol.Seq
	Lines             uint32
	// OfProbe marks the complaint, whose lines have the probe as their Call. It is the cause of nothing.
	OfProbe bool
}

// TraceAt returns the stack trace that a frame is a line of, or nil.
func (s *State) TraceAt(seq protocol.Seq) *Trace {
	count := s.traces.Len()
	if count == 0 || s.Entry(seq).Kind != StderrEntry || seq > s.traces.At(count-1).Last {
		return nil
	}
	trace := s.traces.At(sort.Search(count, func(i int) bool { return s.traces.At(i).Last >= seq }))
	if seq < trace.First {
		return nil
	}
	return trace
}

// IsProbeLog reports whether a frame is a line of a server's complaint about the era probe.
func (e *Entry) IsProbeLog() bool { return e.Kind == StderrEntry && e.Call != nil }

// AppendTraceLines appends the frames of a trace's lines.
func (s *State) AppendTraceLines(lines []protocol.Seq, trace *Trace) []protocol.Seq {
	for seq := trace.First; seq <= trace.Last; seq++ {
		if s.Entry(seq).Kind == StderrEntry {
			lines = append(lines, seq)
		}
	}
	return lines
}
