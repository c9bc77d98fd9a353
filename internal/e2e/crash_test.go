//go:build linux || darwin

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/cli"
)

const brittleFlag = "-brittle-inspector"

// With brittleFlag the test binary is mcploupe, with one more goroutine that panics on SIGUSR1.
func init() {
	if len(os.Args) < 2 || os.Args[1] != brittleFlag {
		return
	}
	signalled, _ := signal.NotifyContext(context.Background(), syscall.SIGUSR1)
	context.AfterFunc(signalled, func() { panic("out of lamps") })
	os.Exit(cli.Run(os.Args[2:]))
}

func TestAPanicOnAnyGoroutineRestoresTheTerminalBeforeTheShellHasIt(t *testing.T) {
	needShell(t)
	u := newUser(t)
	wrapped, sleeper := u.withGrandchild(u.Binary, "demo", "serve")
	self, err := os.Executable()
	must(t, err)
	u.Binary = "/bin/sh"
	const shell = `stty -g; sh -c 'echo $$ > inspector.pid; exec "$@"' sh "$@"; stty -g > after`
	s := u.OpenSized(200, 60, on(wrapped, "-c", shell, "sh", self, brittleFlag)...).WaitFor("list_orders")
	must(t, syscall.Kill(u.readPID("inspector.pid"), syscall.SIGUSR1))
	s.WaitExit()

	before, _, _ := strings.Cut(s.Output(), "\r\n")
	if after, _ := os.ReadFile(filepath.Join(u.Dir, "after")); strings.TrimSpace(string(after)) != before {
		t.Errorf("the shell's next command found the line settings %s, not %s", after, before)
	}
	if !strings.Contains(s.Output(), "mcploupe crashed: panic: out of lamps") {
		t.Error("the cause is not shown")
	}
	if report, _ := os.ReadFile(filepath.Join(u.State, "crash.txt")); !strings.Contains(string(report), "crash_test.go") {
		t.Errorf("the report lacks the stack:\n%s", report)
	}
	awaitGone(t, sleeper())
}

func TestAKilledInspectorLeavesTheTerminalRestored(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.Open("demo").WaitFor("list_orders").Signal(signal).WaitExit()
			u.Run("log").Exits(0)
		})
	}
}

func (u *user) readPID(name string) (pid int) {
	u.t.Helper()
	eventually(u.t, name+" is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(u.Dir, name))
		_, err := fmt.Sscanf(string(text), "%d\n", &pid)
		return err == nil
	})
	return pid
}
