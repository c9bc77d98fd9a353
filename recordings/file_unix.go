//go:build unix

package recordings

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock marks a file as being recorded to, until it is closed or the process
// ends. On a file system without locks, the recording goes on unmarked.
func lock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_EX) }

func unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }

// isLive reports whether a recorder has the file locked.
func isLive(file *os.File) (live bool) {
	whileOpen(file, func(fd uintptr) {
		err := unix.Flock(int(fd), unix.LOCK_SH|unix.LOCK_NB)
		live = errors.Is(err, unix.EWOULDBLOCK)
		if err == nil {
			_ = unix.Flock(int(fd), unix.LOCK_UN)
		}
	})
	return live
}

// createUnlinked makes a file that has no name, and so ends with the process.
func createUnlinked() (*os.File, error) {
	file, err := os.CreateTemp("", "mcploupe-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// writeTogether writes the parts in one call, so that no other writer comes between them.
func writeTogether(file *os.File, parts [][]byte) (int64, error) {
	// After a short or failed call, writing the rest the plain way finishes the job or names the cause.
	done, _ := unix.Writev(int(file.Fd()), parts)
	done = max(done, 0)
	size := int64(done)
	for _, part := range parts {
		skip := min(done, len(part))
		done -= skip
		if skip == len(part) {
			continue
		}
		n, err := file.Write(part[skip:])
		size += int64(n)
		if err != nil {
			return size, err
		}
	}
	return size, nil
}
