//go:build unix

package tap

import (
	"errors"
	"io/fs"
	"syscall"
)

// abandoned reports whether a failure to connect means that nobody listens any more.
func abandoned(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist)
}
