package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/config"
	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// exampleOf returns the arguments of the command that a description ends with.
func exampleOf(t *testing.T, described outcome) []string {
	t.Helper()
	_, line, _ := strings.Cut(described.Stdout, "\nExample\n")
	words, err := config.SplitCommand(strings.TrimSpace(line))
	if err != nil || len(words) < 3 || words[0] != "mcploupe" {
		t.Fatalf("the example is %q: %v", line, err)
	}
	return words[1:]
}

func TestDescribeShowsEveryArgumentAndAnExampleThatRuns(t *testing.T) {
	u := newUser(t)
	long := strings.Repeat("a long description ", 40) + "that ends here"
	server := script.New(protocol.Rev20251125).Tools(`{"name":"-ship","description":"Ships \u001b[2Jit.","inputSchema":{"type":"object","required":["to","speed","code"],"properties":{`+
		`"to":{"type":"object","required":["zip"],"properties":{"zip":{"type":"string","description":"`+long+`"},"via":{"$ref":"#/properties/to"}}},`+
		`"speed":{"enum":["slow","it's fast"],"default":"it's fast"},`+
		`"code":{"type":"string","pattern":"^[A-Z]{2}\\d$"}}}}`).On("tools/call", script.Result(`{"content":[],"structuredContent":$params}`))
	described := u.Run(on(target(server.Command(t)), "describe", "--name=-ship")...).Exits(0).Prints(
		`Ships \x1b[2Jit.`, "to  object, required", "to.zip  string, required", long, "as above, to any depth",
		`speed  choice, required, default "it's fast"`, `one of "slow", "it's fast"`, `matches ^[A-Z]{2}\d$`)
	called := u.Run(exampleOf(t, described)...).Exits(0)
	if sent := called.JSON().Get("arguments").Compact(); string(sent) != `{"to":{"zip":"example"},"speed":"it's fast","code":"AA1"}` || strings.Contains(called.Stderr, "warning") {
		t.Errorf("the example sent %s\n%s", sent, called)
	}
}

func TestDescribeFindsPromptsAndTemplatesAndSuggestsAName(t *testing.T) {
	u := newUser(t)
	tool := `{"name":"review","inputSchema":{"type":"object"},"x":9007199254740993}`
	command := target(script.New(protocol.Rev20251125).Tools(tool).
		Prompts(`{"name":"review","arguments":[{"name":"language","required":true},{"name":"tone"}]}`).
		Templates(`{"name":"note","uriTemplate":"notes://{day}{?q}"}`).
		On("prompts/get", script.Result(`{"messages":[],"echo":$params}`)).On("resources/read", script.Result(`{"contents":[],"echo":$params}`)).Command(t))

	u.Run(on(command, "describe", "review", "--json")...).Exits(0).Prints(tool).Says("--kind prompt")
	prompt := u.Run(on(command, "describe", "review", "--kind", "prompt")...).Exits(0).Prints("language  string, required", "tone  string\n")
	u.Run(exampleOf(t, prompt)...).Exits(0).Prints(`"language": "example"`)
	template := u.Run(on(command, "describe", "note")...).Exits(0).Prints("notes://{day}{?q}  template", "day  string, required")
	u.Run(exampleOf(t, template)...).Exits(0).Prints(`"notes://example"`)
	u.Run(on(command, "describe", "rveiew")...).Exits(1).Says(`named "rveiew"; did you mean review?`)
}

func TestDescribeKeepsSecretsOutOfItsExample(t *testing.T) {
	u := newUser(t)
	described := u.Run(on(u.Demo(), "describe", "get_order", "-e", "SHOP_TOKEN=made-up-token-1", "-e", "MODE=test")...).Exits(0).Prints("MCP_SHOP_TOKEN", "MODE=test")
	if strings.Contains(described.Stdout, "made-up-token-1") {
		t.Error(described)
	}
}
