//go:build interop

package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

// server-everything knows a task only in the session that started it.
func TestInteropDetachedTasksOfEverythingOutliveTheCommand(t *testing.T) {
	u, url := newUser(t), peers.EverythingHTTP(t)
	detach := func(args ...string) string {
		return strings.TrimSpace(u.Run(append([]string{"call", "simulate-research-query", "--detach", url}, args...)...).Exits(0).Stdout)
	}
	plain, asking := detach("--arg", "topic=tides"), detach("--arg", "topic=moons", "--arg", "ambiguous=true")
	u.Run("tasks", "list", url).Exits(0).Prints(plain, asking)
	u.Run("tasks", "wait", asking, "--input-json", `{"interpretation":"historical"}`, url).Exits(0).Prints("moons (historical)")
	u.OpenSized(150, 45, url).WaitFor("simulate-research-query").Press("5").WaitFor("✓ completed").
		Press("enter").WaitFor("Research Report: tides").Press("ctrl+c").WaitExit()
	if left := u.keptSessions(); left != nil {
		t.Errorf("%v are left", left)
	}
	u.Run("tasks", "list", "--json", url).Exits(0).Prints(`{"tasks":[]}`)
}
