package catalog

import (
	"cmp"
	"maps"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// toolErrors holds the text of the tool errors that rows show, by the frame of each.
type toolErrors struct {
	texts   map[protocol.Seq]string
	loading bool
}

// lastRun returns an item's latest call, or nil.
func (p *Pane) lastRun(item *session.Item) *session.Call {
	runs := p.runsOf(item)
	if len(runs.calls) == 0 {
		return nil
	}
	return runs.at(len(runs.calls) - 1)
}

// loadToolErrors reads the errors of the rows near the cursor, unless it has them.
func (p *Pane) loadToolErrors() tea.Cmd {
	const nearRows, mostKept = 100, 1024
	l, known := &p.list, &p.toolErrors
	if known.loading || p.method != protocol.CallTool {
		return nil
	}
	if len(known.texts) > mostKept {
		clear(known.texts)
	}
	var missing []protocol.Seq
	for i := max(l.cursor.Index-nearRows, 0); i < min(l.cursor.Index+nearRows, len(l.matches)); i++ {
		if call := p.lastRun(l.items[l.matches[i].Index]); call != nil && call.Status == session.ToolFailed && call.Outcome != 0 {
			if _, loaded := known.texts[call.Outcome]; !loaded {
				missing = append(missing, call.Outcome)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	known.loading = true
	s := p.ws.Session
	return views.Async(func() map[protocol.Seq]string { return filter.LoadGists(s, missing) }, func(loaded map[protocol.Seq]string) tea.Cmd {
		known.loading = false
		maps.Copy(known.texts, loaded)
		return p.loadToolErrors()
	})
}

// lastOutcome draws how an item's latest call ended. problem is untrusted, and empty unless that call failed.
func (p *Pane) lastOutcome(item *session.Item) (outcome, problem string) {
	call := p.lastRun(item)
	if call == nil || call.Status.Open() {
		return "", ""
	}
	if call.Status.Failure() {
		problem = cmp.Or(call.Problem(), p.toolErrors.texts[call.Outcome])
	}
	style, glyph := pane.StatusLook(p.theme, call.Status)
	return style.Render(glyph + " " + text.Duration(call.Took(p.ws.Now()))), problem
}
