package tui

import (
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func sourceWithTool(t *testing.T, name string) Source {
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, sessiontest.Legacy+`
> {"id":10,"method":"tools/list"}
< {"id":10,"result":{"tools":[{"name":"`+name+`","description":"`+strings.Repeat("日本語", 90)+`","inputSchema":{"type":"object"}}]}}`)
	return Source{Session: live}
}

// runUntil plays Bubble Tea's part until the screen has the text.
func runUntil(t *testing.T, m *model, cmd tea.Cmd, text string) {
	t.Helper()
	messages, deadline := make(chan tea.Msg, 100), time.After(time.Minute)
	start := func(cmds ...tea.Cmd) {
		for _, cmd := range cmds {
			if cmd != nil {
				go func() { messages <- cmd() }()
			}
		}
	}
	for start(cmd); !strings.Contains(ansi.Strip(m.View().Content), text); {
		select {
		case msg := <-messages:
			batch, _ := msg.(tea.BatchMsg)
			_, next := m.Update(msg)
			start(append(batch, next)...)
		case <-deadline:
			t.Fatalf("no %q in:\n%s", text, m.View().Content)
		}
	}
}

func TestSwitchingClosesOneSourceAndShowsTheNext(t *testing.T) {
	first, released := sourceWithTool(t, "first_tool"), false
	first.Release = func() { released = true }
	m := newModel(t.Context(), Options{Source: first})
	runUntil(t, m, tea.Batch(m.Init(), views.Send(tea.WindowSizeMsg{Width: 80, Height: 24})), "first_tool")
	runUntil(t, m, views.Send(Switch{sourceWithTool(t, "second_tool")}), "second_tool")
	if !released {
		t.Error("the first source was not released")
	}
}

func TestOfTwoSwitchesAtOnceNeitherSourceIsLeftRunning(t *testing.T) {
	m := newModel(t.Context(), Options{Source: sourceWithTool(t, "first_tool")})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	second, released := sourceWithTool(t, "second_tool"), false
	second.Release = func() { released = true }
	_, toSecond := m.Update(Switch{second})
	_, toThird := m.Update(Switch{sourceWithTool(t, "third_tool")})
	runUntil(t, m, toSecond, "second_tool")
	if runUntil(t, m, toThird, "third_tool"); !released {
		t.Error("the second source was not released")
	}
}

func TestTheScreenIsFilledExactlyAtAnySize(t *testing.T) {
	source := sourceWithTool(t, "注文")
	keys := strings.Fields("1 2 3 4 5 6 7 ? : esc enter ctrl+t down r x")
	rapid.Check(t, func(r *rapid.T) {
		m := newModel(t.Context(), Options{Source: source})
		width, height := rapid.IntRange(0, 220).Draw(r, "width"), rapid.IntRange(1, 50).Draw(r, "height")
		m.Update(tea.WindowSizeMsg{Width: width, Height: height})
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 6).Draw(r, "keys") {
			m.Update(viewtest.Key(key))
		}
		if rapid.Bool().Draw(r, "toast") {
			m.Update(views.Toast{Text: strings.Repeat("語 \x1b", 70)})
		}
		lines := strings.Split(m.View().Content, "\n")
		if len(lines) != height || slices.ContainsFunc(lines, func(line string) bool { return views.Width(line) != width }) {
			r.Fatalf("not %dx%d:\n%s", width, height, ansi.Strip(m.View().Content))
		}
	})
}

func TestThemeFollowsALateReportOfTheBackground(t *testing.T) {
	m := newModel(t.Context(), Options{Source: sourceWithTool(t, "tool")})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	dark := viewtest.Start(m.theme.Muted)
	m.Update(tea.BackgroundColorMsg{Color: color.White})
	light := viewtest.Start(themes.New(themes.Options{Name: themes.Light}).Muted)
	if screen := m.View().Content; strings.Contains(screen, dark) || !strings.Contains(screen, light) {
		t.Errorf("not all light: %q", screen)
	}
}

func TestTheFooterSaysHowToToggleAField(t *testing.T) {
	m := newModel(t.Context(), Options{Source: sourceWithTool(t, "tool")})
	sessiontest.Play(t, m.workspace.Session, `
> {"id":11,"method":"tools/list"}
< {"id":11,"result":{"tools":[{"name":"flags","inputSchema":{"properties":{"on":{"type":"boolean"}}}}]}}`)
	runUntil(t, m, tea.Batch(m.Init(), views.Send(tea.WindowSizeMsg{Width: 200, Height: 24})), "flags")
	m.Update(viewtest.Key("enter"))
	if hints := ansi.Strip(m.hints()); !strings.Contains(hints, "space toggle") || !strings.Contains(hints, "ctrl+r json") {
		t.Errorf("the footer is %q", hints)
	}
}

func TestTheStripGivesWayToFindingsThatDoNotFit(t *testing.T) {
	live := sessiontest.New(t, lint.New())
	sessiontest.Play(t, live, sessiontest.Legacy+"< one\n< two\n< three")
	m := newModel(t.Context(), Options{Source: Source{Session: live}})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	if m.Update(viewtest.Key("6")); m.places.strip.Height == 0 {
		t.Errorf("no strip under four rows:\n%s", m.View().Content)
	}
	sessiontest.Play(t, live, `< {"id":97,"result":{}}
< {"id":98,"result":{}}
< {"id":99,"result":{}}`)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	if screen := ansi.Strip(m.View().Content); m.places.strip.Height > 0 || !strings.Contains(screen, "id 99") || !strings.Contains(screen, "three") {
		t.Errorf("not all eight rows:\n%s", screen)
	}
}
