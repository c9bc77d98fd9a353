package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// ErrOnLoan is the error for using a client that something else has borrowed.
var ErrOnLoan = errors.New("not now: a scenario or a search of branches is using the server")

// Terms are the options in which a borrowed client differs from its owner's.
type Terms struct {
	// Revision is empty to find it.
	Revision protocol.Revision
	// Without is added to what the owner does without.
	Without  []string
	Timeout  time.Duration
	LogLevel protocol.Level
	// AskRoots puts questions for the roots to the Asker too.
	AskRoots bool
	// KeepServer leaves the owner's connection open, for the borrower to go on in.
	KeepServer bool
}

// Loan is the sole use of a client. Meanwhile it behaves as a command's does: it does not browse, resumes no
// session, follows only its own tasks, passes no breakpoint and asks no person.
type Loan struct {
	client *Client
	terms  atomic.Pointer[Terms]

	// The rest is the owner's. revision is that of their last connection, if there was one.
	asker       Asker
	preferences Preferences
	revision    protocol.Revision
	tasks       []*session.Task
}

type loanKey struct{}

// Borrow ends the server, and refuses every request and change that is not made with the returned context,
// until Release or Return. There is one loan at a time.
func (c *Client) Borrow(ctx context.Context, terms Terms) (context.Context, *Loan) {
	loan := &Loan{client: c}
	loan.terms.Store(&terms)
	if l := c.latestLink(); l != nil {
		loan.revision = l.revision()
	}
	c.loan.Store(loan)
	if !terms.KeepServer {
		c.Disconnect()
	}
	loan.tasks = c.tasks.exchange(nil)

	c.mu.Lock()
	defer c.mu.Unlock()
	loan.asker, loan.preferences = c.asker, c.preferences
	c.asker = nil
	c.preferences.Without, c.preferences.LogLevel = slices.Concat(c.preferences.Without, terms.Without), terms.LogLevel
	return context.WithValue(ctx, loanKey{}, loan), loan
}

// Change replaces the Revision and Without of the terms, and lets go of the borrower's tasks.
// The terms take a Connect, but for a modern server's capabilities.
func (loan *Loan) Change(revision protocol.Revision, without []string) {
	terms := *loan.terms.Load()
	terms.Revision, terms.Without = revision, without
	loan.terms.Store(&terms)
	loan.client.tasks.exchange(nil)
	loan.client.mu.Lock()
	defer loan.client.mu.Unlock()
	loan.client.preferences.Without = slices.Concat(loan.preferences.Without, without)
}

// Options returns those that the client was made with.
func (c *Client) Options() Options { return c.options }

// Release ends the server, and gives the client back.
func (loan *Loan) Release() {
	loan.client.Disconnect()
	loan.end()
}

// Return gives the client back with its server still running, if the owner would have connected in the
// same way. Otherwise it is Release, and reports false.
func (loan *Loan) Return(ctx context.Context) (connected bool) {
	c := loan.client
	l, err := c.readyLink()
	if err != nil || !loan.suitsOwner(l.revision()) {
		loan.Release()
		return false
	}
	loan.end()
	c.prepare(ctx, l)
	return true
}

func (loan *Loan) suitsOwner(revision protocol.Revision) bool {
	c := loan.client
	sameRevision := loan.terms.Load().Revision == c.options.Revision || revision == cmp.Or(c.options.Revision, loan.revision)
	// From 2026-07-28 each request states the capabilities anew.
	return sameRevision && (revision.Modern() || slices.Equal(c.Preferences().capabilities(revision), loan.preferences.capabilities(revision)))
}

func (loan *Loan) end() {
	c := loan.client
	c.tasks.exchange(loan.tasks)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asker, c.preferences = loan.asker, loan.preferences
	c.loan.Store(nil)
}

// OnLoan reports whether the client is borrowed. It may be called anywhere.
func (c *Client) OnLoan() bool { return c.loan.Load() != nil }

// allow returns ErrOnLoan if the client is borrowed, and ctx is not the borrower's.
func (c *Client) allow(ctx context.Context) error {
	own, _ := ctx.Value(loanKey{}).(*Loan)
	if loan := c.loan.Load(); loan != nil && loan != own {
		return ErrOnLoan
	}
	return nil
}

// allowedLink is readyLink for a request of a caller.
func (c *Client) allowedLink(ctx context.Context) (*link, error) {
	if err := c.allow(ctx); err != nil {
		return nil, err
	}
	return c.readyLink()
}

func (c *Client) browses() bool { return c.options.Browse && !c.OnLoan() }

func (c *Client) hasBreakpoints() bool { return c.gate.Armed() && !c.OnLoan() }

// terms returns those that are in force.
func (c *Client) terms() Terms {
	if loan := c.loan.Load(); loan != nil {
		return *loan.terms.Load()
	}
	return Terms{Revision: c.options.Revision, Timeout: c.options.Timeout}
}
