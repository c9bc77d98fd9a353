package tui

import (
	"crypto/rand"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/sessiontest"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestAFrameWaitsForItsMarkdown(t *testing.T) {
	live, word := sessiontest.New(t, nil), rand.Text()
	sessiontest.Play(t, live, sessiontest.Legacy+`
> {"id":10,"method":"tools/list"}
< {"id":10,"result":{"tools":[{"name":"first"},{"name":"second","description":"Plain.\n\n**`+word+`** is bold"}]}}`)
	m := newModel(t.Context(), Options{Source: Source{Session: live}})
	runUntil(t, m, tea.Batch(m.Init(), views.Send(tea.WindowSizeMsg{Width: 80, Height: 24})), "second")
	before := m.View().Content
	_, cmd := m.Update(viewtest.Key("down"))
	if screen := m.View().Content; screen != before || strings.Contains(screen, word) {
		t.Errorf("shown before its Markdown was rendered:\n%s", screen)
	}
	runUntil(t, m, cmd, word+" is bold")
}
