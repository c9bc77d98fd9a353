package traffic

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pager"
	"mcploupe/views/pane"
)

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	switch {
	case p.query.typing:
		return p.filterActions()
	case p.Typing():
		return p.detail.widget().Actions()
	case p.detail.focused:
		leave := views.Action{Keys: views.Keys("esc"), Label: "Go back to the list", Hint: "back", Run: views.Do(func() { p.detail.focused = false })}
		return slices.Concat(p.pageActions(), p.detail.widget().Actions(), []views.Action{leave}, p.callActions(), p.noteActions())
	}
	return slices.Concat(p.foldActions(), p.readingActions(), p.callActions(), p.listActions(), p.noteActions(), p.pageActions(), p.cursor.Actions(len(p.rows.seqs)))
}

func (p *Pane) filterActions() []views.Action {
	q := &p.query
	keep := views.Action{Keys: views.Keys("enter", "tab"), Label: "Keep the filter", Hint: "keep", Run: views.Do(func() { q.typing = false })}
	leave := keep
	leave.Keys, leave.Label, leave.Hint = views.Keys("esc"), "Go back to the list", "back"
	if q.problem != nil {
		keep.Unavailable = q.problem.Error()
	}
	return slices.Concat(q.line.SuggestionActions(p.refilter), []views.Action{keep, leave}, p.cursor.ActionsWhileTyping(len(p.rows.seqs)))
}

func (p *Pane) needsRow() string { return views.Unless(p.Frame() != 0, "No row is selected") }

func (p *Pane) readingActions() []views.Action {
	mode := views.Action{Keys: views.Keys("v"), Label: "Show a row per frame", Hint: "frames", Run: func() tea.Cmd {
		p.perFrame = !p.perFrame
		return p.rebuild()
	}}
	if p.perFrame {
		mode.Label, mode.Hint = "Show a row per call", "calls"
	}
	actions := []views.Action{
		{Keys: views.Keys("enter"), Label: "Read the detail", Hint: "open", Unavailable: p.needsRow(), Run: p.enterDetail},
		{Keys: views.Keys("/"), Label: "Filter the traffic", Hint: "filter", Run: views.Do(func() { p.query.typing = true })},
	}
	if p.query.line.Value() != "" {
		actions = append(actions, views.Action{Keys: views.Keys("esc"), Label: "Clear the filter", Hint: "clear", Run: p.clearFilter})
	}
	return append(actions, mode)
}

func (p *Pane) listActions() []views.Action {
	follow := views.Action{Keys: views.Keys("f", "space"), Label: "Follow new traffic", Hint: "follow", Run: p.Follow}
	if p.following {
		follow.Label, follow.Hint, follow.Run = "Pause following", "pause", views.Do(p.pause)
	}
	return []views.Action{
		follow,
		{Keys: views.Keys("n"), Label: "Go to the next failure", Hint: "failure", Run: func() tea.Cmd { return p.toFailure(1) }},
		{Keys: views.Keys("N"), Label: "Go to the previous failure", Run: func() tea.Cmd { return p.toFailure(-1) }},
		{Keys: views.Keys("z"), Label: "Hide or show the detail", Run: views.Do(func() { p.listOnly = !p.listOnly })},
	}
}

func (p *Pane) enterDetail() tea.Cmd {
	p.pause()
	p.detail.focused = true
	return p.settle()
}

func (p *Pane) pageActions() []views.Action {
	d := p.detail
	turn := func(by int) func() tea.Cmd {
		return func() tea.Cmd {
			d.turn(by)
			return p.settle()
		}
	}
	if d.focused {
		return []views.Action{
			{Keys: views.Keys("tab"), Label: "Next page of the detail", Hint: "page", Run: turn(1)},
			{Keys: views.Keys("shift+tab"), Label: "Previous page of the detail", Run: turn(-1)},
		}
	}
	return []views.Action{
		{Keys: views.Keys("tab"), Label: "Move to the detail", Motion: true, Unavailable: p.needsRow(), Run: p.enterDetail},
		{Keys: views.Keys("right", "l"), Label: "Next page of the detail", Run: turn(1)},
		{Keys: views.Keys("left", "h"), Label: "Previous page of the detail", Run: turn(-1)},
	}
}

