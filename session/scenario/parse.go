package scenario

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/answers"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/jq"
	"mcploupe/session/steps"
)

var (
	topKeys      = []string{"steps", "name", "timeout", "protocol", "without", "vars", "allow"}
	snapshotKeys = []string{"query", "ignore"}
	actionKeys   = []string{"call", "read", "prompt", "list", "send", "together", "restart"}
	outcomeKeys  = []string{"name", "timeout", "fails", "expect", "capture", "snapshot"}
	// optionKeys are the other keys that a step can have, by its action.
	optionKeys = map[Action][]string{
		Call:     slices.Concat(outcomeKeys, []string{"args", "meta", "answers", "asked", "task"}),
		Prompt:   slices.Concat(outcomeKeys, []string{"args", "meta", "answers", "asked"}),
		Send:     slices.Concat(outcomeKeys, []string{"args", "meta", "answers", "asked"}),
		Read:     slices.Concat(outcomeKeys, []string{"meta", "answers", "asked"}),
		List:     outcomeKeys,
		Together: {"name", "timeout"},
		Restart:  {"name"},
	}
	stepKeys  = slices.Concat(actionKeys, optionKeys[Call])
	listNames = [protocol.ListKinds]string{protocol.Tools: "tools", protocol.Resources: "resources", protocol.Templates: "templates", protocol.Prompts: "prompts"}
	endings   = map[string]steps.Ending{"false": steps.OK, "true": steps.Error, "crash": steps.Crash, "timeout": steps.Timeout}
)

// Parse reads a scenario from UTF-8 text. given are the caller's variables, which win over the file's. Its error is Mistakes.
func Parse(file string, source []byte, given Vars) (*Scenario, error) {
	p := parser{
		document: document{file: file}, defined: map[string]bool{}, captured: map[string]int{},
		queries: map[string]*jq.Query{}, snapshotKeys: map[string]int{},
	}
	s := &Scenario{File: file, vars: Vars{}}
	if top := p.load(source); top != nil {
		p.readTop(top, s, given)
	}
	p.explainUndefined()
	if len(p.mistakes) == 0 {
		return s, nil
	}
	slices.SortStableFunc(p.mistakes, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(a.Place.Line, b.Place.Line), cmp.Compare(a.Place.Column, b.Place.Column))
	})
	return nil, slices.Compact(p.mistakes)
}

type parser struct {
	document
	// defined holds the variables that the step being read can use, and captured the latest line that captures each.
	defined  map[string]bool
	captured map[string]int
	// undefined are the uses of other names. They are explained once all captures are known.
	undefined []undefinedUse
	// queries holds those that have been checked. A variable stays defined, so they stay right.
	queries      map[string]*jq.Query
	snapshotKeys map[string]int
}

type undefinedUse struct {
	node *yaml.Node
	name string
}

func (p *parser) explainUndefined() {
	// A suggestion looks at every name, so only the first few uses get one.
	const mostSuggestions = 20
	for i, use := range p.undefined {
		if line, later := p.captured[use.name]; later {
			p.fail(use.node, "%q has no value yet: line %d captures it, for the steps that start after its own has ended", use.name, line)
			continue
		}
		var suggestion string
		if i < mostSuggestions {
			suggestion = text.Suggestion(use.name, slices.Sorted(maps.Keys(p.defined)))
		}
		p.fail(use.node, "there is no variable %q%s", use.name, cmp.Or(suggestion, ": capture it in an earlier step, or give it under vars or with --var"))
	}
}

func (p *parser) readTop(top *yaml.Node, s *Scenario, given Vars) {
	if top.Kind == yaml.SequenceNode {
		p.fail(top, `the list of steps needs the line "steps:" above it`)
		return
	}
	fields := p.fields(top, "a scenario", topKeys)
	for name, field := range fields {
		switch n := field.value; name {
		case "name":
			s.Name = p.text(n, name)
		case "timeout":
			s.timeout = p.duration(n)
		case "protocol":
			s.Protocol = protocol.Revision(p.word(n, name, revisionNames()...))
		case "without":
			s.Without = p.words(n, name, client.Capabilities())
		case "allow":
			s.allow = p.words(n, name, check.Ignorable())
		case "vars":
			for _, variable := range p.pairs(n, name) {
				s.vars[p.variableName(variable.key)] = p.value(variable.value, func(*yaml.Node) {})
			}
		}
	}
	maps.Copy(s.vars, given)
	for name := range s.vars {
		p.defined[name] = true
	}
	if fields["steps"].value == nil {
		if top.Kind == yaml.MappingNode {
			p.fail(top, "a scenario needs steps")
		}
		return
	}
	for _, n := range p.stepList(fields["steps"]) {
		step := p.readStep(n)
		s.Steps = append(s.Steps, step)
		for _, member := range step.flat() {
			for _, capture := range member.captures {
				p.defined[capture.name] = true
			}
		}
	}
}

