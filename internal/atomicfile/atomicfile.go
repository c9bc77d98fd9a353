// Package atomicfile writes a file whole or not at all: the content goes to a
// temporary sibling, which takes the file's name once it is complete.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Options say how a file is written. By default a new file has mode 0666 less
// the umask, a replaced one keeps its mode, and the content is synced to disk.
type Options struct {
	// Private gives the file mode 0600, even if it replaces one with a wider mode.
	Private bool
	// NoReplace fails with fs.ErrExist if anything has the name, even a broken symbolic link.
	NoReplace bool
	// NoSync is for a file that may be lost in a power cut, such as a cache.
	NoSync bool
}

// WriteBytes is Write for content that is in memory.
func WriteBytes(path string, content []byte, options Options) error {
	return Write(path, options, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write makes path hold what fill writes, to a writer that is not buffered. If
// it fails, a file that was there is unchanged, and fill's own error is returned
// as it is. A symbolic link is followed. A device, a pipe or an open descriptor
// such as /dev/stdout cannot be replaced, so it is written in place.
func Write(path string, options Options, fill func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil && options.NoReplace {
		return failure(path, fs.ErrExist)
	}
	to, err := locate(path)
	if err != nil {
		return failure(path, err)
	}
	if to.inPlace {
		return writeInPlace(path, to.old, fill)
	}
	temp, err := createSibling(to.path, to.old, options)
	if err != nil {
		return failure(path, err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := fill(namedWriter{temp, path}); err != nil {
		return err
	}
	return failure(path, commit(temp, to.path, options))
}

// Check returns the error with which a Write to path would fail at its start. It changes nothing.
func Check(path string) error {
	to, err := locate(path)
	if err != nil || to.inPlace {
		return failure(path, err)
	}
	temp, err := createSibling(to.path, to.old, Options{})
	if err != nil {
		return failure(path, err)
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

// InPlace reports whether path is a device, a pipe or an open descriptor, which Write does not replace.
func InPlace(path string) bool {
	to, _ := locate(path)
	return to.inPlace
}

// createSibling makes the temporary file for target. old is nil unless target exists.
func createSibling(target string, old fs.FileInfo, options Options) (*os.File, error) {
	if old != nil {
		// A rename would replace a file that the user may not write.
		file, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		_ = file.Close()
	}
	mode := fs.FileMode(0o666)
	if options.Private || old != nil {
		mode = 0o600
	}
	name := filepath.Join(filepath.Dir(target), ".mcploupe-"+rand.Text()[:12]+".tmp")
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && old != nil && !options.Private {
		copyOwner(temp, old)
		_ = temp.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return temp, err
}

// commit closes the temporary file and gives it the target's name.
func commit(temp *os.File, target string, options Options) error {
	if !options.NoSync {
		if err := temp.Sync(); err != nil {
			return err
		}
	}
	if err := temp.Close(); err != nil {
		return err
	}
	place := rename
	if options.NoReplace {
		place = renameIfFree
	}
	if err := place(temp.Name(), target); err != nil || options.NoSync {
		return err
	}
	if dir, err := os.Open(filepath.Dir(target)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		_ = dir.Close()
	}
	return nil
}

// rename prefers an os.Root, since on Windows only that can replace a file which another process is reading.
func rename(from, to string) error {
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return os.Rename(from, to)
	}
	defer dir.Close()
	return dir.Rename(filepath.Base(from), filepath.Base(to))
}

// renameIfFree fails with fs.ErrExist if the name is taken. It may leave from in place.
func renameIfFree(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Where there are no hard links, an empty file reserves the name.
	reserved, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(reserved.Close(), rename(from, to)); err != nil {
		_ = os.Remove(to)
	}
	return err
}

func writeInPlace(path string, info fs.FileInfo, fill func(io.Writer) error) error {
	// Our own streams are not opened anew: that would lose their position, and fails on a socket.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := stream.Stat(); err == nil && os.SameFile(own, info) {
			return fill(namedWriter{stream, path})
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return failure(path, err)
	}
	err = fill(namedWriter{file, path})
	return cmp.Or(err, failure(path, file.Close()))
}

// namedWriter reports a failure under the name that the caller gave.
type namedWriter struct {
	file *os.File
	path string
}

func (w namedWriter) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	return n, failure(w.path, err)
}

// failure names path, and not the temporary file, in an error. It keeps nil.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "cannot write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}
