package transport

import (
	"os"

	"golang.org/x/sys/unix"
)

// Widen gives a pipe that carries large messages more room, so that its two ends wake each other less often.
// Where that is refused, or the file is no pipe, nothing changes.
func Widen(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe) })
	}
}

// unreadBytes returns how much waits in a pipe, given its writing end.
func unreadBytes(pipe *os.File) (count int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	}
	return count
}
