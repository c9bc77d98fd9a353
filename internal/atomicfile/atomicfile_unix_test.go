//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old", []byte("kept"), 0o600))
	broken := errors.New("broken")
	for _, name := range []string{"old", "new"} {
		err := Write(name, Options{}, func(w io.Writer) error {
			_, _ = io.WriteString(w, "half")
			return broken
		})
		if !errors.Is(err, broken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	wantContent(t, "old", "kept")
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestModes(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	for _, name := range []string{"kept", "narrowed"} {
		must(t, os.WriteFile(name, nil, 0o600), os.Chmod(name, 0o775))
	}
	for name, want := range map[string]fs.FileMode{"new": 0o640, "kept": 0o775, "narrowed": 0o600, "private": 0o600} {
		must(t, WriteBytes(name, []byte("x"), Options{Private: want == 0o600}))
		wantContent(t, name, "x")
		if info, _ := os.Stat(name); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "dir"), os.Symlink("../file", "a/b/link"), os.Symlink("dir/link", "first"))
	for _, content := range []string{"made through a broken link", "replaced"} {
		must(t, WriteBytes("first", []byte(content), Options{}))
		wantContent(t, "a/file", content)
	}
	must(t, os.Symlink("loop", "loop"))
	if err := WriteBytes("loop", nil, Options{}); err == nil {
		t.Error("wrote to a loop of links")
	}
}

func TestNoReplaceRefusesAFileThatAppearsMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	err := Write("file", Options{NoReplace: true}, func(io.Writer) error { return os.WriteFile("file", []byte("theirs"), 0o600) })
	if !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	wantContent(t, "file", "theirs")
	must(t, WriteBytes("free", []byte("ours"), Options{NoReplace: true}))
	wantContent(t, "free", "ours")
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("left %v", entries)
	}
}

func TestPipesAndDescriptorsAreWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	pipe, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer pipe.Close()
	must(t, WriteBytes("pipe", []byte("through"), Options{}))
	if got, _ := io.ReadAll(pipe); string(got) != "through" {
		t.Errorf("the pipe gave %q", got)
	}

	log, err := os.Create("log")
	must(t, err)
	defer log.Close()
	_, err = log.WriteString("before ")
	must(t, err, WriteBytes(fmt.Sprint("/dev/fd/", log.Fd()), []byte("after"), Options{}))
	wantContent(t, "log", "before after")
}

func TestErrorsNameTheFileThatWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	paths := []string{filepath.Join(dir, "missing", "file"), dir}
	if os.Getuid() != 0 {
		paths = append(paths, filepath.Join(dir, "read-only"))
		must(t, os.WriteFile(paths[2], nil, 0o400))
	}
	for _, path := range paths {
		if err := WriteBytes(path, nil, Options{}); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
