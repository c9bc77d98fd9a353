package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/provider"
)

// squeeze takes the screen through awkward sizes, waiting for each to be drawn, and then back.
func (s *screen) squeeze(shows string) {
	s.t.Helper()
	for _, size := range [][2]int{{1, 1}, {2, 2}, {1, 40}, {200, 1}, {3, 5}, {7, 4}, {5, 9}, {12, 6}, {21, 8}, {40, 3}, {39, 12}, {61, 20}, {251, 70}} {
		before := len(s.Output())
		s.Resize(size[0], size[1]).WaitUntil("it is drawn anew", func(string) bool { return len(s.Output()) > before })
	}
	s.Resize(120, 36).WaitFor(shows, "mcploupe")
}

func TestEveryPaneAndDialogSurvivesAnySize(t *testing.T) {
	const wide = "注文👩‍👩‍👧e\u0301書"
	// Each scene is steps: a key, =text to type, or ?text to wait for. The last is what must come back.
	call := func(tool string) string { return "/|=" + tool + "|enter|" }
	searched := call("search_orders") + "=" + strings.Repeat(wide, 12) + "|enter|?run 1|?No order|"
	for name, scene := range map[string]string{
		"tools":       searched + "?注文",
		"JSON":        searched + "v|z|?content",
		"form":        call("create_order") + "=" + wide + "|?customer",
		"image":       call("sales_chart") + "enter|?image/png",
		"resources":   "2|?Resources|enter|?run 1",
		"prompts":     "3|j|enter|=" + wide + "|?注文",
		"traffic":     searched + "4|?tools/call",
		"detail":      searched + "4|?tools/call|enter|?jsonrpc",
		"tasks":       call("export_orders") + "enter|?working|alt+5|?export_orders",
		"quitting":    call("export_orders") + "enter|?working|alt+5|q|?Stay",
		"diagram":     searched + "4|?tools/call|d|?server",
		"resend":      searched + "4|?tools/call|e|?Edit and resend",
		"note":        searched + "4|?tools/call|m|?goes along|=" + wide + "|?goes along",
		"rewound":     searched + "4|?tools/call|w|?REWOUND",
		"breakpoints": "B|?Breakpoints",
		"held":        "B|?Breakpoints|s|?stepping|enter|enter|?Held:",
		"findings":    "6|?Findings",
		"server":      "7|?Server capabilities",
		"help":        "?|?Moving",
		"palette":     ":|=" + wide + "|?注文",
		"picker":      "O|?What do you want",
		"share":       "S|?Share",
		"replay":      searched + "P|?Replay",
		"question":    call("register_customer") + "enter|?" + formReady + "|=" + wide + "|?注文",
		"sampling":    call("ask_assistant") + "=" + wide + "|enter|?" + samplingReady,
		"URL":         call("pay_order") + "=1041|enter|?" + pageReady,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newUser(t).Open("demo").WaitFor("Tools 22", "Resources 6", "Prompts 2")
			var shows string
			for step := range strings.SplitSeq(scene, "|") {
				if text, typed := strings.CutPrefix(step, "="); typed {
					s.Type(text)
				} else if text, awaited := strings.CutPrefix(step, "?"); awaited && text != "" {
					s.WaitFor(text)
					shows = text
				} else {
					s.Press(step)
				}
			}
			s.squeeze(shows)
			// Keys work on the smallest screen too.
			if code := s.Resize(1, 1).Press("down", "tab", "pgdown", "up", "esc", "ctrl+c").WaitExit(); code != 130 {
				t.Errorf("exit code %d", code)
			}
		})
	}
}

func TestSigningInSurvivesAnySize(t *testing.T) {
	t.Parallel()
	newUser(t).Open(provider.Start(t, provider.Behaviour{}).URL).WaitFor("wants you to sign in").squeeze("wants you to sign in")
}
