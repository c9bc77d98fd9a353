// Package terminal runs a program in an emulated terminal, for tests, benchmarks and screenshots.
package terminal

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// Terminal is a running program and its screen. It is safe for concurrent use.
type Terminal struct {
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{} // closed once the program has ended and all its output is on the screen

	mu        sync.Mutex
	emulator  *vt.Emulator
	painted   chan struct{} // closed and replaced after each burst of output
	output    []byte
	modes     map[ansi.Mode]bool
	clipboard string
	bells     int
}

// Start runs cmd in a terminal of the given size. Any of its standard streams that are set stay as they are.
func Start(cmd *exec.Cmd, columns, rows int) (*Terminal, error) {
	t := &Terminal{
		cmd: cmd, emulator: vt.NewEmulator(columns, rows),
		exited: make(chan struct{}), painted: make(chan struct{}), modes: map[ansi.Mode]bool{},
	}
	t.emulator.SetScrollbackSize(1)
	t.emulator.SetCallbacks(vt.Callbacks{
		Bell:        func() { t.bells++ },
		EnableMode:  func(mode ansi.Mode) { t.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { t.modes[mode] = false },
	})
	// A program that is told that it runs in kitty gets kitty's answer to its query for graphics.
	t.emulator.RegisterApcHandler(func(data []byte) bool {
		options, _, _ := strings.Cut(strings.TrimPrefix(string(data), "G"), ";")
		if slices.Contains(cmd.Env, "TERM=xterm-kitty") && strings.Contains(options, "a=q") {
			_, _ = t.pty.WriteString("\x1b_G" + options + ";OK\x1b\\") // the program may have ended
		}
		return true
	})
	t.emulator.RegisterOscHandler(52, func(data []byte) bool {
		if text, err := base64.StdEncoding.DecodeString(string(data[bytes.LastIndexByte(data, ';')+1:])); err == nil {
			t.clipboard = string(text)
		}
		return true
	})
	// Just after a resize, a program may still set a scrolling region for the
	// old height. Real terminals clamp it; the emulator would panic.
	t.emulator.RegisterCsiHandler('r', func(params ansi.Params) bool {
		if bottom, _, _ := params.Param(1, 0); bottom > t.emulator.Height() {
			params[1] = ansi.Param(t.emulator.Height())
		}
		return false
	})
	// The emulator reports a mode as supported once it has a setting for it.
	_, _ = t.emulator.WriteString(ansi.ResetModeSynchronizedOutput)
	var err error
	if t.pty, err = pty.StartWithSize(cmd, size(columns, rows)); err != nil {
		return nil, err
	}
	go t.answerQueries()
	go t.paint()
	return t, nil
}

func size(columns, rows int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}
}

// answerQueries passes on the emulator's replies. It outlasts the program, since
// the emulator blocks until each reply is read.
func (t *Terminal) answerQueries() {
	_, _ = io.Copy(t.pty, t.emulator)
	_, _ = io.Copy(io.Discard, t.emulator)
}

// paint holds back a synchronized update until it is whole, so that no test sees half of one frame and half of another.
func (t *Terminal) paint() {
	buffer := make([]byte, 1<<16)
	var shown int
	for {
		n, err := t.pty.Read(buffer)
		t.mu.Lock()
		t.output = append(t.output, buffer[:n]...)
		ready := t.output[shown:]
		if begun := bytes.LastIndex(ready, []byte(ansi.SetModeSynchronizedOutput)); err == nil && begun > bytes.LastIndex(ready, []byte(ansi.ResetModeSynchronizedOutput)) {
			ready = ready[:begun]
		}
		_, _ = t.emulator.Write(ready) // it fails only once closed
		shown += len(ready)
		close(t.painted)
		t.painted = make(chan struct{})
		t.mu.Unlock()
		if err != nil {
			break
		}
	}
	_ = t.cmd.Wait() // the outcome is in ProcessState
	close(t.exited)
}

