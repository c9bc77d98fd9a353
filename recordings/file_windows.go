package recordings

import (
	"crypto/rand"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/windows"
)

// lockedByte lies past any content, since a Windows lock also bars reading.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

// lock marks a file as being recorded to, until it is closed or the process
// ends. On a file system without locks, the recording goes on unmarked.
func lock(file *os.File) {
	_ = windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, lockedByte())
}

func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// isLive reports whether a recorder has the file locked.
func isLive(file *os.File) (live bool) {
	whileOpen(file, func(handle uintptr) {
		err := windows.LockFileEx(windows.Handle(handle), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockedByte())
		live = errors.Is(err, windows.ERROR_LOCK_VIOLATION)
		if err == nil {
			_ = windows.UnlockFileEx(windows.Handle(handle), 0, 1, 0, lockedByte())
		}
	})
	return live
}

// createUnlinked makes a file that ends with the process.
func createUnlinked() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "mcploupe-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// writeTogether writes the parts in one call, so that no other writer comes between them.
func writeTogether(file *os.File, parts [][]byte) (int64, error) {
	n, err := file.Write(slices.Concat(parts...))
	return int64(n), err
}
