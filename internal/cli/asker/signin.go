package asker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/protocol/auth"
)

// AttendSignIns has sign-ins shown on stderr. open may be nil, for no browser; interrupt is called for ctrl+c.
func (k *Asker) AttendSignIns(authorizer *auth.Authorizer, open func(url string) error, interrupt context.CancelCauseFunc) {
	authorizer.SetPrompter(func(visit *auth.Visit) {
		// A question may have the terminal, and the visit may be over before that is.
		for !k.mu.TryLock() {
			select {
			case <-visit.Done():
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
		defer k.mu.Unlock()
		switch err := k.awaitRedirect(visit, k.showVisit(visit, open)); {
		case errors.Is(err, exit.ErrInterrupted):
			interrupt(err)
		case err != nil:
			visit.Cancel()
		}
	})
}

// showVisit sends the user to the page, and reports whether a browser can be expected to open it.
func (k *Asker) showVisit(visit *auth.Visit, open func(url string) error) bool {
	k.console.Note("Sign in at %s (scope: %s):", visit.Issuer, cmp.Or(strings.Join(visit.Scopes, " "), "the default"))
	k.console.Note("  %s", visit.URL)
	var err error
	if open != nil {
		if err = open(visit.URL); err != nil {
			k.console.Warn("%v", err)
		}
	}
	k.console.Note("If the browser is on another machine, its last page will not load: paste that page's address here.")
	return err == nil
}

// awaitRedirect reads stdin for the address that the browser ends up at, until the visit is over.
func (k *Asker) awaitRedirect(visit *auth.Visit, browserExpected bool) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		<-visit.Done()
		cancel()
	}()
	defer k.input().Open()()
	for {
		line, err := k.input().Line(ctx, "Address (not shown): ", true)
		switch {
		case ctx.Err() != nil, errors.Is(err, console.ErrNoInput) && browserExpected:
			return nil
		case errors.Is(err, console.ErrNoInput):
			k.console.Note("There is no browser and no input. To wait while you open the URL yourself, add --no-browser.")
			return err
		case err != nil:
			return err
		case strings.TrimSpace(line) != "":
			if err = visit.Paste(line); err == nil {
				return nil
			}
			k.console.Note("  %v", err)
		}
	}
}
