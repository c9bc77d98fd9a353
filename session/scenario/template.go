package scenario

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	"mcploupe/protocol"
)

// IsName reports whether a text can name a variable, both in a {{reference}} and as $name in a query.
func IsName(name string) bool {
	return name != "" && !isDigit(name[0]) && strings.IndexFunc(name, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) }) < 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return isDigit(b) || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b == '_'
}

// Escape returns a text as it is written where references are filled in, so that it stands for itself.
func Escape(text string) string { return strings.ReplaceAll(text, "{{", "{{{{") }

// piece is a part of a text: literal text, or the reference to a name.
type piece struct {
	text, name string
	// broken marks two braces that start no reference.
	broken bool
}

func pieces(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for text != "" {
			next, size := firstPiece(text)
			if !yield(next) {
				return
			}
			text = text[size:]
		}
	}
}

func firstPiece(text string) (first piece, size int) {
	switch at := strings.Index(text, "{{"); {
	case at < 0:
		return piece{text: text}, len(text)
	case at > 0:
		return piece{text: text[:at]}, at
	case strings.HasPrefix(text, "{{{{"):
		return piece{text: "{{"}, 4
	case strings.HasPrefix(text, "{{{"):
		return piece{text: "{"}, 1
	}
	end := 2 + strings.IndexAny(text[2:], "{}")
	if name := strings.TrimSpace(text[2:max(end, 2)]); IsName(name) && strings.HasPrefix(text[end:], "}}") {
		return piece{text: text[:end+2], name: name}, end + 2
	}
	return piece{text: "{{", broken: true}, 2
}

// wholeReference returns the name if a text is one reference and nothing else.
func wholeReference(text string) string {
	if first, size := firstPiece(text); size == len(text) {
		return first.name
	}
	return ""
}

// scope is the variables at a moment of a run. A copy keeps that moment's values.
type scope struct {
	history map[string][]binding
	// given names the variables of the start, and captured each capture so far, in order.
	given, captured []string
}

type binding struct {
	// since counts the captures up to this one.
	since int
	value protocol.JSON
	// query is what captured the value. It is empty for a variable that was given.
	query string
}

func newScope(vars Vars) scope {
	s := scope{history: map[string][]binding{}, given: slices.Sorted(maps.Keys(vars))}
	for name, value := range vars {
		s.history[name] = []binding{{value: value}}
	}
	return s
}

func (s *scope) set(name string, value protocol.JSON, query string) {
	s.captured = append(s.captured, name)
	s.history[name] = append(s.history[name], binding{len(s.captured), value, query})
}

// get returns the zero binding for a name that has no value.
func (s *scope) get(name string) binding {
	all := s.history[name]
	if count := sort.Search(len(all), func(i int) bool { return all[i].since > len(s.captured) }); count > 0 {
		return all[count-1]
	}
	return binding{}
}

// object returns some variables as the members of an object.
func (s *scope) object(names []string) protocol.JSON {
	members := make([]protocol.Member, len(names))
	for i, name := range names {
		members[i] = protocol.M(name, s.get(name).value)
	}
	return protocol.Object(members...)
}

// fillText puts values in the place of references. One to an unknown name stays as it is.
func (s *scope) fillText(text string) string {
	var out strings.Builder
	for piece := range pieces(text) {
		if value := s.get(piece.name).value; value != nil {
			out.WriteString(value.Display())
		} else {
			out.WriteString(piece.text)
		}
	}
	return out.String()
}

// fill is fillText for the strings and names of JSON. A string that is one reference becomes the value, of whatever type.
func (s *scope) fill(template protocol.JSON) protocol.JSON {
	if !bytes.Contains(template, []byte("{{")) {
		return template
	}
	return rewrite(template, func(token protocol.JSON, isName bool, _ string) protocol.JSON {
		if !token.IsString() || !bytes.Contains(token, []byte("{{")) {
			return token
		}
		if value := s.get(wholeReference(token.Text())).value; value != nil && !isName {
			return value
		}
		return protocol.String(s.fillText(token.Text()))
	})
}

// rewrite replaces each string, name and number of valid JSON. It tells replace the latest name before the token.
func rewrite(data protocol.JSON, replace func(token protocol.JSON, isName bool, after string) protocol.JSON) protocol.JSON {
	out, name := make(protocol.JSON, 0, len(data)), ""
	for at := 0; at < len(data); {
		end := at + 1
		switch first := data[at]; {
		case first == '"':
			end = protocol.StringEnd(data, at)
		case first == '-' || isDigit(first):
			end = len(data) - len(bytes.TrimLeft(data[at:], "+-.eE0123456789"))
		default:
			out, at = append(out, first), end
			continue
		}
		token := data[at:end]
		isName := bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":"))
		out, at = append(out, replace(token, isName, name)...), end
		if isName {
			name = token.Text()
		}
	}
	return out
}
