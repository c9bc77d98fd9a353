package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// tapHost connects through a tap as a host of that revision and those capabilities.
func tapHost(u *user, target []string, revision protocol.Revision, capabilities string) tappedHost {
	h := tappedHost{process: u.Start(on(target, "tap", "--record", "host.jsonl")...)}
	h.say(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + string(revision) + `","capabilities":` + capabilities + `,"clientInfo":{"name":"Desk","version":"1"}}}`)
	h.Stdout.WaitFor(`"id":0`)
	h.say(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return h
}

func (h tappedHost) leave() {
	must(h.t, h.Stdin.Close())
	h.Wait().Exits(0)
}

// reportedCommand returns the Markdown of the host's session, and its first command.
func reportedCommand(u *user, flags ...string) (page, command string) {
	u.Run(append([]string{"share", "host.jsonl", "-o", "issue.md"}, flags...)...).Exits(0)
	raw, err := os.ReadFile(filepath.Join(u.Dir, "issue.md"))
	must(u.t, err)
	_, command, _ = strings.Cut(string(raw), "```sh\n")
	command, _, _ = strings.Cut(command, "\n```")
	return string(raw), command
}

// paste runs a command in a shell and in another folder, once the masked home folder is put back.
func paste(u *user, command string) (output string, code int) {
	shell := exec.Command("sh", "-c", `mcploupe() { "$0" "$@"; }; `+strings.ReplaceAll(command, "[secret:user]", filepath.Base(u.Home)), u.Binary)
	shell.Dir, shell.Env = u.t.TempDir(), u.Command().Env
	raw, _ := shell.CombinedOutput()
	return string(raw), shell.ProcessState.ExitCode()
}

func TestAReportsCommandFailsAsTheHostWithoutSamplingDid(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("serve.sh", `exec "`+u.Binary+`" demo serve`)
	h := tapHost(u, []string{"--", "sh", "serve.sh"}, protocol.Rev20251125, `{"elicitation":{}}`)
	h.say(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_assistant","arguments":{"question":"Is it paid?"}}}`)
	const failure = "This tool needs the client capability"
	h.Stdout.WaitFor(failure)
	h.leave()

	page, command := reportedCommand(u)
	for _, want := range []string{"**Client's capabilities:** `{\"elicitation\":{}}`", "**Directory:**", "--protocol 2025-11-25 --without sampling,elicitation.url,roots,tasks --cwd "} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
	if output, code := paste(u, command); code != 1 || !strings.Contains(output, failure) {
		t.Errorf("%s\nexits with %d and does not say %q:\n%s", command, code, failure, output)
	}
	if output, _ := paste(u, strings.Replace(command, "--without sampling,", "--without ", 1)); strings.Contains(output, failure) {
		t.Errorf("it fails in that way with sampling too:\n%s", output)
	}
}

// rootsAndForm is a server that asks for the roots at the start, and for a name in its one tool, and then fails.
func rootsAndForm() *script.Server {
	return script.New(protocol.Rev20250618).Tools(`{"name":"file","inputSchema":{"type":"object"}}`).
		On("notifications/initialized", script.Ask(`"roots"`, "roots/list", `{}`)).
		On("tools/call file",
			script.Ask(`"name"`, "elicitation/create", `{"message":"Name?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`),
			script.Error(-32000, "no such file"))
}

func recordRootsAndForm(u *user, server *script.Server) {
	h := tapHost(u, target(server.Command(u.t)), protocol.Rev20250618, `{"roots":{},"elicitation":{}}`)
	h.Stdout.WaitFor("roots/list")
	h.say(`{"jsonrpc":"2.0","id":"roots","result":{"roots":[{"uri":"file:///srv/docs"}]}}`)
	h.say(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	h.Stdout.WaitFor(`"id":1`)
	h.say(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"file"}}`)
	h.Stdout.WaitFor("Name?")
	h.say(`{"jsonrpc":"2.0","id":"name","result":{"action":"accept","content":{"name":"it's $HOME\nEND"}}}`)
	h.Stdout.WaitFor("no such file")
	h.leave()
}

// timesSent counts the messages that a server got with some text in them.
func timesSent(t *testing.T, server *script.Server, text string) (count int) {
	for _, message := range server.Received(t) {
		count += min(1, strings.Count(string(message.Raw), text))
	}
	return count
}

func TestAReportsCommandOffersTheHostsRootsAndAnswers(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), rootsAndForm()
	recordRootsAndForm(u, server)
	_, command := reportedCommand(u, "--filter", "tool:file")
	output, code := paste(u, command)
	if code != 1 || timesSent(t, server, "file:///srv/docs") != 2 || timesSent(t, server, `"it's $HOME\nEND"`) != 2 {
		t.Errorf("%s\nexits with %d, or sent other roots or answers:\n%s", command, code, output)
	}
}

func TestARecordedCallIsRepeatedAsItsClient(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), rootsAndForm()
	recordRootsAndForm(u, server)
	s := u.OpenSized(80, 24, "open", "host.jsonl").WaitFor("tools/call file").Click("tools/call file").Press("r")
	s.WaitFor("speaks 2025-06-18", "does without sampling", "offers the root file:///srv/docs").Press("y").WaitFor("enter call")
	eventually(t, "the roots are given again", func() bool { return timesSent(t, server, "file:///srv/docs") == 2 })
	if timesSent(t, server, `"protocolVersion":"2025-06-18"`) != 2 || timesSent(t, server, "sampling")+timesSent(t, server, protocol.Discover) != 0 {
		t.Error("the server was offered another revision, or sampling")
	}
	if copied := s.Press("esc", "y").WaitClipboard("mcploupe call file --without sampling --root file:///srv/docs "); !strings.Contains(copied, "--protocol 2025-06-18") {
		t.Errorf("copied %s", copied)
	}
}

func TestACommandCopiedFromARecordingConnectsAsItsClient(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	recordRootsAndForm(u, rootsAndForm())
	s := u.Open("open", "host.jsonl").WaitFor("tools/call file").Press("1").WaitFor("copy command")
	s.Press("y").WaitClipboard("mcploupe call file --protocol 2025-06-18 --without sampling --root file:///srv/docs --cwd ")
}
