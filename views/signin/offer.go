package signin

import (
	"context"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/auth"
	"mcploupe/views"
	"mcploupe/views/dialog"
)

// offer is a sign-in that waits to hear whether it may go on past an obstacle.
type offer struct {
	obstacle *auth.Obstacle
	// answer takes one value. over is closed once the sign-in no longer waits for it.
	answer chan bool
	over   chan struct{}
}

// choose implements auth.Chooser.
func (a *Account) choose(ctx context.Context, obstacle *auth.Obstacle) bool {
	o := offer{obstacle: obstacle, answer: make(chan bool, 1), over: make(chan struct{})}
	defer close(o.over)
	select {
	case a.offers <- o:
	case <-ctx.Done():
		return false
	}
	select {
	case accepted := <-o.answer:
		return accepted
	case <-ctx.Done():
		return false
	}
}

// offerDialog is a Confirm that answers its offer however it is left.
type offerDialog struct {
	*dialog.Confirm
	offer
	answered bool
}

func newOfferDialog(theme *views.Theme, o offer) *offerDialog {
	d := &offerDialog{offer: o}
	first, size := utf8.DecodeRuneInString(o.obstacle.Reason)
	body := string(unicode.ToUpper(first)) + o.obstacle.Reason[size:] + ".\n\n" + o.obstacle.Explanation +
		"\n\nGoing on is the same as " + o.obstacle.Needs.String() + ". It holds for this server alone, until you sign out."
	// The dialog opens unasked, so no single key that someone is typing may accept it.
	d.Confirm = dialog.NewConfirm(theme, "The sign-in has stopped", body,
		dialog.Choice{Label: "Stop", Run: d.reply(false)}, dialog.Choice{Key: "ctrl+s", Label: "Go on", Run: d.reply(true)})
	return d
}

func (d *offerDialog) reply(accepted bool) func() tea.Cmd {
	return views.Do(func() {
		if !d.answered {
			d.answered = true
			d.answer <- accepted
		}
	})
}

// Closed implements views.Dialog.
func (d *offerDialog) Closed() bool { return d.answered || isClosed(d.over) }

// Actions implements views.Widget.
func (d *offerDialog) Actions() []views.Action {
	actions := d.Confirm.Actions()
	for i := range actions {
		run := actions[i].Run
		actions[i].Run = func() tea.Cmd {
			cmd := run()
			if d.Confirm.Closed() {
				d.reply(false)()
			}
			return cmd
		}
	}
	return actions
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
