package server

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// Actions implements views.Widget.
func (p *Pane) Actions() []views.Action {
	ws := p.ws
	notOurs := cmp.Or(views.Unless(ws.Client != nil, "Only a session of our own can be changed"), ws.OnLoan())
	noRoots := views.Unless(ws.Client != nil && len(ws.Client.Preferences().Roots) > 0, "There are no roots")
	conn, path := ws.State.Current(), ws.Session.Log.Status().Path
	var account []views.Action
	if ws.Account != nil {
		account = ws.Account.Actions()
	}
	return slices.Concat(account, []views.Action{
		{Keys: views.Keys("p"), Label: "Ping the server", Hint: "ping", Unavailable: ws.CannotSend(), Run: p.ping},
		{Keys: views.Keys("l"), Label: "Set the log level", Hint: "log level", Unavailable: ws.CannotSend(), Run: p.chooseLevel},
		{Keys: views.Keys("c"), Label: "Switch a capability of ours off or on", Hint: "capabilities", Unavailable: notOurs, Run: p.chooseCapability},
		{Keys: views.Keys("a"), Label: "Add a root", Hint: "add root", Unavailable: notOurs, Run: p.askForRoot},
		{Keys: views.Keys("x"), Label: "Remove a root", Hint: "remove root", Unavailable: cmp.Or(notOurs, noRoots), Run: p.chooseRoot},
		{
			Keys: views.Keys("d"), Label: "Show the server's raw answer to the handshake", Hint: "raw",
			Unavailable: views.Unless(conn != nil && conn.Ready != 0, "The server has not answered a handshake"),
			Run:         func() tea.Cmd { return views.Send(pane.ShowFrame{Seq: conn.Ready}) },
		},
		p.causes.ReadAction(p.theme),
		{
			Keys: views.Keys("y"), Label: "Copy the recording's path", Unavailable: views.Unless(path != "", "This session is not being recorded"),
			Run: func() tea.Cmd { return views.Copy("the recording's path", path) },
		},
	}, p.scroll.Actions())
}

// change does something to the client off the UI loop, and says how it went.
func change(work func() error, confirmation string) tea.Cmd {
	return views.Async(work, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn(err.Error())
		}
		return views.Say(confirmation)
	})
}

func (p *Pane) ping() tea.Cmd {
	ws := p.ws
	var took time.Duration
	return views.Async(func() (err error) {
		took, err = ws.Client.Ping(ws.Context)
		return err
	}, func(err error) tea.Cmd {
		if err != nil {
			return views.Warn("The ping failed: " + err.Error())
		}
		return views.Say("The server answered in " + text.Duration(took))
	})
}

func (p *Pane) chooseLevel() tea.Cmd {
	ws := p.ws
	var items []dialog.Item
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		items = append(items, dialog.Item{Label: level.String()})
	}
	return views.Open(dialog.NewChoose(p.theme, dialog.ChooseOptions{
		Title: "Least level of the server's log messages", Items: items,
		Selected: int(ws.State.Current().LogLevel) - int(protocol.LevelDebug),
		Pick: func(index int) tea.Cmd {
			level := protocol.ParseLevel(items[index].Label)
			return change(func() error { return ws.Client.SetLogLevel(ws.Context, level) }, "The log level is now "+level.String())
		},
	}))
}

func (p *Pane) chooseCapability() tea.Cmd {
	ws, names := p.ws, client.Capabilities()
	preferences := ws.Client.Preferences()
	items := make([]dialog.Item, len(names))
	for i, name := range names {
		items[i] = dialog.Item{Label: name, Detail: p.theme.Cross + " off"}
		if preferences.Declares(name) {
			items[i].Detail = p.theme.Check + " on"
		}
	}
	title := "Switch a capability"
	if ws.Client.SetWithoutRestarts() {
		title += " (restarts the server)"
	}
	return views.Open(dialog.NewChoose(p.theme, dialog.ChooseOptions{Title: title, Items: items, Pick: func(index int) tea.Cmd {
		name, now := names[index], " is now on"
		if preferences.Declares(name) {
			now = " is now off"
		}
		return change(func() error { return ws.Client.SetWithout(ws.Context, toggled(preferences, name)) }, name+now)
	}}))
}

// toggled returns what is dropped once a capability is switched. Switching one on also lifts whatever kept it off.
func toggled(preferences client.Preferences, name string) []string {
	without := slices.Clone(preferences.Without)
	if preferences.Declares(name) {
		return append(without, name)
	}
	parent, _, _ := strings.Cut(name, ".")
	return slices.DeleteFunc(without, func(dropped string) bool {
		return dropped == name || dropped == parent || strings.HasPrefix(dropped, name+".")
	})
}

func (p *Pane) askForRoot() tea.Cmd {
	ws := p.ws
	return views.Open(dialog.NewPrompt(p.theme, dialog.PromptOptions{
		Title: "Add a root", Body: "A folder that the server is invited to work in: a path, or a file:// URI.",
		Value: p.typedRoot, Leave: func(typed string) { p.typedRoot = typed },
		Submit: func(typed string) (tea.Cmd, error) {
			typed = strings.TrimSpace(typed)
			if typed == "" {
				return nil, errors.New("type a path")
			}
			root, err := client.NewRoot(typed)
			if err != nil {
				return nil, err
			}
			roots := ws.Client.Preferences().Roots
			if slices.Contains(roots, root) {
				return nil, errors.New("that is a root already")
			}
			p.typedRoot = ""
			return p.setRoots(append(slices.Clone(roots), root), "Added "+root.URI), nil
		},
	}))
}

func (p *Pane) chooseRoot() tea.Cmd {
	roots := p.ws.Client.Preferences().Roots
	items := make([]dialog.Item, len(roots))
	for i, root := range roots {
		items[i].Label = root.URI
	}
	return views.Open(dialog.NewChoose(p.theme, dialog.ChooseOptions{Title: "Remove a root", Items: items, Pick: func(index int) tea.Cmd {
		return p.setRoots(slices.Delete(slices.Clone(roots), index, index+1), "Removed "+roots[index].URI)
	}}))
}

func (p *Pane) setRoots(roots []client.Root, confirmation string) tea.Cmd {
	ws := p.ws
	return change(func() error { return ws.Client.SetRoots(ws.Context, roots) }, confirmation)
}
