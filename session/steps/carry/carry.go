// Package carry follows the values that a server makes. When recorded calls are made again, it puts
// each new value where the client had used the old one, and tells which differences are only such values.
package carry

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/session/diff"
)

// Message is what one side said in a recorded call: its params, an answer, a question or an outcome.
type Message struct {
	// At is its frame, and Subject the tool, prompt or resource of its call.
	At      protocol.Seq
	Subject string
	Body    protocol.JSON
}

// Source is a value that the server made, and that the client used later.
type Source struct {
	Value string
	// Name is what the server called it.
	Name string
	// Leaf is the string or number that holds it, from the byte at Start of its text.
	Leaf  diff.Leaf
	Start int

	setting setting
	// now is the value that the live server made in its place, if another.
	now string
}

// use is the client's sending of one value in one setting.
type use struct {
	setting     setting
	first, last protocol.Seq
}

// Carrier serves one run. It must be told of all that the client sent before it is given
// what the server said, in order. It is safe for concurrent use.
type Carrier struct {
	mu      sync.Mutex
	names   nameCache
	uses    map[string][]use
	sources map[string][]*Source
	// recorded and live hold what each server has said so far.
	recorded, live sightings
	// replaced holds the live counterpart of each distinctive value that has one, and replacedPlain the other such pairs.
	replaced      map[string]counterpart
	replacedPlain map[[2]string]Reason
	// replacedKeys holds the counterparts of short numbers, for where one names a member.
	replacedKeys map[string]string
}

type counterpart struct {
	value  string
	reason Reason
}

// mostSettings is how many settings are kept of one plain value.
const mostSettings = 32

// New returns a carrier that knows nothing.
func New() *Carrier {
	return &Carrier{
		names: nameCache{}, uses: map[string][]use{}, sources: map[string][]*Source{}, recorded: newSightings(), live: newSightings(),
		replaced: map[string]counterpart{}, replacedPlain: map[[2]string]Reason{}, replacedKeys: map[string]string{},
	}
}

// Fork returns a carrier for another run, which knows only what the client sent. Neither may be told of more that it sent.
func (c *Carrier) Fork() *Carrier {
	c.mu.Lock()
	defer c.mu.Unlock()
	fork := New()
	fork.names, fork.uses = maps.Clone(c.names), c.uses
	return fork
}

func (c *Carrier) setting(name string, names diff.Names, subject string) setting {
	return setting{c.names.read(name), c.names.read(names.Parent), c.names.read(subject)}
}

// WillSend notes the values in a request's params, or in an answer.
func (c *Carrier) WillSend(sent Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rewriteSent(sent, func(text string, at setting, _ protocol.JSON, _ bool) (string, bool) {
		uses := c.uses[text]
		if i := slices.IndexFunc(uses, func(u use) bool { return u.setting == at }); i >= 0 {
			uses[i].first, uses[i].last = min(uses[i].first, sent.At), max(uses[i].last, sent.At)
		} else if len(uses) < mostSettings {
			c.uses[strings.Clone(text)] = append(uses, use{at, sent.At, sent.At})
		}
		return "", false
	})
}

// Fill returns params or an answer with the live server's values in the place of the recorded one's.
func (c *Carrier) Fill(sent Message) protocol.JSON {
	return c.Rewrite(sent, func(source *Source, _ protocol.JSON) string { return source.now })
}

// Rewrite returns params or an answer with other text for each value that has a source. replace is also given
// the string or number that holds the value, and returns "" to leave it. It must not call the Carrier.
func (c *Carrier) Rewrite(sent Message, replace func(source *Source, leaf protocol.JSON) string) protocol.JSON {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.sources) == 0 {
		return sent.Body
	}
	return c.rewriteSent(sent, func(text string, at setting, leaf protocol.JSON, inSentence bool) (string, bool) {
		source := c.sourceFor(text, at)
		// Within a sentence, only the word before four digits can say that they are the id.
		if source == nil || inSentence && len(text) == 4 && !at.name.id && !shareWord(at.name.nouns, source.setting.owner()) {
			return "", false
		}
		other := replace(source, leaf)
		return other, other != ""
	})
}

// sourceFor returns the latest source of a value that suits a setting, and first one whose names say that it does.
func (c *Carrier) sourceFor(text string, at setting) (found *Source) {
	for _, source := range slices.Backward(c.sources[text]) {
		if !c.linked(text, source.setting, at) {
			continue
		}
		if shareWord(source.setting.owner(), at.owner()) {
			return source
		}
		if found == nil {
			found = source
		}
	}
	return found
}

