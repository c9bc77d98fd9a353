package result

import (
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/replay"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// Marks are the values of one call's outcome that a saved scenario is to expect.
type Marks struct {
	session *session.Session
	state   *session.State
	request protocol.Seq
	on      time.Time
}

// MarksOf returns the marks of the outcome that a call has or brings. It is nil if no step of a scenario would see that outcome.
func MarksOf(s *session.Session, state *session.State, call *session.Call) *Marks {
	if call == nil {
		return nil
	}
	root := call.Root()
	if root.From != protocol.Client || !replay.IsAction(root.Method) || call.Outcome != root.Outcome || call.Method == protocol.GetTask {
		return nil
	}
	return &Marks{s, state, root.Request, state.Entry(root.Request).At.Time()}
}

func (m *Marks) all() []protocol.Mark {
	if m == nil {
		return nil
	}
	return m.state.Marks[m.request]
}

func (m *Marks) toggle(mark protocol.Mark) tea.Cmd {
	const longestPath = 40
	marked, name := !slices.Contains(m.all(), mark), text.Clip(mark.Path, longestPath)
	if mark.Line > 0 {
		name = fmt.Sprintf("line %d of %s", mark.Line, name)
	}
	said := "No longer expecting " + name
	if marked && len(m.all()) >= session.MaxMarks {
		return views.Warn(fmt.Sprintf("A call can have %d marks: mark the object or list that holds them", session.MaxMarks))
	} else if marked {
		said = "Expecting " + name + "; S saves a test"
	}
	return views.Try(func() (string, error) { return said, m.session.SetMark(m.on, mark, marked) }, views.Say)
}

// place is where in the outcome a part's content is. The zero place is nowhere.
type place struct {
	path string
	// byRow means that each row of the part names its own value or line.
	byRow bool
}

// rootPath returns the path of the outcome's value in what a scenario's queries see.
func (o Outcome) rootPath() string {
	if o.Error.Exists() {
		return ".error"
	}
	return "."
}

// shown returns the pager of the current mode, with what is at a part of it.
func (v *Viewer) shown() (*pager.Pager, func(part int) (pager.Part, place)) {
	pages, tree := v.json.Tree()
	switch {
	case v.mode() == rendered && v.document != nil:
		return v.pages, func(part int) (pager.Part, place) { return v.document.parts[part], v.document.places[part] }
	case v.mode() == asJSON && tree != nil:
		return pages, func(int) (pager.Part, place) { return tree, place{v.outcome.rootPath(), true} }
	}
	return pages, nil
}

func markAt(row pager.Row, part pager.Part, at place) protocol.Mark {
	if !at.byRow {
		return protocol.Mark{Path: at.path}
	}
	return jsonview.MarkOf(row, part, at.path)
}

func (v *Viewer) markAction() views.Action {
	action := views.Action{Keys: views.Keys("!"), Label: "Expect this value in a saved test, or stop", Hint: "expect"}
	pages, partAt := v.shown()
	index, row := pages.Current()
	switch marks := v.outcome.Marks; {
	case marks == nil:
		action.Unavailable = "A test does not check this reply"
	case partAt == nil || row == nil:
		action.Unavailable = "Values are marked in the rendered result, or in its JSON tree"
	default:
		part, at := partAt(index)
		action.Unavailable = views.Unless(at.path != "", "This line is no value of the result")
		action.Run = func() tea.Cmd { return marks.toggle(markAt(row, part, at)) }
	}
	return action
}

// showMarks gives the current pager a margin for the marks, if there are any.
func (v *Viewer) showMarks() {
	pages, partAt := v.shown()
	marks := v.outcome.Marks.all()
	pages.Marked = nil
	if len(marks) > 0 && partAt != nil {
		pages.Marked = func(index int, row pager.Row) bool {
			part, at := partAt(index)
			return slices.Contains(marks, markAt(row, part, at))
		}
	}
}

// marksStatus counts the marks, since some may be out of view.
func (v *Viewer) marksStatus() string {
	if count := len(v.outcome.Marks.all()); count > 0 {
		return v.theme.Accent.Render(fmt.Sprint(v.theme.Dot, " ", count))
	}
	return ""
}
