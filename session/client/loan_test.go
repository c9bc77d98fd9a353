package client_test

import (
	"errors"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session/breakpoints"
	"mcploupe/session/client"
)

func TestABorrowedClientServesOnlyItsBorrower(t *testing.T) {
	connected(t, weighing(script.Text("3 kg")), client.Options{Browse: true}, func(r rig) {
		r.must(r.Breakpoints().Apply(breakpoints.Command{Add: "weigh"}))
		ctx, loan := r.Borrow(r.Context(), client.Terms{Timeout: time.Minute})
		r.must(r.Connect(ctx))
		before := len(r.allSent())

		_, callErr := r.call("other")
		_, listErr := r.List(r.Context(), protocol.Tools)
		_, pingErr := r.Ping(r.Context())
		for i, err := range []error{callErr, listErr, pingErr, r.Connect(r.Context()), r.SetRoots(r.Context(), nil), r.SetWithout(r.Context(), nil)} {
			if !errors.Is(err, client.ErrOnLoan) {
				t.Errorf("the owner's attempt %d gave %v", i+1, err)
			}
		}
		expect(r, "messages sent", len(r.allSent()), before)
		_, err := r.Do(ctx, client.CallTool("weigh", nil))
		r.must(err)

		lists := len(r.sent(protocol.Prompts.Method()))
		expect(r, "the server goes on", loan.Return(r.Context()), true)
		r.must(r.AwaitCatalog(r.Context()))
		expect(r, "listings of prompts", len(r.sent(protocol.Prompts.Method())), lists+1)
		_, err = r.call("other")
		r.must(err)
	})
}

func TestAHandshakeOnOtherTermsIsNotLeftToTheOwner(t *testing.T) {
	connected(t, weighing(), client.Options{Browse: true}, func(r rig) {
		ctx, loan := r.Borrow(r.Context(), client.Terms{Without: []string{"sampling"}, Timeout: time.Minute})
		r.must(r.Connect(ctx))
		expect(r, "the server goes on", loan.Return(r.Context()), false)
		expect(r, "sampling is declared", r.Preferences().Declares("sampling"), true)
	})
}