// Close kills the program if it still runs, and frees the terminal.
func (t *Terminal) Close() {
	_ = t.cmd.Process.Kill() // it may have ended
	<-t.exited
	t.pty.Close()
	// Emulator.Close would race with the read in answerQueries.
	if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
		replies.Close()
	}
}

// Process returns the program's process, to signal or measure.
func (t *Terminal) Process() *os.Process { return t.cmd.Process }

// Screen returns the text on the screen, with no spaces at the ends of lines.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Styled returns the screen with its colours, as escape sequences.
func (t *Terminal) Styled() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.Render()
}

// Output returns every byte that the program has written.
func (t *Terminal) Output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.output)
}

// Clipboard returns what the program last copied with OSC 52.
func (t *Terminal) Clipboard() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clipboard
}

// Bells returns how often the program has rung the bell.
func (t *Terminal) Bells() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bells
}

func (t *Terminal) modeSet(modes ...ansi.Mode) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(modes, func(mode ansi.Mode) bool { return t.modes[mode] })
}

// Find returns the cell, counted from 0, where a text first starts on the screen.
func (t *Terminal) Find(text string) (x, y int, found bool) {
	for y, line := range strings.Split(t.Screen(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			return ansi.StringWidth(before), y, true
		}
	}
	return 0, 0, false
}

// Resize changes the terminal's size and tells the program.
func (t *Terminal) Resize(columns, rows int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(max(columns, 1), max(rows, 1))
	return pty.Setsize(t.pty, size(columns, rows))
}

// Wait returns once holds is true of the screen. It asks again whenever the
// program writes, and fails when the program ends or the time is up.
func (t *Terminal) Wait(timeout time.Duration, holds func(screen string) bool) error {
	deadline := time.After(timeout)
	for ended := false; ; {
		t.mu.Lock()
		screen, painted := t.emulator.String(), t.painted
		t.mu.Unlock()
		switch {
		case holds(screen):
			return nil
		case ended:
			return fmt.Errorf("the program ended (%v)", t.cmd.ProcessState)
		}
		select {
		case <-painted:
		case <-t.exited:
			ended = true
		case <-deadline:
			return fmt.Errorf("timed out after %v", timeout)
		}
	}
}

// WaitFor returns once all the texts are on the screen together.
func (t *Terminal) WaitFor(timeout time.Duration, texts ...string) error {
	err := t.Wait(timeout, func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
	if err != nil {
		return fmt.Errorf("waiting for %q: %w", texts, err)
	}
	return nil
}

// WaitExit returns how the program ended.
func (t *Terminal) WaitExit(timeout time.Duration) (*os.ProcessState, error) {
	select {
	case <-t.exited:
		return t.cmd.ProcessState, nil
	case <-time.After(timeout):
		return nil, fmt.Errorf("the program still runs after %v", timeout)
	}
}

// Restored says what, if anything, makes the terminal unfit for a shell.
func (t *Terminal) Restored() error {
	var faults []error
	check := func(faulty bool, fault string) {
		if faulty {
			faults = append(faults, errors.New(fault))
		}
	}
	t.mu.Lock()
	check(t.emulator.IsAltScreen(), "the alternate screen is on")
	check(t.emulator.CursorHidden(), "the cursor is hidden")
	t.mu.Unlock()
	check(t.reportsMouse(), "mouse reporting is on")
	check(t.modeSet(ansi.ModeBracketedPaste), "bracketed paste is on")
	check(t.modeSet(ansi.ModeFocusEvent), "focus reporting is on")

	fresh, freshTTY, err := pty.Open()
	if err != nil {
		return err
	}
	defer fresh.Close()
	defer freshTTY.Close()
	want, wantErr := term.GetState(int(fresh.Fd()))
	got, gotErr := term.GetState(int(t.pty.Fd()))
	check(!reflect.DeepEqual(got, want), "the line settings, such as echo, are changed")
	return errors.Join(append(faults, wantErr, gotErr)...)
}
