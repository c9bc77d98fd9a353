package recordings

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
)

// RedactOptions say what is masked besides all that looks secret.
type RedactOptions struct {
	// Known are the credentials of the running process.
	Known *Secrets
	// Home is the user's home folder, whose last part is masked in every path.
	Home string
	// Extra are the user's own rules: key:NAME, re:REGEXP, or any other text.
	Extra []string
}

// Redactor cleans frames for other people's eyes. Give it every frame to Learn
// first, so that Mask finds a secret also where it occurs before it is known.
type Redactor struct {
	found *Secrets
	home  string
	// chosen holds the user's texts and the matches of their patterns, and keys their names in lower case.
	chosen   map[string]bool
	keys     map[string]bool
	patterns []*regexp.Regexp
	// usedAsKey holds the texts that turned out to name a member.
	usedAsKey map[string]bool
	// taken holds the names of the placeholders that the frames have already.
	taken map[string]bool
	// known holds the names of the running process's secrets.
	known    map[string]bool
	verdicts verdicts
	// inPrivateKey means that the text so far has begun a PEM key and not ended it.
	inPrivateKey bool

	index  *secretIndex
	masked map[string]int
}

// NewRedactor returns a redactor that has learnt only its options.
func NewRedactor(options RedactOptions) (*Redactor, error) {
	r := &Redactor{
		found: NewSecrets(), home: options.Home, chosen: map[string]bool{}, keys: map[string]bool{}, usedAsKey: map[string]bool{},
		taken: map[string]bool{}, known: map[string]bool{}, masked: map[string]int{},
	}
	r.found.adopt(options.Known)
	for name := range r.found.byName {
		r.known[name] = true
	}
	for _, rule := range options.Extra {
		kind, rest, _ := strings.Cut(rule, ":")
		switch {
		case strings.TrimSpace(rule) == "" || rest == "" && (rule == "key:" || rule == "re:"):
			return nil, fmt.Errorf("%q names nothing to mask: give a text, key:NAME or re:REGEXP", rule)
		case kind == "key" && rest != "":
			r.keys[strings.ToLower(rest)] = true
		case kind == "re" && rest != "":
			pattern, err := regexp.Compile(rest)
			if err != nil {
				return nil, err
			}
			r.patterns = append(r.patterns, pattern)
		default:
			r.chose(rule)
			r.keys[strings.ToLower(rule)] = true
		}
	}
	return r, nil
}

// adopt copies all the values of another set, even those that it no longer looks for.
func (s *Secrets) adopt(other *Secrets) {
	if other == nil {
		return
	}
	other.mu.RLock()
	defer other.mu.RUnlock()
	for value, known := range other.byValue {
		own := *known
		own.keys = slices.Clone(known.keys)
		s.byValue[value], s.byName[own.name] = &own, &own
	}
}

// Learn notes the secrets in a frame.
func (r *Redactor) Learn(frame protocol.Frame) {
	for p := range placeholders(frame.Data) {
		// A live session's events come masked already, under the names that its secrets are to keep.
		if frame.Channel != protocol.Meta || !r.known[p.name] {
			r.taken[p.name] = true
		}
	}
	switch {
	case frame.Channel == protocol.Meta:
		r.learnEvent(frame.Event())
	case syntaxOf(frame) == jsonSyntax:
		r.learnJSON(frame.Data, envelope, 0)
	default:
		r.learnText(frame.Data, 0)
	}
}

// LearnMember notes a password that was typed into a form.
func (r *Redactor) LearnMember(member string, value protocol.JSON) {
	r.found.LearnMember(member, value)
}

func (r *Redactor) learnEvent(event protocol.Event) {
	switch e := event.(type) {
	case protocol.Start:
		r.found.LearnArgs(e.Command)
		r.found.LearnEnv(e.Env)
		r.found.LearnURL(e.URL)
		r.learnUnnamedKeys(e)
		r.learnText([]byte(strings.Join(slices.Concat(e.Command, e.Env, []string{e.URL}), "\n")), 0)
	case protocol.HTTPRequest:
		r.learnHTTP(e.Header, e.Body)
		r.found.LearnHeader(e.Header)
		r.found.LearnURL(e.URL)
	case protocol.Held:
		r.Learn(protocol.Frame{Data: e.Message})
	case protocol.HTTPResponse:
		r.learnHTTP(e.Header, e.Body)
	case protocol.Note:
		r.learnText([]byte(e.Text), 0)
	case protocol.Answered:
	default:
		r.learnText([]byte(event.Summary()), 0)
	}
}

