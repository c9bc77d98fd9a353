package lint

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
)

var update = flag.Bool("update", false, "write docs/rules.md anew")

func revisionsOf(rule *session.Rule) string {
	switch {
	case rule.Since == "" && rule.Until == "":
		return "all"
	case rule.Since == rule.Until:
		return string(rule.Since)
	case rule.Since == "":
		return "to " + string(rule.Until)
	case rule.Until == "":
		return "from " + string(rule.Since)
	}
	return fmt.Sprintf("%s to %s", rule.Since, rule.Until)
}

func reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, `# Rules

<!-- Generated from session/lint by: go test ./session/lint -run Reference -update -->

Every session is judged by these %d rules, in the revision that is in force. A rule's name links to the specification.
[Checking](check.md) explains the severities, and when a rule stays quiet.
`, len(Rules()))
	escape := strings.NewReplacer("_", `\_`, "$", `\$`).Replace
	for _, topic := range Topics() {
		fmt.Fprintf(&page, "\n## %s\n\n| Rule | Severity | Revisions | What must hold | Fix |\n|---|---|---|---|---|\n", topic.Title)
		for _, rule := range topic.Rules {
			fmt.Fprintf(&page, "| [`%s`](%s) | %s | %s | %s | %s |\n", rule.ID, rule.URL(""), rule.Severity, revisionsOf(rule), escape(rule.Summary), escape(rule.Fix))
		}
	}
	return page.String()
}

func TestTheReferenceIsUpToDate(t *testing.T) {
	const path = "../../docs/rules.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if written, _ := os.ReadFile(path); strings.ReplaceAll(string(written), "\r\n", "\n") != reference() {
		t.Error("docs/rules.md is stale: run go test ./session/lint -run Reference -update")
	}
}

func TestALinkGoesToThePageOfTheRevisionInForce(t *testing.T) {
	for _, c := range []struct {
		rule     *session.Rule
		revision protocol.Revision
		want     string
	}{
		{progressUnknown, v250618, "/specification/2025-06-18/basic/utilities/progress"},
		{progressUnknown, v260728, "/specification/2026-07-28/basic/patterns/progress"},
		{messageShape, v241105, "/specification/2024-11-05/basic"},
		{pingReply, "", "/specification/2025-11-25/basic/utilities/ping"},
		{taskFields, v260728, "/extensions/tasks/overview"},
	} {
		if got := c.rule.URL(c.revision); got != "https://modelcontextprotocol.io"+c.want {
			t.Errorf("%s in %q links to %s", c.rule.ID, c.revision, got)
		}
	}
}
