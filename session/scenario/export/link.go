package export

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
	"mcploupe/session/scenario"
	"mcploupe/session/steps/carry"
)

// links are what a step has to do with the others.
type links struct {
	// sent is its params and then its rules, with a reference for each value that an earlier step made.
	sent []protocol.JSON
	// captures are those that later steps use, and uses those of earlier steps that it does.
	captures, uses []*capture
	// made are the values that it made and the client used.
	made []string
}

// capture is a variable that takes a value from a step's outcome.
type capture struct {
	from        *step
	name, query string
	// value is the recorded one, and member the name under which it came.
	value, member string
	number        bool
}

// origin is where a value can be captured: as it is, and as the other of text and number.
type origin struct {
	from   *step
	query  query
	number bool
	// captures has one for each type that is used, by whether that is a number.
	captures map[bool]*capture
}

// link finds the values that one step made and a later one used.
func (e *exporter) link(ctx context.Context, all []*step) error {
	e.names = names{}
	carrier, origins := carry.New(), map[*carry.Source]*origin{}
	for _, s := range all {
		s.links = links{}
		for _, message := range s.messages() {
			carrier.WillSend(message)
		}
	}
	for _, together := range group(all) {
		for _, s := range together {
			for _, message := range s.messages() {
				s.sent = append(s.sent, carrier.Rewrite(message, func(source *carry.Source, leaf protocol.JSON) string {
					return e.refer(s, source, origins[source], leaf)
				}))
			}
		}
		for _, s := range together {
			if !s.hasOutcome() {
				continue
			}
			document, err := e.document(s)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			received := s.Received(structuredFirst(document))
			received.Subject = s.subject
			s.findOrigins(document, carrier.Sources(received), origins)
		}
	}
	return nil
}

func (s *step) messages() []carry.Message {
	all := []carry.Message{{At: s.Call.Request, Subject: s.subject, Body: s.params}}
	for _, rule := range s.rules {
		all = append(all, carry.Message{At: s.Call.Request, Subject: s.subject, Body: rule})
	}
	return all
}

func (s *step) findOrigins(document protocol.JSON, sources []*carry.Source, origins map[*carry.Source]*origin) {
	root, judge := &node{value: document}, guesser{made: map[string]bool{}}
	worth := slices.DeleteFunc(slices.Clone(sources), s.isFixed)
	for _, source := range worth {
		judge.made[source.Value] = true
	}
	for _, source := range worth {
		if found, ok := judge.captureQuery(root, source); ok {
			number := source.Leaf.Value.Kind() == protocol.NumberKind && source.Leaf.Value.Display() == source.Value
			origins[source], s.made = &origin{from: s, query: found, number: number}, append(s.made, source.Value)
		}
	}
	for _, source := range sources {
		source.Leaf = diff.Leaf{} // The carrier keeps the source, which must not keep the document.
	}
}

// isFixed reports whether a value is the same in every run, so that a capture would only make the file harder to read.
func (s *step) isFixed(source *carry.Source) bool {
	// A list is the server's fixed offer, but for the ids in the addresses of its resources.
	if list := s.List(); list != nil {
		return list.Kind != protocol.Resources || !secrets.Random(source.Value) && !isDigits(source.Value)
	}
	// In shop://orders/7, only the 7 is an id.
	return source.InAddress() && !carry.Distinctive(source.Value) && !strings.ContainsAny(source.Value, "0123456789")
}

// refer returns the reference that a step writes for a value within a leaf, or "" to leave the value.
func (e *exporter) refer(s *step, source *carry.Source, from *origin, leaf protocol.JSON) string {
	if from == nil {
		return ""
	}
	// A reference that stands alone keeps its type, so it must have that of the leaf.
	number, found := from.number, from.query
	if leaf.Display() == source.Value {
		number = !leaf.IsString()
	}
	if number != from.number {
		if !isDigits(strings.TrimPrefix(source.Value, "-")) {
			return ""
		}
		found = found.pipe(map[bool]string{true: "tonumber", false: "tostring"}[number])
	}
	if from.captures == nil {
		from.captures = map[bool]*capture{}
	}
	used := from.captures[number]
	if used == nil {
		label := source.Label()
		if len(from.captures) > 0 {
			label = append(label, map[bool]string{true: "number", false: "text"}[number])
		}
		used = &capture{from: from.from, name: e.names.take(strings.Join(label, "_")), query: found.String(), value: source.Value, member: source.Name, number: number}
		from.captures[number], from.from.captures = used, append(from.from.captures, used)
	}
	s.uses = append(s.uses, used)
	return reference(used.name)
}

func reference(name string) string { return "{{" + name + "}}" }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// names are those of a file's variables.
type names struct {
	taken map[string]int
	// secrets holds the variable of each placeholder, and given the arguments of --var for them, in order.
	secrets map[string]string
	given   []string
}

// take returns a new name like the wanted one.
func (n *names) take(wanted string) string {
	const longest = 40
	base := strings.Join(strings.FieldsFunc(wanted, func(r rune) bool { return r == '_' || !scenario.IsName("_"+string(r)) }), "_")
	if base = base[:min(len(base), longest)]; !scenario.IsName(base) {
		base = strings.TrimSuffix("value_"+base, "_")
	}
	if n.taken == nil {
		n.taken = map[string]int{}
	}
	name := base
	for n.taken[name] > 0 {
		n.taken[base]++
		name = base + "_" + strconv.Itoa(n.taken[base])
	}
	n.taken[name] = 1
	return name
}

// forSecrets returns a template with a variable in the place of each placeholder.
// A secret that was sent encoded has a variable of its own, which takes it so.
func (n *names) forSecrets(template protocol.JSON) protocol.JSON {
	if !secrets.Masked(template) {
		return template
	}
	if n.secrets == nil {
		n.secrets = map[string]string{}
	}
	return mapStrings(template, func(text string) string {
		var out strings.Builder
		done := 0
		for place := range secrets.Places([]byte(text)) {
			placeholder := text[place.Start:place.End]
			if n.secrets[placeholder] == "" {
				wanted, usage := place.Name+"_"+place.Spelling, "=TEXT"
				if place.Spelling == secrets.NumberSpelling {
					wanted, usage = place.Name, ":=NUMBER"
				}
				n.secrets[placeholder] = n.take(wanted)
				n.given = append(n.given, n.secrets[placeholder]+usage)
			}
			out.WriteString(text[done:place.Start] + reference(n.secrets[placeholder]))
			done = place.End
		}
		return out.String() + text[done:]
	})
}

// escape returns a value as a template that stands for it.
func escape(value protocol.JSON) protocol.JSON { return mapStrings(value, scenario.Escape) }

// mapStrings changes the strings and names of valid JSON. Those that stay the same keep their bytes.
func mapStrings(value protocol.JSON, change func(string) string) protocol.JSON {
	var out protocol.JSON
	done := 0
	for at := 0; at < len(value); at++ {
		if value[at] != '"' {
			continue
		}
		end := protocol.StringEnd(value, at)
		before := value[at:end].Text()
		if after := change(before); after != before {
			out, done = append(append(out, value[done:at]...), protocol.String(after)...), end
		}
		at = end - 1
	}
	if done == 0 {
		return value
	}
	return slices.Concat(out, value[done:])
}

// structuredFirst reorders a result, so that a value which its text repeats is found where it is plainest.
func structuredFirst(result protocol.JSON) protocol.JSON {
	structured := result.Get("structuredContent")
	if structured == nil {
		return result
	}
	return protocol.Object(protocol.M("structuredContent", structured)).Merge(result)
}
