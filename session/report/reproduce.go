package report

import (
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/answers"
	"mcploupe/session/client"
)

// longestPart is the most that a command's target, call or answers may take.
const longestPart = 3000

func (p *page) reproduce() {
	like := client.LikenessOf(p.conn, nil)
	if p.focus != nil {
		like = client.LikenessAt(p.state, p.focus, p.params)
	}
	// Replay takes the revision and the capabilities from the recording, but never roots or a folder.
	target, roots := text.ShellLine(p.target()...), client.Likeness{Roots: like.Roots}.Words()
	if len(target)+len(text.ShellLine(roots...)) > longestPart {
		target, roots, like.Roots = "TARGET", nil, nil
	}
	p.printf("\n### Reproduce\n\n")
	if p.focus != nil {
		p.oneCall(like, target)
	}
	replay := text.ShellLine(append([]string{"mcploupe", "replay", "report.jsonl"}, roots...)...)
	p.printf("With the recording from `mcploupe share -o report.jsonl`:\n\n%s", fenced("sh",
		"mcploupe open report.jsonl\n"+replay+" "+target+"\nmcploupe mock report.jsonl", MaxMarkdown))
	p.printf("\nCredentials and the home folder are masked, as in `%s`. Put your own values in their place.\n", secrets.Placeholder("NAME"))
	if p.conn.Start.Tapped && p.conn.Start.URL == "" {
		p.printf("The variables that the host set for the server were not recorded: add them with `-e`.\n")
	}
}

// target returns the flags and operands that reach the server as it was reached.
func (p *page) target() (words []string) {
	start := p.conn.Start
	switch {
	case start.URL != "" && start.Transport == "sse":
		return []string{"--transport", "sse", start.URL}
	case start.URL != "":
		return []string{start.URL}
	case len(start.Command) == 0:
		return []string{"TARGET"}
	}
	if start.Dir != "" {
		words = append(words, "--cwd", start.Dir)
	}
	if start.CleanEnv {
		words = append(words, "--clean-env")
	}
	for _, pair := range start.Env {
		words = append(words, "-e", pair)
	}
	return slices.Concat(words, []string{"--"}, start.Command)
}

// oneCall prints the command that makes the call in focus, with the answers that its questions got.
func (p *page) oneCall(like client.Likeness, target string) {
	words, input := p.callWords(), ""
	if given := answers.Earlier(p.focus.Questions()); len(given) > 0 {
		// Each line of the file starts with a space or a bracket, so none can end it.
		words, input = append(words, "--answers", "/dev/stdin"), " <<'END'\n"+string(answers.File(given))+"END"
	}
	if len(text.ShellLine(words...)) > longestPart || len(input) > longestPart {
		return
	}
	p.printf("%s\n", fenced("sh", text.ShellLine(append(words, like.Words()...)...)+" "+target+input, MaxMarkdown))
	for _, call := range p.calls[:max(0, slices.Index(p.calls, p.focus))] {
		if call.Method == protocol.CallTool && call.Conn == p.focus.Conn {
			p.printf("That makes the one call. If it depends on those before it, use `replay`.\n\n")
			break
		}
	}
}

// callWords returns the command for the call in focus, less how it connects.
func (p *page) callWords() []string {
	words := []string{"mcploupe"}
	option := func(flag string, value protocol.JSON) {
		if len(value) > len("{}") {
			words = append(words, flag, string(value.Compact()))
		}
	}
	verb := map[string]string{protocol.CallTool: "call", protocol.GetPrompt: "prompt", protocol.ReadResource: "read"}[p.focus.Method]
	switch name := p.focus.Name; {
	case p.focus.Method == protocol.Initialize || p.focus.Method == protocol.Discover || strings.HasPrefix(p.focus.Method, "-"):
	case verb != "" && name != "" && name[0] != '-':
		words = append(words, verb, name)
		option("--args", p.params.Get("arguments"))
	default:
		words = append(words, "send", p.focus.Method)
		option("--params", p.params.Without("_meta"))
	}
	return words
}
