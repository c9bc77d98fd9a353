package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/terminal"
)

// screen is the inspector in an emulated terminal. A step that fails stops the
// test, and a failed test prints the screen. Screen, Styled, Output, Clipboard,
// Bells and Find come from the terminal.
type screen struct {
	*terminal.Terminal
	t *testing.T
}

// Open starts mcploupe in a terminal of 120x36.
func (u *user) Open(args ...string) *screen {
	u.t.Helper()
	return u.OpenSized(120, 36, args...)
}

func (u *user) OpenSized(columns, rows int, args ...string) *screen {
	u.t.Helper()
	cmd := exec.Command(u.Binary, args...)
	cmd.Env, cmd.Dir = u.Env, u.Dir
	running, err := terminal.Start(cmd, columns, rows)
	must(u.t, err)
	u.t.Cleanup(func() {
		if checkNoFault(u.t, running.Output()); u.t.Failed() {
			u.t.Logf("the screen of mcploupe %q:\n%s", args, running.Screen())
		}
		// SIGTERM lets it stop its server. Either step fails only where Close then kills it.
		_ = running.Process().Signal(syscall.SIGTERM)
		_, _ = running.WaitExit(patience)
		running.Close()
	})
	return &screen{running, u.t}
}

func (s *screen) step(err error) *screen {
	s.t.Helper()
	must(s.t, err)
	return s
}

// Press sends keys by name: "q", "enter", "esc", "ctrl+c", "shift+tab".
func (s *screen) Press(keys ...string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.Press(keys...))
}

func (s *screen) Type(text string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.Type(text))
}

func (s *screen) Paste(text string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.Paste(text))
}

// Click waits for a text and clicks its first cell.
func (s *screen) Click(text string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.Click(s.locate(text)))
}

// Scroll waits for a text and turns the wheel over it: down for positive notches.
func (s *screen) Scroll(text string, notches int) *screen {
	s.t.Helper()
	x, y := s.locate(text)
	return s.step(s.Terminal.Scroll(x, y, notches))
}

func (s *screen) locate(text string) (x, y int) {
	s.t.Helper()
	s.WaitUntil(fmt.Sprintf("%q shows", text), func(string) (found bool) {
		x, y, found = s.Find(text)
		return found
	})
	return x, y
}

func (s *screen) Resize(columns, rows int) *screen {
	s.t.Helper()
	return s.step(s.Terminal.Resize(columns, rows))
}

func (s *screen) Signal(signal os.Signal) *screen {
	s.t.Helper()
	return s.step(s.Process().Signal(signal))
}

// WaitFor waits until all the texts are on the screen together.
func (s *screen) WaitFor(texts ...string) *screen {
	s.t.Helper()
	return s.step(s.Terminal.WaitFor(patience, texts...))
}

func (s *screen) WaitGone(text string) *screen {
	s.t.Helper()
	return s.WaitUntil(fmt.Sprintf("%q is gone", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitClipboard waits until the clipboard holds the text, and returns all of it.
func (s *screen) WaitClipboard(text string) string {
	s.t.Helper()
	s.WaitUntil(fmt.Sprintf("%q is copied", text), func(string) bool { return strings.Contains(s.Clipboard(), text) })
	return s.Clipboard()
}

// WaitUntil asks holds again whenever the program writes, so it may also look at Bells or Styled.
func (s *screen) WaitUntil(what string, holds func(screen string) bool) *screen {
	s.t.Helper()
	if err := s.Wait(patience, holds); err != nil {
		s.t.Fatalf("waiting until %s: %v", what, err)
	}
	return s
}

// WaitExit returns the exit code, and checks that the terminal was left fit for a shell.
func (s *screen) WaitExit() int {
	s.t.Helper()
	state, err := s.Terminal.WaitExit(patience)
	s.step(err).step(s.Restored())
	return state.ExitCode()
}
