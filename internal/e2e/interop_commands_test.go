//go:build interop

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
)

// inEachRevision runs a test once with the revision left to be found, and once pinned to each up to the newest.
func inEachRevision(t *testing.T, newest protocol.Revision, server func(*testing.T) []string, test func(*testing.T, *pinned)) {
	for _, asked := range append(protocol.Revisions(), "auto") {
		spoken := asked
		if asked == "auto" {
			spoken = newest
		}
		if spoken <= newest {
			t.Run(string(asked), func(t *testing.T) {
				t.Parallel()
				test(t, &pinned{newUser(t), append([]string{"--protocol", string(asked)}, target(server(t))...), spoken})
			})
		}
	}
}

// pinned runs commands against one server in one revision.
type pinned struct {
	*user
	target   []string
	revision protocol.Revision
}

// Do runs a command, and checks in its recording that the revision was the one spoken.
func (p *pinned) Do(args ...string) outcome {
	p.t.Helper()
	file := filepath.Join(p.t.TempDir(), "session.jsonl")
	result := p.Run(on(p.target, append(args, "--record", file)...)...)
	recording, err := os.ReadFile(file)
	must(p.t, err)
	var spoken protocol.JSON
	for line := range strings.Lines(string(recording)) {
		message := protocol.JSON(line).Get("msg")
		if agreed := message.Get("result", "protocolVersion"); agreed != nil {
			spoken = agreed
		} else if named := message.Get("params", "_meta", protocol.MetaRevision); named != nil {
			spoken = named
		}
	}
	if !spoken.Is(string(p.revision)) {
		p.t.Fatalf("spoke %s, want %s\n%s", spoken, p.revision, result)
	}
	return result
}

func TestInteropCommandsOnServerEverything(t *testing.T) {
	inEachRevision(t, protocol.LatestLegacy, func(t *testing.T) []string { return peers.Everything(t) }, func(t *testing.T, p *pinned) {
		tools := p.Do("list", "tools", "--json").Exits(0).JSON().Get("tools").List()
		if !slices.ContainsFunc(tools, func(tool protocol.JSON) bool { return tool.Get("name").Is("get-sum") }) {
			t.Errorf("get-sum is not among %d tools", len(tools))
		}
		p.Do("call", "get-sum", "--arg", "a=2", "--arg", "b=40.5").Exits(0).Prints("42.5")
		p.Do("read", "demo://resource/dynamic/text/7").Exits(0).Prints("Resource 7")
		p.Do("prompt", "args-prompt", "--arg", "city=Zürich").Exits(0).Prints("Zürich")
		p.Do("send", "completion/complete", "--params",
			`{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`).Exits(0).Prints("Engineering")
	})
}

func TestInteropResultsOfServerEverything(t *testing.T) {
	t.Parallel()
	u, everything := newUser(t), target(peers.Everything(t))
	run := func(args ...string) outcome { return u.Run(on(everything, args...)...) }
	run("list", "resources").Exits(0).Prints("demo://resource/static/document/")
	run("list", "templates").Exits(0).Prints("demo://resource/dynamic/blob/{resourceId}")
	run("list", "prompts").Exits(0).Prints("simple-prompt")
	run("call", "echo", "--arg", "message=007").Exits(0).Prints("Echo: 007")
	if result := run("call", "get-structured-content", "--arg", "location=Chicago", "--json").Exits(0).JSON(); result.Get("structuredContent", "temperature") == nil {
		t.Errorf("no structured content in %s", result)
	}
	run("call", "get-tiny-image", "-o", "logo.png").Exits(0)
	if image, err := os.ReadFile(filepath.Join(u.Dir, "logo.png")); err != nil || !strings.HasPrefix(string(image), "\x89PNG") {
		t.Errorf("the saved image starts %.8q (%v)", image, err)
	}
	run("call", "trigger-long-running-operation", "--args", `{"duration":0.2,"steps":2}`).Exits(0).Prints("completed")
	run("read", "demo://no/such/resource").Exits(1).Says("not found")
	run("send", "no/such/method").Exits(1).Says("-32601")
}

