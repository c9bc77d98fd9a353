package findings

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

func workspace(t *testing.T, transcript string) *pane.Workspace {
	live := sessiontest.New(t, lint.New())
	sessiontest.Play(t, live, sessiontest.Legacy+transcript)
	return &pane.Workspace{Theme: viewtest.Theme(themes.Options{}), Session: live, State: live.State()}
}

const noisy = "< one\n< two\n< three\n< four" + viewtest.Conceal + "\n" + `< {"id":99,"result":{}}`

func TestAFindingSaysHowToFixIt(t *testing.T) {
	p := New(workspace(t, noisy))
	d := viewtest.Drive(t, p, 100, 24).Run(p.Refresh())
	d.Shows("MUST", "stdio-noise", "3 of 4", "the server is at fault", "stderr", "specification/2025-11-25/basic/transports")
	d.Press("space", "down", "down", "down", "down").Shows("frame 7").Press("left").Shows("frame 4").Hides("stray ·")
	if d.Press("G", "y"); !strings.Contains(d.Clipboard, "response-unmatched") {
		t.Errorf("copied %q", d.Clipboard)
	}
}

func TestNoFindingsSaysWhatWouldAppear(t *testing.T) {
	p := New(workspace(t, ""))
	viewtest.Drive(t, p, 80, 24).Run(p.Refresh()).Press("enter").Shows("No findings")
}

func TestAnyKeysAtAnySize(t *testing.T) {
	w := workspace(t, noisy)
	rapid.Check(t, func(r *rapid.T) {
		p := New(w)
		viewtest.Drive(r, p, 150, 30).Run(p.Refresh()).Wander(r, "up", "down", "G", "space", "left", "right", "J", "y")
	})
}
