package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// visitTimeout is how long a person has to sign in.
const visitTimeout = 10 * time.Minute

var (
	// ErrCancelled is the error of a sign-in that the person called off.
	ErrCancelled  = errors.New("the sign-in was cancelled")
	errUnanswered = fmt.Errorf("nobody signed in within %.0f minutes", visitTimeout.Minutes())
)

// Prompter shows a person a Visit. It runs on a goroutine of its own, and must return soon after the Visit is Done.
type Prompter func(*Visit)

// Visit is a sign-in that waits for a person to open a page. Its fields come from the server, and never change.
type Visit struct {
	URL         string
	Issuer      string
	Scopes      []string
	RedirectURI string

	state string
	// answer takes the first redirect's parameters, or nil to cancel.
	answer chan url.Values
	done   chan struct{}
}

// Done is closed when the visit is over, for whatever reason.
func (v *Visit) Done() <-chan struct{} { return v.done }

// Cancel calls the sign-in off.
func (v *Visit) Cancel() { v.offer(nil) }

// Paste takes the address that the browser was sent back to, for when that cannot reach us.
// After an error the visit is still open.
func (v *Visit) Paste(text string) error {
	// A terminal may have wrapped the line, and a shell user may have quoted it.
	text = strings.Trim(strings.Join(strings.Fields(text), ""), `"'<>`)
	text, _, _ = strings.Cut(text, "#")
	if _, query, found := strings.Cut(text, "?"); found {
		text = query
	}
	answer, _ := url.ParseQuery(text)
	return v.accept(answer)
}

func (v *Visit) accept(answer url.Values) error {
	switch {
	case !answer.Has("code") && !answer.Has("error"):
		return errors.New("that has no code: after signing in, copy the whole address that starts with " + v.RedirectURI)
	case answer.Get("state") != v.state:
		return errors.New("that belongs to another sign-in: its state is not the one that was sent")
	}
	v.offer(answer)
	return nil
}

func (v *Visit) offer(answer url.Values) {
	select {
	case v.answer <- answer:
	default:
	}
}

// wait returns once the prompter has, so that it no longer reads the keyboard.
func (v *Visit) wait(ctx context.Context, prompt Prompter) (url.Values, error) {
	prompted := make(chan struct{})
	go func() {
		defer close(prompted)
		prompt(v)
	}()
	defer func() {
		close(v.done)
		<-prompted
	}()
	select {
	case answer := <-v.answer:
		if answer == nil {
			return nil, ErrCancelled
		}
		return answer, nil
	case <-time.After(visitTimeout):
		return nil, errUnanswered
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
