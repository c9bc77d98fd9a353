// Package branches is the pane that draws the tree of a search as it grows, and acts on its branches.
package branches

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/answers"
	"mcploupe/session/branches"
	"mcploupe/views"
	"mcploupe/views/pane"
)

// Options are what the pane needs of the program.
type Options struct {
	// Rules, if set, give the default answers.
	Rules   *answers.Rules
	Version string
	// StartJob is views.Async for work that writes to the session.
	StartJob func(work func() error, done func(error) tea.Cmd) tea.Cmd
}

// Show is the message that brings the pane into view.
type Show struct{}

// Pane is the Branches pane.
type Pane struct {
	Options
	ws *pane.Workspace
	// shown is nil before the first search.
	shown *branches.Exploration
	// changes holds the change of each branch that has one.
	changes map[*branches.Branch]branches.Change
	rows    []row
	// folded holds the keys of the rows whose children are hidden.
	folded map[string]bool
	// apart gives every branch a row of its own.
	apart bool
	// following keeps the cursor on what matters most, until the user moves it.
	following bool
	cursor    views.Cursor
	// member is the selected one of a leaf's branches.
	member int
	scroll views.Scroll

	detail      views.Memo
	detailShown detailKey

	treeArea, detailArea views.Rect
}

// New returns the pane. Its Options must be set before it is used.
func New(ws *pane.Workspace) *Pane {
	p := &Pane{ws: ws, folded: map[string]bool{}}
	p.cursor.Moved = views.Do(func() { p.following, p.member = false, 0 })
	return p
}

// Started reports whether there is a tree to show.
func (p *Pane) Started() bool { return p.shown != nil }

// Listen keeps the pane up to date, no more often than is worth drawing. The command must be run once.
func (p *Pane) Listen() tea.Cmd {
	const pause = time.Second / 20
	if p.ws.Branches == nil {
		return nil
	}
	return views.Receive(p.ws.Context, p.ws.Branches.Changed(), func(struct{}) tea.Cmd {
		p.show(p.ws.Branches.Latest())
		return views.After(pause, p.Listen)
	})
}

// Refresh implements pane.Pane. The tree does not follow the session's state.
func (p *Pane) Refresh() tea.Cmd { return nil }

func (p *Pane) show(latest *branches.Exploration) {
	if latest == nil || latest == p.shown {
		return
	}
	if p.shown == nil || p.shown.Subject != latest.Subject {
		p.folded = map[string]bool{}
	}
	if p.shown == nil || !p.shown.Began.Equal(latest.Began) {
		p.following = true
	}
	p.shown, p.changes = latest, map[*branches.Branch]branches.Change{}
	for _, change := range latest.Changes {
		if change.After != nil {
			p.changes[change.After] = change
		}
	}
	p.layOut()
	if p.following {
		p.follow()
	}
}

// follow selects the first change, or else the first failure, or else the newest branch while the tree grows.
func (p *Pane) follow() {
	all := p.shown.Tree.Branches
	at := slices.IndexFunc(all, func(b *branches.Branch) bool { return p.changes[b].After != nil })
	if at < 0 {
		at = slices.IndexFunc(all, (*branches.Branch).Failed)
	}
	if at < 0 && p.running() {
		at = len(all) - 1
	}
	// A new cursor scrolls no further than it must, which keeps the questions above in view.
	p.cursor, p.member = views.Cursor{Moved: p.cursor.Moved}, 0
	if at >= 0 {
		p.selectBranch(all[at])
	}
}

// selectBranch goes to a branch's leaf, if that is in view.
func (p *Pane) selectBranch(b *branches.Branch) {
	for i, r := range p.rows {
		if at := slices.Index(r.Branches, b); at >= 0 && r.isLeaf() {
			p.cursor.Index, p.member = i, at
			return
		}
	}
}

func (p *Pane) running() bool { return p.shown != nil && !p.shown.Tree.Done }

// current returns the selected row. There always is one, once the pane has Started.
func (p *Pane) current() row { return p.rows[min(p.cursor.Index, len(p.rows)-1)] }

// branch returns the selected leaf's branch, or nil on any other row.
func (p *Pane) branch() *branches.Branch {
	if r := p.current(); r.isLeaf() {
		return r.Branches[min(p.member, len(r.Branches)-1)]
	}
	return nil
}

// Ticking implements pane.Pane.
func (p *Pane) Ticking() bool { return p.running() }

// Typing implements views.Widget.
func (p *Pane) Typing() bool { return false }

