package traffic

import (
	"bytes"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
)

// A stack trace's row is that of its first line. While it is folded, the row shows the line that names the error.

// traceOf returns the stack trace whose row a frame is, or nil. A row per frame has no folds.
func traceOf(state *session.State, perFrame bool, seq protocol.Seq) *session.Trace {
	if perFrame || seq == 0 {
		return nil
	}
	if trace := state.TraceAt(seq); trace != nil && trace.First == seq && trace.Lines > 1 {
		return trace
	}
	return nil
}

func traceName(trace *session.Trace) string {
	if trace.OfProbe {
		return "probe's log"
	}
	return "stack trace"
}

// setUnfolded tells the builder which traces are unfolded, by their first lines. Call it between passes.
func (b *builder) setUnfolded(state *session.State, unfolded map[protocol.Seq]bool) {
	for first, open := range unfolded {
		if b.unfolded[first] != open && !b.perFrame {
			b.staleTraces[state.TraceAt(first)] = true
		}
	}
	b.unfolded = maps.Clone(unfolded)
}

// judgeTraces judges the lines of each trace that has grown or been unfolded. It is done for a trace
// as a whole, since a line that came first may only later turn out to be part of one.
func (b *builder) judgeTraces(state *session.State) {
	for trace := range b.staleTraces {
		b.lines = state.AppendTraceLines(b.lines[:0], trace)
		searched, _ := slices.BinarySearch(b.lines, b.scanned+1)
		lines := b.lines[:searched]
		if len(lines) == 0 {
			continue
		}
		matches := b.matcher.Lines(state, lines)
		// A line comes out for a filter that asks for it, and not for the error line.
		sought := b.filter != nil && !b.filter.Negates() && !b.matcher.Frame(state, min(trace.Lead, b.scanned))
		for _, seq := range lines {
			shown := seq == trace.First || b.unfolded[trace.First] || state.Notes[seq] != "" || sought && b.matcher.Frame(state, seq)
			b.setShown(state, seq, matches && shown)
		}
	}
	clear(b.staleTraces)
}

// foldActions unfold and fold the stack trace that the selected row is part of.
func (p *Pane) foldActions() []views.Action {
	if p.rows.perFrame || p.Frame() == 0 {
		return nil
	}
	trace := p.state.TraceAt(p.Frame())
	switch {
	case trace == nil || trace.Lines < 2:
		return nil
	case p.unfolded[trace.First]:
		return []views.Action{{Keys: views.Keys("left", "h"), Label: "Fold the " + traceName(trace), Hint: "fold", Run: func() tea.Cmd { return p.toggleTrace(trace) }}}
	}
	return []views.Action{{Keys: views.Keys("right", "l"), Label: "Unfold the " + traceName(trace), Hint: "unfold", Run: func() tea.Cmd { return p.toggleTrace(trace) }}}
}

func (p *Pane) toggleTrace(trace *session.Trace) tea.Cmd {
	p.pause()
	p.selected = trace.First
	p.unfolded[trace.First] = !p.unfolded[trace.First]
	return p.advance()
}

// loadTrace reads the lines of the trace that a frame is part of, as one text.
func loadTrace(s *session.Session, seq protocol.Seq) body {
	var lines []protocol.Seq
	s.Read(func(state *session.State) {
		var size uint32
		for _, line := range state.AppendTraceLines(nil, state.TraceAt(seq)) {
			size += state.Entry(line).Size
			if size > maxTraceBody && len(lines) > 0 {
				break
			}
			lines = append(lines, line)
		}
	})
	var texts [][]byte
	for _, frame := range loadAll(s, lines) {
		texts = append(texts, frame.Data)
	}
	return body{Frame: protocol.Frame{Seq: seq, Channel: protocol.Stderr, Data: bytes.Join(texts, []byte("\n"))}}
}
