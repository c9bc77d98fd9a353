package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/diff"
	"mcploupe/session/replay"
	"mcploupe/session/scenario"
	"mcploupe/session/steps/carry"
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
	w := &writer{exporter: e, guess: guesser{made: map[string]bool{}, typed: map[string]bool{}}, captured: map[string]*capture{}, unsteady: map[string][]string{}}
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
		out.member(0, "without", protocol.Strings(outline.Without...), true)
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

// findUnsteady compares the outcomes of each request that was made twice in a row.
func (w *writer) findUnsteady(ctx context.Context, all []*step) error {
	const mostPaths, mostRepeats = 50, 20
	compared := map[string]int{}
	for i := 1; i < len(all); i++ {
		first, second, label := all[i-1], all[i], all[i].Label()
		if first.List() != nil || !first.hasOutcome() || !second.hasOutcome() || first.fails != second.fails || first.Label() != label ||
			compared[label] == mostRepeats || string(first.params) != string(second.params) {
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

func (w *writer) writeStep(s *step, indent int, raced bool) error {
	for _, value := range s.made {
		w.guess.made[value] = true
	}
	for _, sent := range s.sent {
		w.guess.noteTyped(sent)
		if !isExact(sent) {
			w.warn("%s sent a name twice, or text that is not Unicode, which YAML cannot hold", s.title())
		}
	}
	for _, remark := range s.remarks {
		w.out.comment(indent-2, w.redactor.Secrets().MaskText(remark))
	}
	if s.otherAnswer {
		w.out.comment(indent-2, "No rule gives exactly the answer that the recorded client did.")
	}
	fields := s.request(w.redactor.Secrets())
	fields = append(fields, protocol.M("answers", protocol.When(len(s.rules) > 0, protocol.Array(s.sent[1:]...))))
	if s.mustSucceed {
		w.out.comment(indent-2, "This went wrong when it was recorded. The scenario passes once that is mended.")
		if s.timeout > 0 && s.waited() > 0 {
			fields = append(fields, protocol.M("timeout", protocol.String(s.waited().String())))
		}
	} else {
		fields = append(fields, protocol.M("timeout", protocol.When(s.timeout > 0, protocol.String(s.timeout.String()))))
		fields = append(fields, protocol.M("fails", protocol.When(s.fails != "", protocol.String(s.fails))))
		if s.fails == "true" {
			fields[len(fields)-1].Value = protocol.Bool(true)
		}
	}
	expected, err := w.expectations(s, raced)
	var captures []protocol.Member
	for _, c := range s.captures {
		captures = append(captures, protocol.M(c.name, protocol.String(c.query)))
	}
	fields = append(fields, protocol.M("capture", protocol.When(captures != nil, protocol.Object(captures...))), protocol.M("expect", expected))
	written := w.names.forSecrets(protocol.Object(fields...))
	w.redactor.Mask(protocol.Frame{Data: protocol.Object(protocol.M("params", written)), Valid: true}) // This lists what is left that looks random.
	w.out.dash = true
	for key, value := range written.Members() {
		if key != "capture" {
			w.out.member(indent, key, value, key != "expect" && key != "answers")
			continue
		}
		w.out.line(indent, "capture:")
		for _, c := range s.captures {
			w.out.line(indent+2, scalar(c.name, false)+": "+queryScalar(c.query))
		}
	}
	return err
}

// request returns the keys that make a step's request. What a short form would not send as it was recorded is written as send.
func (s *step) request(known *secrets.Set) []protocol.Member {
	if list := s.List(); list != nil {
		return []protocol.Member{protocol.M("list", protocol.String(scenario.ListName(list.Kind)))}
	}
	params := s.sent[0]
	name, uri, arguments, meta := params.Get("name"), params.Get("uri"), params.Get("arguments"), params.Get("_meta")
	only := func(subject protocol.JSON, names ...string) bool {
		return strings.TrimSpace(subject.Text()) != "" && len(params.Without(append(names, "_meta")...)) == len("{}") && (meta == nil || meta.IsObject())
	}
	filled := arguments.IsObject() && len(arguments.Compact()) > len("{}")
	switch method := s.Call.Method; {
	case method == protocol.CallTool && only(name, "name", "arguments") && (arguments.IsObject() || arguments == nil && s.asTask):
		return []protocol.Member{
			protocol.M("call", name), protocol.M("args", protocol.When(filled, arguments)), protocol.M("meta", meta),
			protocol.M("task", protocol.When(s.asTask, protocol.Bool(true))),
		}
	case method == protocol.GetPrompt && only(name, "name", "arguments") && (arguments.IsObject() || arguments == nil):
		return []protocol.Member{protocol.M("prompt", name), protocol.M("args", arguments), protocol.M("meta", meta)}
	case method == protocol.ReadResource && only(uri, "uri"):
		return []protocol.Member{protocol.M("read", uri), protocol.M("meta", meta)}
	}
	return []protocol.Member{protocol.M("send", escape(protocol.String(known.MaskText(s.Call.Method)))), protocol.M("args", protocol.When(len(params) > len("{}"), params))}
}

func canSend(method string) bool {
	return strings.TrimSpace(method) != "" && !strings.HasPrefix(method, "notifications/")
}

// expectations returns the user's marks on a step, or else what a picker chooses.
func (w *writer) expectations(s *step, raced bool) (protocol.JSON, error) {
	if !s.hasOutcome() || s.mustSucceed && (s.fails != "" || len(s.marks) == 0) {
		return nil, nil
	}
	document, err := w.document(s)
	p := picker{guesser: &w.guess, references: s.uses[:min(len(s.uses), mostVisited)], unsteady: w.unsteady[s.Label()], onlyShapes: s.otherAnswer || carry.GivesChance(s.Call.Name)}
	var all []expectation
	switch {
	case len(s.marks) > 0:
		all = w.marked(s, &p, document)
	case raced:
		p.echoes = map[string]bool{}
		for leaf := range diff.Leaves(s.params) {
			p.echoes[leaf.Value.Display()] = true
		}
		fallthrough
	default:
		// A capture already fails without its value, and a guess never makes the user give a secret.
		all = slices.DeleteFunc(p.pick(document), func(e expectation) bool {
			captured := slices.ContainsFunc(s.captures, func(c *capture) bool { return e.query == c.query+" | type" })
			return captured || secrets.Masked(e.query) || secrets.Masked(e.value)
		})
	}
	members := make([]protocol.Member, len(all))
	for i, expected := range all {
		members[i] = protocol.M(expected.query, expected.value)
	}
	return protocol.When(len(all) > 0, protocol.Object(members...)), err
}

func (w *writer) marked(s *step, p *picker, document protocol.JSON) (all []expectation) {
	// The user chose these values, so each id in them that an earlier step captured is referred to.
	p.references = slices.Clone(p.references)
	for leaf := range diff.Leaves(document) {
		for word := range carry.Words(leaf.Value.Display()) {
			if c := w.captured[word.Text]; c != nil && carry.Distinctive(c.value) && len(p.references) < 2*mostVisited && !slices.Contains(p.references, c) {
				p.references = append(p.references, c)
			}
		}
	}
	root := &node{value: document}
	for _, mark := range s.marks {
		if found, problem := p.marked(root, mark); problem != "" {
			w.warn("the mark on %s of %s is left out: %s", mark.Path, s.title(), problem)
		} else {
			all = append(all, found)
		}
	}
	return all
}
