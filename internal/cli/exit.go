package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The exit codes. A signal gives 128 plus its number.
const (
	exitRefused  = 1 // the server said no
	exitUsage    = 2 // bad usage or an unreadable file; also the code of any plain error
	exitNoAnswer = 3
	exitSignal   = 128
)

// exitError ends the program with a code. Its message is printed unless it is empty.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

var errInterrupted error = &exitError{code: exitSignal + int(syscall.SIGINT)}

func failWith(code int, format string, args ...any) error {
	return &exitError{code, fmt.Sprintf(format, args...)}
}

// exitCode reports how a command ended.
func (a *app) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		a.explain("mcploupe: " + err.Error())
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	}
	return exitUsage
}

// untilSignal returns a context that SIGINT, SIGTERM or SIGHUP ends, with the
// exit as its cause. From here on no signal kills the process, so that it can end
// its server first; call it after anything that waits on the keyboard.
func untilSignal(parent context.Context) context.Context {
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
		cancel(&exitError{code: exitSignal + int(number)})
	}()
	return ctx
}
