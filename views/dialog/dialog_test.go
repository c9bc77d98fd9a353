package dialog_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pager"
	"mcploupe/views/viewtest"
)

var theme = viewtest.Theme(themes.Options{})

func TestConfirm(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*viewtest.Driver)
		want string
	}{
		"enter takes the first": {func(d *viewtest.Driver) { d.Press("enter") }, "kept"},
		"a key":                 {func(d *viewtest.Driver) { d.Press("y") }, "dropped"},
		"tab":                   {func(d *viewtest.Driver) { d.Press("tab", "enter") }, "dropped"},
		"a click":               {func(d *viewtest.Driver) { d.Send(views.Click{X: 16, Y: 2}) }, "dropped"},
		"esc answers nothing":   {func(d *viewtest.Driver) { d.Press("esc") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			confirm := dialog.NewConfirm(theme, "Drop it?", "It cannot be undone.",
				dialog.Choice{Key: "n", Label: "Keep", Run: func() tea.Cmd { return views.Say("kept") }},
				dialog.Choice{Key: "y", Label: "Drop", Run: func() tea.Cmd { return views.Say("dropped") }})
			width, height := confirm.Size(80, 24)
			d := viewtest.Drive(t, confirm, width, height).Shows("It cannot be undone.", "▸ n Keep", "y Drop")
			if c.act(d); d.Toast.Text != c.want || !confirm.Closed() {
				t.Errorf("answered %q, closed %v", d.Toast.Text, confirm.Closed())
			}
		})
	}
}

func TestPromptMasksAndShowsErrorsInPlace(t *testing.T) {
	prompt := dialog.NewPrompt(theme, dialog.PromptOptions{Masked: true, Submit: func(value string) (tea.Cmd, error) {
		if len(value) < 4 {
			return nil, errors.New("too short")
		}
		return views.Say(value), nil
	}})
	d := viewtest.Drive(t, prompt, 40, 3).Type("abc").Press("enter").Shows("✗ too short").Hides("abc")
	if d.Type("d").Hides("too short").Press("enter"); d.Toast.Text != "abcd" || !prompt.Closed() {
		t.Errorf("submitted %q, closed %v", d.Toast.Text, prompt.Closed())
	}
}

func TestChoose(t *testing.T) {
	choose := dialog.NewChoose(theme, dialog.ChooseOptions{
		Items: []dialog.Item{{Label: "Quit", Detail: "q"}, {Label: "Restart", Unavailable: "Not connected"}, {Label: "Repeat the call", Detail: "r"}},
		Pick:  func(index int) tea.Cmd { return views.Say(strconv.Itoa(index)) },
	})
	d := viewtest.Drive(t, choose, 50, 6).Type("jk").Shows("Nothing matches").Press("enter", "backspace", "backspace")
	if d.Type("re").Hides("Quit").Shows("2/3", "▸ Repeat").Press("down", "enter"); d.Toast.Text != "Not connected" || choose.Closed() {
		t.Fatalf("an unavailable entry gave %v", d.Toast)
	}
	if d.Press("up", "enter"); d.Toast.Text != "2" || !choose.Closed() {
		t.Errorf("picked %v", d.Toast)
	}
}

func TestChooseListsWhatIsUnavailableLastAndPicksByAClick(t *testing.T) {
	choose := dialog.NewChoose(theme, dialog.ChooseOptions{
		Items: []dialog.Item{{Label: "Restart", Unavailable: "Not connected"}, {Label: "Quit"}, {Label: "Repeat"}},
		Pick:  func(index int) tea.Cmd { return views.Say(strconv.Itoa(index)) },
	})
	d := viewtest.Drive(t, choose, 50, 8).Shows("▸ Quit\n  Repeat\n  Restart")
	d.Send(views.Click{X: 3, Y: dialog.ListTop + 3}).Send(views.Click{X: 3, Y: dialog.ListTop + 2})
	if d.Toast.Text != "Not connected" || choose.Closed() {
		t.Fatalf("a click on an unavailable entry gave %v", d.Toast)
	}
	d.Send(views.Click{X: 3, Y: dialog.ListTop + 1})
	if d.Toast.Text != "2" || !choose.Closed() {
		t.Errorf("a click picked %v", d.Toast)
	}
}

