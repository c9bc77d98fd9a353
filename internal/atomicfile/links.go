package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is the longest chain of symbolic links that is followed.
const maxLinks = 255

// destination is the file that a path leads to.
type destination struct {
	path string
	// old is nil unless the file exists.
	old     fs.FileInfo
	inPlace bool
}

func locate(path string) (destination, error) {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return destination{}, err
	}
	if old != nil && !old.Mode().IsRegular() {
		return destination{path, old, true}, nil
	}
	target, isDescriptor, err := followLinks(path)
	return destination{target, old, isDescriptor}, err
}

// followLinks returns the file that path leads to, which need not exist, and
// whether it is reached as an open descriptor, as through /dev/stdout.
func followLinks(path string) (target string, isDescriptor bool, err error) {
	for range maxLinks {
		// Split and not Dir, which would cancel a link against a ".." that follows it.
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, name)
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd" {
			return path, true, nil
		}
		next, err := os.Readlink(path)
		if err != nil {
			return path, false, nil
		}
		if path = next; !filepath.IsAbs(next) {
			path = dir + string(filepath.Separator) + next
		}
	}
	return "", false, errors.New("too many symbolic links")
}
