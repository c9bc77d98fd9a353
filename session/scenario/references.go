package scenario

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"mcploupe/protocol"
)

// shortestDistinct is the length from which a value is unlikely to turn up by chance.
const shortestDistinct = 5

// mostCaptures is how many of the latest captures a snapshot is searched for, which keeps an update linear.
const mostCaptures = 1000

// variable is one that a snapshot can refer to.
type variable struct {
	name, text string
	binding
}

// withReferences returns a value with a {{reference}} for each variable that it holds, so that fill gives it back.
// A reference still has to equal its variable when it is compared, so a needless one hides no change in that run.
func (s *scope) withReferences(value protocol.JSON) protocol.JSON {
	var all strings.Builder
	rewrite(value, func(token protocol.JSON, _ bool, _ string) protocol.JSON {
		all.WriteString(token.Display())
		return nil
	})
	var variables []variable
	for _, name := range slices.Concat(s.given, s.captured[max(len(s.captured)-mostCaptures, 0):]) {
		held := s.get(name)
		if text := held.value.Display(); text != "" && (held.value.IsString() || held.value.Kind() == protocol.NumberKind) && strings.Contains(all.String(), text) {
			variables = append(variables, variable{name, text, held})
		}
	}
	slices.SortStableFunc(variables, func(a, b variable) int { return cmp.Or(len(b.text)-len(a.text), b.since-a.since) })
	return rewrite(value, func(token protocol.JSON, isName bool, after string) protocol.JSON {
		written := token.Display()
		for _, v := range variables {
			if v.text == written && v.value.Kind() == token.Kind() && (v.distinct() || !isName && v.goesBy(after)) {
				return protocol.String("{{" + v.name + "}}")
			}
		}
		if template := referWithin(written, variables); token.IsString() && template != written {
			return protocol.String(template)
		}
		return token
	})
}

func (v variable) distinct() bool { return len(v.text) >= shortestDistinct }

// goesBy reports whether a short value that follows a name is the variable's: the name is an id's, or the one that it was captured from.
func (v variable) goesBy(name string) bool {
	lower := strings.ToLower(name)
	isID := lower == "id" || lower == "ids" || strings.HasSuffix(lower, "_id") || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
	return name != "" && (isID || strings.EqualFold(name, v.name) || strings.HasSuffix(v.query, "."+name))
}

// referWithin escapes a text, and puts references for the variables that are whole words of it.
func referWithin(text string, variables []variable) string {
	present := slices.DeleteFunc(slices.Clone(variables), func(v variable) bool { return v.text == text || !strings.Contains(text, v.text) })
	var out strings.Builder
	literal := 0
	for at := 0; at < len(text) && len(present) > 0; at++ {
		for _, v := range present {
			if strings.HasPrefix(text[at:], v.text) && v.standsAt(text, at) {
				out.WriteString(Escape(text[literal:at]) + "{{" + v.name + "}}")
				literal = at + len(v.text)
				at = literal - 1
				break
			}
		}
	}
	return out.String() + Escape(text[literal:])
}

// standsAt reports whether the variable's text, which is at an offset, is there as the variable.
func (v variable) standsAt(text string, at int) bool {
	const longestName = 64
	joins := func(at int) bool { return at >= 0 && at < len(text) && isWordByte(text[at]) && text[at] != '_' }
	if joins(at-1) || joins(at+len(v.text)) {
		return false
	}
	before := strings.TrimRight(text[max(at-longestName, 0):at], ` "':=/`)
	name := before[strings.LastIndexFunc(before, func(r rune) bool { return r < unicode.MaxASCII && !isWordByte(byte(r)) })+1:]
	return v.distinct() || strings.HasSuffix(before, "#") || v.goesBy(name)
}
