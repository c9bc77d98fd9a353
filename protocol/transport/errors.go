package transport

import (
	"errors"

	"mcploupe/protocol"
)

// ErrClosed is why a message was not sent or answered on a connection that has
// ended. The connection's Exit says more.
var ErrClosed = errors.New("the connection is closed")

// Failure is an error that comes with advice.
type Failure struct {
	Reason string
	// Hint says what to try, in whole sentences. It may be empty.
	Hint string
	// HungUp means that an HTTP server took the connection, and closed it without a response.
	HungUp bool
}

func (f *Failure) Error() string { return f.Reason }

// Advice returns the hint.
func (f *Failure) Advice() string { return f.Hint }

// Hint returns what to try after an error from this package, or "".
func Hint(err error) string {
	var adviser interface{ Advice() string }
	if errors.As(err, &adviser) {
		return adviser.Advice()
	}
	return ""
}

// FailedExit returns the Exit of a connection that err ended or prevented.
func FailedExit(err error) protocol.Exit {
	return protocol.Exit{Error: err.Error(), Hint: Hint(err)}
}

// rootCause strips the operations and paths that an error has been wrapped in.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
