package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// released copies a recording that release 0.1.0 wrote to the user's folder.
func released(u *user, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", "release-0.1.0", name))
	must(u.t, err)
	return u.WriteFile(name, string(data))
}

func TestReleasedRecordingsOpenWhole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"stdio.jsonl", "login.jsonl"} {
		path := released(u, name)
		_, frames, _ := strings.Cut(u.Read(path), "\n")
		if logged := u.Run("log", "--json", path).Exits(0).Stdout; !strings.HasSuffix(logged, frames) {
			t.Errorf("%s is logged as %s", name, logged)
		}
		if findings := u.Findings(path); findings != "" {
			t.Errorf("%s has the findings %s", name, findings)
		}
		u.Run("share", path, "-o", "-").Exits(0)
	}
}

func TestAReleasedRecordingsPlaceholdersAreFilledInEachSpelling(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), script.New(protocol.Latest).On("tools/call get_order", script.Text("other"))
	u.Run(on(target(server.Command(t)), "replay", released(u, "stdio.jsonl"), "--yes", "-e", `password=a "b"`, "-e", "otp=700123")...).Exits(1)
	const want = `{"id":1041,"password":"a \"b\"","link":"https://a.example/?p=a%20%22b%22","otp":700123,"inner":"{\"p\":\"a \\\"b\\\"\"}"}`
	if received := server.Received(t); !slices.ContainsFunc(received, func(m protocol.Message) bool { return string(m.Params.Get("arguments")) == want }) {
		t.Errorf("the server got %v", received)
	}
}
