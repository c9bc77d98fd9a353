package traffic

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
)

// rowKey orders rows: the request that a row nests under, and then its own frame.
type rowKey uint64

func (k rowKey) seq() protocol.Seq { return protocol.Seq(k) }

// rowList is the rows in the order in which they are drawn, each as the number of its frame.
type rowList struct {
	perFrame bool
	seqs     []protocol.Seq
}

// nests reports whether a frame belongs under a call's row. Logs stay in order of time.
func nests(entry *session.Entry, seq protocol.Seq) bool {
	return entry.Call != nil && entry.Kind != session.BatchEntry && entry.Method() != protocol.LogMessage &&
		entry.Call.Root().Request != seq
}

func keyOf(state *session.State, perFrame bool, seq protocol.Seq) rowKey {
	anchor := seq
	if entry := state.Entry(seq); !perFrame && nests(entry, seq) {
		anchor = entry.Call.Root().Request
	}
	return rowKey(anchor)<<32 | rowKey(seq)
}

// find returns where a frame's row is, or would be.
func (l *rowList) find(state *session.State, seq protocol.Seq) (index int, found bool) {
	return slices.BinarySearchFunc(l.seqs, keyOf(state, l.perFrame, seq), func(row protocol.Seq, key rowKey) int {
		return cmp.Compare(keyOf(state, l.perFrame, row), key)
	})
}

// apply merges changes in, moving no row more than twice.
func (l *rowList) apply(state *session.State, changes rowChanges) {
	first := len(l.seqs)
	var gone []int
	for _, key := range changes.dropped {
		if index, found := l.find(state, key.seq()); found {
			first, gone = min(first, index), append(gone, index)
		}
	}
	for _, index := range gone {
		l.seqs[index] = 0
	}
	l.seqs = l.seqs[:first+len(slices.DeleteFunc(l.seqs[first:], func(seq protocol.Seq) bool { return seq == 0 }))]

	added, old := changes.added, len(l.seqs)
	var last rowKey
	if old > 0 {
		last = keyOf(state, l.perFrame, l.seqs[old-1])
	}
	l.seqs = append(l.seqs, make([]protocol.Seq, len(added))...)
	for i, key := range slices.Backward(added) {
		if key < last {
			at, _ := (&rowList{l.perFrame, l.seqs[:old]}).find(state, key.seq())
			copy(l.seqs[at+i+1:], l.seqs[at:old])
			old = at
		}
		l.seqs[old+i] = key.seq()
	}
}

// rowChanges are the rows that one pass found to have come and gone, in order.
type rowChanges struct {
	added, dropped []rowKey
	// scanned is the last frame that has been judged, and behind means that more were waiting.
	scanned protocol.Seq
	behind  bool
	// due, unless zero, is when a running call will have taken long enough to matter to the filter.
	due time.Time
}

// framesPerPass bounds a pass, so that a large recording shows rows while the rest is judged.
const framesPerPass = 1 << 17

// builder decides which frames are rows. It works off the UI loop, one pass at a time.
type builder struct {
	session  *session.Session
	perFrame bool
	filter   *filter.Filter
	matcher  *filter.Matcher

	scanned, searched protocol.Seq
	// shown has a bit for each frame that is a row.
	shown []uint64
	// flipped holds a key for each time that a bit changed in this pass.
	flipped []rowKey
	// watched are the unfinished calls, whose frames are judged again when they move on.
	watched map[*session.Call]*watchedCall
	noted   []protocol.Seq
	// unfolded holds the first lines of the stack traces that are unfolded, and staleTraces the traces to judge again.
	unfolded    map[protocol.Seq]bool
	staleTraces map[*session.Trace]bool
	// lines is reused for a trace's lines.
	lines []protocol.Seq
}

type watchedCall struct {
	callProgress callProgress
	frames       []protocol.Seq
}