func TestAPromptSubmitsItsTextExactly(t *testing.T) {
	const paste = "a\tb\x1b\n"
	submit := func(value string) (tea.Cmd, error) { return views.Say(value), nil }
	secret := viewtest.Drive(t, dialog.NewPrompt(theme, dialog.PromptOptions{Masked: true, Submit: submit}), 66, 3)
	secret.Send(tea.PasteMsg{Content: paste}).Shows("holds a line break").Press("enter")
	note := viewtest.Drive(t, dialog.NewPrompt(theme, dialog.PromptOptions{Multiline: true, Submit: submit}), 66, 6)
	note.Send(tea.PasteMsg{Content: paste}).Type("c").Press("ctrl+j").Type("d").Shows("a␉b␛\n   c\n   d").Press("ctrl+z", "enter")
	if secret.Toast.Text != paste || note.Toast.Text != paste+"c\n" {
		t.Errorf("submitted %q and %q", secret.Toast.Text, note.Toast.Text)
	}
}

func TestFilterRanksWholeWordsFirstAndMarksThem(t *testing.T) {
	labels := []string{"o_r_d", "get_user", "create_Order", "list_orders"}
	found := func(query string) (indexes []int) {
		for _, match := range dialog.Filter(query, len(labels), func(i int) string { return labels[i] }) {
			indexes = append(indexes, match.Index)
		}
		return indexes
	}
	if got := found("ord"); len(got) != 3 || got[2] != 0 {
		t.Errorf("ord found %v", got)
	}
	if got := found("order list"); !slices.Equal(got, []int{3}) {
		t.Errorf("two words found %v", got)
	}
	if got := found(" "); !slices.Equal(got, []int{0, 1, 2, 3}) {
		t.Errorf("no words found %v", got)
	}
	letters := dialog.Filter("ord", 1, func(int) string { return "é\x1b order" })[0].Letters
	if got, want := dialog.Mark(theme, views.Style{}, "é\x1b order", letters), `é\x1b `+theme.Match.Render("ord")+"er"; got != want {
		t.Errorf("marked %q, want %q", got, want)
	}
}

func TestShowClosesOnlyAfterSteppingBack(t *testing.T) {
	d := viewtest.Drive(t, pager.New(theme), 40, 8)
	d.Run(dialog.ShowJSON(theme, "Definition", []byte(`{"a":1}`))).Type("/a").Press("enter").Shows("match 1 of 1")
	d.Press("esc").Shows(`"a": 1`).Press("esc").Hides(`"a"`)
	d.Run(dialog.ShowJSON(theme, "Log", []byte(strings.Repeat("line\n", 30)))).Shows("↓ more").Press("G").Hides("more")
}

func TestAnyTextAtAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		theme, text := viewtest.Themes().Draw(t, "theme"), viewtest.Texts().Draw(t, "text")
		for _, cmd := range []tea.Cmd{
			views.Open(dialog.NewConfirm(theme, text, text, dialog.Choice{Label: text}, dialog.Choice{Key: "y", Label: text})),
			views.Open(dialog.NewPrompt(theme, dialog.PromptOptions{Body: text, Value: text, Submit: func(string) (tea.Cmd, error) { return nil, errors.New(text) }})),
			views.Open(dialog.NewChoose(theme, dialog.ChooseOptions{Items: []dialog.Item{{Label: text, Detail: text}, {Unavailable: text}}, Pick: func(int) tea.Cmd { return nil }})),
			dialog.ShowJSON(theme, text, []byte(text)),
		} {
			viewtest.Drive(t, pager.New(theme), 40, 10).Run(cmd).Wander(t, "a", "e", "日", "down", "tab", "backspace", "enter")
		}
	})
}

func BenchmarkFilter(b *testing.B) {
	labels := make([]string, 5000)
	for i := range labels {
		labels[i] = "list_customer_orders_" + strconv.Itoa(i)
	}
	for b.Loop() {
		dialog.Filter("cord4", len(labels), func(i int) string { return labels[i] })
	}
}

func TestAPromptThatFailsRunsNoCommand(t *testing.T) {
	prompt := dialog.NewPrompt(theme, dialog.PromptOptions{Work: func(string) (tea.Cmd, error) {
		return views.Say("attached"), errors.New("no such task")
	}})
	if d := viewtest.Drive(t, prompt, 40, 3).Press("enter").Shows("no such task"); d.Toast.Text != "" || prompt.Closed() {
		t.Errorf("said %q, closed %v", d.Toast.Text, prompt.Closed())
	}
}
