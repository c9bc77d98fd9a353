//go:build stress && linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// processes returns the command line of each running process that has the user's environment, by id.
func (u *user) processes() map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		if env, _ := os.ReadFile(path + "/environ"); bytes.Contains(env, []byte("MCPLOUPE_HOME="+u.State+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			command, _ := os.ReadFile(path + "/cmdline")
			found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

// chattyServer has a child of its own, and sends messages of all sizes until it is stopped.
func chattyServer(t *testing.T) []string {
	server := script.New(protocol.Rev20251125).Tools(plainTool).On(protocol.Initialized, script.Repeat(100_000,
		script.Notify(protocol.LogMessage, `{"level":"info","data":"`+strings.Repeat("名", 30_000)+`"}`),
		script.Repeat(20, script.Line(`{"jsonrpc":"2.0","id":$n,"method":"ping"}`), script.Stderr("tick")), script.Sleep(time.Millisecond)))
	return target(append([]string{"sh", "-c", `sleep 120 & echo $$ > server.pid; exec "$@"`, "sh"}, server.Command(t)...))
}

func TestStressAKillAtAnyMomentLosesNoRecordingAndLeavesNothingBehind(t *testing.T) {
	const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`
	for round := range uint64(200) {
		random := rand.New(rand.NewPCG(round, 8))
		victim := []string{"inspector", "server", "tap", "tapped server"}[round%4]
		signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP}[random.IntN(4)]
		// Most moments fall in the first few milliseconds, where most changes.
		moment := time.Duration(random.Float64() * random.Float64() * random.Float64() * float64(600*time.Millisecond))
		t.Run(fmt.Sprint(round, " ", victim, " ", signal, " ", moment), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			strike := func(own *os.Process) {
				pid := own.Pid
				if strings.HasSuffix(victim, "server") {
					pid = u.readPID("server.pid")
				}
				time.Sleep(moment)
				must(t, syscall.Kill(pid, signal))
			}
			if strings.HasPrefix(victim, "tap") {
				p := u.Start(on(chattyServer(t), "tap")...)
				_, _ = io.WriteString(p.Stdin, handshake) // a failure shows below
				strike(p.cmd.Process)
				p.Wait()
			} else {
				// With the revision left open, a death during the probe would lead to a second start.
				s := u.Open(on(chattyServer(t), "--protocol", "2025-11-25")...)
				if strike(s.Process()); victim == "server" {
					s.WaitFor("7 Server").Press("7").WaitFor("was ended by SIG").Press("q")
				}
				s.WaitExit()
			}
			if !poll(func() bool { return len(u.processes()) == 0 }) {
				t.Errorf("left running: %v", u.processes())
			}
			for _, path := range u.recordings() {
				u.Run("log", path).Exits(0)
			}
		})
	}
}
