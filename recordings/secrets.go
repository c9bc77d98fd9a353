package recordings

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mcploupe/protocol"
)

// minSecretLength is the length from which a secret is masked wherever it
// appears. A shorter one is masked only right after its name.
const minSecretLength = 8

const maxValuesPerName = 256

// A placeholder is [secret:NAME], or [secret:NAME:SPELLING] where the value was encoded.
const (
	placeholderOpen  = "[secret:"
	placeholderClose = ']'
	// numberTag marks a placeholder that stands, with its quotes, for a JSON number.
	numberTag = "number"
)

// syntax is what surrounds a secret, which decides how it is spelled.
type syntax int

const (
	textSyntax syntax = iota
	jsonSyntax
)

func syntaxOf(frame protocol.Frame) syntax {
	if frame.Channel != protocol.Stderr && (frame.Valid || protocol.Valid(frame.Data)) {
		return jsonSyntax
	}
	return textSyntax
}

// Secrets are the credentials that the process knows. They are safe for
// concurrent use, and a nil *Secrets knows none.
type Secrets struct {
	mu      sync.RWMutex
	watched []*secret
	byName  map[string]*secret
	byValue map[string]*secret
	// recent holds the watched values of each name, oldest first, and renewals counts all but its first.
	recent   map[string][]*secret
	renewals map[string]int

	// judging guards verdicts, and is taken before mu.
	judging  sync.Mutex
	verdicts verdicts
}

type secret struct {
	name, value string
	spellings   []spelling
	// core is a part that every spelling shares, so that one search rules them all out.
	core []byte
	// encoded are its spellings in base64, if it is masked anywhere.
	encoded []spelling
	// anywhere means that the value is distinctive enough to be masked on sight.
	anywhere bool
	// keys are the names after which it is masked in any case.
	keys    []string
	number  bool
	watched bool
}

// NewSecrets returns an empty set.
func NewSecrets() *Secrets {
	return &Secrets{byName: map[string]*secret{}, byValue: map[string]*secret{}, recent: map[string][]*secret{}, renewals: map[string]int{}}
}

// Learn adds a secret, whatever its name. A second value under one name gets a numbered name.
func (s *Secrets) Learn(name, value string) { s.learn(name, value, name, isCode(name, value)) }

// LearnMember adds a password that was typed into a form. It is masked at any
// length as that member's value, and elsewhere from minSecretLength.
func (s *Secrets) LearnMember(member string, value protocol.JSON) {
	switch value.Kind() {
	case protocol.StringKind, protocol.NumberKind:
		s.learn(member, value.Display(), member, !value.IsString())
	default:
		for _, item := range value.Items() {
			s.LearnMember(member, item)
		}
		for name, inner := range value.Members() {
			s.LearnMember(name, inner)
		}
	}
}

func (s *Secrets) learn(name, value, key string, number bool) {
	if s == nil || strings.Trim(value, keyFiller+":=") == "" || strings.Contains(value, placeholderOpen) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byValue[value]
	if known == nil {
		known = s.add(placeholderName(name), value)
	}
	if !known.watched {
		s.watch(placeholderName(name), known)
	}
	// A placeholder that names this variable must restore, even if the value came under another name first.
	if alias := placeholderName(name); s.byName[alias] == nil {
		s.byName[alias] = known
	}
	known.number = known.number || number
	if key != "" && !slices.Contains(known.keys, key) {
		known.keys = append(known.keys, key)
	}
}

// Supply gives the value for a placeholder of a reopened recording, in the place of any earlier one.
func (s *Secrets) Supply(name, value string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byValue[value]; known != nil {
		s.byName[name] = known
		return
	}
	delete(s.byName, name)
	if known := s.add(name, value); value != "" {
		known.keys = []string{name}
		s.watch(name, known)
	}
}

func (s *Secrets) add(base, value string) *secret {
	name := base
	for s.byName[name] != nil {
		s.renewals[base]++
		name = fmt.Sprintf("%s.%d", base, s.renewals[base]+1)
	}
	// The word "password" is a common stand-in for one, and masking it would spoil every schema.
	anywhere := utf8.RuneCountInString(value) >= minSecretLength && !slices.Contains([]string{"password", "passphrase"}, strings.ToLower(value))
	added := &secret{name: name, value: value, spellings: spell(value), anywhere: anywhere}
	if anywhere {
		added.encoded = spellInBase64(value)
	}
	for _, part := range strings.FieldsFunc(value, func(r rune) bool { return !isNameRune(r) }) {
		if len(part) > len(added.core) {
			added.core = []byte(part)
		}
	}
	s.byName[name], s.byValue[value] = added, added
	return added
}