// linked reports whether a value that the server said in one setting, and the client in another, is one thing.
func (c *Carrier) linked(text string, said, sent setting) bool {
	measured := said.name.measure || sent.name.measure
	switch {
	case StandsOut(text):
		return unique(text) || !measured
	case sameThing(said, sent):
		return true
	case measured || !isShortNumber(text):
		return false
	}
	// Such a number may go under another name, unless the client also sends it under its own.
	return len(sent.name.nouns) == 0 || !slices.ContainsFunc(c.uses[text], func(u use) bool { return sameThing(said, u.setting) })
}

// Pair says that the live server gave a thing, such as a task, another id than the recorded one did.
func (c *Carrier) Pair(recorded, live string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	source := &Source{Value: recorded, setting: c.setting("taskId", diff.Names{}, "")}
	c.addSource(source)
	if recorded != live {
		source.now = live
		c.replace(recorded, live, Carried)
	}
}

func (c *Carrier) replace(before, after string, reason Reason) {
	before, after = strings.Clone(before), strings.Clone(after)
	if StandsOut(before) {
		c.replaced[before] = counterpart{after, reason}
		return
	}
	c.replacedPlain[[2]string{before, after}] = reason
	if isShortNumber(before) {
		c.replacedKeys[before] = after
	}
}

func (c *Carrier) addSource(source *Source) {
	known := c.sources[source.Value]
	c.sources[source.Value] = append(known[max(len(known)+1-mostSettings, 0):], source)
}

// Sources takes in what the recorded server said, and returns the values that it made there and that the client used later.
func (c *Carrier) Sources(received Message) []*Source {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen, sources := c.read(received, true)
	c.recorded.merge(seen)
	for _, source := range sources {
		c.addSource(source)
	}
	return sources
}

// read returns the values in what a server said and, if asked, the sources among them. It changes nothing.
func (c *Carrier) read(received Message, wantSources bool) (seen sightings, sources []*Source) {
	seen = newSightings()
	for leaf := range diff.Leaves(received.Body) {
		whole := leaf.Value.Display()
		for v := range values(whole, leaf.Member) {
			text := v.in(whole)
			distinctive, used := StandsOut(text), c.uses[text] != nil
			if !distinctive && !used && !strings.ContainsFunc(text, isDigit) {
				continue
			}
			at := c.setting(v.name, leaf.Names, received.Subject)
			if wantSources && used && !seen.has(text, at) && c.isNew(text, at, received.At) && c.usedAfter(text, at, received.At) {
				sources = append(sources, &Source{Value: strings.Clone(text), Name: at.name.text, Leaf: leaf, Start: v.start, setting: at})
			}
			if distinctive || used || at.name.id || isShortNumber(text) {
				seen.add(text, at)
			}
		}
	}
	return seen, sources
}

// isNew reports whether neither side had said a value before a frame.
func (c *Carrier) isNew(text string, at setting, frame protocol.Seq) bool {
	return !c.recorded.has(text, at) && !c.sentBefore(text, at, frame)
}

func (c *Carrier) sentBefore(text string, at setting, frame protocol.Seq) bool {
	return slices.ContainsFunc(c.uses[text], func(u use) bool { return u.first < frame && (StandsOut(text) || c.linked(text, at, u.setting)) })
}

func (c *Carrier) usedAfter(text string, at setting, frame protocol.Seq) bool {
	return slices.ContainsFunc(c.uses[text], func(u use) bool { return u.last > frame && c.linked(text, at, u.setting) })
}

// sightings are the values that a server has said.
type sightings struct {
	distinctive map[uint64]struct{}
	plain       map[string][]setting
}

var seed = maphash.MakeSeed()

func newSightings() sightings { return sightings{map[uint64]struct{}{}, map[string][]setting{}} }

func (s sightings) add(text string, at setting) {
	if StandsOut(text) {
		s.distinctive[maphash.String(seed, text)] = struct{}{}
	} else if known := s.plain[text]; len(known) < mostSettings && !slices.Contains(known, at) {
		s.plain[strings.Clone(text)] = append(known, at)
	}
}

func (s sightings) has(text string, at setting) bool {
	return s.hasWhere(text, func(other setting) bool { return sameThing(at, other) })
}

// hasWhere reports whether a value was said: anywhere if it is distinctive, and else in a setting that fits.
func (s sightings) hasWhere(text string, fits func(setting) bool) bool {
	if StandsOut(text) {
		_, found := s.distinctive[maphash.String(seed, text)]
		return found
	}
	return slices.ContainsFunc(s.plain[text], fits)
}

func (s sightings) merge(other sightings) {
	for hash := range other.distinctive {
		s.distinctive[hash] = struct{}{}
	}
	for text, settings := range other.plain {
		for _, at := range settings {
			s.add(text, at)
		}
	}
}
