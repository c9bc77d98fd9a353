package traffic

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
)

// maxGists bounds the cache of rows' texts.
const maxGists = 2048

// feed runs a builder's passes, one at a time.
type feed struct {
	builder *builder
	ctx     context.Context
	cancel  context.CancelFunc
	// started is set once the list holds this feed's rows, and not its predecessor's.
	started, busy, again, behind bool
	scanned                      protocol.Seq
	err                          error
	// due is when the next pass is set to run though no frame comes.
	due time.Time
}

// rebuild starts over with the mode and filter that are now chosen. The old rows stay until there are new ones.
func (p *Pane) rebuild() tea.Cmd {
	if p.feed != nil {
		p.feed.cancel()
	}
	p.feed = &feed{builder: newBuilder(p.workspace.Session, p.perFrame, p.query.filter)}
	p.feed.ctx, p.feed.cancel = context.WithCancel(p.workspace.Context)
	return p.advance()
}

// advance brings the rows up to date.
func (p *Pane) advance() tea.Cmd {
	f := p.feed
	if f.busy {
		f.again = true
		return nil
	}
	f.busy, f.again = true, false
	f.builder.setUnfolded(p.state, p.unfolded)
	type passed struct {
		rowChanges
		gists map[protocol.Seq]string
		err   error
	}
	tail := p.tail()
	return views.Async(func() (result passed) {
		result.rowChanges, result.err = f.builder.pass(f.ctx)
		// New rows come with their text, so that a flood never shows blank ones.
		var newest []protocol.Seq
		f.builder.session.Read(func(state *session.State) {
			for _, key := range result.added[max(len(result.added)-tail, 0):] {
				newest = append(newest, textFrame(state, f.builder.perFrame, f.builder.unfolded, key.seq()))
			}
		})
		result.gists = filter.LoadGists(f.builder.session, newest)
		return result
	}, func(result passed) tea.Cmd {
		f.busy = false
		if f != p.feed || errors.Is(result.err, context.Canceled) {
			return nil
		}
		f.err = result.err
		if f.err != nil {
			return nil
		}
		p.keepGists(result.gists)
		p.merge(result.rowChanges)
		if f.again || f.behind {
			return tea.Batch(p.settle(), p.advance())
		}
		return tea.Batch(p.settle(), p.advanceAt(result.due))
	})
}

// advanceAt sets a pass for a time, unless one is set by then.
func (p *Pane) advanceAt(due time.Time) tea.Cmd {
	f := p.feed
	if due.IsZero() || !f.due.IsZero() && !due.Before(f.due) {
		return nil
	}
	f.due = due
	return views.After(time.Until(due), func() tea.Cmd {
		if f != p.feed || !f.due.Equal(due) {
			return nil
		}
		f.due = time.Time{}
		return p.advance()
	})
}

func (p *Pane) merge(changes rowChanges) {
	f := p.feed
	if !f.started {
		p.rows, p.unseen, f.started = rowList{perFrame: f.builder.perFrame}, 0, true
	}
	p.rows.apply(p.state, changes)
	f.scanned, f.behind = changes.scanned, changes.behind
	for _, key := range changes.added {
		if !p.following && key.seq() > p.pausedAt {
			p.unseen++
		}
	}
}

// textFrame returns the frame whose text a row shows. For a poll or a tool's error, the reply says more than the request.
func textFrame(state *session.State, perFrame bool, unfolded map[protocol.Seq]bool, seq protocol.Seq) protocol.Seq {
	if trace := traceOf(state, perFrame, seq); trace != nil && !unfolded[seq] {
		return trace.Lead
	}
	if entry := state.Entry(seq); !perFrame && entry.Kind == session.RequestEntry {
		if call := entry.Call; call.Outcome != 0 && (call.Method == protocol.GetTask || call.Status == session.ToolFailed) {
			return call.Outcome
		}
	}
	return seq
}

func (p *Pane) textFrame(seq protocol.Seq) protocol.Seq {
	return textFrame(p.state, p.rows.perFrame, p.unfolded, seq)
}

// tail returns how many of the newest rows may be in view.
func (p *Pane) tail() int {
	switch {
	case p.inStrip:
		return p.stripHeight
	case p.following:
		return p.height
	}
	return 0
}

func (p *Pane) newest(count int) []protocol.Seq { return p.rows.seqs[max(len(p.rows.seqs)-count, 0):] }

// nearby returns the text frames of the rows that are in view or a key away from it.
func (p *Pane) nearby() []protocol.Seq {
	rows := p.newest(p.tail())
	if all, at := p.rows.seqs, min(p.cursor.Index, len(p.rows.seqs)); !p.following && !p.inStrip {
		rows = all[max(at-2*p.height, 0):min(at+2*p.height, len(all))]
	}
	frames := make([]protocol.Seq, len(rows))
	for i, seq := range rows {
		frames[i] = p.textFrame(seq)
	}
	return frames
}

func (p *Pane) keepGists(loaded map[protocol.Seq]string) {
	if len(p.gists) > maxGists {
		kept := map[protocol.Seq]string{}
		for _, seq := range p.nearby() {
			if gist, known := p.gists[seq]; known {
				kept[seq] = gist
			}
		}
		p.gists = kept
	}
	maps.Copy(p.gists, loaded)
}

// fetchGists loads, in one batch, the text that nearby rows lack.
func (p *Pane) fetchGists() tea.Cmd {
	missing := slices.DeleteFunc(p.nearby(), func(seq protocol.Seq) bool {
		_, known := p.gists[seq]
		return known
	})
	if p.fetching || len(missing) == 0 {
		return nil
	}
	p.fetching = true
	s := p.workspace.Session
	return views.Async(func() map[protocol.Seq]string { return filter.LoadGists(s, missing) }, func(loaded map[protocol.Seq]string) tea.Cmd {
		p.fetching = false
		p.keepGists(loaded)
		return p.fetchGists()
	})
}
