package views

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session"
)

// Apply is the second half of an Async job. The root model runs it on the UI loop.
type Apply func() tea.Cmd

// Async runs work off the UI loop, then hands its result to done on the loop.
// work must not touch the widget; done must allow for the widget having moved on.
func Async[T any](work func() T, done func(T) tea.Cmd) tea.Cmd {
	return func() (msg tea.Msg) {
		defer passPanic(&msg)
		result := work()
		return Apply(func() tea.Cmd { return done(result) })
	}
}

// Try is Async for work that can fail. An error is shown as a warning, and done is not called.
func Try[T any](work func() (T, error), done func(T) tea.Cmd) tea.Cmd {
	return func() (msg tea.Msg) {
		defer passPanic(&msg)
		result, err := work()
		if err != nil {
			return Toast{Text: err.Error(), Warning: true}
		}
		return Apply(func() tea.Cmd { return done(result) })
	}
}

// Attempt runs work off the UI loop and shows its error, if any.
func Attempt(work func() error) tea.Cmd {
	return func() (msg tea.Msg) {
		defer passPanic(&msg)
		if err := work(); err != nil {
			return Toast{Text: err.Error(), Warning: true}
		}
		return nil
	}
}

// passPanic moves a job's panic to the UI loop, where the root model survives it. It must be deferred.
func passPanic(msg *tea.Msg) {
	if cause := recover(); cause != nil {
		described := session.DescribePanic(cause)
		*msg = Apply(func() tea.Cmd { panic(described) })
	}
}

// After runs then on the UI loop after a delay.
func After(delay time.Duration, then func() tea.Cmd) tea.Cmd {
	return tea.Tick(delay, func(time.Time) tea.Msg { return Apply(then) })
}

// Receive hands a channel's next value to then on the UI loop, unless ctx has ended by that time.
func Receive[T any](ctx context.Context, from <-chan T, then func(T) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		select {
		case value := <-from:
			return Apply(func() tea.Cmd {
				if ctx.Err() != nil {
					return nil
				}
				return then(value)
			})
		case <-ctx.Done():
			return nil
		}
	}
}