// watch has a secret looked for. Only a name's latest values are, or a cookie
// that is renewed with each reply would slow a long session without end.
func (s *Secrets) watch(name string, known *secret) {
	known.watched = true
	s.watched, s.recent[name] = append(s.watched, known), append(s.recent[name], known)
	if recent := s.recent[name]; len(recent) > maxValuesPerName {
		recent[0].watched, s.recent[name] = false, recent[1:]
		s.watched = slices.DeleteFunc(s.watched, func(other *secret) bool { return !other.watched })
	}
}

func placeholderName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, strings.TrimLeft(name, "-"))
	return cmp.Or(name, "value")
}

func isAlphanumeric(char byte) bool { return toLower(char)-'a' < 26 || char-'0' < 10 }
func isNameRune(r rune) bool        { return r < utf8.RuneSelf && isNameByte(byte(r)) }
func isNameByte(char byte) bool {
	return isAlphanumeric(char) || char == '_' || char == '-' || char == '.'
}

// Mask replaces known secrets with placeholders. JSON stays JSON. It never changes
// data, and returns it as it is when there is nothing to mask.
func (s *Secrets) Mask(data []byte) []byte {
	if s.empty() {
		return data
	}
	data, _ = s.mask(data, syntaxOf(protocol.Frame{Data: data}))
	return data
}

// MaskText is Mask for plain text.
func (s *Secrets) MaskText(text string) string {
	if s.empty() {
		return text
	}
	data, _ := s.mask([]byte(text), textSyntax)
	return string(data)
}

// Restore undoes Mask, and leaves the placeholders whose value is not known:
// check the result with Placeholders before sending it.
func (s *Secrets) Restore(data []byte) []byte {
	if s.empty() || !bytes.Contains(data, []byte(placeholderOpen)) {
		return data
	}
	return s.restore(data, syntaxOf(protocol.Frame{Data: data}))
}

// RestoreText is Restore for plain text.
func (s *Secrets) RestoreText(text string) string {
	if s.empty() {
		return text
	}
	return string(s.restore([]byte(text), textSyntax))
}

func (s *Secrets) empty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.byName) == 0
}

func (s *Secrets) restore(data []byte, in syntax) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	out, done := make([]byte, 0, len(data)), 0
	for p := range placeholders(data) {
		known := s.byName[p.name]
		if known == nil {
			continue
		}
		quoted := p.start > done && p.end < len(data) && data[p.start-1] == '"' && data[p.end] == '"'
		if p.tag == numberTag && in == jsonSyntax && quoted && isNumber(known.value) {
			p.start, p.end = p.start-1, p.end+1
		}
		out, done = append(append(out, data[done:p.start]...), known.spelled(p.tag, in)...), p.end
	}
	return append(out, data[done:]...)
}

func isNumber(text string) bool {
	return protocol.JSON(text).Kind() == protocol.NumberKind && protocol.Valid([]byte(text))
}

// Placeholders returns the names of the secrets that data stands in for, each once.
func Placeholders(data []byte) []string {
	var names []string
	seen := map[string]bool{}
	for p := range placeholders(data) {
		if !seen[p.name] {
			seen[p.name], names = true, append(names, p.name)
		}
	}
	return names
}

// Placeholder returns the text that stands for a secret of the given name.
func Placeholder(name string) string {
	return string(appendPlaceholder(nil, placeholderName(name), ""))
}

func appendPlaceholder(out []byte, name, tag string) []byte {
	out = append(append(out, placeholderOpen...), name...)
	if tag != "" {
		out = append(append(out, ':'), tag...)
	}
	return append(out, placeholderClose)
}

type placeholder struct {
	start, end int
	name, tag  string
}

func placeholders(data []byte) iter.Seq[placeholder] {
	return func(yield func(placeholder) bool) {
		for start := range occurrences(data, []byte(placeholderOpen)) {
			inner := start + len(placeholderOpen)
			end := inner
			for end < len(data) && (isNameByte(data[end]) || data[end] == ':') {
				end++
			}
			name, tag, _ := strings.Cut(string(data[inner:end]), ":")
			if name != "" && end < len(data) && data[end] == placeholderClose && !yield(placeholder{start, end + 1, name, tag}) {
				return
			}
		}
	}
}

// occurrences yields the offsets at which text starts, without overlaps.
func occurrences(data, text []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(text) {
			next := bytes.Index(data[at:], text)
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}
