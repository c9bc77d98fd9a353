package signin

import (
	"net/url"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/auth"
	"mcploupe/views"
	"mcploupe/views/input"
)

// visitDialog shows where to sign in, and takes the address that the browser ends up at.
type visitDialog struct {
	theme *views.Theme
	visit *auth.Visit
	open  func(url string) error
	// pasted is masked, since it holds the authorization code.
	pasted  input.Field
	problem string
	opened  bool
	aside   bool
}

func newVisitDialog(theme *views.Theme, visit *auth.Visit, open func(string) error) *visitDialog {
	d := &visitDialog{theme: theme, visit: visit, open: open}
	d.pasted.Masked, d.pasted.Placeholder = true, "the address that the browser ends up at"
	return d
}

func (d *visitDialog) over() bool { return isClosed(d.visit.Done()) }

// Title implements views.Dialog.
func (d *visitDialog) Title() string { return "Sign in" }

// Closed implements views.Dialog.
func (d *visitDialog) Closed() bool { return d.aside || d.over() }

// Typing implements views.Widget.
func (d *visitDialog) Typing() bool { return true }

// Actions implements views.Widget.
func (d *visitDialog) Actions() []views.Action {
	copyURL := views.Action{Keys: views.Keys("ctrl+y"), Label: "Copy the sign-in URL", Hint: "copy URL", Run: func() tea.Cmd {
		return views.Copy("the sign-in URL", d.visit.URL)
	}}
	var actions []views.Action
	switch {
	case d.pasted.Value() != "":
		actions = append(actions, views.Action{Keys: views.Keys("enter"), Label: "Use the pasted address", Hint: "submit", Run: views.Do(d.submit)})
	case d.open != nil:
		actions = append(actions, views.Action{Keys: views.Keys("enter"), Label: "Open the page in a browser", Hint: "open", Run: d.browse})
	}
	return append(actions, copyURL,
		views.Action{Keys: views.Keys("ctrl+k", "ctrl+x"), Label: "Cancel the sign-in", Hint: "cancel", Run: views.Do(d.visit.Cancel)},
		views.Action{Keys: views.Keys("esc"), Label: "Set the sign-in aside", Hint: "set aside", Run: func() tea.Cmd {
			d.aside = true
			return views.Say("The sign-in waits: i in the Server pane brings it back")
		}},
	)
}

func (d *visitDialog) browse() tea.Cmd {
	open, address := d.open, d.visit.URL
	return views.Async(func() error { return open(address) }, func(err error) tea.Cmd {
		if d.problem, d.opened = "", err == nil; err != nil {
			d.problem = err.Error()
		}
		return nil
	})
}

func (d *visitDialog) submit() {
	if err := d.visit.Paste(d.pasted.Value()); err != nil {
		d.problem = err.Error()
	}
	d.pasted.SetValue("")
}

// Update implements views.Widget.
func (d *visitDialog) Update(msg tea.Msg) tea.Cmd {
	if _, isClick := msg.(views.Click); !isClick && d.pasted.Update(msg) {
		d.problem = ""
	}
	return nil
}

// Size implements views.Dialog.
func (d *visitDialog) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(maxWidth, 100)
	return width, min(len(d.lines(width, maxHeight)), maxHeight)
}

// View implements views.Widget.
func (d *visitDialog) View(width, height int) []string {
	return views.Fill(d.theme, d.lines(width, height), width, height)
}

// lines gives the URL what room the rest leaves.
func (d *visitDialog) lines(width, height int) []string {
	theme, inner := d.theme, max(width-2, 1)
	host := d.visit.Issuer
	if page, err := url.Parse(d.visit.URL); err == nil {
		host = page.Host
	}
	above := views.Wrap(views.Style{}, "The server wants you to sign in at "+text.Preview(host, 260)+".", inner)
	if len(d.visit.Scopes) > 0 {
		above = append(above, theme.Muted.Render(text.Preview("Scope: "+strings.Join(d.visit.Scopes, " "), inner)))
	}
	below := append([]string{""}, views.Wrap(theme.Muted, "If the browser is on another machine, its last page will not load. Paste that page's address here:", inner)...)
	below = append(below, theme.Accent.Render(theme.Pointer)+" "+d.pasted.View(theme, max(inner-2, 0), true))
	switch {
	case d.problem != "":
		below = append(below, views.Wrap(theme.Failure, theme.Cross+" "+text.Safe(d.problem), inner)...)
	case d.opened:
		below = append(below, theme.Success.Render(theme.Check+" Opened. Waiting for the browser to come back."))
	case d.open != nil && d.pasted.Value() == "":
		below = append(below, theme.Accent.Render("enter")+" opens the page in your browser.")
	default:
		below = append(below, "")
	}
	address := views.Break(text.Safe(d.visit.URL), inner)
	if room := max(height-len(above)-len(below)-1, 1); len(address) > room {
		address = append(address[:room-1], theme.Muted.Render("(the URL goes on; ctrl+y copies all of it)"))
	}
	return views.Indent(slices.Concat(above, []string{""}, address, below))
}
