package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writingServer is a server in sh whose tool counts its runs in ../runs, does the given work, and
// then replies unless ../hold exists. Its reply has the versions of a.txt and b.txt that it started with.
const writingServer = `version="$(cat a.txt)-$(cat b.txt)"
while read -r line; do
	id=$(printf %%s "$line" | sed -n 's/.*"id":\([0-9]*\),.*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"writer","version":"1"}}' ;;
	*'"tools/list"'*) result='{"tools":[{"name":"export","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*)
		echo "$version" >> ../runs
		%s
		if [ -e ../hold ]; then continue; fi
		result='{"content":[{"type":"text","text":"made by '$version'"}]}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%%s,"result":%%s}\n' "$id" "$result"
done
`

func TestAPinnedCallThatWritesRunsOnceForASave(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]string{
		"the same file":   `echo row >> out.csv`,
		"a new file":      `mktemp out-XXXXXX >/dev/null`,
		"in a new folder": `echo row > "$(mktemp -d run-XXXXXX)/out.csv"`,
		"by renaming":     `echo row > draft; mv draft out.csv`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.WriteFile("project/serve.sh", fmt.Sprintf(writingServer, work))
			u.WriteFile("project/a.txt", "a0")
			u.WriteFile("project/b.txt", "b0")
			runs := func() string {
				text, _ := os.ReadFile(filepath.Join(u.Dir, "runs"))
				return strings.Join(strings.Fields(string(text)), " ")
			}
			s := u.OpenSized(120, 40, "--watch", "project", "--cwd", "project", "--protocol", "2025-11-25", "--", "sh", "serve.sh")
			s.WaitFor("export").Press("enter", "enter").WaitFor("made by a0-b0", "p pins a call").Press("p").WaitFor("Pinned")

			u.WriteFile("project/a.txt", "a1")
			s.WaitFor(`+ "made by a1-b0"`, "Taken for output")

			// A file that was never saved before is saved while the call runs.
			hold := u.WriteFile("hold", "")
			u.WriteFile("project/a.txt", "a2")
			s.WaitFor("running", "Taken for output")
			must(t, os.Remove(hold))
			u.WriteFile("project/b.txt", "b1")
			s.WaitFor(`+ "made by a2-b1"`, "Taken for output")
			if got := runs(); got != "a0-b0 a1-b0 a2-b0 a2-b1" {
				t.Errorf("the call ran with %s", got)
			}
		})
	}
}
