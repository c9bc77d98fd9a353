package breakpoints

import (
	"context"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/breakpoints"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

// commands is a control that only notes what it is told.
type commands []breakpoints.Command

func (c *commands) Apply(command breakpoints.Command) error {
	*c = append(*c, command)
	return nil
}

func (c *commands) Next(context.Context) (breakpoints.Status, error) { select {} }

// holding returns a controller with a request up in its window, behind the guard.
func holding(theme *views.Theme, text string) (*Controller, *commands) {
	opened, told := session.Open(nil, nil), &commands{}
	c := New(&pane.Workspace{Theme: theme, Session: opened, State: opened.State()}, told)
	c.setStatus(breakpoints.Status{
		Breakpoints: []breakpoints.Breakpoint{{Filter: text}},
		Held:        []breakpoints.Message{{Number: 1, Type: protocol.Request, ID: "7", Label: text, Breakpoint: text, Data: []byte(text)}},
	})
	return c, told
}

func TestKeysMeantForThePaneBeneathDecideNothing(t *testing.T) {
	c, told := holding(viewtest.Theme(themes.Options{}), `{"id":7}`)
	screen := viewtest.Drive(t, c.window, 78, 20).Type("dcs").Shows("Keys are ignored").Hides("c continue")
	c.Guard.Up = false
	screen.Press("e").Type("typed").Press("esc").Hides("typed").Press("e").Shows("typed{").Press("ctrl+s").Shows("not JSON")
	if len(*told) > 0 {
		t.Fatalf("too early: %+v", *told)
	}
	screen.Press("ctrl+s")
	if len(*told) != 1 || string((*told)[0].Decision.Data) != `typed{"id": 7}` || c.window != nil {
		t.Errorf("the gate was told %+v", *told)
	}
}

func TestTheDialogsFitAnySizeAndText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, _ := holding(viewtest.Themes().Draw(t, "theme"), viewtest.Texts().Draw(t, "text"))
		c.Guard.Up = false
		viewtest.Drive(t, &list{controller: c}, 40, 5).Wander(t, "down", "x")
		viewtest.Drive(t, c.window, 78, 20).Wander(t, "down", "e", "a", "esc", "w")
	})
}

func TestTheEditorUndoesAndRedoesEvenAfterBeingSetAside(t *testing.T) {
	c, told := holding(viewtest.Theme(themes.Options{}), `[7]`)
	c.Guard.Up = false
	viewtest.Drive(t, c.window, 78, 20).Press("e", "right").Type("1,2,").Press("esc", "e", "ctrl+z", "ctrl+z").Hides("1,").
		Send(tea.KeyPressMsg{Code: 'z', Mod: tea.ModAlt}).Press("ctrl+s")
	if len(*told) != 1 || string((*told)[0].Decision.Data) != `[1,7]` {
		t.Errorf("the gate was told %+v", *told)
	}
}

func TestTheChoicesTakeClicks(t *testing.T) {
	c, told := holding(viewtest.Theme(themes.Options{}), `[7]`)
	c.Guard.Up = false
	viewtest.Drive(t, c.window, 78, 20).Click("e edit").Type("x").Click("ctrl+s send").Shows("not JSON").Press("esc").Click("d drop")
	if len(*told) != 1 || (*told)[0].Decision.How != protocol.Dropped {
		t.Errorf("the gate was told %+v", *told)
	}
}
