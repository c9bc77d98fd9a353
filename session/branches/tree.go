package branches

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// Tree is a state of a search. It never changes.
type Tree struct {
	// Name is the tool, prompt or resource of the Request.
	Name    string
	Request client.Request
	// Branches are in the order in which they were tried.
	Branches []*Branch
	Untried  []Untried
	// Findings are the faults that began with a connection and recur, and so belong to no one branch.
	Findings []*session.Finding
	// Unjudged is what the rules could not be applied to, once the search is done.
	Unjudged []check.Section
	// Runs counts the calls that were made, and Waiting those that are known to be left.
	Runs, MaxRuns, Waiting int
	// Done means that the search has ended. CutShort says why, if work was left.
	Done     bool
	CutShort string
	Took     time.Duration
}

// Outcome returns the verdict in a word. It is a pass only if all that could be tried was.
func (t *Tree) Outcome() check.Outcome {
	switch {
	case slices.ContainsFunc(t.Branches, (*Branch).Failed) || slices.ContainsFunc(t.Findings, isMust):
		return check.Fail
	case !t.Done || t.WhyIncomplete() != "":
		return check.Incomplete
	}
	return check.Pass
}

// Unasked reports whether the call failed every time before any question, as it does with wrong arguments.
func (t *Tree) Unasked() bool {
	return t.Done && len(t.Branches) > 0 && !slices.ContainsFunc(t.Branches, func(b *Branch) bool { return b.Outcome != steps.Error || len(b.Steps) > 0 })
}

// Tally counts the branches by how they ended, as in "24 branches: 20 ok, 3 errors, 1 crash; 2 to look at".
func (t *Tree) Tally() string {
	outcomes := map[steps.Ending]int{}
	var broken, remarked, untried int
	for _, b := range t.Branches {
		outcomes[b.Outcome]++
		remarked += min(len(b.Remarks), 1)
		if slices.ContainsFunc(b.Findings, isMust) {
			broken++
		}
	}
	for _, u := range t.Untried {
		untried += max(len(u.Labels), 1)
	}
	var endings []string
	for _, outcome := range []steps.Ending{steps.OK, steps.Error, steps.Crash, steps.Timeout, steps.Loop} {
		if count := outcomes[outcome]; count > 0 {
			endings = append(endings, fmt.Sprint(count, " ", outcome))
		}
	}
	parts := []string{strings.TrimSuffix(countBranches(len(t.Branches))+": "+strings.Join(endings, ", "), ": ")}
	if broken > 0 {
		parts = append(parts, fmt.Sprint(broken, " with a broken MUST"))
	}
	if remarked > 0 {
		parts = append(parts, fmt.Sprint(remarked, " to look at"))
	}
	if untried > 0 {
		parts = append(parts, fmt.Sprint(untried, " untried"))
	}
	return strings.Join(parts, "; ")
}

func countBranches(count int) string {
	if count == 1 {
		return text.Count(count, "branch")
	}
	return fmt.Sprint(count, " branches")
}

// joinPath puts labels on one line, with those that are repeated named once.
func joinPath(path []string) string {
	var parts []string
	for len(path) > 0 {
		length, times := repetition(path)
		switch {
		case times == 1:
			parts = append(parts, path[0])
		case length == 1:
			parts = append(parts, fmt.Sprintf("%s x%d", path[0], times))
		default:
			parts = append(parts, fmt.Sprintf("(%s) x%d", strings.Join(path[:length], ", "), times))
		}
		path = path[length*times:]
	}
	if parts == nil {
		return "the call"
	}
	return strings.Join(parts, " > ")
}

// repetition finds the fewest labels with which a path starts three times or more. If there are none, it is one label once.
func repetition(path []string) (length, times int) {
	for length := 1; 3*length <= len(path); length++ {
		times := 1
		for (times+1)*length <= len(path) && slices.Equal(path[:length], path[times*length:][:length]) {
			times++
		}
		if times >= 3 {
			return length, times
		}
	}
	return 1, 1
}

// Change is a path that ends in another way than it did. Before is nil for a new one, and After for one that is gone.
type Change struct{ Before, After *Branch }

// Compare returns the leaves that changed from one search of a call to the next, ids and times aside.
// A path is gone only if the later search tried all that it could.
func Compare(before, after *Tree) (changes []Change) {
	earlier := map[string]*Branch{}
	for _, b := range before.Branches {
		earlier[b.Key()] = b
	}
	for _, b := range after.Branches {
		was := earlier[b.Key()]
		delete(earlier, b.Key())
		if was == nil || was.marks() != b.marks() || !was.document.alike(b.document, nil) {
			changes = append(changes, Change{was, b})
		}
	}
	for _, b := range before.Branches {
		if earlier[b.Key()] == b && after.Done && after.CutShort == "" {
			changes = append(changes, Change{Before: b})
		}
	}
	return changes
}
