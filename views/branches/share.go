package branches

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/branches"
	"mcploupe/session/diff"
	"mcploupe/session/scenario/export"
	"mcploupe/session/steps"
	"mcploupe/views/share"
)

// share opens the dialog on the selected branch, if any, and on the whole tree.
func (p *Pane) share(asScenario bool) tea.Cmd {
	all := p.shown.Tree.Branches
	// A scenario has one revision, which is that of the selection.
	setup := branches.Setup{Revision: all[0].Revision}
	if below := p.current().Branches; len(below) > 0 {
		setup.Revision = below[0].Revision
	}
	parts := []share.Part{p.part("the whole tree", all, setup)}
	if b := p.branch(); b != nil {
		parts = slices.Insert(parts, 0, p.part("this branch", []*branches.Branch{b}, b.Setup))
	}
	p.following = false
	return share.Open(p.ws, share.Options{Parts: parts, AsScenario: asScenario, Version: p.Version})
}

// part makes a report of some branches, and a scenario of those that one can take in a setup.
func (p *Pane) part(label string, chosen []*branches.Branch, setup branches.Setup) share.Part {
	part := share.Part{Label: label}
	trials := &export.Trials{Revision: setup.Revision, Without: slices.Concat(p.shown.Without, strings.Fields(setup.Without))}
	leftOut := map[string]int{}
	for _, b := range chosen {
		if b.Call == nil {
			part.Frames = append(part.Frames, b.From)
		} else {
			part.Frames = append(part.Frames, b.Call.Request)
		}
		if why := p.whyNoStep(b, setup, len(chosen) > 1); why != "" {
			leftOut[why]++
		} else {
			trials.Calls = append(trials.Calls, trialOf(b))
		}
	}
	reasons := slices.Sorted(maps.Keys(leftOut))
	if len(trials.Calls) == 0 {
		part.NoScenario = "This cannot be saved as a test: " + strings.Join(reasons, "; ")
	}
	for _, why := range reasons {
		trials.Notes = append(trials.Notes, fmt.Sprintf("it leaves out %d of the branches: %s", leftOut[why], why))
	}
	part.Trials = trials
	return part
}

// trialOf returns a branch as a step. One that failed becomes a test that passes once the server is mended.
func trialOf(b *branches.Branch) export.Trial {
	trial := export.Trial{Request: b.Call.Request, Name: b.Title(), MustSucceed: b.Failed(), Endless: b.Outcome == steps.Loop}
	firstRepeat := slices.IndexFunc(b.Steps, func(step branches.Step) bool { return step.Again })
	if firstRepeat < 0 {
		firstRepeat = len(b.Steps)
	}
	given, _ := b.Answers(firstRepeat)
	trial.Answers = len(given)
	return trial
}

// whyNoStep says why a branch cannot be a step of a scenario in a setup, if so.
func (p *Pane) whyNoStep(b *branches.Branch, setup branches.Setup, amongOthers bool) string {
	var why string
	switch own := p.ws.Client.Preferences().RootsResult(); {
	case b.Revision != setup.Revision || b.Without != setup.Without:
		return "a scenario has one revision and one set of capabilities, so save those apart"
	case amongOthers && slices.ContainsFunc(b.Steps, func(step branches.Step) bool { return isRoots(step) && !diff.Equal(step.Answer, own) }):
		why = "a scenario cannot choose its roots"
	}
	return cmp.Or(b.Inexpressible(), why)
}
