//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropInspectorBrowsesEverything(t *testing.T) {
	s := newUser(t).OpenSized(160, 45, target(peers.Everything(t))...).WaitFor("get-tiny-image", "2025-11-25", "Resources 9", "Prompts 4")
	s.openItem("echo").Type("through the screen").Press("enter").WaitFor("Echo: through the screen")
	s.command("get-sum").Press("enter").Type("2").Press("tab").Type("40").Press("enter").WaitFor("is 42")
	s.command("get-resource-links").Press("enter", "enter").WaitFor("demo://resource/dynamic/")
	s.Click("demo://resource/dynamic/").WaitFor("╭─ Resources", "run 1")
	s.command("document/architecture.md").Press("enter").WaitFor("Architecture", "✓")
	s.command("completable-prompt").Press("enter").Type("Eng").WaitFor("Engineering")
	s.Type("ineering").Press("tab").Type("x").Press("enter").WaitFor("Engineering team")
	if code := s.Press("q").WaitExit(); code != 0 {
		t.Errorf("exited with %d", code)
	}
}
