package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

func listingOf(t *testing.T, tools int) []string {
	var entries []string
	for i := range tools {
		entries = append(entries, fmt.Sprintf(`{"name":"tool_%d","description":"Rings \u0007 and %s","inputSchema":{"type":"object"}}`, i, strings.Repeat("goes on ", 20)))
	}
	return on(target(script.New(protocol.Rev20251125).Tools(entries...).Command(t)), "list", "tools", "-q")
}

func TestATableFitsATerminalAndAPipeGetsTabs(t *testing.T) {
	u := newUser(t)
	u.OpenSized(60, 20, listingOf(t, 2)...).WaitFor("│ Tool   │ Description", `│ tool_1 │ Rings \x07 and goes on`, "…", "╯").WaitExit()
	u.OpenSized(60, 20, listingOf(t, 300)...).WaitFor(`tool_298  Rings \x07 and goes on goes on goes on goes on go…` + "\ntool_299  Rings").WaitExit()
	if got, want := u.Run(listingOf(t, 1)...).Exits(0).Stdout, "tool_0\tRings \\x07 and "+strings.TrimSpace(strings.Repeat("goes on ", 20))+"\n"; got != want {
		t.Errorf("a pipe gets %q", got)
	}
	u.WriteFile(filepath.Join(u.State, "config.toml"), "ascii = true\n")
	u.OpenSized(60, 20, listingOf(t, 2)...).WaitFor("| tool_1 | Rings").WaitExit()
}

func TestAVerdictIsColouredByTheThemeUnlessColourIsOff(t *testing.T) {
	for _, c := range []struct{ settings, variable, style string }{
		{"", "", `\x1b\[1;32m`},
		{`theme = "light"`, "", `\x1b\[1;38;2;[0-9;]+m`},
		{`theme = "light"`, "COLORTERM=", `\x1b\[1;38;5;\d+m`},
		{`theme = "light"`, "NO_COLOR=1", `\x1b\[1m`},
	} {
		u := newUser(t)
		u.WriteFile(filepath.Join(u.State, "config.toml"), c.settings)
		if c.variable != "" {
			u.Env = append(u.Env, c.variable)
		}
		s := u.Open(on(target(script.New(protocol.Rev20251125).Command(t)), "check")...).WaitFor("PASS")
		if !regexp.MustCompile(c.style + "PASS").MatchString(s.Output()) {
			t.Errorf("with %q and %q the output is %q", c.settings, c.variable, s.Output())
		}
	}
}
