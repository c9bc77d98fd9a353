//go:build unix

package transport

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tree is the process groups of a server: its own, then those that its descendants made.
type tree struct {
	mu     sync.Mutex
	root   int
	groups []int

	terminated   sync.Once
	releaseGuard func()
}

func startTree(cmd *exec.Cmd) (*tree, error) {
	// A session of its own has no terminal to draw on or to take keys and signals from.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The guard goes first, or a kill just after the server's start would leave it unguarded.
	watch, release := startGuard(cmd.Stderr.(*os.File))
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	watch(cmd.Process.Pid)
	return &tree{root: cmd.Process.Pid, groups: []int{cmd.Process.Pid}, releaseGuard: release}, nil
}

// guardScript reads the server's id, and then waits for the end of its stdin, which only our death brings about.
// If we die before we can tell it the id, it ends whatever has the server's stderr, which it is given as 3.
const guardScript = `if read -r id; then
	exec 3>&-; read -r _; kill -s TERM -- "-$id" && sleep 1 && kill -s KILL -- "-$id"
else
	for f in /proc/[0-9]*/fd/2; do id=${f#/proc/}; id=${id%%/*}; [ "$f" -ef /proc/$$/fd/3 ] && kill -s KILL -- "-$id" "$id"; done
fi`

// startGuard starts the process that ends a server's group even if we are killed, until release is called.
func startGuard(serverStderr *os.File) (watch func(group int), release func()) {
	watcher := exec.Command("/bin/sh", "-c", guardScript, "mcploupe-guard")
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watcher.Dir, watcher.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watcher.ExtraFiles = []*os.File{serverStderr}
	input, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func(int) {}, func() {}
	}
	return func(group int) { _, _ = fmt.Fprintln(input, group) }, func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}

// noteGroups notes the groups of the server's descendants, while parents still lead to them.
func (t *tree) noteGroups() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.groups, t.root) {
		return
	}
	childrenOf := processChildren()
	for pending := childrenOf(t.root); len(pending) > 0; pending = append(pending[1:], childrenOf(pending[0])...) {
		if group, err := unix.Getpgid(pending[0]); err == nil && group > 1 && !slices.Contains(t.groups, group) {
			t.groups = append(t.groups, group)
		}
	}
}

// send signals each group and forgets those that are gone, whose numbers may be
// used again. It reports whether any is left.
func (t *tree) send(signal syscall.Signal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.groups = slices.DeleteFunc(t.groups, func(group int) bool { return unix.Kill(-group, signal) != nil })
	return len(t.groups) > 0
}

func (t *tree) signal(signal os.Signal) {
	if number, ok := signal.(syscall.Signal); ok {
		t.send(number)
	}
}

// terminate sends SIGTERM once only: many servers take a second one as an order to skip their clean-up.
func (t *tree) terminate() { t.terminated.Do(func() { t.send(unix.SIGTERM) }) }

// sweep ends what is left once the server itself has exited.
func (t *tree) sweep() {
	t.terminate()
	// Orphans that nobody reaps look alive for ever, so this wait stays short.
	for deadline := time.Now().Add(leftoverGrace); t.send(0) && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	t.send(unix.SIGKILL)
	t.releaseGuard()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.groups = nil
}

func endingSignal(state *os.ProcessState) string {
	status, ok := state.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return ""
	}
	if name := unix.SignalName(status.Signal()); name != "" {
		return name
	}
	return status.Signal().String()
}

// drain copies what a pipe holds now, without waiting for more.
func drain(to io.Writer, pipe *os.File, buffer []byte) {
	const largestPipe = 1 << 20
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for left := largestPipe; left > 0; {
			n, _ := unix.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = to.Write(buffer[:n])
			left -= n
		}
	})
}

// writeNow writes as much as the pipe takes without waiting, and returns how much that was.
func writeNow(pipe *os.File, data []byte) (written int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = unix.Write(int(fd), data)
			return true
		})
	}
	return max(written, 0)
}