// callProgress is all of a call that can change whether its frames match a filter.
type callProgress struct {
	status    session.Status
	reply     protocol.Seq
	questions int
	finished  bool
	// limit is the next duration in the filter that the call will pass.
	limit time.Duration
}

func newBuilder(s *session.Session, perFrame bool, f *filter.Filter) *builder {
	return &builder{
		session: s, perFrame: perFrame, filter: f, matcher: f.Matcher(s.Log),
		watched: map[*session.Call]*watchedCall{}, staleTraces: map[*session.Trace]bool{},
	}
}

// pass judges the frames that have come since the last one.
func (b *builder) pass(ctx context.Context) (rowChanges, error) {
	live := b.session.Live() || b.session.Log.Live()
	if live {
		b.matcher.SetNow(time.Now())
	}
	var last protocol.Seq
	b.session.Read(func(state *session.State) { last = state.Last() })
	to := min(last, b.scanned+framesPerPass)
	if to > b.searched {
		if err := b.matcher.Search(ctx, b.searched+1, to); err != nil {
			return rowChanges{}, err
		}
		b.searched = to
	}
	b.shown = append(b.shown, make([]uint64, int(to/64)+1-len(b.shown))...)
	// The newest frame of the last pass may have gained its findings since.
	for seq := max(b.scanned, 1); seq <= to && ctx.Err() == nil; {
		b.session.Read(func(state *session.State) {
			for end := min(seq+filter.Chunk-1, to); seq <= end; seq++ {
				b.scan(state, seq)
			}
			b.judgeTraces(state)
		})
	}
	b.session.Read(b.review)
	changes := b.takeChanges()
	changes.scanned, changes.behind = to, to < last
	for call, w := range b.watched {
		if due := call.Started.Time().Add(w.callProgress.limit); live && w.callProgress.limit > 0 && (changes.due.IsZero() || due.Before(changes.due)) {
			changes.due = due
		}
	}
	return changes, ctx.Err()
}

func (b *builder) scan(state *session.State, seq protocol.Seq) {
	isNew := seq > b.scanned
	b.scanned = seq
	b.judge(state, seq)
	entry := state.Entry(seq)
	if entry.Kind == session.EventEntry && entry.Method() == (protocol.Note{}).EventType() {
		before := b.noted
		b.noted = slices.Collect(maps.Keys(state.Notes))
		for _, noted := range append(before, b.noted...) {
			b.judgeCalls(state, noted)
			b.judge(state, noted)
		}
	}
	if entry.Call == nil || b.filter == nil && (b.perFrame || entry.Call.Method != protocol.GetTask) {
		return
	}
	b.judgeCalls(state, seq)
	if now := b.progressOf(state, entry.Call); isNew && !now.finished {
		if b.watched[entry.Call] == nil {
			b.watched[entry.Call] = &watchedCall{callProgress: now}
		}
		b.watched[entry.Call].frames = append(b.watched[entry.Call].frames, seq)
	}
}

// judgeCalls judges again the rows of the calls that a frame is part of.
func (b *builder) judgeCalls(state *session.State, seq protocol.Seq) {
	for call := state.Entry(seq).Call; call != nil && !b.perFrame; call = call.Parent {
		if call.Request != seq {
			b.judge(state, call.Request)
		}
	}
}

func (b *builder) progressOf(state *session.State, call *session.Call) callProgress {
	finished := !call.Status.Open() && max(call.Reply, call.Outcome) <= b.searched
	return callProgress{call.Status, call.Reply, len(call.Questions()), finished, b.matcher.NextLimit(state, call)}
}

func (b *builder) review(state *session.State) {
	for call, w := range b.watched {
		now := b.progressOf(state, call)
		if now == w.callProgress {
			continue
		}
		w.callProgress = now
		for _, seq := range w.frames {
			b.judge(state, seq)
		}
		if now.finished {
			delete(b.watched, call)
		}
	}
}

