package recordings

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mcploupe/protocol"
)

// spelling is one way in which a peer may write a secret.
type spelling struct {
	tag string
	// in holds the bytes as they appear in each syntax.
	in [2][]byte
}

// escapeStyles are the ways in which common JSON encoders differ: which
// characters they write as \uXXXX, and how.
var escapeStyles = [...]struct {
	tag, also              string
	nonASCII, slash, upper bool
}{
	{tag: "json"},
	{tag: "ascii", nonASCII: true},
	{tag: "html", also: "<>&"},
	{tag: "gson", also: "<>&='"},
	{tag: "php", nonASCII: true, slash: true},
	{tag: "dotnet", also: "<>&'\"+`", nonASCII: true, upper: true},
}

func escape(text string, styleIndex int) string {
	style := escapeStyles[styleIndex]
	format := `\u%04x`
	if style.upper {
		format = `\u%04X`
	}
	var out []byte
	for _, char := range text {
		switch {
		case strings.ContainsRune(style.also, char), style.nonASCII && char >= utf8.RuneSelf:
			for _, unit := range utf16.AppendRune(nil, char) {
				out = fmt.Appendf(out, format, unit)
			}
		case style.slash && char == '/':
			out = append(out, `\/`...)
		default:
			quoted := protocol.String(string(char))
			out = append(out, quoted[1:len(quoted)-1]...)
		}
	}
	return string(out)
}

// appendSpellings adds a text as each JSON encoder writes it, where that is new.
func appendSpellings(spellings []spelling, tag, text string) []spelling {
	for style := range escapeStyles {
		escaped, fullTag := text, tag
		if !isName(text) {
			escaped = escape(text, style)
		}
		if style > 0 {
			fullTag = strings.TrimPrefix(tag+".in-"+escapeStyles[style].tag, ".")
		}
		same := func(sp spelling) bool {
			return string(sp.in[textSyntax]) == text && string(sp.in[jsonSyntax]) == escaped
		}
		if !slices.ContainsFunc(spellings, same) {
			spellings = append(spellings, spelling{fullTag, [2][]byte{[]byte(text), []byte(escaped)}})
		}
		if isName(text) {
			break
		}
	}
	return spellings
}

// spellInBase64 lists the characters that a value gives rise to wherever it lies in
// encoded data. They depend on its offset, by threes, and at each end on its neighbours.
func spellInBase64(value string) (spellings []spelling) {
	const byteBits, characterBits = 8, 6
	for offset, tag := range []string{"base64-0", "base64-1", "base64-2"} {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		own := encoded[(offset*byteBits+characterBits-1)/characterBits : (offset+len(value))*byteBits/characterBits]
		spellings = appendSpellings(spellings, tag, own)
		spellings = appendSpellings(spellings, tag+"-url", strings.ReplaceAll(strings.ReplaceAll(own, "+", "-"), "/", "_"))
	}
	return spellings
}

// spell lists the distinct spellings of a value, the plain one first. A tag
// means the same for every value, so a placeholder can be restored with another.
func spell(value string) []spelling {
	spellings := appendSpellings(nil, "", value)
	if isName(value) {
		return spellings
	}
	add := func(tag, text string) { spellings = appendSpellings(spellings, tag, text) }
	query := url.QueryEscape(value)
	component := strings.ReplaceAll(query, "+", "%20")
	add("url", component)
	add("form", query)
	add("path", url.PathEscape(value))
	add("urlpath", strings.ReplaceAll(component, "%2F", "/"))
	add("userinfo", url.User(value).String())
	add("component", strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(component))
	markup := html.EscapeString(value)
	named := strings.ReplaceAll(markup, "&#34;", "&quot;")
	add("markup", markup)
	add("markup-named", named)
	add("markup-hex", strings.ReplaceAll(named, "&#39;", "&#x27;"))
	for style := range escapeStyles {
		once := escape(value, style)
		add(escapeStyles[style].tag, once)
		add(escapeStyles[style].tag+"2", escape(once, style))
	}
	return spellings
}

// spelled returns the bytes that a placeholder's tag stands for.
func (s *secret) spelled(tag string, in syntax) []byte {
	all := slices.Concat(s.spellings, s.encoded)
	return all[max(0, slices.IndexFunc(all, func(sp spelling) bool { return sp.tag == tag }))].in[in]
}

// sighting is a place where a secret seems to be.
type sighting struct {
	start, end int
	secret     *secret
	tag        string
	// keyed means that it follows one of the secret's keys.
	keyed bool
}

