package tap

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// abandoned reports whether a failure to connect means that nobody listens any more.
func abandoned(err error) bool {
	return errors.Is(err, windows.WSAECONNREFUSED) || errors.Is(err, fs.ErrNotExist)
}
