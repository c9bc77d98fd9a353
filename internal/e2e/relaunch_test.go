//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/recordings"
)

// runCommand runs an action from the palette.
func runCommand(s *screen, label string) *screen {
	return s.Press("ctrl+p").WaitFor("Commands").Type(label).Press("enter")
}

func TestThePaletteChangesVariablesDirectoryRevisionAndWatch(t *testing.T) {
	u := newUser(t)
	starts := filepath.Join(u.Dir, "starts")
	source := u.WriteFile("other/src/main.js", "1")
	awaitStart := func(count int, want string) {
		t.Helper()
		eventually(t, "a start with "+want, func() bool {
			content, _ := os.ReadFile(starts)
			lines := strings.Split(strings.TrimSpace(string(content)), "\n")
			return len(lines) == count && strings.HasPrefix(lines[count-1], want)
		})
	}
	envFile := u.WriteFile("vars.env", "FILED=yes\n")
	s := u.Open("-e", "MODE=one", "-e", "SHOP_TOKEN=made-up-token-1", "--env-file", envFile, "--",
		"sh", "-c", `echo "$MODE,$FILED,$SHOP_TOKEN,${PWD##*/}" >> "$0"; exec "$@"`, starts, u.Demo()[1], "demo", "serve")
	s.WaitFor("list_orders")

	runCommand(s, "Set an environment variable").WaitFor("MODE=one", "SHOP_TOKEN=(hidden)").Type("MODE").Press("enter").WaitFor("write it as KEY=VALUE")
	s.Type("=two").Press("enter").WaitGone("Set now").WaitFor("list_orders")
	awaitStart(2, "two,yes,made-up-token-1,")

	runCommand(s, "Remove an environment variable").WaitFor("Start a new session without").Type("FILED").Press("enter")
	awaitStart(3, "two,,made-up-token-1,")

	runCommand(s.WaitFor("list_orders"), "Change the working directory").WaitFor("starts in this folder").Type("/other/none").Press("enter").WaitFor("there is no folder")
	s.Press("backspace", "backspace", "backspace", "backspace", "backspace", "enter")
	awaitStart(4, "two,,made-up-token-1,other")

	runCommand(s.WaitFor("list_orders"), "Change the protocol revision").WaitFor("current").Type("2025-06-18").Press("enter")
	awaitStart(5, "two,,made-up-token-1,other")
	s.WaitFor("2025-06-18", "list_orders")

	runCommand(s, "Watch files").WaitFor("stop watching").Type("other/src").Press("enter")
	awaitStart(6, "two,,made-up-token-1,other")
	s.WaitFor("2025-06-18", "list_orders")
	must(t, os.WriteFile(source, []byte("2"), 0o600))
	awaitStart(7, "two,,made-up-token-1,other")
}

func TestThePaletteChangesTheHeadersOfAURL(t *testing.T) {
	u := newUser(t)
	var tenant atomic.Value
	handler := demo.Handler(demo.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tenant.Store(strings.Join(r.Header.Values("X-Tenant"), "+"))
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s := u.Open(server.URL+"/mcp", "-H", "X-Tenant: red").WaitFor("list_orders")

	runCommand(s, "Set an HTTP header").WaitFor("X-Tenant: red").Type("x-tenant: blue").Press("enter")
	eventually(t, "the new header alone", func() bool { return tenant.Load() == "blue" })
	runCommand(s.WaitGone("Set now").WaitFor("list_orders"), "Remove an HTTP header").WaitFor("Start a new session without").Press("enter")
	eventually(t, "no header", func() bool { return tenant.Load() == "" })
	s.WaitFor("list_orders").Press("q").WaitExit()
}

func TestRecordingsAndChecksAreNamedForTheServer(t *testing.T) {
	u := newUser(t)
	command := target(script.New(protocol.Rev20251125).On("initialize",
		script.Result(`{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"acme/warehouse","version":"1"}}`)).Command(t))
	u.Run(on(command, "check")...).Exits(0).Prints("PASS acme/warehouse (")
	u.Run(on(command, "check", "--junit", "-", "--no-record")...).Exits(0).Prints(`name="mcploupe check acme/warehouse"`)
	if listed := recordings.List(filepath.Join(u.State, "recordings")); len(listed) != 1 || !strings.HasSuffix(listed[0].Path, "-acme-warehouse.jsonl") {
		t.Errorf("the recordings are %+v", listed)
	}
	u.Open().WaitFor("acme/warehouse")

	u.WriteFile("broken_shop.sh", "exit 1\n")
	u.Run("check", "--", "sh", "broken_shop.sh").Exits(3).Prints("INCOMPLETE broken_shop (")
}
