package secrets

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"html"
	"iter"
	"net/url"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// A placeholder is [secret:NAME], or [secret:NAME:SPELLING] where the value was encoded.
const (
	placeholderOpen = "[secret:"
	// NumberSpelling marks a placeholder that stands, with its quotes, for a JSON number.
	NumberSpelling = "number"
	// unnamed is what the HTTP events of release 0.1.0 have in the place of a credential.
	unnamed = "[masked]"
)

// Placeholder returns the text that stands for a secret of the given name.
func Placeholder(name string) string { return placeholder(cleanName(name), "") }

func placeholder(name, spelling string) string {
	return placeholderOpen + strings.TrimSuffix(name+":"+spelling, ":") + "]"
}

func cleanName(name string) string {
	clean := []byte(strings.TrimLeft(name, "-"))
	for i, char := range clean {
		if !nameBytes[char] {
			clean[i] = '_'
		}
	}
	return cmp.Or(string(clean[:min(len(clean), longestName)]), "value")
}

// Place is a placeholder in some text.
type Place struct {
	Start, End     int
	Name, Spelling string
}

// Places yields the placeholders in data.
func Places(data []byte) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for end := 0; ; {
			next := bytes.Index(data[end:], []byte(placeholderOpen))
			if next < 0 {
				return
			}
			start := end + next
			for end = start + len(placeholderOpen); end < len(data) && (nameBytes[data[end]] || data[end] == ':'); {
				end++
			}
			name, spelling, _ := strings.Cut(string(data[start+len(placeholderOpen):end]), ":")
			if name != "" && end < len(data) && data[end] == ']' && !yield(Place{start, end + 1, name, spelling}) {
				return
			}
		}
	}
}

// Placeholders returns the names of the secrets that data stands in for, each once.
func Placeholders(data []byte) []string {
	var names []string
	seen := map[string]bool{}
	for place := range Places(data) {
		if !seen[place.Name] {
			seen[place.Name], names = true, append(names, place.Name)
		}
	}
	return names
}

// Masked reports whether a part of data has been replaced, so that its form proves nothing.
func Masked[T ~string | ~[]byte](data T) bool {
	for range Places([]byte(data)) {
		return true
	}
	return bytes.Contains([]byte(data), []byte(unnamed))
}

// NameMarks turns each nameless mark in a header's value, URL or form from
// release 0.1.0 into a placeholder, named for its field or else for the header.
func NameMarks(header, text string) string {
	pieces := strings.Split(text, unnamed)
	for i, piece := range pieces[:len(pieces)-1] {
		name := header
		if field, assigned := strings.CutSuffix(piece, "="); assigned {
			name = field[strings.LastIndexAny(field, "?&")+1:]
		}
		pieces[i] += Placeholder(name)
	}
	return strings.Join(pieces, "")
}

// Values are what a user gave for placeholders, by name. Nothing else ever fills one.
type Values map[string]string

// Fill puts the values in the place of their placeholders in JSON, and leaves the others.
func (v Values) Fill(data []byte) []byte { return v.fill(data, true) }

// FillText is Fill for plain text.
func (v Values) FillText(text string) string { return string(v.fill([]byte(text), false)) }

func (v Values) fill(data []byte, inJSON bool) []byte {
	var out []byte
	done := 0
	for place := range Places(data) {
		value, given := v[place.Name]
		if !given {
			continue
		}
		if value = spell(value, place.Spelling); inJSON {
			value = escape(value)
		}
		quoted := place.Start > done && place.End < len(data) && data[place.Start-1] == '"' && data[place.End] == '"'
		if place.Spelling == NumberSpelling && inJSON && quoted && protocol.JSON(value).Kind() == protocol.NumberKind && protocol.Valid([]byte(value)) {
			place.Start, place.End = place.Start-1, place.End+1
		}
		out, done = append(append(out, data[done:place.Start]...), value...), place.End
	}
	if done == 0 {
		return data
	}
	return append(out, data[done:]...)
}

func escape(text string) string {
	quoted := protocol.String(text)
	return string(quoted[1 : len(quoted)-1])
}

// deepestSpelling bounds the escaping that a placeholder can ask for, since each level doubles a backslash.
const deepestSpelling = 16

// spell encodes a value as a placeholder says. Release 0.1.0 also named the encoder, which changes no meaning.
func spell(value, spelling string) string {
	spelling, _, _ = strings.Cut(spelling, ".")
	kind := strings.TrimRight(spelling, "0123456789")
	switch {
	case among(kind, "url form path urlpath userinfo component"):
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	case strings.HasPrefix(kind, "markup"):
		return html.EscapeString(value)
	case among(kind, "json ascii html gson php dotnet"):
		depth, _ := strconv.Atoi(spelling[len(kind):])
		for range min(max(depth, 1), deepestSpelling) {
			value = escape(value)
		}
		return value
	}
	for name, encoded := range inBase64(value) {
		if name == spelling {
			return encoded
		}
	}
	return value
}

// spellingOf says how a value was encoded to give the text in which it was found.
func spellingOf(value, text string, inJSON bool) string {
	unescape := func(text string) string { return protocol.JSON(`"` + text + `"`).Text() }
	if inJSON {
		text = unescape(text)
	}
	for depth, inner := 0, text; depth <= deepestSpelling; depth, inner = depth+1, unescape(inner) {
		switch {
		case inner != value:
		case depth == 0:
			return ""
		case depth == 1:
			return "json"
		default:
			return "json" + strconv.Itoa(depth)
		}
	}
	if plain, err := url.QueryUnescape(text); err == nil && plain != text {
		return "url"
	} else if html.UnescapeString(text) != text {
		return "markup"
	}
	return ""
}

// inBase64 yields the characters that a value gives rise to wherever it lies in encoded data, with
// the name of each spelling. They depend on its offset, by threes, and at each end on its neighbours.
func inBase64(value string) iter.Seq2[string, string] {
	const byteBits, characterBits = 8, 6
	return func(yield func(string, string) bool) {
		for offset, name := range []string{"base64-0", "base64-1", "base64-2"} {
			encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
			end := (offset + len(value)) * byteBits / characterBits
			own := encoded[min((offset*byteBits+characterBits-1)/characterBits, end):end]
			if !yield(name, own) || !yield(name+"-url", strings.ReplaceAll(strings.ReplaceAll(own, "+", "-"), "/", "_")) {
				return
			}
		}
	}
}

// Without returns JSON less each member whose string holds a placeholder. Such an item of an array becomes "".
func Without(data protocol.JSON) protocol.JSON {
	if Placeholders(data) == nil {
		return data
	}
	var out protocol.JSON
	done, name := 0, 0
	for item := range Items(data, Payload, nil) {
		if item.IsName {
			name = item.Start
		}
		if item.IsName || Placeholders(item.Value) == nil {
			continue
		}
		if !item.InObject {
			out, done = append(append(out, data[done:item.Start]...), `""`...), item.End()
			continue
		}
		out, done = append(out, data[done:name]...), item.End()
		if rest := bytes.TrimSpace(data[done:]); rest[0] == ',' {
			done += bytes.IndexByte(data[done:], ',') + 1
		} else {
			out = bytes.TrimSuffix(bytes.TrimSpace(out), []byte(","))
		}
	}
	return append(out, data[done:]...)
}
