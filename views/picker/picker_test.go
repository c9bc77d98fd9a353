package picker

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/themes"
	"mcploupe/views/viewtest"
)

type listed []Entry

func (l listed) List() []Entry           { return l }
func (l listed) Typed(text string) Entry { return Entry{Name: text, Source: "typed", Summary: text} }

func TestWhatWasTypedWinsUnlessItNamesAnEntry(t *testing.T) {
	entries := listed{
		{Name: "node app.js --live", Source: "recent"},
		{Name: "node app.js", Source: "recording"},
		{Name: "shop-server --live", Source: "recent"},
		{Name: "http://localhost:3000/mcp-admin", Source: "recent"},
		{Name: "notes-live", Source: "Cursor", Named: true},
		{Name: "notes", Source: "Cursor", Named: true},
		{Name: "zed/user:old app.js", Source: "Zed", Named: true},
	}
	for text, want := range map[string]string{
		"node app.js": "", "app.js": "", "shop-server": "", "http://localhost:3000/mcp": "", "nts": "",
		"notes": "notes", "LIVE": "notes-live", "zed/user:old app.js": "zed/user:old app.js",
	} {
		p := New(viewtest.Theme(themes.Options{}), entries, true)
		viewtest.Drive(t, p, 80, 20).Run(p.Load()).Type(text).Run(p.Load())
		if got, _ := p.selected(); want == "" && got.Source != "typed" || want != "" && (got.Name != want || !got.Named) {
			t.Errorf("%q selects %q (%s)", text, got.Name, got.Source)
		}
	}
}

func TestAClickShowsACommandBeforeAnotherRunsIt(t *testing.T) {
	var opened bool
	open := func(map[string]string) (tea.Msg, error) {
		opened = true
		return nil, nil
	}
	p := New(viewtest.Theme(themes.Options{}), listed{{Name: "first"}, {Name: "second", Details: []string{"in /srv"}, Open: open}}, true)
	screen := viewtest.Drive(t, p, 80, 20).Run(p.Load()).Click("second").Shows("in /srv")
	if opened {
		t.Fatal("the first click opened it")
	}
	screen.Click("second")
	if !opened {
		t.Error("the second click did not open it")
	}
}
