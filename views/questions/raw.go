package questions

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/jsonview"
)

// wideFrom is the width from which two parts stand side by side.
const wideFrom = 110

// rawView shows the message that asked beside the answer.
type rawView struct {
	theme   *views.Theme
	titles  [2]string
	viewers [2]*jsonview.Viewer
	places  [2]views.Rect
	focus   int
	closed  bool
}

func (s *step) showRaw() tea.Cmd {
	a, q := s.asker, s.question
	r := &rawView{theme: a.Theme, titles: [2]string{"Request", "No answer"}, viewers: [2]*jsonview.Viewer{jsonview.New(a.Theme), jsonview.New(a.Theme)}}
	r.setFocus(0)
	var answer tea.Cmd
	switch chosen := s.buttons[s.selected]; {
	case chosen.answer != nil:
		how, sent := client.Outgoing(q, answers.Conceal(q, chosen.answer()))
		r.titles[1], answer = chosen.label+": "+how, r.viewers[1].Load(sent)
	case q.Answer != nil:
		r.titles[1], answer = "Answer", r.viewers[1].Load(answers.Conceal(q, q.Answer))
	case q.Via == session.Pushed && q.Request.Reply != 0:
		r.titles[1], answer = "Response", a.loadFrame(q.Request.Reply, r.viewers[1])
	}
	return tea.Batch(views.Open(child{r, s}), a.loadFrame(q.Asked, r.viewers[0]), answer)
}

func (a *Asker) loadFrame(seq protocol.Seq, viewer *jsonview.Viewer) tea.Cmd {
	return views.Async(func() []byte {
		if a.Session.Live() {
			a.Session.Sync()
		}
		frame, err := a.Session.Log.Frame(seq)
		if err != nil {
			return []byte("It cannot be read: " + err.Error())
		}
		masked, _ := a.Secrets.MaskFrame(frame)
		return masked
	}, viewer.Load)
}

func (r *rawView) setFocus(side int) {
	r.focus = side
	r.viewers[side].SetFocused(true)
	r.viewers[1-side].SetFocused(false)
}

func (r *rawView) Title() string                                    { return "On the wire" }
func (r *rawView) Closed() bool                                     { return r.closed }
func (r *rawView) Typing() bool                                     { return r.viewers[r.focus].Typing() }
func (r *rawView) Size(maxWidth, maxHeight int) (width, height int) { return maxWidth, maxHeight }

func (r *rawView) Actions() []views.Action {
	return append(r.viewers[r.focus].Actions(),
		views.Action{Keys: views.Keys("tab", "shift+tab"), Label: "Switch between request and answer", Hint: "other side", Run: views.Do(func() { r.setFocus(1 - r.focus) })},
		views.Action{Keys: views.Keys("esc", "ctrl+v", "f3"), Label: "Go back to the question", Hint: "back", Run: views.Do(func() { r.closed = true })})
}

func (r *rawView) Update(msg tea.Msg) tea.Cmd {
	for side, place := range r.places {
		if _, hit := place.Hit(msg); hit {
			r.setFocus(side)
		}
	}
	return route(msg, r.viewers[r.focus], part{r.viewers[0], r.places[0]}, part{r.viewers[1], r.places[1]})
}

func (r *rawView) View(width, height int) []string {
	r.places = [2]views.Rect{{Width: width, Height: height / 2}, {Y: height / 2, Width: width, Height: height - height/2}}
	if width >= wideFrom {
		r.places = [2]views.Rect{{Width: width/2 - 1, Height: height}, {X: width / 2, Width: width - width/2, Height: height}}
	}
	var sides [2][]string
	for side, viewer := range r.viewers {
		place := &r.places[side]
		head := views.Box{Title: r.titles[side], Status: viewer.Status(), Focused: side == r.focus}.Divider(r.theme, place.Width)
		sides[side] = views.Fill(r.theme, append([]string{head}, viewer.View(place.Width, max(place.Height-1, 0))...), place.Width, place.Height)
		place.Y, place.Height = place.Y+1, place.Height-1
	}
	if width >= wideFrom {
		return views.Beside(sides[0], views.Fill(r.theme, nil, 1, height), sides[1])
	}
	return append(sides[0], sides[1]...)
}
