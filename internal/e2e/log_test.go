package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func TestLogPrintsAndFiltersTheNewestRecording(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run("log").Exits(2).Says("no recording")
	u.Run(on(u.Demo(), "call", "get_order", "--arg", "id=1")...).Exits(1)
	u.Run("log").Exits(0).Prints("-> tools/list", `-> tools/call get_order`, `{"id":1}`, "<- tools/call get_order")
	u.Run("log", "--filter", "tool:get_order from:client").Exits(0).Prints("-> tools/call").neverShows("<-").neverShows("tools/list")
	u.Run("log", "--filter", "took>soon").Exits(2).Says("--filter")
	u.Run("log", "absent.jsonl").Exits(2).Says("absent.jsonl")

	recorded, err := os.ReadFile(u.recordingFiles()[0])
	must(t, err)
	_, frames, _ := strings.Cut(string(recorded), "\n")
	u.Run("log", "--json").Exits(0).printsExactly(frames)

	torn := u.WriteFile("torn.jsonl", strings.Replace(string(recorded), "\n", "\n{damaged\n", 1)+`{"t":"20`)
	u.Run("log", torn, "--filter", "tool:get_order").Exits(0).Prints("<- tools/call").Says("warning: ")
	u.Run("log", u.WriteFile("newer.jsonl", `{"mcploupe":99}`+"\n")).Exits(2).Says("99")
}

func TestLogFollowsALiveRecordingAndOutlastsAKill(t *testing.T) {
	needShell(t)
	u := newUser(t)
	server := mirrorServer().On("tools/call slow", script.Stderr("first \x1b[2J words"), script.Await(protocol.Cancelled), script.Stderr("last words"))
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		file := signal.String() + ".jsonl"
		call := u.Start(on(target(server.Command(t)), "call", "slow", "-v", "--record", file)...)
		call.Stderr.WaitFor("first")
		follower := u.Start("log", "--follow", file)
		follower.Stdout.WaitFor(`first \x1b[2J words`)
		call.Signal(signal)
		call.Wait()
		if signal == syscall.SIGINT {
			follower.Stdout.WaitFor(protocol.Cancelled)
		}
		follower.Signal(syscall.SIGINT)
		follower.Wait().Exits(130)
		u.Run("log", file).Exits(0).Prints("-> initialize", "-> tools/call slow", "first")
	}
}

func TestTheInspectorsOtherExportsAreNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, entry := range []string{
		`{"timestamp":"2027-01-02T12:52:04.229Z","message":"starting"}`,
		`{"receivedAt":"2027-01-02T12:52:04.229Z","params":{"level":"info"}}`,
		`{"id":"1","timestamp":"2027-01-02T12:52:04.229Z","method":"POST","url":"http://localhost/mcp"}`,
	} {
		u.Run("log", u.WriteFile("export.json", "[\n  "+entry+"\n]")).Exits(2).Says("export the Protocol tab")
	}
}