// learnUnnamedKeys notes the arguments, variables and URL parameters of a target that look like keys under any name.
func (r *Redactor) learnUnnamedKeys(start protocol.Start) {
	for _, word := range slices.Concat(start.Command[min(1, len(start.Command)):], start.Env, []string{start.URL}) {
		_, query, _ := strings.Cut(word, "?")
		for _, part := range append(strings.Split(query, "&"), word) {
			name, value, named := strings.Cut(part, "=")
			if !named {
				name, value = "argument", part
			}
			if isName(name) && looksLikeKey(value) {
				r.found.Learn(name, value)
			}
		}
	}
}

func (r *Redactor) learnHTTP(header map[string][]string, body string) {
	for name, values := range header {
		if r.judge([]byte(name)) != harmlessKey {
			r.found.LearnHeader(map[string][]string{name: values})
		}
		for _, value := range values {
			if r.keys[strings.ToLower(name)] {
				r.found.Learn(name, value)
			}
		}
	}
	r.learnText([]byte(body), 0)
}

// learnJSON notes the secrets in valid JSON, which lies within so many strings.
func (r *Redactor) learnJSON(data []byte, top region, nesting int) {
	for s := range stringsOf(data, top, r.judge) {
		if s.isNumber() {
			if isCode(string(s.secretKey), string(s.value)) || s.verdict == chosenKey {
				r.found.learn(string(s.secretKey), string(s.value), string(s.secretKey), true)
			}
			continue
		}
		if s.isName && !s.mayHoldToken() || s.region == envelope && isOpaque(s.key) || s.isBinary() {
			continue
		}
		text := s.value.TextBytes()
		if s.region == inSchema || s.isName {
			r.learnShapes(text)
			continue
		}
		if s.verdict != harmlessKey {
			r.learnValue(string(s.secretKey), string(text), s.verdict)
		}
		r.learnText(text, nesting+1)
	}
}

// learnValue notes a value that was found under a secret-looking name.
func (r *Redactor) learnValue(name, value string, verdict keyVerdict) {
	if verdict == chosenKey {
		r.found.Learn(name, value)
		return
	}
	if _, notTime := time.Parse(time.RFC3339, value); notTime != nil && (verdict == secretKey || isDistinctive(value)) {
		r.found.consider(name, value)
	}
}

// isDistinctive reports whether a value is unlike any word or name.
func isDistinctive(value string) bool {
	const longerThanWords = 20
	return len(value) >= minSecretLength && !strings.Contains(value, " ") && (len(value) >= longerThanWords || strings.ContainsAny(value, "0123456789"))
}

// keyVerdict is what a name says about its value.
type keyVerdict uint8

const (
	harmlessKey keyVerdict = iota
	// vagueKey, such as "key", holds a secret only if the value looks like one.
	vagueKey
	secretKey
	// chosenKey is one that the user named.
	chosenKey
)

// longestName is the length past which a name says nothing of its value.
const longestName = 128

func judgeName(name string) keyVerdict {
	switch lower := strings.ToLower(name); {
	case lower == "key" || lower == "keys" || lower == "auth" || lower == "signature" || lower == "assertion":
		return vagueKey
	case LooksSecret(name):
		return secretKey
	}
	return harmlessKey
}

// verdicts remembers what names say, since the same few come in every frame.
type verdicts map[string]keyVerdict

func (v *verdicts) judge(name []byte) keyVerdict {
	const mostRemembered = 1 << 16
	verdict, known := (*v)[string(name)]
	if known || len(name) > longestName {
		return verdict
	}
	if len(*v)%mostRemembered == 0 {
		*v = verdicts{}
	}
	verdict = judgeName(string(name))
	(*v)[string(name)] = verdict
	return verdict
}

func (r *Redactor) judge(name []byte) keyVerdict {
	if len(r.keys) > 0 && len(name) <= longestName {
		if lower := strings.ToLower(string(name)); r.keys[lower] {
			r.usedAsKey[lower] = true
			return chosenKey
		}
	}
	return r.verdicts.judge(name)
}

