// Package secrets knows what a credential looks like, finds known ones in any
// spelling, and puts placeholders for them. What a Set learns by itself is certainly a credential,
// since a false match costs the only copy of some data. Reports mask more: see recordings/redact.
//
// A placeholder is only text. An original comes back from the Cuts that were made for it, or from the user as Values.
package secrets

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"mcploupe/protocol"
)

// mostValues is how many secrets from traffic a Set looks for. Past it, the half that was seen longest ago is forgotten.
const mostValues = 20_000

// reach is where a secret is masked.
type reach uint8

const (
	// underName is for a value that would turn up by chance: a word, or a few characters.
	underName reach = iota
	// asWord is for a number, and for a short value such as hunter2.
	asWord
	anywhere
)

func reachOf(value string) reach {
	const shortestAsWord, shortestAnywhere = 5, 8
	switch length := utf8.RuneCountInString(strings.ReplaceAll(value, `\`, "")); {
	case length < shortestAsWord || IsWord(value):
		return underName
	case length < shortestAnywhere || all(value, isDigit):
		return asWord
	}
	return anywhere
}

type secret struct {
	value string
	// label is what its placeholder will be named after, and name is set once it has one.
	label, name string
	// keys are the names under which it is masked, whatever its reach.
	keys  []string
	reach reach
	// unmistakable means that it is masked even in a name or a schema, where it cannot be by chance.
	unmistakable bool
	// added and seen order it among the others, and kept says that it is never forgotten.
	added, seen int
	kept        bool
}

// Set is the credentials that a process knows. It is safe for concurrent use, and a nil *Set knows none.
type Set struct {
	mu      sync.RWMutex
	byValue map[string]*secret
	index   *index
	clock   int
	// limit is the number of values at which some are forgotten, or 0.
	limit int

	// naming guards each secret's name, and is taken after mu.
	naming sync.Mutex
	// numbers holds the names that are taken, each with the last number that was put after it.
	numbers map[string]int

	// reading guards what reads frames, and is taken before mu.
	reading sync.Mutex
	ranks   Ranks
	forms   map[formID][]string
}

// New returns an empty set.
func New() *Set {
	const fewestBits = 18
	return &Set{byValue: map[string]*secret{}, index: newIndex(fewestBits), limit: mostValues, numbers: map[string]int{}}
}

// Clone returns a set that starts with the same secrets and their names, and forgets none.
func (s *Set) Clone() *Set {
	clone := New()
	if clone.limit = 0; s == nil {
		return clone
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.naming.Lock()
	defer s.naming.Unlock()
	for value, known := range s.byValue {
		own := *known
		own.keys = slices.Clone(known.keys)
		clone.byValue[value] = &own
	}
	clone.clock, clone.numbers = s.clock, maps.Clone(s.numbers)
	clone.reindex(s.index.wide.bits)
	return clone
}

// Add adds a credential. A word, or a very short value, is masked only after its name.
func (s *Set) Add(name, value string) { s.AddAfter(name, name, value) }

// AddAfter is Add for a value that follows another word than its name.
func (s *Set) AddAfter(key, name, value string) {
	s.add(key, name, value, reachOf(value), Random(value))
}

// AddOnlyAfter adds a value that is masked nowhere but after a key.
func (s *Set) AddOnlyAfter(key, name, value string) { s.add(key, name, value, underName, true) }

// AddText adds a text that is masked at any length, and if so wanted in names and schemas too.
func (s *Set) AddText(name, text string, inNames bool) { s.add("", name, text, anywhere, inNames) }

func (s *Set) add(key, name, value string, reach reach, unmistakable bool) *secret {
	if s == nil || strings.Trim(value, "\\ \t\r\n") == "" || strings.Contains(value, placeholderOpen) || value == unnamed {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock++
	known := s.byValue[value]
	if known == nil {
		value = strings.Clone(value)
		known = &secret{value: value, label: cleanName(name), added: s.clock, unmistakable: isIssued([]byte(value))}
		s.byValue[value] = known
	}
	known.seen, known.unmistakable = s.clock, known.unmistakable || unmistakable
	if reach > known.reach {
		known.reach = reach
		s.indexValue(known)
	}
	if key = strings.Trim(key, `\`); key != "" && needsKey(known) && !slices.Contains(known.keys, key) {
		const mostKeys = 64
		known.keys = append(known.keys[max(len(known.keys)-mostKeys, 0):], strings.Clone(key))
		s.indexKey(known, key)
	}
	if s.limit > 0 && len(s.byValue) > s.limit {
		s.forget()
	} else if s.index.wide.crowded() || s.index.narrow.crowded() {
		s.reindex(s.index.wide.bits + 2)
	}
	return known
}

// needsKey reports whether a secret is masked in more places for having a name: a number is, outside strings.
func needsKey(known *secret) bool {
	return known.reach == underName || protocol.JSON(known.value).Kind() == protocol.NumberKind && protocol.Valid([]byte(known.value))
}

func (s *Set) indexValue(known *secret) {
	enter := func(spelling, text string) {
		if end := s.index.add(text); end.secret == nil {
			end.secret, end.spelling = known, spelling
		}
	}
	if enter("", known.value); known.reach == anywhere && len(known.value) > headSize {
		for spelling, text := range inBase64(known.value) {
			enter(spelling, text)
		}
	}
}

func (s *Set) indexKey(known *secret, key string) {
	end := s.index.add(key)
	if end.values == nil {
		end.values = &node{}
	}
	end.values.add(known.value).secret = known
}

func (s *Set) reindex(bits uint) {
	s.index = newIndex(bits)
	for _, known := range slices.SortedFunc(maps.Values(s.byValue), func(a, b *secret) int { return a.added - b.added }) {
		if known.reach > underName {
			s.indexValue(known)
		}
		for _, key := range known.keys {
			s.indexKey(known, key)
		}
	}
}

// Keep makes sure that no secret known by now is forgotten. It is for those of a launch, which no frame brings again.
func (s *Set) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.byValue {
		known.kept = true
	}
	s.limit = len(s.byValue) + mostValues
}

func (s *Set) forget() {
	passing := slices.DeleteFunc(slices.Collect(maps.Values(s.byValue)), func(known *secret) bool { return known.kept })
	slices.SortFunc(passing, func(a, b *secret) int { return cmp.Compare(a.seen, b.seen) })
	s.naming.Lock()
	defer s.naming.Unlock()
	for _, old := range passing[:len(passing)/2] {
		delete(s.byValue, old.value)
		if old.name != old.label {
			delete(s.numbers, old.name) // The count under its label keeps the name from being used again.
		}
	}
	s.reindex(s.index.wide.bits)
}

// Reserve keeps secrets from taking the name of a placeholder that stands for another.
func (s *Set) Reserve(name string) {
	s.naming.Lock()
	defer s.naming.Unlock()
	s.numbers[name] = max(s.numbers[name], 1)
}

// nameOf names a secret when it is first masked. A second value under one name gets a number. mu must be held.
func (s *Set) nameOf(known *secret) string {
	s.naming.Lock()
	defer s.naming.Unlock()
	if known.name != "" {
		return known.name
	}
	label := known.label
	if Random(label) || s.index.search([]byte(label), false).found != nil {
		label = "value" // The name is itself a secret, or may be.
	}
	for known.name = label; s.numbers[known.name] > 0; {
		s.numbers[label]++
		known.name = label + "." + strconv.Itoa(s.numbers[label])
	}
	s.numbers[known.name] = 1
	return known.name
}
