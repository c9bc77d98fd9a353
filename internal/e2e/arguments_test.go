package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/config"
	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// shop is a server with a tool, a prompt and a template that take arguments.
func shop(t *testing.T) []string {
	return target(script.New(protocol.Rev20251125).
		Tools(`{"name":"purge","inputSchema":{"type":"object","properties":{"where":{"type":"object"},
			"notify":{"type":"object","properties":{"email":{"type":"string"}},"additionalProperties":false}}}}`).
		Prompts(`{"name":"greet","arguments":[{"name":"language"}]}`).
		Resources().Templates(`{"name":"row","uriTemplate":"db://rows/{row-id}{?as}"}`).
		On(protocol.CallTool, script.Text("purged")).
		On(protocol.GetPrompt, script.Result(`{"messages":[]}`)).
		On(protocol.ReadResource, script.Result(`{"contents":[{"uri":"db://rows","text":"was read"}]}`)).Command(t))
}

// sentIn returns a member of the params of each request in a recording that has it.
func (u *user) sentIn(t *testing.T, recording, member string) string {
	t.Helper()
	text, err := config.ReadText(u.Dir + "/" + recording)
	must(t, err)
	var sent []string
	for line := range strings.Lines(string(text)) {
		for _, part := range protocol.JSON(line).Members() {
			if value := part.Get("params", member); value != nil {
				sent = append(sent, value.Display())
			}
		}
	}
	return strings.Join(sent, " ")
}

func TestJSONTypedOnAnObjectIsSentAndCopiedAsItIs(t *testing.T) {
	t.Parallel()
	const where, want = `{"to.city":"Oslo"}`, `{"where":{"to.city":"Oslo"}}`
	u, server := newUser(t), shop(t)
	s := u.Open(on(server, "--record", "typed.jsonl")...).WaitFor("purge").Press("enter").Type(where).Press("enter").WaitFor("purged")
	copied, err := config.SplitCommand(s.Press("C").WaitClipboard("mcploupe call purge"))
	must(t, err)
	s.Press("q").WaitExit()
	u.Run(on(server, append(copied[1:5], "--record", "copied.jsonl")...)...).Exits(0)
	u.Run(on(server, "call", "purge", "--arg", `where.to\.city=Oslo`, "--record", "flag.jsonl")...).Exits(0)
	for _, recording := range []string{"typed.jsonl", "copied.jsonl", "flag.jsonl"} {
		if got := u.sentIn(t, recording, "arguments"); got != want {
			t.Errorf("%s has %s", recording, got)
		}
	}
}

func TestANameThatTheSchemaLacksGetsTheNearest(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), shop(t)
	u.Run(on(server, "call", "purge", "--arg", "wehre.id=1", "--arg", "notify.emial=a", "--arg", "force=1")...).Exits(0).Says(
		"wehre is not in the schema (sent anyway); did you mean where?",
		"notify.emial is not in the schema (sent anyway); did you mean notify.email?",
		"force is not in the schema (sent anyway); it has where, notify")
	u.Run(on(server, "prompt", "greet", "--arg", "languages=sv")...).Exits(0).Says("did you mean language?")
}

func TestReadRefusesAGapInThePathUnlessForced(t *testing.T) {
	t.Parallel()
	const template = "db://rows/{row-id}{?as}"
	u, server := newUser(t), shop(t)
	for _, flags := range [][]string{nil, {"--arg", "row-id="}, {"--arg", "as=csv"}, {"--args", `{"row-id":null}`}} {
		u.Run(on(server, append([]string{"read", template}, flags...)...)...).Exits(2).Says("no value for row-id", "--force")
	}
	u.Run(on(server, "read", template, "--arg", "rowid=7")...).Exits(2).Says("did you mean row-id?")
	for name, c := range map[string]struct{ flags, want string }{
		"filled.jsonl":  {"--arg row-id=7", "db://rows/7"},
		"forced.jsonl":  {"--arg as=csv --force", "db://rows/?as=csv"},
		"written.jsonl": {"--force", template},
	} {
		u.Run(on(server, append([]string{"read", template, "--record", name}, strings.Fields(c.flags)...)...)...).Exits(0)
		if got := u.sentIn(t, name, "uri"); got != c.want {
			t.Errorf("%s read %s", c.flags, got)
		}
	}
}

func TestTheInspectorRefusesAGapInThePathUnlessTold(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.Open(on(shop(t), "--record", "reads.jsonl")...).WaitFor("purge").Press("2").WaitFor("db://rows/")
	s.Press("s").WaitFor("no value for row-id").Press("enter", "enter").WaitFor("Not sent").Press("ctrl+s").WaitFor("was read")
	s.Press("enter").Type("7").Press("enter").WaitFor("run 2").Press("q").WaitExit()
	if got := u.sentIn(t, "reads.jsonl", "uri"); got != "db://rows/ db://rows/7" {
		t.Errorf("it read %s", got)
	}
}

func TestALineThatAnEnvFileLosesIsWarnedOf(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.WriteFile("shop.env", "log-level=1\nforgotten\n")
	u.Run(on(shop(t), "list", "tools", "--env-file", "shop.env")...).Exits(0).Says("shop.env:2: this line is not KEY=VALUE")
}