// Status is a word for the header, while a search has the server.
func (p *Pane) Status() string {
	if theme := p.ws.Theme; p.running() {
		return theme.Info.Render(fmt.Sprint(theme.Wait, " branches ", len(p.shown.Tree.Branches)))
	}
	return ""
}

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	if p.shown == nil {
		return nil
	}
	r, b := p.current(), p.branch()
	noLeaf := views.Unless(b != nil, "Select a leaf: this row is not the end of a branch")
	noBranch := views.Unless(len(p.shown.Tree.Branches) > 0, "No branch has been tried yet")
	nothingToSee := views.Unless(slices.ContainsFunc(p.shown.Tree.Branches, p.isNotable), "No branch has failed, changed or drawn a remark")
	alone := views.Unless(b != nil && len(r.Branches) > 1, "This row does not stand for several branches")
	return append([]views.Action{
		{Keys: views.Keys("x"), Label: "Stop the search, and keep what it has", Hint: "stop", Unavailable: views.Unless(p.ws.Branches.Busy(), "It is not running"), Run: views.Do(p.ws.Branches.Stop)},
		{Keys: views.Keys("enter"), Label: "Show the branch's result and stderr", Hint: "result", Unavailable: noLeaf, Run: func() tea.Cmd { return p.openResult(b) }},
		{Keys: views.Keys("t"), Label: "Show the branch's frames in Traffic", Hint: "frames", Unavailable: views.Unless(len(r.Branches) > 0, "This was not tried"), Run: p.showFrames},
		p.takeOverAction(),
		{Keys: views.Keys("s"), Label: "Save the branch or the tree as a scenario", Hint: "save test", Unavailable: noBranch, Run: func() tea.Cmd { return p.share(true) }},
		{Keys: views.Keys("S"), Label: "Share the branch or the tree as a bug report", Hint: "share", Unavailable: noBranch, Run: func() tea.Cmd { return p.share(false) }},
		p.pinAction(),
		{Keys: views.Keys("n"), Label: "Go to the next branch to look at", Hint: "next", Unavailable: nothingToSee, Run: views.Do(func() { p.toNotable(1) })},
		{Keys: views.Keys("N"), Label: "Go to the previous branch to look at", Unavailable: nothingToSee, Run: views.Do(func() { p.toNotable(-1) })},
		{Keys: views.Keys("r"), Label: "Search again, and mark what changed", Hint: "again", Unavailable: p.ws.CannotBorrow(), Run: func() tea.Cmd { return p.confirm(p.shown.Subject) }},
		{Keys: views.Keys("]"), Label: "Select the next of the branches that end alike", Unavailable: alone, Run: views.Do(func() { p.stepMember(1) })},
		{Keys: views.Keys("["), Label: "Select the previous of them", Unavailable: alone, Run: views.Do(func() { p.stepMember(-1) })},
		{Keys: views.Keys("v"), Label: "Give each branch a row, or group those that end alike", Hint: "rows", Run: views.Do(p.toggleApart)},
		{Keys: views.Keys("space"), Label: "Fold or unfold", Unavailable: views.Unless(r.foldable || r.Kind == branches.FoldedItem, "There is nothing below this row"), Run: views.Do(p.toggleFold)},
		views.Motion("Scroll the explanation down", func() { p.scroll.By(1) }, "J"),
		views.Motion("Scroll the explanation up", func() { p.scroll.By(-1) }, "K"),
	}, p.cursor.Actions(len(p.rows))...)
}

func (p *Pane) pinAction() views.Action {
	explorer, subject := p.ws.Branches, p.shown.Subject
	if explorer.Pinned() == subject {
		return views.Action{Keys: views.Keys("p"), Label: "Unpin the tree", Hint: "unpin", Run: func() tea.Cmd {
			explorer.Pin(nil)
			return views.Say("Unpinned")
		}}
	}
	return views.Action{
		Keys: views.Keys("p"), Label: "Pin the tree, to search again at each save", Hint: "pin",
		Unavailable: views.Unless(p.ws.Watch != nil, "A pinned tree is searched again when files change: start with --watch PATH"),
		Run: func() tea.Cmd {
			explorer.Pin(subject)
			return views.Say(fmt.Sprintf("Pinned: each save makes up to %d real calls", p.shown.Tree.MaxRuns))
		},
	}
}

func (p *Pane) showFrames() tea.Cmd {
	b := cmp.Or(p.branch(), p.current().Branches[0])
	seq := min(b.From, p.ws.State.Last())
	if b.Call != nil {
		seq = b.Call.Request
	}
	if q := p.current().question; q != nil && q.Depth < len(b.Steps) && b.Steps[q.Depth].Asked != nil {
		seq = b.Steps[q.Depth].Asked.Asked
	}
	p.following = false
	return views.Send(pane.VisitFrame{Seq: seq})
}

func (p *Pane) isNotable(b *branches.Branch) bool {
	return b.Failed() || len(b.Remarks) > 0 || p.changes[b].After != nil
}

// toNotable selects the nearest such leaf in a direction, going round at the ends.
func (p *Pane) toNotable(direction int) {
	clear(p.folded)
	p.layOut()
	count := len(p.rows)
	for distance := 1; distance <= count; distance++ {
		index := (p.cursor.Index + direction*distance + count) % count
		if at := slices.IndexFunc(p.rows[index].Branches, p.isNotable); at >= 0 && p.rows[index].isLeaf() {
			p.cursor.Index, p.member, p.following = index, at, false
			return
		}
	}
}

func (p *Pane) stepMember(by int) {
	count := len(p.current().Branches)
	p.member, p.following = (p.member+by+count)%count, false
}

func (p *Pane) toggleApart() {
	p.apart, p.following = !p.apart, false
	p.layOut()
}

func (p *Pane) toggleFold() {
	r := p.current()
	if r.Kind == branches.FoldedItem {
		p.toggleApart()
		return
	}
	p.folded[r.key], p.following = !p.folded[r.key], false
	p.layOut()
}

// Update implements views.Widget.
func (p *Pane) Update(msg tea.Msg) tea.Cmd {
	if inside, hit := p.treeArea.Hit(msg); hit {
		if click, clicked := inside.(views.Click); clicked && p.cursor.Extent().Top+click.Y == p.cursor.Index {
			if p.branch() == nil {
				return pane.Press(p.Actions(), "space")
			}
			return pane.Press(p.Actions(), "enter")
		}
		return p.cursor.Update(inside)
	}
	if inside, hit := p.detailArea.Hit(msg); hit {
		return p.scroll.Update(inside)
	}
	return nil
}
