package scenario

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// SnapshotFile returns the name of the file that holds a scenario's snapshots.
func SnapshotFile(scenarioFile string) string { return scenarioFile + ".snap" }

// Snapshots are the stored outcomes of a scenario's steps, by key. An entry serves every revision but
// those that have one of their own, under "KEY @REVISION". Entries hold {{references}}. Nil has none.
type Snapshots struct{ entries map[string]protocol.JSON }

// ParseSnapshots reads a file of snapshots, which is a JSON object, or empty. Its error is Mistakes.
func ParseSnapshots(file string, source []byte) (*Snapshots, error) {
	s := &Snapshots{entries: map[string]protocol.JSON{}}
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	if len(bytes.TrimSpace(source)) == 0 {
		return s, nil
	}
	const advice = "; mend the file, or delete it and write it again with --update"
	all, err := protocol.Check(source)
	if syntax, ok := errors.AsType[*protocol.SyntaxError](err); ok {
		d := document{file: file, lines: strings.Split(string(source), "\n")}
		return nil, Mistakes{{d.placeAt(syntax.Line, syntax.Column), "not valid JSON: " + syntax.Reason + advice}}
	}
	if !all.IsObject() {
		return nil, Mistakes{{Place{File: file}, "this is not an object of snapshots" + advice}}
	}
	for key, value := range all.Members() {
		if s.entries[key] != nil {
			return nil, Mistakes{{Place{File: file}, "the snapshot " + string(protocol.String(key)) + " is there twice" + advice}}
		}
		s.entries[key] = value.Compact()
	}
	return s, nil
}

// Bytes returns the file, sorted by key. It is empty if there is no entry.
func (s *Snapshots) Bytes() []byte {
	var members []protocol.Member
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		members = append(members, protocol.M(key, s.entries[key]))
	}
	if members == nil {
		return nil
	}
	return append(protocol.Object(members...).Indent(), '\n')
}

func (s *Snapshots) get(key string) protocol.JSON {
	if s == nil {
		return nil
	}
	return s.entries[key]
}

// taken is the outcome of a step that has a snapshot.
type taken struct {
	rule     *snapshotRule
	revision protocol.Revision
	value    protocol.JSON
	scope    scope
	secrets  *secrets.Set
}

func (t *taken) ownKey() string { return t.rule.key + " @" + string(t.revision) }

func (t *taken) matches(entry protocol.JSON) bool {
	return entry != nil && diff.Equal(t.secrets.Mask(t.scope.fill(entry)), t.secrets.Mask(t.value), t.rule.ignore...)
}

// entry returns the outcome as it is stored.
func (t *taken) entry() protocol.JSON { return t.secrets.Mask(t.scope.withReferences(t.value)) }

// compare judges the step's snapshot, in the place of any earlier verdict on it.
func (s *StepResult) compare(stored *Snapshots) {
	t := s.taken
	if t == nil {
		return
	}
	s.Failures = slices.DeleteFunc(slices.Clone(s.Failures), func(failure Failure) bool { return failure.Snapshot })
	entry := stored.get(t.ownKey())
	if entry == nil {
		entry = stored.get(t.rule.key)
	}
	if t.matches(entry) {
		return
	}
	failure := Failure{Place: t.rule.place, Message: "the snapshot is missing", Got: t.value, Snapshot: true, ignore: t.rule.ignore}
	if entry != nil {
		failure.Message, failure.Expected = "the snapshot differs", t.scope.fill(entry)
	}
	s.Failures = append(s.Failures, failure.masked(t.secrets))
}

// Compare judges the run's snapshots again, after updates.
func (r *Report) Compare(stored *Snapshots) {
	for i := range r.Steps {
		r.Steps[i].compare(stored)
	}
}

// Update is a change to one entry.
type Update struct {
	Key string
	// Place is that of the step. It has no line for an entry that no step uses.
	Place Place
	// Old is absent for a new entry, and New for one that is dropped.
	Old, New protocol.JSON

	ignore []diff.Pattern
}

// Apply makes an update.
func (s *Snapshots) Apply(update Update) {
	if update.New == nil {
		delete(s.entries, update.Key)
	} else {
		s.entries[update.Key] = update.New
	}
}

// Updates returns what would make the snapshots agree with runs of one scenario, in the order of its steps.
// Entries that no step uses are dropped only if every run was complete.
func (s *Snapshots) Updates(reports []*Report) (updates []Update) {
	if len(reports) == 0 {
		return nil
	}
	inUse := map[string]bool{}
	for i, step := range reports[0].Steps {
		if step.Step.snapshot == nil {
			continue
		}
		var outcomes []*taken
		for _, report := range reports {
			t := report.Steps[i].taken
			if t != nil && !slices.ContainsFunc(outcomes, func(other *taken) bool { return other.revision == t.revision }) {
				outcomes = append(outcomes, t)
			}
		}
		updates = append(updates, s.updatesOf(step.Step.snapshot, outcomes)...)
		inUse[step.Step.snapshot.key] = true
	}
	if slices.ContainsFunc(reports, func(report *Report) bool { return !report.Complete }) {
		return updates
	}
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		at := strings.LastIndex(key, " @")
		if !inUse[key] && (at < 0 || !inUse[key[:at]]) {
			updates = append(updates, Update{Key: key, Place: Place{File: reports[0].Scenario.File}, Old: s.entries[key]})
		}
	}
	return updates
}

// updatesOf keeps the shared entry if any revision still gives it, and gives a revision its own only where it differs.
func (s *Snapshots) updatesOf(rule *snapshotRule, outcomes []*taken) (updates []Update) {
	change := func(key string, entry protocol.JSON) {
		updates = append(updates, Update{Key: key, Place: rule.place, Old: s.entries[key], New: entry, ignore: rule.ignore})
	}
	shared := s.entries[rule.key]
	sharer := slices.IndexFunc(outcomes, func(t *taken) bool { return s.entries[t.ownKey()] == nil })
	if sharer >= 0 && !slices.ContainsFunc(outcomes, func(t *taken) bool { return t.matches(shared) }) {
		shared = outcomes[sharer].entry()
		change(rule.key, shared)
	}
	for _, t := range outcomes {
		switch own := s.entries[t.ownKey()]; {
		case t.matches(shared) && own != nil:
			change(t.ownKey(), nil)
		case !t.matches(shared) && !t.matches(own):
			change(t.ownKey(), t.entry())
		}
	}
	return updates
}
