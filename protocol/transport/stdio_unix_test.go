//go:build unix

package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcploupe/protocol"
)

func shell(script string) Stdio { return Stdio{Command: []string{"sh", "-c", script}} }

// beParentIfAsked makes the test binary a client that prints its server's output until it is killed.
func beParentIfAsked() {
	script := os.Getenv("TRANSPORT_TEST_SERVER")
	if script == "" {
		return
	}
	conn, err := shell(script).Dial(context.Background(), func(frame protocol.Frame) {
		if frame.Channel == protocol.Wire {
			fmt.Printf("%s\n", frame.Data)
		}
	})
	if err == nil {
		<-conn.Done()
	}
	os.Exit(0)
}

func running(pid string) bool {
	number, _ := strconv.Atoi(pid)
	status, _ := os.ReadFile("/proc/" + pid + "/stat")
	return syscall.Kill(number, 0) == nil && !bytes.Contains(status, []byte(") Z "))
}

func (l *testLog) firstLine() string {
	l.t.Helper()
	l.until("a line", func() bool { return len(l.on(protocol.Wire)) > 0 })
	return l.on(protocol.Wire)[0]
}

func TestOutputKeepsItsExactBytes(t *testing.T) {
	l := dial(t, shell(`printf 'a\r\n\ncaf\351\nlast'; printf 'DB_URL is unset' >&2; exit 3`))
	if exit := l.exit(); exit.Code == nil || *exit.Code != 3 || exit.Asked {
		t.Errorf("exit: %+v", exit)
	}
	wantLines(t, l.on(protocol.Wire), "a\r", "", "caf\xe9", "last")
	wantLines(t, l.on(protocol.Stderr), "DB_URL is unset")
	if err := l.send("", protocol.JSON("{}")); !errors.Is(err, ErrClosed) {
		t.Errorf("sending after the exit: %v", err)
	}
}

func TestHugeLinesArriveOnBothStreams(t *testing.T) {
	const size = 20 << 20
	l := dial(t, shell(fmt.Sprintf(`big() { head -c %d /dev/zero; echo; echo small; }; big; big >&2`, size)))
	l.exit()
	wantLines(t, l.on(protocol.Wire), strings.Repeat("\x00", size), "small")
	if got := strings.Join(l.on(protocol.Stderr), ""); len(got) != size+len("small") {
		t.Errorf("stderr has %d bytes", len(got))
	}
}

func TestUnfinishedStderrLineIsShown(t *testing.T) {
	l := dial(t, shell(`printf 'Password: ' >&2; read -r _; printf '\nok\n' >&2`))
	l.until("the prompt", func() bool { return len(l.on(protocol.Stderr)) == 1 })
	_ = l.conn.Close()
	wantLines(t, l.on(protocol.Stderr), "Password: ", "ok")
}

func TestMessagesOfAnySizeGoOutInOrder(t *testing.T) {
	l := dial(t, Stdio{Command: []string{"cat"}})
	var want []string
	for i := range 300 {
		want = append(want, strings.Repeat(strconv.Itoa(i%10), 1+i*i*i%100_000))
		l.conn.Send(t.Context(), Outgoing{Data: []byte(want[i])})
	}
	l.until("the echoes", func() bool { return len(l.all()) > len(want) })
	_ = l.conn.Close()
	wantLines(t, l.on(protocol.Wire), want...)
	if exit := l.exit(); !exit.Asked || exit.Code == nil {
		t.Errorf("cat should have left by itself: %+v", exit)
	}
}

func TestServerThatNeverReadsBlocksNothing(t *testing.T) {
	l := dial(t, shell(`exec sleep 120`))
	result := l.conn.Send(t.Context(), Outgoing{Data: make([]byte, 4<<20)})
	_ = l.conn.Close()
	if exit := l.exit(); exit.Signal != "SIGTERM" || !exit.Asked {
		t.Errorf("exit: %+v", exit)
	}
	if err := <-result; !errors.Is(err, ErrClosed) {
		t.Errorf("result: %v", err)
	}
}