func (s *Secrets) mask(data []byte, in syntax) (out []byte, changed bool) {
	if s == nil {
		return data, false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var sightings []sighting
	for _, known := range s.watched {
		sightings = known.appendSightings(sightings, data, in)
	}
	out = replace(data, in, sightings, func(*secret) { changed = true })
	return out, changed
}

// replace puts placeholders where secrets were sighted, and tells of each that it puts.
func replace(data []byte, in syntax, sightings []sighting, masked func(*secret)) (out []byte) {
	if len(sightings) == 0 {
		return data
	}
	for p := range placeholders(data) {
		sightings = append(sightings, sighting{start: p.start, end: p.end})
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Or(a.start-b.start, b.end-a.end) })

	copied, covered := 0, 0
	position := jsonPosition{data: data}
	for _, seen := range sightings {
		if seen.start < covered {
			continue
		}
		if seen.secret == nil {
			covered = seen.end
			continue
		}
		quote := ""
		if in == jsonSyntax && !position.inStringAt(seen.start) {
			if !seen.keyed || !seen.secret.number || position.quoted || !endsValue(data[seen.end:]) {
				continue
			}
			quote, seen.tag = `"`, numberTag
		}
		if out == nil {
			out = make([]byte, 0, len(data)+64)
		}
		out = append(append(out, data[copied:seen.start]...), quote...)
		out = append(appendPlaceholder(out, seen.secret.name, seen.tag), quote...)
		copied, covered = seen.end, seen.end
		masked(seen.secret)
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}

func endsWord(rest []byte) bool {
	return len(rest) == 0 || !isAlphanumeric(rest[0]) && !hasPrefix(rest, placeholderOpen)
}

func endsValue(rest []byte) bool {
	return len(rest) > 0 && strings.IndexByte(",]}"+jsonSpace, rest[0]) >= 0
}

func (s *secret) appendSightings(sightings []sighting, data []byte, in syntax) []sighting {
	sightings = s.appendSpelled(sightings, data, s.encoded, in)
	if !bytes.Contains(data, s.core) {
		return sightings
	}
	if !s.anywhere || s.number {
		for _, key := range s.keys {
			for at := range occurrences(data, []byte(key)) {
				sightings = s.appendKeyed(sightings, data, at+len(key), key, in)
			}
		}
	}
	if !s.anywhere {
		return sightings
	}
	return s.appendSpelled(sightings, data, s.spellings, in)
}

func (s *secret) appendSpelled(sightings []sighting, data []byte, spellings []spelling, in syntax) []sighting {
	var previous []byte
	for _, sp := range spellings {
		if bytes.Equal(sp.in[in], previous) {
			continue
		}
		previous = sp.in[in]
		for at := range occurrences(data, sp.in[in]) {
			sightings = append(sightings, sighting{start: at, end: at + len(sp.in[in]), secret: s, tag: sp.tag})
		}
	}
	return sightings
}

// keyFiller may stand between a key and its value, beside the sign that assigns.
const keyFiller = `"'\[` + jsonSpace

// appendKeyed looks for the secret after a key, as in KEY=v, "key": "v",
// "Key":["v"], Bearer v or, for a flag, "--key","v".
func (s *secret) appendKeyed(sightings []sighting, data []byte, at int, key string, in syntax) []sighting {
	const maxSeparator = 16
	flag, assigned := strings.HasPrefix(key, "-"), strings.HasSuffix(key, " ")
	for limit := min(at+maxSeparator, len(data)); at < limit; at++ {
		for _, sp := range s.spellings {
			end := at + len(sp.in[in])
			if assigned && bytes.HasPrefix(data[at:], sp.in[in]) && endsWord(data[end:]) {
				return append(sightings, sighting{start: at, end: end, secret: s, tag: sp.tag, keyed: true})
			}
		}
		switch char := data[at]; {
		case char == ':' || char == '=' || flag && (char == ',' || char == ' '):
			assigned = true
		case strings.IndexByte(keyFiller, char) < 0:
			return sightings
		}
	}
	return sightings
}

// jsonPosition walks forward through valid JSON.
type jsonPosition struct {
	data   []byte
	at     int
	quoted bool
}

// inStringAt reports whether a character of a string starts at an offset, as
// opposed to the middle of an escape or anything outside strings.
func (p *jsonPosition) inStringAt(offset int) bool {
	for ; p.at < offset; p.at++ {
		switch p.data[p.at] {
		case '"':
			p.quoted = !p.quoted
		case '\\':
			if p.at++; p.data[p.at] == 'u' {
				p.at += len("0000")
			}
		}
	}
	return p.quoted && p.at == offset
}
