package export

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
)

// YAML is written here, and not by its library, so that every character that cannot be seen is escaped and short values share a line.

const (
	// deepest is how deep a value may be nested, which leaves room for the steps around it.
	deepest = 150
	// widestFlow is the length of the longest object or array that is written on one line.
	widestFlow = 90
	// longestKey is under the length from which YAML needs a key to be announced.
	longestKey = 1000
)

// isExact reports whether YAML can hold a value: it has no name twice, and no text that is not Unicode.
func isExact(value protocol.JSON) bool { return len(value) == 0 || jsontext.Value(value).IsValid() }

func depth(value protocol.JSON) (most int) {
	for at, now := 0, 0; at < len(value); at++ {
		switch value[at] {
		case '"':
			at = protocol.StringEnd(value, at) - 1
		case '{', '[':
			now++
			most = max(most, now)
		case '}', ']':
			now--
		}
	}
	return most
}

// yamlWriter writes lines of YAML.
type yamlWriter struct {
	bytes.Buffer
	// dash means that the next line starts an item of a list, in the two columns before its indent.
	dash bool
}

func (w *yamlWriter) line(indent int, text string) {
	if w.dash {
		indent, text, w.dash = indent-2, "- "+text, false
	}
	w.WriteString(strings.Repeat(" ", indent) + text + "\n")
}

// comment takes untrusted text.
func (w *yamlWriter) comment(indent int, text string) {
	w.line(indent, "# "+printable(text))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if isUnprintable(r) {
			return '?'
		}
		return r
	}, text)
}

func isUnprintable(r rune) bool { return !strconv.IsPrint(r) }

// member writes a key and its value. With oneLine, a short object or array shares the key's line.
func (w *yamlWriter) member(indent int, name string, value protocol.JSON, oneLine bool) {
	key := queryScalar(name)
	if len(key) > longestKey {
		w.line(indent, "? "+key)
		key = ""
	}
	if text, ok := inline(value, oneLine); ok {
		w.line(indent, key+": "+text)
		return
	}
	if lines, header := literalBlock(value.Text()); lines != nil {
		w.line(indent, key+": "+header)
		for _, line := range lines {
			w.line(min(len(line), 1)*(indent+2), line)
		}
		return
	}
	w.line(indent, key+":")
	w.block(indent+2, value)
}

// block writes an object or array that is not empty, with a line for each of its parts.
func (w *yamlWriter) block(indent int, value protocol.JSON) {
	for _, member := range members(value) {
		w.member(indent, member.Name, member.Value, true)
	}
	for _, item := range value.Items() {
		switch text, ok := inline(item, true); {
		case ok:
			w.line(indent, "- "+text)
		case item.IsString():
			w.line(indent, "- "+scalar(item.Text(), false))
		case item.IsObject():
			w.dash = true
			w.block(indent+2, item)
		default:
			w.line(indent, "-")
			w.block(indent+2, item)
		}
	}
}

// members returns an object's, of which the last with a name takes the place of the first.
func members(object protocol.JSON) (all []protocol.Member) {
	places := map[string]int{}
	for name, value := range object.Members() {
		name = strings.ToValidUTF8(name, string(utf8.RuneError))
		if at, seen := places[name]; seen {
			all[at].Value = value
		} else {
			places[name], all = len(all), append(all, protocol.M(name, value))
		}
	}
	return all
}

// inline spells a value for one line, unless it reads better on several.
func inline(value protocol.JSON, containers bool) (text string, ok bool) {
	switch {
	case value.IsString():
		lines, _ := literalBlock(value.Text())
		return scalar(value.Text(), false), lines == nil
	case !value.IsObject() && !value.IsArray():
		return string(value), true
	case len(bytes.TrimSpace(value[1:len(value)-1])) == 0:
		return flow(value), true
	case !containers || len(value) > 2*widestFlow:
		return "", false
	}
	text = flow(value)
	return text, len(text) <= widestFlow
}

func flow(value protocol.JSON) string {
	var parts []string
	switch {
	case value.IsString():
		return scalar(value.Text(), true)
	case value.IsObject():
		for _, member := range members(value) {
			parts = append(parts, scalar(member.Name, true)+": "+flow(member.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		for _, item := range value.Items() {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(value)
}

// literalBlock returns the lines and header of a text that has several lines, and can be written as it is.
func literalBlock(text string) (lines []string, header string) {
	body, ended := strings.CutSuffix(text, "\n")
	if !strings.Contains(body, "\n") || !utf8.ValidString(body) || strings.TrimSpace(body) != body {
		return nil, ""
	}
	lines = strings.Split(body, "\n")
	if slices.ContainsFunc(lines, func(line string) bool {
		return strings.ContainsFunc(line, isUnprintable) || strings.HasSuffix(line, " ")
	}) {
		return nil, ""
	}
	if ended {
		return lines, "|"
	}
	return lines, "|-"
}

// scalar spells a text, without quotes only where no version of YAML can take it for anything else.
func scalar(text string, inFlow bool) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	switch {
	case isPlain(text, inFlow):
		return text
	case strings.ContainsAny(text, `"\`) && !strings.ContainsFunc(text, isUnprintable):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // YAML has all of Go's escapes.
}

func isPlain(text string, inFlow bool) bool {
	if text == "" || !isLetter(rune(text[0])) && text[0] != '/' || !endsWell(text) {
		return false
	}
	marks := " _-./@()"
	if !inFlow {
		marks += ":,?!'=&"
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return !isLetter(r) && (r < '0' || r > '9') && !strings.ContainsRune(marks, r) }) &&
		!slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
}

// queryScalar is scalar outside braces, where a query such as .content[0].text | length needs no quotes.
func queryScalar(text string) string {
	plain := len(text) > 1 && text[0] == '.' && isLetter(rune(text[1])) && endsWell(text) && utf8.ValidString(text) && !strings.ContainsFunc(text, isUnprintable) &&
		!strings.EqualFold(text, ".inf") && !strings.EqualFold(text, ".nan")
	if plain {
		return text
	}
	return scalar(text, false)
}

// endsWell reports whether a text without quotes ends where it should.
func endsWell(text string) bool {
	return !strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") && !strings.HasSuffix(text, " ")
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