// seal ends the learning.
func (r *Redactor) seal() {
	r.index = newSecretIndex()
	byName := func(a, b *secret) int { return cmp.Compare(a.name, b.name) }
	for _, found := range slices.SortedFunc(maps.Values(r.found.byValue), byName) {
		if found.value == protocol.Masked {
			continue
		}
		chosen := r.chosen[found.value]
		r.index.add(r.renamed(found), chosen, isDistinctive(found.value) || chosen && !r.usedAsKey[strings.ToLower(found.value)])
	}
	// A name may have come from text that is itself secret.
	for found := range r.index.unmistakable {
		inName, _ := r.index.find([]byte(found.name), textSyntax)
		if slices.ContainsFunc(inName, func(seen sighting) bool { return r.index.unmistakable[seen.secret] }) {
			found.name = "value"
			r.renamed(found)
		}
	}
	if home := strings.TrimRight(r.home, `/\`); filepath.Dir(home) != home && home != "" {
		user := r.renamed(&secret{name: "user", value: filepath.Base(home)})
		r.index.addHome(home, user)
		r.index.addHome(filepath.ToSlash(strings.TrimPrefix(home, filepath.VolumeName(home))), user)
	}
}

// renamed keeps a secret from taking the name of a placeholder that stands for another.
func (r *Redactor) renamed(found *secret) *secret {
	for base, n := found.name, 2; r.taken[found.name]; n++ {
		found.name = fmt.Sprintf("%s-%d", base, n)
	}
	r.taken[found.name] = true
	return found
}

// Mask returns a frame with placeholders for its secrets. It never changes the frame's own bytes.
func (r *Redactor) Mask(frame protocol.Frame) protocol.Frame {
	in := syntaxOf(frame)
	if frame.Channel == protocol.Meta {
		frame.Data = r.maskWrappedHeaders(frame)
	}
	frame.Data, frame.Valid = r.mask(frame.Data, in), in == jsonSyntax
	return frame
}

// MaskText is Mask for plain text.
func (r *Redactor) MaskText(text string) string { return string(r.mask([]byte(text), textSyntax)) }

func (r *Redactor) mask(data []byte, in syntax) []byte {
	if r.index == nil {
		r.seal()
	}
	sightings, named := r.index.find(data, in)
	if in == jsonSyntax && (len(sightings) > 0 || named) {
		sightings = r.fitToStructure(data, sightings)
	}
	return replace(data, in, sightings, func(masked *secret) { r.masked[masked.name]++ })
}

// fitToStructure drops the sightings that would damage a schema or the protocol's
// own words, and adds the short secrets that lie deeper under their name.
func (r *Redactor) fitToStructure(data []byte, sightings []sighting) []sighting {
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.start - b.start })
	var deeper []sighting
	next := 0
	for s := range stringsOf(data, envelope, r.judge) {
		if s.isNumber() {
			// A number has no quotes, so its sighting is not to be judged as a string's.
			for next < len(sightings) && sightings[next].start < s.end {
				next++
			}
			continue
		}
		if s.verdict >= secretKey {
			if found := r.found.byValue[s.value.Text()]; found != nil && found.value != protocol.Masked {
				deeper = append(deeper, sighting{start: s.end - len(s.value) + 1, end: s.end - 1, secret: found})
			}
		}
		for ; next < len(sightings) && sightings[next].start < s.end; next++ {
			seen := &sightings[next]
			if seen.start < s.end-len(s.value) {
				continue
			}
			own := s.region == envelope
			structural := s.isName || s.region == inSchema || own && string(s.key) == "name"
			if seen.end >= s.end || own && !s.isName && isVocabulary(s.key) || structural && !r.index.unmistakable[seen.secret] {
				seen.secret = nil
			}
		}
	}
	return append(slices.DeleteFunc(sightings, func(seen sighting) bool { return seen.secret == nil }), deeper...)
}

// maskWrappedHeaders masks within the headers that repeat a request's text in base64.
func (r *Redactor) maskWrappedHeaders(frame protocol.Frame) []byte {
	if !bytes.Contains(frame.Data, []byte("=?base64?")) {
		return frame.Data
	}
	request, ok := frame.Event().(protocol.HTTPRequest)
	if !ok {
		return frame.Data
	}
	for _, values := range request.Header {
		for i, value := range values {
			if text, ok := protocol.DecodeHeaderValue(value); ok && text != value {
				values[i] = protocol.EncodeHeaderValue(r.MaskText(text))
			}
		}
	}
	return protocol.EventFrame(frame.From, request).Data
}

// TakeCounts returns how often each secret has been masked since it was last called, by name.
func (r *Redactor) TakeCounts() map[string]int {
	counts := r.masked
	r.masked = map[string]int{}
	return counts
}
