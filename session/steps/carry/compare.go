package carry

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

// Reason is why a difference is let pass.
type Reason string

// The reasons.
const (
	// Carried is a value that the server made and the client used later.
	Carried Reason = "carried"
	// Clock is a time that fell within the recording, and now within the replay.
	Clock Reason = "clock"
	// Varies is a value that was another again when the call was repeated.
	Varies Reason = "varies"
	// FreshID is a new id of the recorded one's kind, from a call that cannot be repeated.
	FreshID Reason = "fresh id"
	// Sorted is another order of a list that is sorted by its ids, both then and now.
	Sorted Reason = "sorted by id"
	// Secret is a credential that is masked just as the recorded one was.
	Secret Reason = "secret"
	// Hidden is a value in a placeholder's place. It could not be compared, so it is no ground for "same".
	Hidden Reason = "masked"
)

// Rules say what may differ between a recorded outcome and a live one.
type Rules struct {
	Ignore    []diff.Pattern
	Then, Now Period
	Secrets   *secrets.Set
	// Repeatable reports whether the call can be made again to see what varies, so that no id need be taken on trust.
	Repeatable func() bool
}

// Comparison is how a live outcome differs from the recorded one. One goroutine may use it at a time.
type Comparison struct {
	carrier *Carrier
	rules   Rules
	// recorded has the body as it was, and expected is that with the live values that were known already.
	recorded       Message
	expected, live protocol.JSON
	// inRecorded and inLive are the values of the two, and sources those that the recorded one made.
	inRecorded, inLive sightings
	sources            []*Source
	sourcesOf          map[string][]*Source
	// readings are the differences with arrays paired in order and, if that leaves any, by content and then wherever their items moved.
	readings []reading
	kept     bool
}

type reading []change

// change is a changed value, with the places where its text differs. A change of any other kind has one place, which is not paired.
type change struct {
	diff.Change
	places []place
}

type place struct {
	replacement
	was, is string
	// group is the item of a list that holds it, if any.
	group  string
	reason Reason
	source *Source
}

// Compare compares what the live server said with what the recorded one did. Keep must be called before later calls are filled.
func (c *Carrier) Compare(recorded Message, live protocol.JSON, rules Rules) *Comparison {
	m := &Comparison{carrier: c, rules: rules, recorded: recorded, expected: recorded.Body, live: live}
	differs := !bytes.Equal(recorded.Body, live)
	repeatable := differs && rules.Repeatable != nil && rules.Repeatable()
	c.mu.Lock()
	defer c.mu.Unlock()
	m.inRecorded, m.sources = c.read(recorded, true)
	m.inLive = m.inRecorded
	if !differs {
		return m
	}
	m.sourcesOf = map[string][]*Source{}
	for _, source := range m.sources {
		m.sourcesOf[source.Value] = append(m.sourcesOf[source.Value], source)
	}
	m.inLive, _ = c.read(Message{Subject: recorded.Subject, Body: live}, false)
	if len(c.replaced)+len(c.replacedKeys) > 0 {
		m.expected = rewrite(recorded.Body, diff.Names{}, 0, func(text string, v value, names diff.Names, leaf protocol.JSON) (string, bool) {
			if key, known := c.replacedKeys[text]; known && v.alone && leaf.IsString() && names.Member == names.Parent {
				return key, true
			}
			other, known := c.replaced[text]
			return other.value, known
		})
	}
	for _, options := range []diff.Options{{InOrder: true}, {}, {Moves: true}} {
		options.Ignore, options.KeepIgnored = rules.Ignore, true
		found := m.read(options.Compare(m.expected, live))
		newExplainer(m, repeatable).explain(found)
		m.readings = append(m.readings, found)
		if found.differences() == 0 {
			break
		}
	}
	return m
}

func hasText(c diff.Change) bool {
	return c.Kind == diff.Changed && c.Before.Kind() == c.After.Kind() && (c.Before.IsString() || c.Before.Kind() == protocol.NumberKind) ||
		c.After.Kind() == protocol.NumberKind && secrets.Masked(c.Before) && c.Before.IsString()
}

