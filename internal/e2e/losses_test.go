package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// floodingServer writes a megabyte of log messages before it replies.
func floodingServer(t *testing.T) []string {
	log := script.Notify(protocol.LogMessage, `{"level":"info","data":"`+strings.Repeat("x", 1000)+`"}`)
	return target(script.New(protocol.Rev20251125).Tools(plainTool).On(protocol.CallTool, script.Repeat(1000, log), script.Text("all sent")).Command(t))
}

func TestAFloodPastItsLimitIsToldOfAndTheCallIsKept(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), floodingServer(t)
	u.WriteFile(filepath.Join(u.State, "config.toml"), `flood_limit = "50 kB"`)
	u.Run(on(server, "call", "plain", "-q")...).Exits(0).Prints("all sent").Says("the recording lacks 9")
	u.Run("log").Exits(0).Prints("have reached flood_limit (50.0 kB)", "missing from the log", "tools/call")
	u.Open(server...).WaitFor("plain").Press("enter", "enter").WaitFor("all sent", "frames not kept", "only counted")
}

func TestPruningIsToldOfAndCostsOnlyTheLargeRecording(t *testing.T) {
	t.Parallel()
	const deleted = "deleted 1 earlier recording (1."
	for name, prune := range map[string]func(u *user){
		"a command": func(u *user) {
			u.Run(on(u.Demo(), "list", "tools", "-q")...).Exits(0).Says(deleted)
		},
		"the inspector": func(u *user) {
			u.OpenSized(160, 45, "demo").WaitFor(deleted).Press("q").WaitExit()
		},
		"a tap": func(u *user) { u.Run("tap", "--", "true").Exits(0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.WriteFile(filepath.Join(u.State, "config.toml"), `recording_limit = "500 kB"`)
			u.Run(on(u.Demo(), "list", "tools")...).Exits(0)
			u.Run(on(floodingServer(t), "call", "plain", "-q")...).Exits(0)
			u.Run(on(u.Demo(), "list", "tools")...).Exits(0).Says("the previous recording (1.")
			prune(u)
			u.Run("log").Exits(0).Prints(deleted)
			if left, _ := filepath.Glob(filepath.Join(u.State, "recordings", "*.jsonl")); len(left) != 3 {
				t.Errorf("the recordings are %v", left)
			}
		})
	}
}
