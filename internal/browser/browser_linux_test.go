package browser

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// onlyPrograms leaves nothing on the path but scripts that write down their arguments.
func onlyPrograms(t *testing.T, names ...string) (dir string) {
	dir = t.TempDir()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.args\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	for _, name := range []string{"BROWSER", "DISPLAY", "WAYLAND_DISPLAY"} {
		t.Setenv(name, "")
	}
	return dir
}

func TestTheSettingComesFirstThenTheVariableThenTheSystem(t *testing.T) {
	const address = "http://127.0.0.1/a"
	onlyPrograms(t, "mine", "xdg-open")
	if err := Open(nil, address); !errors.Is(err, ErrNone) {
		t.Errorf("with no display: %v", err)
	}
	t.Setenv("DISPLAY", ":0")
	for variable, want := range map[string][]string{
		"":                   {"xdg-open", address},
		"absent:mine -n":     {"mine", "-n", address},
		"mine --url=%s --ok": {"mine", "--url=" + address, "--ok"},
	} {
		t.Setenv("BROWSER", variable)
		if got := commandLine(nil, address); !slices.Equal(got, want) {
			t.Errorf("BROWSER=%q runs %q", variable, got)
		}
		if got := commandLine([]string{"set", "-P"}, address); !slices.Equal(got, []string{"set", "-P", address}) {
			t.Errorf("the setting runs %q", got)
		}
	}
}

func TestTheURLIsOneArgumentThatNoShellReads(t *testing.T) {
	const address = "http://127.0.0.1/a?b=$(echo)&c=`d`;e"
	dir := onlyPrograms(t, "mine")
	path := filepath.Join(dir, "mine.args")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	// Opened for writing too, the pipe does not wait for the browser, and a read does.
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if err := errors.Join(pipe.SetReadDeadline(time.Now().Add(10*time.Second)), Open([]string{"mine"}, address)); err != nil {
		t.Fatal(err)
	}
	got, _ := bufio.NewReader(pipe).ReadBytes('\n')
	if string(got) != address+"\n" {
		t.Errorf("the browser got %q", got)
	}
}

func TestOnlyWebURLsAreOpened(t *testing.T) {
	onlyPrograms(t, "mine")
	for _, address := range []string{"file:///tmp/a", "javascript:alert(1)", "--help", "http:relative", "http://127.0.0.1/\x1b[2J", ""} {
		if err := Open([]string{"mine"}, address); err == nil || !strings.Contains(err.Error(), "only http") {
			t.Errorf("%q: %v", address, err)
		}
	}
	if err := Open([]string{"absent"}, "http://127.0.0.1/"); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("a missing program: %v", err)
	}
}