func TestWholeTreeEnds(t *testing.T) {
	for name, script := range map[string]string{
		"a wrapper's child":         `sleep 120 & echo $!; wait`,
		"one that ignores TERM":     `trap '' TERM; sleep 120 & echo $!; wait`,
		"one in a group of its own": `bash -c 'set -m; sleep 120 & echo $!; wait'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := dial(t, shell(script))
			pid := l.firstLine()
			_ = l.conn.Close()
			l.until("the child's end", func() bool { return !running(pid) })
		})
	}
}

func TestLeftoversEndWhenTheServerExits(t *testing.T) {
	l := dial(t, shell(`sleep 120 & echo $!; kill -KILL $$`))
	if exit := l.exit(); exit.Signal != "SIGKILL" || exit.Asked {
		t.Errorf("exit: %+v", exit)
	}
	l.until("the child's end", func() bool { return !running(l.firstLine()) })
}

func TestExitFollowsAllOutputThoughADaemonHoldsThePipe(t *testing.T) {
	l := &testLog{t: t}
	server := Stdio{Command: []string{"bash", "-c", `set -m; sleep 120 & echo $!; read -r _; seq 5000`}}
	var err error
	l.conn, err = server.Dial(t.Context(), func(frame protocol.Frame) {
		l.sink(frame)
		if len(l.frames) == 2 {
			// A slow sink leaves the rest of the output in the pipe when the exit is noticed.
			time.Sleep(4 * leftoverGrace)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	l.firstLine()
	l.conn.Send(t.Context(), Outgoing{})
	l.exit()
	if pid, err := strconv.Atoi(l.firstLine()); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	if lines := l.on(protocol.Wire); len(lines) != 5001 {
		t.Errorf("got %d lines", len(lines))
	}
}

func TestTreeEndsWhenWeAreKilled(t *testing.T) {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), `TRANSPORT_TEST_SERVER=sleep 120 & echo $!; wait`)
	output, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	pid, _ := bufio.NewReader(output).ReadString('\n')
	pid = strings.TrimSpace(pid)
	if !running(pid) {
		t.Fatalf("no server: %q", pid)
	}
	_ = parent.Process.Kill()
	_ = parent.Wait()
	(&testLog{t: t}).until("the server's end", func() bool { return !running(pid) })
}

func TestServerThatClosesStdoutIsGivenUp(t *testing.T) {
	wantContains(t, dial(t, shell(`exec sleep 120 >&-`)).exit().Error, "closed its stdout")
}

func TestCommandResolvesInTheServersEnvironment(t *testing.T) {
	t.Setenv("OURS", "inherited")
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "bin", "serve"), "#!/bin/sh\necho \"$OPTS ${OURS:-clean}\"; ls\n", 0o755)
	env := []string{"OPTS=a=b=c", "PATH=bin:" + os.Getenv("PATH")}
	for want, server := range map[string]Stdio{
		"a=b=c inherited": {Command: []string{"serve"}, Env: env, Dir: dir},
		"a=b=c clean":     {Command: []string{"./bin/serve"}, Env: env[:1], Dir: dir, CleanEnv: true},
	} {
		l := dial(t, server)
		l.exit()
		wantLines(t, l.on(protocol.Wire), want, "bin")
		if start := eventsOf[protocol.Start](l)[0]; start.Path != filepath.Join(dir, "bin", "serve") || start.Dir != dir || start.PID == 0 {
			t.Errorf("start: %+v", start)
		}
	}
}

func TestFailuresToStartAreToldApart(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "plain.py"), "print()", 0o644)
	writeFile(t, filepath.Join(dir, "moved"), "#!/no/such/python\n", 0o755)
	writeFile(t, filepath.Join(dir, "crlf"), "#!/bin/sh\r\n", 0o755)
	writeFile(t, filepath.Join(dir, "text"), "echo hi\n", 0o755)
	for _, test := range []struct{ command, dir, reason, hint string }{
		{"no-such-server", "", "command not found", "PATH is"},
		{"sh -c true", "", "command not found", "one argument"},
		{"DEBUG=1", "", "command not found", "-e DEBUG=VALUE"},
		{"~/serve", "", "command not found", "not expanded"},
		{"plain.py", "", "command not found", "write ./plain.py"},
		{"./plain.py", "", "not executable", "python3"},
		{"./moved", "", "bad interpreter", "#! line"},
		{"./crlf", "", "carriage return", "LF"},
		{"./text", "", "not a program", "#!"},
		{"./", "", "is a directory", "program"},
		{"sh", "missing", "does not exist", "--cwd"},
		{"sh", "text", "not a directory", "--cwd"},
		{"", "", "empty", "--"},
	} {
		l := &testLog{t: t}
		if _, err := (Stdio{Command: []string{test.command}, Dir: filepath.Join(dir, test.dir)}).Dial(t.Context(), l.sink); err == nil {
			t.Fatalf("%q started", test.command)
		}
		exit := l.frames[1].Event().(protocol.Exit)
		wantContains(t, exit.Error, test.reason)
		wantContains(t, exit.Hint, test.hint)
	}
}
