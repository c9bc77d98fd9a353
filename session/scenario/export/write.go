package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
)

// writer writes the steps of a file, in order.
type writer struct {
	*exporter
	out   yamlWriter
	guess guesser
	// captured holds the latest capture of each value so far.
	captured map[string]*capture
	// unsteady holds, for a tool, prompt or resource, the paths at which a request that was repeated at once got another value.
	unsteady map[string][]string
}

func (e *exporter) write(ctx context.Context, outline *replay.Plan, all []*step, groups [][]*step) (*File, error) {
	w := &writer{exporter: e, guess: guesser{made: map[string]bool{}, madeAs: map[[2]string]bool{}, typed: map[string]bool{}}, captured: map[string]*capture{}, unsteady: map[string][]string{}}
	if err := w.findUnsteady(ctx, all); err != nil {
		return nil, err
	}
	file := &File{}
	var open *step
	for i, together := range groups {
		// After a crash, the server is started again without being asked.
		if i > 0 && together[0].life != groups[i-1][0].life && !slices.ContainsFunc(groups[i-1], func(s *step) bool { return s.fails == "crash" }) {
			w.out.WriteString("\n  - restart: true\n")
		}
		if open != nil && open.End() > together[0].Call.Request {
			e.warn("%s began while %s was open, and now waits for its end", together[0].title(), open.title())
		}
		if err := cmp.Or(ctx.Err(), w.writeGroup(together)); err != nil {
			return nil, err
		}
		open = slices.MaxFunc(together, func(a, b *step) int { return cmp.Compare(a.End(), b.End()) })
		file.Steps += len(together)
	}
	e.warnOfRoots()
	e.warnOfExits(all)
	if e.omitted > 0 {
		e.warnings = append(e.warnings, fmt.Sprintf("and %d more", e.omitted))
	}
	file.YAML = slices.Concat(e.header(outline, all), w.out.Bytes()[len("\n"):])
	file.Variables, file.Warnings, file.Tally = e.names.given, e.warnings, e.redactor.TakeTally()
	return file, nil
}

func (e *exporter) warnOfRoots() {
	var given bool
	e.source.Read(func(state *session.State) {
		given = slices.ContainsFunc(state.Questions, func(q *session.Question) bool { return len(q.Answer.Get("roots").List()) > 0 })
	})
	if given {
		e.warn("the server asked for the client's roots, which a scenario does not hold: give them with --root")
	}
}

// warnOfExits names the steps after whose reply the server died, which a scenario cannot expect.
func (e *exporter) warnOfExits(all []*step) {
	e.source.Read(func(state *session.State) {
		for i, s := range all {
			exit := state.Connection(s.Call.Conn).Exit
			last := i+1 == len(all) || all[i+1].Call.Conn != s.Call.Conn
			if last && s.kept && s.hasOutcome() && exit != nil && !exit.Asked && exit.Code != nil && *exit.Code != 0 {
				e.warn("after %s, %s; the test fails if that recurs", s.title(), exit.Summary())
			}
		}
	})
}

func (e *exporter) header(outline *replay.Plan, all []*step) []byte {
	var out yamlWriter
	out.comment(0, "Made from a recorded session. Run it with: mcploupe test FILE TARGET")
	if len(e.names.given) > 0 {
		out.comment(0, "It holds no secrets, so give these:")
	}
	for _, given := range e.names.given {
		out.comment(0, "  --var "+given)
	}
	for _, warning := range e.warnings {
		out.comment(0, "Note: "+warning)
	}
	if outline.Revision != "" {
		out.member(0, "protocol", protocol.String(string(outline.Revision)), true)
	}
	if len(outline.Without) > 0 {
		// A name covers those beneath it.
		without := slices.DeleteFunc(slices.Clone(outline.Without), func(name string) bool {
			parent, _, beneath := strings.Cut(name, ".")
			return beneath && slices.Contains(outline.Without, parent)
		})
		out.member(0, "without", protocol.Strings(without...), true)
	}
	for i, rule := range e.allowed(all) {
		if i == 0 {
			out.comment(0, "The recorded server broke these MUSTs. Take each out once it is mended.")
			out.line(0, "allow:")
		}
		out.line(2, "- "+rule.ID+"  # "+printable(rule.Summary))
	}
	out.line(0, "steps:")
	return out.Bytes()
}

// findUnsteady compares the outcomes of each request that was made twice in a row, with the same answers.
func (w *writer) findUnsteady(ctx context.Context, all []*step) error {
	const mostPaths, mostRepeats = 50, 20
	compared := map[string]int{}
	for i := 1; i < len(all); i++ {
		first, second, label := all[i-1], all[i], all[i].Label()
		if first.List() != nil || !first.hasOutcome() || !second.hasOutcome() || first.fails != second.fails || first.Label() != label ||
			compared[label] == mostRepeats || string(first.params) != string(second.params) || string(protocol.Array(first.rules...)) != string(protocol.Array(second.rules...)) {
			continue
		}
		before, err := w.document(first)
		after, failed := w.document(second)
		if err = cmp.Or(ctx.Err(), err, failed); err != nil {
			return err
		}
		compared[label]++
		for _, change := range (diff.Options{InOrder: true}).Compare(before, after) {
			if known := w.unsteady[label]; len(known) < mostPaths && !slices.Contains(known, change.Path) && !w.looksChanged(change) {
				w.unsteady[label] = append(known, change.Path)
			}
		}
	}
	return nil
}

// looksChanged reports whether two texts differ only in words that would not be expected anyway.
func (w *writer) looksChanged(change diff.Change) bool {
	before, after := change.Before.Text(), change.After.Text()
	return before != "" && pattern(before, w.guess.words(before), 0) == pattern(after, w.guess.words(after), 0)
}

func (w *writer) writeGroup(together []*step) error {
	indent, alike := 4, map[string]int{}
	w.out.WriteByte('\n')
	if len(together) > 1 {
		w.out.line(2, "- together:")
		indent += 4
	}
	for _, s := range together {
		alike[s.Label()]++
	}
	for _, s := range together {
		if err := w.writeStep(s, indent, alike[s.Label()] > 1); err != nil {
			return err
		}
	}
	for _, s := range together {
		for _, c := range s.captures {
			w.captured[c.value] = c
		}
	}
	return nil
}
