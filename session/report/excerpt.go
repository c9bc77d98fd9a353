package report

import (
	"context"
	"fmt"
	"slices"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/filter"
)

// excerpt is the frames that some calls need. The nil excerpt keeps all.
type excerpt struct {
	kept []bool
	// exchanges are the HTTP exchanges that carried a kept message.
	exchanges map[exchange]bool
}

type exchange struct{ conn, number uint32 }

// noteExchange must see every frame before keeps does, since an exchange opens before its message.
func (e *excerpt) noteExchange(frame protocol.Frame) {
	if e != nil && frame.Exchange != 0 && frame.Channel == protocol.Wire && e.kept[frame.Seq] {
		e.exchanges[exchange{frame.Conn, frame.Exchange}] = true
	}
}

func (e *excerpt) keeps(frame protocol.Frame) bool {
	return e == nil || e.kept[frame.Seq] || frame.Channel == protocol.Meta && e.exchanges[exchange{frame.Conn, frame.Exchange}]
}

// selection works out an excerpt while the state is locked.
type selection struct {
	state *session.State
	log   *recordings.Log
	// chosen are the calls that were asked for, and needed those that they rest on.
	chosen, needed map[*session.Call]bool
	conns          map[uint32]bool
}

func newExcerpt(state *session.State, log *recordings.Log, frames []protocol.Seq) *excerpt {
	e := &excerpt{kept: make([]bool, state.Last()+1), exchanges: map[exchange]bool{}}
	s := selection{state: state, log: log, chosen: map[*session.Call]bool{}, needed: map[*session.Call]bool{}, conns: map[uint32]bool{}}
	for _, seq := range frames {
		entry := state.Entry(seq)
		e.kept[seq], s.conns[entry.Conn] = true, true
		if entry.Call != nil {
			s.chosen[entry.Call.Root()] = true
		}
	}
	for call := range s.chosen {
		s.needListing(call)
		for _, child := range call.Children() {
			s.conns[child.Conn] = true
		}
	}
	// busyUntil is when the chosen calls so far end, and stderrUntil the last frame that can be their stderr, by connection.
	busyUntil, stderrUntil := map[uint32]session.Instant{}, map[uint32]protocol.Seq{}
	for seq := protocol.Seq(1); seq <= state.Last(); seq++ {
		entry := state.Entry(seq)
		if call := entry.Call; call != nil && call.Request == seq && s.chosen[call] {
			end := call.Ended
			if end == 0 {
				end = state.Entry(state.Last()).At
			}
			busyUntil[entry.Conn] = max(busyUntil[entry.Conn], end)
			stderrUntil[entry.Conn] = max(stderrUntil[entry.Conn], state.CallSpan(call).To)
		}
		if protocol.IsRemark(entry.Method()) && entry.Kind == session.EventEntry {
			e.kept[seq] = e.kept[s.notedFrame(seq)]
		} else if s.conns[entry.Conn] && s.needs(seq, entry, busyUntil[entry.Conn], stderrUntil[entry.Conn]) {
			e.kept[seq] = true
		}
	}
	e.completeTraces(state)
	return e
}

// completeTraces keeps the whole of each stack trace of which a line is kept.
func (e *excerpt) completeTraces(state *session.State) {
	for seq := protocol.Seq(1); seq <= state.Last(); seq++ {
		if trace := state.TraceAt(seq); trace != nil && e.kept[seq] {
			for _, line := range state.AppendTraceLines(nil, trace) {
				e.kept[line] = true
			}
			seq = trace.Last
		}
	}
}

// needs reports whether the chosen calls need a frame of one of their connections.
func (s *selection) needs(seq protocol.Seq, entry *session.Entry, busyUntil session.Instant, stderrUntil protocol.Seq) bool {
	during := entry.At <= busyUntil
	if entry.IsProbeLog() {
		return false
	}
	if entry.Call != nil {
		call := entry.Call.Root()
		switch {
		case call.Method == protocol.Initialize, call.Method == protocol.Discover, call.Method == protocol.SetLogLevel, call.Method == protocol.Listen:
			return true
		case call.Method == protocol.ListRoots:
			return true // A server keeps the roots, which a report's command must then offer.
		case call.From == protocol.Server && call.Request == seq && during:
			s.needed[call] = true // It may be a question of the chosen call, though nothing says so.
		}
		return s.chosen[call] || s.needed[call]
	}
	conn := s.state.Connection(entry.Conn)
	switch {
	case conn == nil:
		return false
	case seq <= max(conn.Ready, conn.Initialized) || conn.Ready == 0 || seq == conn.Closed:
		return true
	case entry.Kind == session.StderrEntry, entry.Method() == protocol.LogMessage:
		return seq <= stderrUntil
	case entry.Kind == session.EventEntry:
		return during && !filter.IsHTTP(entry)
	}
	return during
}

// notedFrame returns the frame that a note or a mark is on, or 0.
func (s *selection) notedFrame(seq protocol.Seq) protocol.Seq {
	frame, _ := s.log.Frame(seq)
	if mark, ok := frame.Event().(protocol.Expect); ok {
		return s.state.SeqAt(mark.On)
	}
	note, _ := frame.Event().(protocol.Note)
	return s.state.SeqAt(note.On)
}

// needListing adds every page of the listing that defined what a call names, as it stood then.
func (s *selection) needListing(call *session.Call) {
	kind, named := map[string]protocol.ListKind{
		protocol.CallTool: protocol.Tools, protocol.GetPrompt: protocol.Prompts, protocol.ReadResource: protocol.Resources,
	}[call.Method]
	list := s.state.Catalog[kind]
	if !named || list == nil {
		return
	}
	for list.Seq > call.Request && list.Previous != nil {
		list = list.Previous
	}
	if kind == protocol.Resources && list.Find(call.Name) == nil {
		return
	}
	last := s.state.Entry(list.Seq).Call
	if last == nil || last.Method != kind.Method() || s.needed[last] {
		return
	}
	s.conns[last.Conn] = true
	for seq := last.Request; seq > 0; seq-- {
		if page := s.state.Entry(seq).Call; page != nil && page.Request == seq && page.Method == last.Method && page.Conn == last.Conn {
			s.needed[page] = true
			if frame, err := s.log.Frame(seq); err != nil || !frame.Message().Params.Get("cursor").Exists() {
				return
			}
		}
	}
}

// CallsWithID returns the first frame of each of the client's calls that has an id, spelled with or without its quotes.
func CallsWithID(state *session.State, id string) (frames []protocol.Seq) {
	for call := range state.Calls.All() {
		if call.From == protocol.Client && slices.Contains([]string{string(call.ID), call.ID.JSON().Display()}, id) {
			frames = append(frames, call.Request)
		}
	}
	return frames
}

// Matching returns the frames of a folded session that pass a filter, of which there must be some.
func Matching(ctx context.Context, s *session.Session, expression string) ([]protocol.Seq, error) {
	wanted, err := filter.Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("the filter: %w", err)
	}
	frames, err := wanted.Select(ctx, s, 1, s.Log.Len())
	if err == nil && len(frames) == 0 {
		err = fmt.Errorf("nothing in the session matches the filter %q", expression)
	}
	return frames, err
}