func revisionNames() (names []string) {
	for _, revision := range protocol.Revisions() {
		names = append(names, string(revision))
	}
	return names
}

func (p *parser) words(n *yaml.Node, what string, known []string) (words []string) {
	for _, item := range items(n) {
		words = append(words, p.word(item, what, known...))
	}
	return words
}

func (p *parser) duration(n *yaml.Node) time.Duration {
	written := strings.ToLower(strings.Join(strings.Fields(n.Value), ""))
	if protocol.Valid([]byte(written)) {
		written += "s"
	}
	duration, err := time.ParseDuration(written)
	if err != nil || duration <= 0 {
		p.fail(n, "timeout must be a length of time above 0, such as 30s, 500ms or 2m")
	}
	return duration
}

func (p *parser) variableName(key *yaml.Node) string {
	if !IsName(key.Value) {
		p.fail(key, "%q cannot name a variable: use letters, digits and _, and no digit first", key.Value)
	}
	return key.Value
}

func (p *parser) stepList(field pair) []*yaml.Node {
	if field.value.Kind != yaml.SequenceNode || len(field.value.Content) == 0 {
		p.fail(field.key, "%s must be a list of at least one step, each after a dash", field.key.Value)
		return nil
	}
	return field.value.Content
}

func (p *parser) readStep(n *yaml.Node) *Step {
	step := &Step{Place: p.place(n), ending: steps.OK, endingPlace: p.place(n)}
	before := len(p.mistakes)
	fields := p.fields(n, "a step", stepKeys)
	for _, key := range actionKeys {
		switch field, found := fields[key]; {
		case found && step.Action != "":
			p.fail(field.key, "a step does one thing, and this one has both %s and %s", step.Action, key)
		case found:
			step.Action = Action(key)
		}
	}
	if step.Action == "" && len(p.mistakes) == before {
		p.fail(n, "a step needs one of %s", strings.Join(actionKeys, ", "))
	}
	for _, key := range optionKeys[Call] {
		switch field, found := fields[key]; {
		case !found:
		case step.Action != "" && !slices.Contains(optionKeys[step.Action], key):
			p.fail(field.key, "%s does not go with %s", key, step.Action)
		default:
			p.readOption(step, key, field)
		}
	}
	if step.Action != "" {
		p.readAction(step, fields[string(step.Action)])
	}
	if step.ending == steps.Crash || step.ending == steps.Timeout {
		for _, key := range []string{"expect", "capture", "snapshot"} {
			if field, found := fields[key]; found {
				p.fail(field.key, "%s needs a result, and a %s has none", key, step.ending)
			}
		}
	}
	if step.snapshot != nil {
		step.snapshot.key = p.snapshotKey(step)
	}
	return step
}

func (p *parser) readAction(step *Step, field pair) {
	switch n := field.value; step.Action {
	case Restart:
		p.word(n, "restart", "true")
	case List:
		step.Subject = p.word(n, "list", listNames[:]...)
		step.list = protocol.ListKind(max(slices.Index(listNames[:], step.Subject), 0))
	case Together:
		p.readMembers(step, field)
	default:
		step.Subject = p.text(n, string(step.Action))
		p.checkReferences(n)
		if step.Action == Send && strings.HasPrefix(step.Subject, "notifications/") {
			p.fail(n, "send makes a request, and %s is a notification", step.Subject)
		}
	}
}

func (p *parser) readMembers(group *Step, field pair) {
	captured := map[string]bool{}
	for _, n := range p.stepList(field) {
		member := p.readStep(n)
		if member.Action == Together || member.Action == Restart {
			p.fail(n, "%s cannot be inside together", member.Action)
		}
		for _, capture := range member.captures {
			if captured[capture.name] {
				p.mistakes = append(p.mistakes, Mistake{capture.place, fmt.Sprintf("two steps that run together both capture %q", capture.name)})
			}
			captured[capture.name] = true
		}
		member.Timeout = cmp.Or(member.Timeout, group.Timeout)
		if group.Name != "" {
			member.Name = group.Name + ": " + member.Title()
		}
		group.Members = append(group.Members, member)
	}
}

func (p *parser) readOption(step *Step, key string, field pair) {
	switch n := field.value; key {
	case "name":
		step.Name = p.text(n, key)
	case "timeout":
		step.Timeout = p.duration(n)
	case "fails":
		step.ending, step.endingPlace = endings[p.word(n, key, "true", "false", "crash", "timeout")], p.place(field.key)
	case "task":
		step.task = p.word(n, key, "true", "false") == "true"
	case "args":
		step.args = p.object(n, key)
	case "meta":
		step.meta = p.object(n, key)
	case "expect":
		step.expect = p.expectations(n, key)
	case "asked":
		step.asked = p.expectations(n, key)
	case "answers":
		for _, rule := range items(n) {
			step.answers = append(step.answers, p.answer(rule))
		}
	case "capture":
		for _, member := range p.pairs(n, key) {
			name := p.variableName(member.key)
			step.captures = append(step.captures, capture{p.place(member.value), name, p.query(member.value)})
			p.captured[name] = member.key.Line
		}
	case "snapshot":
		step.snapshot = p.snapshotRule(field)
	}
}

