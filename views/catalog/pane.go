// Package catalog is the Tools, Resources and Prompts panes: a list to find things
// in, and for the selected one its description, its form and its runs.
package catalog

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/result"
)

// part is a part of the pane that can have the keyboard.
type part int

const (
	inList part = iota
	inForm
	inResult
	// inAbout is the whole description, in place of the form and the result.
	inAbout
)

// subject is what differs between the three panes.
type subject struct {
	title, noun string
	kinds       []protocol.ListKind
	// method is the request that uses an item; verb names that for the user, and command on the command line.
	method, verb, command string
}

// Pane is a pane.Pane.
type Pane struct {
	subject
	ws    *pane.Workspace
	theme *views.Theme

	list  list
	index runIndex
	// drafts holds what the user has worked on, and current is the selected item's; nil in an empty list.
	drafts     map[itemID]*draft
	current    *draft
	remembered remembered

	about  about
	run    run
	viewer *result.Viewer
	causes pane.Causes

	toolErrors toolErrors

	focus  part
	zoomed bool
	places places
	// typedURI is what was last typed when asked for a URI.
	typedURI string
}

// Tools returns the pane that calls tools.
func Tools(ws *pane.Workspace) pane.Pane {
	return newPane(ws, subject{"Tools", "tool", []protocol.ListKind{protocol.Tools}, protocol.CallTool, "call", "call"})
}

// Resources returns the pane that reads resources, listed or made from a template.
func Resources(ws *pane.Workspace) pane.Pane {
	return newPane(ws, subject{"Resources", "resource", []protocol.ListKind{protocol.Resources, protocol.Templates}, protocol.ReadResource, "read", "read"})
}

// Prompts returns the pane that gets prompts.
func Prompts(ws *pane.Workspace) pane.Pane {
	return newPane(ws, subject{"Prompts", "prompt", []protocol.ListKind{protocol.Prompts}, protocol.GetPrompt, "get", "prompt"})
}

func newPane(ws *pane.Workspace, s subject) *Pane {
	p := &Pane{subject: s, ws: ws, theme: ws.Theme, drafts: map[itemID]*draft{}, index: newRunIndex(s.method)}
	p.toolErrors.texts = map[protocol.Seq]string{}
	p.list.query.Placeholder = "find a " + s.noun
	p.list.cursor.Moved = p.follow
	p.viewer = result.New(ws.Theme, result.Options{OpenResource: pane.OpenLink})
	return p
}

// Refresh implements pane.Pane.
func (p *Pane) Refresh() tea.Cmd {
	var rest tea.Cmd
	behind := p.index.scan(p.ws.State)
	if behind && !p.index.resuming {
		p.index.resuming = true
		rest = views.Send(views.Apply(func() tea.Cmd {
			p.index.resuming = false
			return p.Refresh()
		}))
	}
	p.list.update(p.ws.State, p.kinds, p.index.names)
	if d, selected := p.current, p.list.selected(); p.focus != inList && d.item.Key != "" && (selected == nil || idOf(selected) != idOf(d.item)) {
		// The item in use keeps a row though the server has dropped it, or what is being typed would turn into commands.
		p.list.reveal(idOf(d.item))
	}
	return tea.Batch(rest, p.readRemembered(), p.follow())
}

// follow makes the form and the result those of the selected item.
func (p *Pane) follow() tea.Cmd {
	item, before := p.list.selected(), p.current
	p.current = p.draftFor(item)
	if p.current != before {
		p.about.scroll.Top = 0
		if before != nil && before.form != nil {
			before.form.SetFocused(false)
		}
		// Keys that were meant for one item must not reach another.
		p.focusOn(inList)
	} else {
		p.focusOn(p.focus)
	}
	return tea.Batch(p.loadRun(), p.loadToolErrors())
}