func TestInteropCommandsOnGoSDK(t *testing.T) {
	inEachRevision(t, protocol.Latest, func(t *testing.T) []string { return peers.GoSDK(t) }, func(_ *testing.T, p *pinned) {
		p.Do("list", "tools").Exits(0).Prints("test_simple_text", "json_schema_2020_12_tool")
		p.Do("list", "resources").Exits(0).Prints("test://static-text")
		p.Do("list", "templates").Exits(0).Prints("test://template/{id}/data")
		p.Do("list", "prompts").Exits(0).Prints("test_simple_prompt")
		p.Do("call", "test_simple_text").Exits(0).Prints("simple text response")
		p.Do("call", "test_error_handling", "--json").Exits(1).Prints(`"isError":true`)
		p.Do("call", "test_tool_with_logging", "--log-level", "debug").Exits(0).Says("Tool execution started")
		p.Do("read", "test://template/42/data").Exits(0).Prints("42")
		p.Do("read", "test://missing").Exits(1).Says("not found")
		p.Do("prompt", "test_prompt_with_arguments", "--arg", "arg1=one", "--arg", "arg2=2").Exits(0).Prints("one", "2")
		p.Do("send", "tools/call", "--params", `{"name":"test_simple_text"}`).Exits(0).Prints("simple text response")
	})
}

func TestInteropCommandsOnTypeScriptSDK(t *testing.T) {
	inEachRevision(t, protocol.Latest, func(t *testing.T) []string { return peers.TypeScript(t) }, func(_ *testing.T, p *pinned) {
		p.Do("call", "echo", "--arg", "message=true").Exits(0).Prints("true")
		p.Do("call", "roots", "--root", p.Dir).Exits(0).Prints("file://" + p.Dir)
	})
}

func TestInteropCommandsOnFilesystem(t *testing.T) {
	server := func(t *testing.T) []string { return peers.Filesystem(t, ".") }
	inEachRevision(t, protocol.LatestLegacy, server, func(t *testing.T, p *pinned) {
		note := p.WriteFile("note.txt", "first draft\n")
		p.Do("call", "edit_file", "--arg", "path="+note, "--arg", `edits=[{"oldText":"first","newText":"final"}]`).Exits(0)
		p.Do("call", "read_text_file", "--arg", "path="+note, "--arg", "head=1").Exits(0).Prints("final draft")
		p.Do("call", "read_text_file", "--arg", "path="+note+".absent").Exits(1)
	})
}

func TestInteropCommandsOnMemory(t *testing.T) {
	inEachRevision(t, protocol.LatestLegacy, func(t *testing.T) []string { return peers.Memory(t) }, func(_ *testing.T, p *pinned) {
		entities := p.WriteFile("entities.json", `{"entities":[{"name":"loupe","entityType":"tool","observations":["magnifies ×10"]}]}`)
		p.Do("call", "create_entities", "--args", "@"+entities).Exits(0)
		p.Do("call", "open_nodes", "--arg", "names=loupe").Exits(0).Prints("magnifies ×10")
	})
}

func TestInteropCallsOverHTTP(t *testing.T) {
	for name, c := range map[string]struct {
		start func(testing.TB) string
		args  []string
		want  string
	}{
		"server-everything":        {peers.EverythingHTTP, []string{"echo", "--arg", "message=hi"}, "Echo: hi"},
		"server-everything on SSE": {peers.EverythingSSE, []string{"echo", "--arg", "message=hi"}, "Echo: hi"},
		"go-sdk":                   {func(t testing.TB) string { return peers.GoSDKHTTP(t, true) }, []string{"test_simple_text"}, "simple text"},
		"go-sdk with sessions":     {func(t testing.TB) string { return peers.GoSDKHTTP(t, false) }, []string{"test_simple_text"}, "simple text"},
		"TypeScript":               {peers.TypeScriptHTTP, []string{"roots", "--root", "file:///inbox"}, "file:///inbox"},
		"TypeScript with sessions": {peers.TypeScriptHTTP, []string{"roots", "--root", "file:///inbox", "--protocol", "2025-11-25"}, "file:///inbox"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newUser(t).Run(slices.Concat([]string{"call"}, c.args, []string{c.start(t)})...).Exits(0).Prints(c.want)
		})
	}
}
