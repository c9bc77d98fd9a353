package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/check"
)

// Report is the comparison of two catalogs, with its secrets masked.
type Report struct {
	old, new string
	// Changes has the worst first.
	Changes []Change
	// same counts the entries that did not change.
	same int
}

// NewReport compares two catalogs, as Compare does. The names are for people.
func NewReport(oldName, newName string, before, after *Catalog, known *secrets.Set, only ...protocol.ListKind) Report {
	r := Report{old: known.MaskText(oldName), new: known.MaskText(newName), Changes: Compare(before, after, only...)}
	changed := map[[2]string]bool{}
	for i := range r.Changes {
		change := &r.Changes[i]
		changed[[2]string{change.Kind + "s", change.Name}] = true
		change.Name = known.MaskText(change.Name)
		for j, note := range change.Notes {
			change.Notes[j].Path, change.Notes[j].Text = known.MaskText(note.Path), known.MaskText(note.Text)
		}
		for j, path := range change.Paths {
			change.Paths[j] = known.MaskText(path)
		}
	}
	for kind := range protocol.ListKinds {
		for _, item := range before.lists[kind].items() {
			if (len(only) == 0 || slices.Contains(only, kind)) && after.lists[kind].Find(item.Key) != nil && !changed[[2]string{kind.String(), item.Key}] {
				r.same++
			}
		}
	}
	return r
}

// Outcome is Fail if a change breaks callers, and otherwise Incomplete if one could not be judged.
func (r Report) Outcome() check.Outcome {
	if len(r.Changes) == 0 {
		return check.Pass
	}
	return r.Changes[0].Effect().Outcome()
}

// Outcome is what an effect alone makes of a report.
func (e Effect) Outcome() check.Outcome {
	return [...]check.Outcome{Safe: check.Pass, Unjudged: check.Incomplete, Breaking: check.Fail}[e]
}

// Summary is what follows the outcome in the last line. It is safe for a terminal.
func (r Report) Summary() string {
	var counts [Breaking + 1]int
	for _, change := range r.Changes {
		counts[change.Effect()]++
	}
	var parts []string
	for effect, count := range slices.Backward(counts[:]) {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", Effect(effect)))
		}
	}
	return fmt.Sprintf("%s: %s; %d unchanged", r.subject(), cmp.Or(strings.Join(parts, ", "), "no changes"), r.same)
}

func (r Report) subject() string { return text.Safe(r.old + " to " + r.new) }

func (c Change) verb() string {
	return map[session.Change]string{session.Added: "added", session.Changed: "changed", session.Removed: "removed"}[c.Change]
}

// Label is the word before a change: its effect in capitals or, if it is safe, what happened.
func (c Change) Label() string {
	if c.Effect() == Safe {
		return c.verb()
	}
	return strings.ToUpper(c.Effect().String())
}

// Title names what changed. It is safe for a terminal.
func (c Change) Title() string {
	if c.Kind == "list" {
		return "the list of " + c.Name
	}
	return c.Kind + " " + text.Safe(c.Name)
}

// Lines says what is wrong with a change or, if it is safe, what differs. They are safe for a terminal.
func (c Change) Lines() (lines []string) {
	const mostPaths, longest = 4, 600
	effect := c.Effect()
	for _, note := range c.Notes {
		line := text.Safe(text.Clip(note.String(), longest))
		switch note.Effect {
		case effect:
			lines = append(lines, line)
		case Unjudged:
			lines = append(lines, "unjudged: "+line)
		}
	}
	if len(lines) == mostNotes {
		lines = append(lines, "and perhaps more")
	}
	if effect == Safe && c.Paths != nil {
		paths := strings.Join(c.Paths[:min(len(c.Paths), mostPaths)], ", ")
		if more := len(c.Paths) - mostPaths; more > 0 {
			paths += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, "differs at "+text.Safe(text.Clip(paths, longest)))
	}
	return lines
}

// JSON returns the report as one object.
func (r Report) JSON() protocol.JSON {
	str := protocol.String
	var changes []protocol.JSON
	for _, change := range r.Changes {
		var notes []protocol.JSON
		for _, note := range change.Notes {
			notes = append(notes, protocol.Object(
				protocol.M("effect", str(note.Effect.String())), protocol.M("path", protocol.OptionalString(note.Path)), protocol.M("text", str(note.String()))))
		}
		changes = append(changes, protocol.Object(
			protocol.M("kind", str(change.Kind)), protocol.M("name", str(change.Name)),
			protocol.M("change", protocol.When(change.Kind != "list", str(change.verb()))), protocol.M("effect", str(change.Effect().String())),
			protocol.M("notes", protocol.Array(notes...)), protocol.M("paths", protocol.Strings(change.Paths...))))
	}
	return protocol.Object(
		protocol.M("old", str(r.old)), protocol.M("new", str(r.new)),
		protocol.M("verdict", str(string(r.Outcome()))), protocol.M("passed", protocol.Bool(r.Outcome() == check.Pass)),
		protocol.M("unchanged", protocol.Int(int64(r.same))), protocol.M("changes", protocol.Array(changes...)))
}

// Suite returns a test case for each change, and one for all that did not change. What could not be judged is an error.
func (r Report) Suite() check.Suite {
	suite := check.Suite{Name: "mcploupe diff " + r.subject()}
	for _, change := range r.Changes {
		c, lines := check.Case{Class: change.Kind, Name: text.Safe(change.Name)}, change.Lines()
		switch effect, body := change.Effect(), strings.Join(lines, "\n"); effect {
		case Breaking:
			c.Failure = &check.CaseNote{Type: effect.String(), Message: lines[0], Text: body}
		case Unjudged:
			c.Error = &check.CaseNote{Type: string(check.Incomplete), Message: lines[0], Text: body}
		case Safe:
			c.Output = cmp.Or(body, change.verb())
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Cases = append(suite.Cases, check.Case{Class: "catalog", Name: "unchanged", Output: fmt.Sprint(r.same, " unchanged")})
	return suite
}
