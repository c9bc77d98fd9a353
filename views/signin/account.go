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

// Options connect an Account to a server's sign-in.
type Options struct {
	// Authorizer is nil for a server that is not signed in to.
	Authorizer *auth.Authorizer
	// Open shows a page in a browser. It is nil if the user wants none started.
	Open func(url string) error
}

// Account attends to the sign-ins of one workspace. It implements pane.Account.
type Account struct {
	Options
	ws     *pane.Workspace
	visits chan *auth.Visit
	offers chan offer
	// waiting is the dialog of the latest visit, on screen or set aside.
	waiting *visitDialog
}

// New returns an account to which the Authorizer sends its sign-ins. Await shows them.
func New(ws *pane.Workspace, options Options) *Account {
	a := &Account{Options: options, ws: ws, visits: make(chan *auth.Visit), offers: make(chan offer)}
	a.Authorizer.SetChooser(a.choose)
	a.Authorizer.SetPrompter(func(visit *auth.Visit) {
		select {
		case a.visits <- visit:
		case <-visit.Done():
		}
	})
	return a
}

// Await shows each visit, offer and warning, until the workspace is left.
func (a *Account) Await() tea.Cmd {
	return tea.Batch(a.awaitVisit(), a.awaitOffer(), a.awaitDeviation())
}

func (a *Account) awaitVisit() tea.Cmd {
	return views.Receive(a.ws.Context, a.visits, func(visit *auth.Visit) tea.Cmd {
		a.waiting = newVisitDialog(a.ws.Theme, visit, a.Open)
		return tea.Batch(views.Open(a.waiting), a.redrawAfter(visit.Done()), a.awaitVisit())
	})
}

func (a *Account) awaitOffer() tea.Cmd {
	return views.Receive(a.ws.Context, a.offers, func(o offer) tea.Cmd {
		return tea.Batch(views.Open(newOfferDialog(a.ws.Theme, o)), a.redrawAfter(o.over), a.awaitOffer())
	})
}

func (a *Account) awaitDeviation() tea.Cmd {
	return views.Receive(a.ws.Context, a.Authorizer.Deviated(), func(struct{}) tea.Cmd {
		all := a.Warnings()
		return tea.Batch(views.Warn("Signing in: "+all[len(all)-1]), a.awaitDeviation())
	})
}

func (a *Account) redrawAfter(over <-chan struct{}) tea.Cmd {
	return views.Receive(a.ws.Context, over, func(struct{}) tea.Cmd { return nil })
}

// Warnings implements pane.Account.
func (a *Account) Warnings() []string { return a.Authorizer.Deviations() }

func (a *Account) pending() bool { return a.waiting != nil && !a.waiting.over() }

// Status implements pane.Account.
func (a *Account) Status() string {
	if a.pending() {
		return "Waiting for you to sign in."
	}
	if status := a.Authorizer.Status(); status != "" {
		return "Signed in at " + status + "."
	}
	return "Not signed in."
}

// Actions implements pane.Account.
func (a *Account) Actions() []views.Action {
	in := views.Action{Keys: views.Keys("i"), Label: "Sign in, and connect again", Hint: "sign in", Unavailable: a.ws.OnLoan(), Run: a.signIn}
	if a.pending() {
		in.Label, in.Unavailable, in.Run = "Go on signing in", "", func() tea.Cmd {
			a.waiting.aside = false
			return views.Open(a.waiting)
		}
	}
	return []views.Action{in, {Keys: views.Keys("o"), Label: "Sign out", Hint: "sign out", Unavailable: a.ws.OnLoan(), Run: a.confirmSignOut}}
}

func (a *Account) signIn() tea.Cmd {
	return views.Async(func() error {
		a.Authorizer.SetAside()
		return a.Authorizer.Complete(a.ws.Context, a.ws.Client.Connect(a.ws.Context))
	}, func(err error) tea.Cmd {
		switch {
		case errors.Is(err, context.Canceled):
			return nil
		case err != nil:
			return views.Warn(a.ws.Secrets.MaskText(err.Error() + ". " + transport.Hint(err)))
		}
		return views.Say("Signed in")
	})
}

func (a *Account) confirmSignOut() tea.Cmd {
	const body = "This revokes the tokens for this server and removes them, for every mcploupe of yours."
	return views.Open(dialog.NewConfirm(a.ws.Theme, "Sign out", body,
		dialog.Choice{Key: "n", Label: "Stay signed in"}, dialog.Choice{Key: "y", Label: "Sign out", Run: a.signOut}))
}

func (a *Account) signOut() tea.Cmd {
	var issuer string
	return views.Async(func() (err error) {
		issuer, err = a.Authorizer.SignOut(a.ws.Context, nil)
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