// focusOn gives the keyboard to a part or, if there is no such part, to the list.
func (p *Pane) focusOn(to part) {
	if !p.has(to) {
		to = inList
	}
	p.focus, p.zoomed = to, p.zoomed && to != inList
	p.list.finding = p.list.finding && to == inList
	p.viewer.SetFocused(to == inResult)
	if d := p.current; d != nil && d.form != nil {
		d.form.SetFocused(to == inForm)
		if to == inForm {
			p.keep(d)
		}
	}
}

func (p *Pane) has(which part) bool {
	switch d := p.current; which {
	case inForm:
		return d != nil && d.form != nil
	case inResult:
		return d != nil && (d.starting > 0 || len(p.runsOf(d.item).calls) > 0)
	case inAbout:
		return d != nil
	default:
		return true
	}
}

// cycle moves the keyboard on to the next part, or back for a step of -1.
func (p *Pane) cycle(step int) {
	stops := slices.DeleteFunc([]part{inList, inForm, inResult}, func(stop part) bool { return !p.has(stop) })
	p.focusOn(stops[(max(slices.Index(stops, p.focus), 0)+step+len(stops))%len(stops)])
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool {
	call, _ := p.shownRun()
	return call != nil && call.Status.Open() && p.ws.Live()
}

// Zoomed reports whether the pane would like the whole screen.
func (p *Pane) Zoomed() bool { return p.zoomed }

// Typing implements views.Widget.
func (p *Pane) Typing() bool {
	switch p.focus {
	case inForm:
		return p.current.form.Typing()
	case inResult:
		return p.viewer.Typing()
	default:
		return p.list.finding
	}
}

// Update implements views.Widget. It also takes ShowItem and OpenResource.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pane.ShowItem:
		return p.showItem(msg)
	case pane.OpenResource:
		return p.openResource(msg.URI)
	case views.Click, views.Wheel:
		return p.point(msg)
	}
	switch {
	case p.focus == inForm:
		return p.current.form.Update(msg)
	case p.focus == inResult:
		return p.viewer.Update(msg)
	case p.list.finding && p.list.query.Update(msg):
		p.list.filter()
		p.list.cursor.Index = 0
		return p.follow()
	}
	return nil
}

func (p *Pane) point(mouse tea.Msg) tea.Cmd {
	if switched, hit := p.viewer.ClickTab(mouse); hit {
		p.focusOn(inResult)
		return switched
	}
	for key, place := range p.places.hints {
		if pane.Clicked(place, mouse) {
			return pane.Press(p.Actions(), key)
		}
	}
	_, clicked := mouse.(views.Click)
	for _, area := range []struct {
		place  views.Rect
		part   part
		update func(tea.Msg) tea.Cmd
	}{
		{p.places.list, inList, p.list.cursor.Update},
		{p.places.form, inForm, func(msg tea.Msg) tea.Cmd { return p.current.form.Update(msg) }},
		{p.places.result, inResult, p.viewer.Update},
		{p.places.about, p.focus, p.about.scroll.Update},
	} {
		if inside, hit := area.place.Hit(mouse); hit && p.has(area.part) {
			if clicked {
				p.focusOn(area.part)
			}
			return area.update(inside)
		}
	}
	return nil
}

func (p *Pane) showItem(show pane.ShowItem) tea.Cmd {
	p.list.reveal(itemID{show.Kind, show.Key})
	loaded := p.follow()
	p.focusOn(inList)
	if show.Arguments.Exists() && p.has(inForm) {
		p.current.form.SetValue(show.Arguments)
		p.current.form.Amend()
		p.focusOn(inForm)
	}
	return loaded
}

func (p *Pane) openResource(uri string) tea.Cmd {
	if uri == "" {
		return views.Warn("The link has no URI")
	}
	p.list.reveal(itemID{protocol.Resources, uri})
	loaded := p.follow()
	if p.ws.Client == nil && p.has(inResult) {
		p.focusOn(inResult)
		return loaded
	}
	return tea.Batch(loaded, p.submit(p.current, nil))
}

// itemID names an item across the states of its list.
type itemID struct {
	kind protocol.ListKind
	key  string
}

func idOf(item *session.Item) itemID { return itemID{item.Kind, item.Key} }
