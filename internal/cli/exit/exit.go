// Package exit holds the ways in which the program ends: its exit codes, and signals.
package exit

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The exit codes. A signal gives 128 plus its number.
const (
	Refused  = 1 // the server said no
	Usage    = 2 // bad usage or an unreadable file; also the code of any plain error
	NoAnswer = 3
	Signal   = 128
)

// Error ends the program with a code. Its message is printed unless it is empty.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// ErrInterrupted is ctrl+c.
var ErrInterrupted error = &Error{Code: Signal + int(syscall.SIGINT)}

// With returns an error that has an exit code.
func With(code int, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// UntilSignal returns a context that SIGINT, SIGTERM or SIGHUP ends, with the
// exit as its cause. From here on no signal kills the process, so that it can end
// its server first; call it after anything that waits on the keyboard.
func UntilSignal(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed stdout is then a failed write. Ignoring the signal would pass on to the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		cancel(&Error{Code: Signal + int(number)})
	}()
	return ctx
}