// checkReferences checks the {{references}} of a text.
func (p *parser) checkReferences(n *yaml.Node) {
	for piece := range pieces(n.Value) {
		switch {
		case piece.broken:
			p.fail(n, "{{ starts a reference, as in {{name}}: write {{{{ for the braces themselves")
		case piece.name != "" && !p.defined[piece.name]:
			p.undefined = append(p.undefined, undefinedUse{n, piece.name})
		}
	}
}

// object reads keys with values, or a reference that stands for all of them.
func (p *parser) object(n *yaml.Node, what string) protocol.JSON {
	if n.Kind != yaml.MappingNode && wholeReference(n.Value) == "" {
		p.fail(n, "%s must be keys with values", what)
		return nil
	}
	return p.value(n, p.checkReferences)
}

func (p *parser) expectations(n *yaml.Node, what string) (all []expectation) {
	if n.Kind != yaml.MappingNode {
		p.fail(n, "%s must be queries, each with the value that it gives, as in .content[0].text: hello", what)
		return nil
	}
	for _, member := range p.pairs(n, what) {
		all = append(all, expectation{p.place(member.key), p.query(member.key), p.value(member.value, p.checkReferences)})
	}
	return all
}

func (p *parser) query(n *yaml.Node) *jq.Query {
	source := p.text(n, "a query")
	if known := p.queries[source]; known != nil || strings.TrimSpace(source) == "" {
		return known
	}
	for piece := range pieces(source) {
		if piece.name != "" {
			p.fail(n, "in a query, write $%s for {{%[1]s}}", piece.name)
			return nil
		}
	}
	query, err := jq.Check(source, func(name string) bool { return p.defined[name] })
	if err == nil {
		p.queries[source] = query
	} else if name, undefined := strings.CutPrefix(err.Error(), "variable not defined: $"); undefined {
		p.undefined = append(p.undefined, undefinedUse{n, name})
	} else if strings.HasPrefix(err.Error(), "function not defined") && !strings.ContainsAny(source, "(| ") {
		p.fail(n, "this is not a jq query: a path starts with a dot, as in .%s", source)
	} else {
		p.fail(n, "this is not a jq query: %v", err)
	}
	return query
}

func (p *parser) answer(n *yaml.Node) writtenAnswer {
	before := len(p.mistakes)
	var members []protocol.Member
	for key, field := range p.fields(n, "an answer", answers.RuleKeys()) {
		value := protocol.String(field.value.Value)
		if field.value.Kind == yaml.ScalarNode && !isBlank(field.value) {
			p.checkReferences(field.value)
		} else {
			value = p.value(field.value, p.checkReferences)
		}
		members = append(members, protocol.M(key, value))
	}
	written := writtenAnswer{p.place(n), protocol.Object(members...)}
	// What a reference stands for is checked when it is known.
	checked := written.rule
	if wholeReference(checked.Get("content").Text()) != "" {
		checked = checked.With("content", protocol.Object())
	}
	if _, err := answers.ParseRule(checked); err != nil && len(p.mistakes) == before {
		p.fail(n, "in this answer, %v", err)
	}
	return written
}

func (p *parser) snapshotRule(field pair) *snapshotRule {
	rule := &snapshotRule{place: p.place(field.key)}
	if field.value.Kind != yaml.MappingNode {
		if p.word(field.value, "snapshot", "true", "false") != "true" {
			return nil
		}
		return rule
	}
	fields := p.fields(field.value, "a snapshot", snapshotKeys)
	if query, found := fields["query"]; found {
		rule.query = p.query(query.value)
	}
	if ignore, found := fields["ignore"]; found {
		for _, n := range items(ignore.value) {
			pattern, err := diff.ParsePattern(p.text(n, "a path"))
			if err != nil && n.Value != "" {
				p.fail(n, "%v", err)
			}
			rule.ignore = append(rule.ignore, pattern)
		}
	}
	return rule
}

// snapshotKey is a step's name, or else its request, so that no other step has a part in it. Only repeats are numbered.
func (p *parser) snapshotKey(step *Step) string {
	const longestArgs = 60
	key := step.Title()
	if args := strings.ReplaceAll(string(step.args), `"`, ""); step.Name == "" && len(args) > longestArgs {
		key += fmt.Sprintf(" %s %.4x", text.Clip(args, longestArgs), sha256.Sum256(step.args))
	} else if step.Name == "" && args != "" {
		key += " " + args
	}
	for base := key; p.snapshotKeys[key] > 0; {
		p.snapshotKeys[base]++
		key = fmt.Sprintf("%s #%d", base, p.snapshotKeys[base])
	}
	p.snapshotKeys[key] = 1
	return key
}