func (m *Comparison) read(changes []diff.Change) (found reading) {
	for _, c := range changes {
		item := itemOf(c.Path)
		if !hasText(c) {
			found = append(found, change{c, []place{{group: item}}})
			continue
		}
		before, after := c.Before.Display(), c.After.Display()
		var places []place
		line, counted := 0, 0
		for _, r := range align(before, after, c.Member, func(word string) bool { return m.sourcesOf[word] != nil }) {
			p := place{replacement: r, was: r.before.in(before), is: r.after.in(after), group: item}
			if c.Lines != nil && item == "" {
				line, counted = line+strings.Count(before[counted:r.before.start], "\n"), r.before.start
				p.group = c.Path + "\n" + strconv.Itoa(line)
			}
			places = append(places, p)
		}
		if places == nil { // The texts differ only in bytes that are not UTF-8.
			places = []place{{group: item}}
		}
		found = append(found, change{c, places})
	}
	return found
}

var (
	indexes   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+\]`) })
	ownArrays = []string{".content", ".contents", ".messages"}
)

// anyItem returns a path without its indexes.
func anyItem(path string) string { return indexes().ReplaceAllString(path, "[]") }

// itemOf returns the path of the innermost item of a list on a path. The protocol's own arrays do not count.
func itemOf(path string) string {
	all := indexes().FindAllStringIndex(path, -1)
	if len(all) == 0 || slices.Contains(ownArrays, path[:all[len(all)-1][0]]) {
		return ""
	}
	return path[:all[len(all)-1][1]]
}

// settled returns the reading with its verdicts final. In a list, an id is only taken for
// another's counterpart if the rest of its item is the same, or it could be another thing's.
func (r reading) settled() reading {
	differing := map[string]bool{}
	for _, c := range r {
		for _, p := range c.places {
			if p.reason == "" && !c.Ignored && p.group != "" {
				differing[p.group] = true
			}
		}
	}
	if len(differing) == 0 {
		return r
	}
	r = slices.Clone(r)
	for i := range r {
		r[i].places = slices.Clone(r[i].places)
		for j := range r[i].places {
			if p := &r[i].places[j]; differing[p.group] && (p.reason == Carried || p.reason == FreshID) {
				p.reason = ""
			}
		}
	}
	return r
}

func (c change) differs() bool {
	return !c.Ignored && slices.ContainsFunc(c.places, func(p place) bool { return p.reason == "" })
}

func (r reading) differences() (count int) {
	for _, c := range r.settled() {
		if c.differs() {
			count++
		}
	}
	return count
}

func (m *Comparison) best() reading {
	var best reading
	fewest := 0
	for i, found := range m.readings {
		if count := found.differences(); i == 0 || count <= fewest {
			best, fewest = found, count
		}
	}
	return best.settled()
}

// Differs reports whether any difference is unexplained.
func (m *Comparison) Differs() bool { return m.best().differences() > 0 }

// Keep hands what was learnt to the carrier, for the calls that follow. It may be called again after Excuse.
func (m *Comparison) Keep() {
	c := m.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if !m.kept {
		c.recorded.merge(m.inRecorded)
		c.live.merge(m.inLive)
		for _, source := range m.sources {
			source.Leaf = diff.Leaf{} // It would keep the whole outcome in memory.
			c.addSource(source)
		}
		m.kept = true
	}
	for _, change := range m.best() {
		for _, p := range change.places {
			if p.source != nil && (p.reason != "" || change.Ignored) {
				p.source.now = strings.Clone(p.is)
				c.replace(p.was, p.is, Carried)
				m.keepParts(p)
				for _, name := range secrets.Placeholders([]byte(p.was)) {
					m.rules.Secrets.Add(name, p.source.now)
				}
			} else if p.reason == FreshID {
				c.replace(p.was, p.is, FreshID)
			}
		}
	}
}

// keepParts hands on the ids within a carried address, which the server or the client may later give alone.
func (m *Comparison) keepParts(p place) {
	for _, r := range splitWord(p.was, p.is, replacement{before: span{0, len(p.was)}, after: span{0, len(p.is)}}) {
		was, is := r.before.in(p.was), r.after.in(p.is)
		if !r.paired || m.carrier.replaced[was].value != "" {
			continue
		}
		m.carrier.replace(was, is, Carried)
		for _, source := range m.sourcesOf[was] {
			if source.now == "" && (StandsOut(was) || source.InAddress()) {
				source.now = strings.Clone(is)
			}
		}
	}
}
