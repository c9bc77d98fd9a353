package traffic

import (
	"context"
	"slices"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
)

const (
	// maxPreviewBody is the largest frame that the detail reads before the user has moved into it.
	maxPreviewBody = 1 << 20
	// maxTraceBody is the most that is read of a stack trace.
	maxTraceBody = 4 << 20
	// maxSteps bounds a sequence diagram, and maxHTTPFrames what is shown of a call's exchanges.
	maxSteps      = 500
	maxHTTPFrames = 64
	// exchangeReach is how far from a frame that has no call the rest of its exchange is looked for.
	exchangeReach = 64
)

// detailKey says what the detail needs. While it stays the same, nothing is loaded.
type detailKey struct {
	// seq is the row's frame. first and reply are its request and reply, or the frame itself and none.
	seq, first, reply protocol.Seq
	call              *session.Call
	// outcome is set while the rendered result is in view.
	outcome protocol.Seq
	// until is the last frame that can belong with it.
	until protocol.Seq
	// traceEnd is the last line of the stack trace whose row this is, if it is one.
	traceEnd protocol.Seq
	// whole lifts maxPreviewBody.
	whole bool
}

// detailContent is what has been loaded for a detailKey. It does not change afterwards.
type detailContent struct {
	detailKey
	request, response body
	result            *session.Outcome
	steps             []step
	// skipped counts the steps past maxSteps.
	skipped int
	http    []protocol.Frame
}

// body is a frame, unless it could not be read or was withheld for its size.
type body struct {
	protocol.Frame
	err      error
	withheld bool
}

// step is a frame of a sequence diagram, standing for repeats more that are like it.
type step struct {
	seq     protocol.Seq
	repeats int
}

// pairAt returns the call of which a frame is the request or reply, or nil.
func pairAt(state *session.State, seq protocol.Seq) *session.Call {
	if entry := state.Entry(seq); entry.Kind == session.RequestEntry || isReply(entry) {
		return entry.Call
	}
	return nil
}

// loadDetail reads what the detail needs, off the UI loop. It reuses what it can of the content before.
func loadDetail(ctx context.Context, s *session.Session, want detailKey, before *detailContent) *detailContent {
	d := &detailContent{detailKey: want}
	if want.traceEnd != 0 {
		d.request = loadTrace(s, want.seq)
		return d
	}
	if before.traceEnd != 0 {
		before = &detailContent{}
	}
	d.request, d.response = d.load(s, want.first, before.request), d.load(s, want.reply, before.response)
	if want.outcome != 0 && want.outcome == before.outcome && want.call == before.call {
		d.result = before.result
	}
	if want.outcome != 0 && d.result == nil && d.admits(s, want.outcome) {
		outcome, _ := s.Load(want.call)
		d.result = &outcome
	}
	if want.call == nil {
		d.findExchange(s)
		return d
	}
	var next protocol.Seq
	s.Read(func(*session.State) { next = want.call.Root().Request })
	if want.call == before.call {
		next, d.steps, d.skipped, d.http = before.until+1, slices.Clone(before.steps), before.skipped, slices.Clone(before.http)
	}
	var http []protocol.Seq
	for next <= want.until && ctx.Err() == nil {
		s.Read(func(state *session.State) {
			root := want.call.Root()
			for end := min(next+filter.Chunk-1, want.until); next <= end; next++ {
				switch entry := state.Entry(next); {
				case entry.Call == nil || entry.Call.Root() != root:
				case !filter.IsHTTP(entry):
					d.addStep(state, next)
				case entry.Call == want.call && len(d.http)+len(http) < maxHTTPFrames:
					http = append(http, next)
				}
			}
		})
	}
	d.http = append(d.http, loadAll(s, http)...)
	return d
}

func (d *detailContent) admits(s *session.Session, seq protocol.Seq) (admitted bool) {
	s.Read(func(state *session.State) { admitted = d.whole || state.Entry(seq).Size <= maxPreviewBody })
	return admitted
}

func (d *detailContent) load(s *session.Session, seq protocol.Seq, before body) body {
	switch {
	case seq == 0:
		return body{}
	case seq == before.Seq && !before.withheld:
		return before
	case !d.admits(s, seq):
		return body{Frame: protocol.Frame{Seq: seq}, withheld: true}
	}
	frame, err := s.Log.Frame(seq)
	frame.Seq = seq
	return body{Frame: frame, err: err}
}

func loadAll(s *session.Session, seqs []protocol.Seq) (frames []protocol.Frame) {
	for _, seq := range seqs {
		if frame, err := s.Log.Frame(seq); err == nil {
			frames = append(frames, frame)
		}
	}
	return frames
}

// findExchange gathers the HTTP exchange of a frame that has no call to gather it by.
func (d *detailContent) findExchange(s *session.Session) {
	if d.request.Exchange == 0 {
		return
	}
	var near []protocol.Seq
	s.Read(func(state *session.State) {
		for seq := max(d.seq, exchangeReach+1) - exchangeReach; seq <= d.until; seq++ {
			entry := state.Entry(seq)
			posted := entry.From == protocol.Client && entry.Kind != session.EventEntry && entry.Size <= maxPreviewBody
			if posted || filter.IsHTTP(entry) {
				near = append(near, seq)
			}
		}
	})
	d.http = slices.DeleteFunc(loadAll(s, near), func(frame protocol.Frame) bool {
		return frame.Exchange != d.request.Exchange || frame.Conn != d.request.Conn
	})
}

// addStep adds a frame to the diagram. Progress, logs and quiet polls that come in a run make one step each.
func (d *detailContent) addStep(state *session.State, seq protocol.Seq) {
	entry := state.Entry(seq)
	call := entry.Call
	if call.Method == protocol.GetTask && call.Parent != nil {
		// Whether a poll was quiet is known only from its reply.
		if seq == call.Request {
			return
		}
		if seq == call.Reply && call.Role != session.QuietPoll && len(d.steps) < maxSteps {
			d.steps = append(d.steps, step{seq: call.Request})
		}
	}
	for i := len(d.steps) - 1; i >= 0 && routine(entry) && routine(state.Entry(d.steps[i].seq)); i-- {
		if state.Entry(d.steps[i].seq).Method() == entry.Method() {
			d.steps[i].repeats++
			return
		}
	}
	if len(d.steps) >= maxSteps {
		d.skipped++
	} else {
		d.steps = append(d.steps, step{seq: seq})
	}
}

func routine(entry *session.Entry) bool {
	return entry.Method() == protocol.Progress || entry.Method() == protocol.LogMessage || entry.Call.Role == session.QuietPoll
}