// judge makes a frame a row or not. A line of a stack trace is left to judgeTraces.
func (b *builder) judge(state *session.State, seq protocol.Seq) {
	if seq > b.scanned {
		return
	}
	if b.perFrame {
		b.setShown(state, seq, b.matcher.Frame(state, seq))
	} else if trace := state.TraceAt(seq); trace != nil {
		b.staleTraces[trace] = true
	} else {
		b.setShown(state, seq, b.isRow(state, seq))
	}
}

func (b *builder) setShown(state *session.State, seq protocol.Seq, shown bool) {
	if shown != b.isShown(seq) {
		b.shown[seq/64] ^= 1 << (seq % 64)
		b.flipped = append(b.flipped, keyOf(state, b.perFrame, seq))
	}
}

func (b *builder) isShown(seq protocol.Seq) bool { return b.shown[seq/64]&(1<<(seq%64)) != 0 }

func (b *builder) isRow(state *session.State, seq protocol.Seq) bool {
	entry := state.Entry(seq)
	switch {
	case standsAlone(state, seq) && entry.Kind == session.RequestEntry:
		return b.matcher.Call(state, entry.Call)
	case standsAlone(state, seq):
		return b.matcher.Frame(state, seq)
	}
	// What is folded into a call comes out for a filter that asks for it, and would miss the call.
	return b.filter != nil && !b.filter.Negates() && entry.Call != nil && b.matcher.Frame(state, seq) &&
		!b.matcher.Call(state, entry.Call) && !b.matcher.Call(state, entry.Call.Root()) &&
		(!isReply(entry) || !standsAlone(state, entry.Call.Request))
}

func (b *builder) takeChanges() (changes rowChanges) {
	flipped := b.flipped
	b.flipped = nil
	slices.Sort(flipped)
	// Filtered in place. A bit that changed twice is as it was.
	changes.added = flipped[:0]
	for i := 0; i < len(flipped); i++ {
		switch key := flipped[i]; {
		case i+1 < len(flipped) && flipped[i+1] == key:
			i++
		case b.isShown(key.seq()):
			changes.added = append(changes.added, key)
		default:
			changes.dropped = append(changes.dropped, key)
		}
	}
	return changes
}

func isReply(entry *session.Entry) bool {
	return entry.Kind == session.ResultEntry || entry.Kind == session.ErrorEntry
}

// standsAlone reports whether a frame has a row of its own among calls, rather than being folded into one.
func standsAlone(state *session.State, seq protocol.Seq) bool {
	entry := state.Entry(seq)
	call := entry.Call
	flagged := entry.Severity != 0 || state.Notes[seq] != ""
	switch {
	case call == nil:
		unlisted := protocol.IsRemark(entry.Method()) || entry.Method() == protocol.StreamEvent{}.EventType()
		return flagged || entry.Kind != session.EventEntry || !unlisted
	case entry.Kind == session.RequestEntry:
		// A poll is held back until its reply shows that it was worth a row.
		quiet := call.Role == session.QuietPoll || call.Method == protocol.GetTask && call.Status.Open()
		return !quiet || call.Parent == nil || flagged || call.Severity != 0 || state.Notes[call.Reply] != ""
	case isReply(entry):
		return call.Late || len(raisedAt(state, seq)) > 0 || state.Entry(call.Request).Kind == session.BatchEntry
	case entry.Kind == session.EventEntry:
		return flagged || entry.Failed && filter.IsHTTP(entry)
	}
	return flagged || entry.Kind == session.BatchEntry || entry.Method() != protocol.Progress
}

// raisedAt returns the questions that a frame asked.
func raisedAt(state *session.State, seq protocol.Seq) []*session.Question {
	all := state.Questions
	from := sort.Search(len(all), func(i int) bool { return all[i].Asked >= seq })
	to := sort.Search(len(all), func(i int) bool { return all[i].Asked > seq })
	return all[from:to]
}
