//go:build unix

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether the terminal on stdin can be read without the process being stopped.
func inForeground() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}
