// Package signin is the inspector's side of OAuth: the dialog that sends a person to
// the sign-in page, and the actions that sign in and out.
package signin

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/auth"
	"mcploupe/protocol/transport"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// Options connect a Desk to a server's sign-in.
type Options struct {
	// Authorizer is nil for a server that is not signed in to.
	Authorizer *auth.Authorizer
	// Open shows a page in a browser. It is nil if the user wants none started.
	Open func(url string) error
}

// Desk attends to the sign-ins of one workspace. It implements pane.Account.
type Desk struct {
	Options
	ws     *pane.Workspace
	visits chan *auth.Visit
	// waiting is the dialog of the latest visit, on screen or set aside.
	waiting *visitDialog
}

// New makes the desk the one that is asked to sign in. Run Await for it to do so.
func New(ws *pane.Workspace, options Options) *Desk {
	d := &Desk{Options: options, ws: ws, visits: make(chan *auth.Visit)}
	d.Authorizer.SetPrompter(func(visit *auth.Visit) {
		select {
		case d.visits <- visit:
		case <-visit.Done():
		}
	})
	return d
}

// Await opens a dialog for each visit, until the workspace is left.
func (d *Desk) Await() tea.Cmd {
	return views.Receive(d.ws.Context, d.visits, func(visit *auth.Visit) tea.Cmd {
		d.waiting = newVisitDialog(d.ws.Theme, visit, d.Open)
		redrawWhenOver := views.Receive(d.ws.Context, visit.Done(), func(struct{}) tea.Cmd { return nil })
		return tea.Batch(views.Open(d.waiting), redrawWhenOver, d.Await())
	})
}

func (d *Desk) pending() bool { return d.waiting != nil && !d.waiting.over() }

// Status implements pane.Account.
func (d *Desk) Status() string {
	if d.pending() {
		return "Waiting for you to sign in."
	}
	if status := d.Authorizer.Status(); status != "" {
		return "Signed in at " + status + "."
	}
	return "Not signed in."
}

// Actions implements pane.Account.
func (d *Desk) Actions() []views.Action {
	in := views.Action{Keys: views.Keys("i"), Label: "Sign in, and connect again", Hint: "sign in", Run: d.signIn}
	if d.pending() {
		in.Label, in.Run = "Go on signing in", func() tea.Cmd {
			d.waiting.aside = false
			return views.Open(d.waiting)
		}
	}
	return []views.Action{in, {Keys: views.Keys("o"), Label: "Sign out", Hint: "sign out", Run: d.confirmSignOut}}
}

func (d *Desk) signIn() tea.Cmd {
	return views.Async(func() error {
		d.Authorizer.SetAside()
		return d.Authorizer.Complete(d.ws.Context, d.ws.Client.Connect(d.ws.Context))
	}, func(err error) tea.Cmd {
		switch {
		case errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return views.Warn(d.ws.Secrets.MaskText(err.Error() + ". " + transport.Hint(err)))
		}
		return views.Say("Signed in")
	})
}

func (d *Desk) confirmSignOut() tea.Cmd {
	const body = "This revokes the tokens for this server and removes them, for every mcploupe of yours."
	return views.Open(dialog.NewConfirm(d.ws.Theme, "Sign out", body,
		dialog.Choice{Key: "n", Label: "Stay signed in"}, dialog.Choice{Key: "y", Label: "Sign out", Run: d.signOut}))
}

func (d *Desk) signOut() tea.Cmd {
	var issuer string
	return views.Async(func() (err error) {
		issuer, err = d.Authorizer.SignOut(d.ws.Context, nil)
		return err
	}, func(err error) tea.Cmd {
		switch {
		case err != nil:
			return views.Warn("Not signed out: " + err.Error())
		case issuer == "":
			return views.Say("There was no sign-in to end")
		}
		return views.Say("Signed out of " + issuer)
	})
}
