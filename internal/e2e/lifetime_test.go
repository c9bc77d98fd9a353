package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// needShell skips a test that needs sh and signals, and else lets it run in parallel.
func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	t.Parallel()
}

// withGrandchild returns a target that starts a sleeper before it runs a command, and a wait for that sleeper's id.
func (u *user) withGrandchild(command ...string) (wrapped []string, sleeper func() string) {
	wrapped = target(append([]string{"sh", "-c", `sleep 120 & echo $! > sleeper.pid; "$@"`, "sh"}, command...))
	return wrapped, func() string {
		var pid []byte
		eventually(u.t, "the server has started its child", func() bool {
			pid, _ = os.ReadFile(filepath.Join(u.Dir, "sleeper.pid"))
			return strings.HasSuffix(string(pid), "\n")
		})
		return strings.TrimSpace(string(pid))
	}
}

func awaitGone(t *testing.T, pid string) {
	t.Helper()
	eventually(t, "process "+pid+" has gone", func() bool {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
			return strings.Contains(string(stat), ") Z ") // nothing may be there to reap it
		}
		return exec.Command("sh", "-c", "kill -0 "+pid).Run() != nil
	})
}

func awaitReceived(t *testing.T, server *script.Server, method string) {
	t.Helper()
	eventually(t, "the server has had "+method, func() bool {
		return slices.ContainsFunc(server.Received(t), func(m protocol.Message) bool { return m.Method.Is(method) })
	})
}

func TestAFailedStartShowsItsCause(t *testing.T) {
	needShell(t)
	u := newUser(t)
	u.Run("list", "tools", "--", "sh", "-c", `printf '%s is unset' DB_URL >&2; exit 3`).Exits(3).
		Says("exited with code 3", "| DB_URL is unset", "sh -c ", u.Dir)
	u.Run("list", "tools", "--", "no-such-program").Exits(3).Says("not found")
	u.Run("list", "tools", "--", u.WriteFile("plain.sh", "exit")).Exits(3).Says("not executable")
	u.Run("list", "tools", "--timeout", "0.2", "--", "sh", "-c", "cat >/dev/null").Exits(3).Says("within 200ms", "--timeout")
}

func TestAServerThatDiesInACallIsNoAnswer(t *testing.T) {
	t.Parallel()
	server := mirrorServer().On("tools/call t", script.Stderr("panic: out of lamps"), script.Exit(7))
	newUser(t).Run(on(target(server.Command(t)), "call", "t")...).Exits(3).Says("code 7", "panic: out of lamps")
}

func TestASignalCancelsTheCallAndEndsTheServersTree(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129} {
		t.Run(signal.String(), func(t *testing.T) {
			needShell(t)
			u, server := newUser(t), mirrorServer().On("tools/call slow")
			wrapped, sleeper := u.withGrandchild(server.Command(t)...)
			p := u.Start(on(wrapped, "call", "slow")...)
			awaitReceived(t, server, protocol.CallTool)
			p.Signal(signal)
			p.Wait().Exits(code)
			awaitReceived(t, server, protocol.Cancelled)
			awaitGone(t, sleeper())
		})
	}
}

func TestInterruptingAHandshakeLeavesNoOrphan(t *testing.T) {
	needShell(t)
	u := newUser(t)
	wrapped, sleeper := u.withGrandchild("wait")
	p := u.Start(on(wrapped, "list", "tools")...)
	pid := sleeper()
	p.Signal(syscall.SIGINT)
	p.Wait().Exits(130)
	awaitGone(t, pid)
}

func TestAClosedStdoutEndsTheServersTree(t *testing.T) {
	needShell(t)
	u := newUser(t)
	wrapped, sleeper := u.withGrandchild(u.Binary, "demo", "serve")
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	cmd := u.Command(on(wrapped, "list", "tools")...)
	cmd.Stdout = writer
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 141 {
		t.Fatalf("want exit code 141, got %v", err)
	}
	awaitGone(t, sleeper())
}
