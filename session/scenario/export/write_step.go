package export

import (
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
	"mcploupe/session/scenario"
	"mcploupe/session/steps/carry"
)

func (w *writer) writeStep(s *step, indent int, raced bool) error {
	for _, value := range s.made {
		w.guess.made[value] = true
		// The id that ends an address may later be said alone.
		if at := strings.LastIndexByte(value, '/'); at >= 0 && strings.Contains(value, "://") {
			w.guess.made[value[at+1:]] = true
		}
	}
	for _, c := range s.captures {
		w.guess.madeAs[[2]string{c.member, c.value}] = true
	}
	w.explain(s, indent-2)
	for _, sent := range s.sent {
		w.guess.noteTyped(sent)
	}
	fields := s.request(w.redactor.Secrets())
	if s.name != "" {
		fields = slices.Insert(fields, 0, protocol.M("name", protocol.String(w.redactor.Secrets().MaskText(s.name))))
	}
	fields = append(fields, protocol.M("answers", protocol.When(len(s.rules) > 0, protocol.Array(s.sent[1:]...))))
	fields = append(fields, s.ending()...)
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

// explain writes a step's comments, and warns of what it cannot repeat.
func (w *writer) explain(s *step, indent int) {
	if slices.ContainsFunc(s.sent, func(sent protocol.JSON) bool { return !isExact(sent) }) {
		w.warn("%s sent a name twice, or text that is not Unicode, which YAML cannot hold", s.title())
	}
	for _, given := range s.Given {
		if slices.ContainsFunc(s.sent[1:], func(rule protocol.JSON) bool { return w.guess.quotesID(rule, given.Question.Params) }) {
			w.warn("an answer of %s repeats an id from its question, which a scenario cannot capture", s.title())
			break
		}
	}
	if s.otherAnswer {
		w.out.comment(indent, "No rule gives exactly the answer that the recorded client did.")
	}
	if s.mustSucceed {
		w.out.comment(indent, "This went wrong when it was recorded. The scenario passes once that is mended.")
	}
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

// ending returns the keys that say how a step must end.
func (s *step) ending() []protocol.Member {
	// slow is the time from which a call may come near the default timeout.
	const slow = 30 * time.Second
	timeout, fails := s.timeout, protocol.OptionalString(s.fails)
	switch {
	case timeout > 0 && s.mustSucceed:
		timeout = s.waited()
	case timeout == 0 && len(s.Given) == 0 && s.TaskID == "" && s.waited() > slow:
		timeout = 3 * s.waited().Round(time.Minute)
	}
	if s.fails == "true" {
		fails = protocol.Bool(true)
	}
	return []protocol.Member{
		protocol.M("timeout", protocol.When(timeout > 0, protocol.String(timeout.String()))), protocol.M("fails", protocol.When(!s.mustSucceed, fails)),
	}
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
	w.guess.noteOldTimes(document, s.Period.From)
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