func (p *Pane) callActions() []views.Action {
	call := p.Call()
	noCall := views.Unless(call != nil, "This row belongs to no call")
	notOurs, notOpen := noCall, noCall
	if call != nil {
		notOurs = views.Unless(subjectOf(call).From == protocol.Client, "Only the client's requests can be sent again")
		notOpen = views.Unless(call.Root().Status.Open(), "This call has already ended")
	}
	sending := func(label, hint, key, unavailable string, run func() tea.Cmd) views.Action {
		if cannot := p.workspace.CannotSend(); cannot != "" {
			unavailable = cannot
		}
		if unavailable != "" {
			hint = ""
		}
		return views.Action{Keys: views.Keys(key), Label: label, Hint: hint, Unavailable: unavailable, Run: run}
	}
	_, copied := p.frameToCopy()
	actions := []views.Action{
		p.breakAction(),
		sending("Cancel the call", "cancel", "x", notOpen, func() tea.Cmd {
			return views.Attempt(func() error { return p.workspace.Client.Cancel(p.workspace.Context, call) })
		}),
		p.repeatAction(sending("Repeat the call", "repeat", "r", notOurs, func() tea.Cmd { return p.repeat(subjectOf(call)) }), notOurs),
		sending("Edit the request and send it again", "edit", "e", notOurs, func() tea.Cmd { return p.withRequest(subjectOf(call), p.edit) }),
		sending("Compose a raw request", "compose", "c", "", p.compose),
		{Keys: views.Keys("y"), Label: "Copy the frame", Hint: "copy " + copied, Unavailable: p.needsRow(), Run: p.copyFrame},
		{Keys: views.Keys("C"), Label: "Copy as a curl command", Unavailable: p.needsRow(), Run: p.detail.copyCurl},
		{Keys: views.Keys("o"), Label: "Jump between request and reply", Unavailable: noCall, Run: p.toOtherEnd},
		{Keys: views.Keys("d"), Label: "Show the call's sequence diagram", Hint: "diagram", Unavailable: noCall, Run: func() tea.Cmd {
			p.detail.choose(sequencePage)
			return p.enterDetail()
		}},
		{Keys: views.Keys("t"), Label: "Open the call in its form", Unavailable: noCall, Run: func() tea.Cmd {
			return p.withRequest(call.Root(), p.openForm)
		}},
	}
	if call != nil {
		actions = append(actions, p.workspace.PinAction(subjectOf(call)), p.workspace.BranchesOfCall(subjectOf(call)))
	}
	if call != nil && call.Root().Task() != nil {
		task := pane.ShowTask{Task: call.Root().Task()}
		actions = append(actions, views.Action{Keys: views.Keys("T"), Label: "Show the call's task", Run: func() tea.Cmd { return views.Send(task) }})
	}
	if questions := raisedAt(p.state, p.Frame()); len(questions) > 0 {
		question := pane.ShowQuestion{Question: firstOpen(questions)}
		actions = slices.Insert(actions, 0, views.Action{
			Keys: views.Keys("i"), Label: "Show the question and its answer", Hint: "question", Run: func() tea.Cmd { return views.Send(question) },
		})
	}
	return actions
}

// subjectOf returns the call that repeating a row stands for: a round or a question repeats its whole flow.
func subjectOf(call *session.Call) *session.Call {
	if call.Role == session.Round || call.Role == session.Asks {
		return call.Root()
	}
	return call
}

// withRequest loads a call's request, and then goes on with it on the UI loop.
func (p *Pane) withRequest(call *session.Call, then func(protocol.Message) tea.Cmd) tea.Cmd {
	s := p.workspace.Session
	return views.Try(func() (protocol.Message, error) { return s.LoadRequest(call) }, then)
}

func (p *Pane) repeat(call *session.Call) tea.Cmd {
	w := p.workspace
	return tea.Batch(p.Follow(), views.Attempt(func() error {
		_, err := w.Repeat(call)
		return err
	}))
}

func (p *Pane) openForm(logged protocol.Message) tea.Cmd {
	switch item, has := pane.FormOf(logged); {
	case !has:
		return views.Warn("Only a tool call, a prompt or a resource has a form: e edits any request")
	case p.state.Catalog[item.Kind].Find(item.Key) != nil:
		return views.Send(item)
	default:
		return pane.Unlisted(item)
	}
}

// frameToCopy returns the frame that the detail has in view, and what it is.
func (p *Pane) frameToCopy() (seq protocol.Seq, what string) {
	seq = p.Frame()
	if seq == 0 {
		return 0, "frame"
	}
	switch call, page := pairAt(p.state, seq), p.detail.page(); {
	case traceOf(p.state, p.rows.perFrame, seq) != nil:
		return seq, "trace"
	case call == nil:
		return seq, "frame"
	case call.Reply != 0 && (page == replyPage || page == resultPage):
		return call.Reply, "reply"
	default:
		return call.Request, "request"
	}
}

func (p *Pane) copyFrame() tea.Cmd {
	seq, what := p.frameToCopy()
	s, isTrace := p.workspace.Session, traceOf(p.state, p.rows.perFrame, seq) != nil
	return views.Try(func() (protocol.Frame, error) {
		if isTrace {
			return loadTrace(s, seq).Frame, nil
		}
		return s.Log.Frame(seq)
	}, func(frame protocol.Frame) tea.Cmd { return pager.Copy("the "+what, frame.Data) })
}

func (p *Pane) toOtherEnd() tea.Cmd {
	call, target := p.Call(), p.Call().Request
	if p.Frame() == call.Request && (p.rows.perFrame || p.detail.page() == requestPage) {
		target = call.Reply
		if target == 0 {
			return views.Warn("This request has no reply")
		}
	}
	focused := p.detail.focused
	cmd := p.showFrame(pane.ShowFrame{Seq: target})
	p.detail.focused = focused
	return cmd
}

// toFailure selects the nearest failure in a direction, going round at the ends.
func (p *Pane) toFailure(direction int) tea.Cmd {
	return p.seekFailure(p.cursor.Index, direction, len(p.rows.seqs))
}

// seekFailure yields to the screen between stretches of a long list.
func (p *Pane) seekFailure(index, direction, left int) tea.Cmd {
	const stretch = 50_000
	count := len(p.rows.seqs)
	for range min(left, stretch, count) {
		index = (index + direction + count) % count
		if p.failed(p.rows.seqs[index]) {
			p.pause()
			p.selected = p.rows.seqs[index]
			return p.settle()
		}
	}
	if left <= stretch {
		return views.Say("No failures among these rows")
	}
	return views.Send(views.Apply(func() tea.Cmd { return p.seekFailure(index, direction, left-stretch) }))
}

func (p *Pane) failed(seq protocol.Seq) bool {
	entry := p.state.Entry(seq)
	if entry.Kind == session.RequestEntry && !p.rows.perFrame {
		return entry.Call.Status.Failure() || entry.Call.Severity == session.Must
	}
	return entry.Failed || entry.Kind == session.StrayEntry || entry.Severity == session.Must || entry.Level >= protocol.LevelError ||
		traceOf(p.state, p.rows.perFrame, seq) != nil
}
