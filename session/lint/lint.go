// Package lint holds the rules that a session is judged by.
package lint

import (
	"mcploupe/protocol"
	"mcploupe/session"
)

// Linter applies every rule to one session.
type Linter struct{}

// New returns a linter for one session.
func New() *Linter { return &Linter{} }

// Check implements session.Linter.
func (l *Linter) Check(update *session.Update) {
	if update.Frame.Channel != protocol.Wire {
		return
	}
	checkFraming(update)
	checkPairing(update)
	checkItems(update)
}
