package secrets

import (
	"bytes"
	"strings"
)

// sighting is a place where a secret seems to be.
type sighting struct {
	start, end int
	secret     *secret
	spelling   string
	// named means that it follows one of the secret's names.
	named bool
}

// search is one pass of an index over some data.
type search struct {
	data   []byte
	inJSON bool
	found  []sighting
	// sawName says that the data has a name under which some secret is masked.
	sawName bool
}

// attempt is the following of a tree from one offset.
type attempt struct {
	*search
	start int
	named bool
}

func (x *index) search(data []byte, inJSON bool) *search {
	s := &search{data: data, inJSON: inJSON}
	try := func(at int) { s.try(&x.root, at, false) }
	x.wide.scan(data, try)
	x.narrow.scan(data, try)
	return s
}

func (s *search) try(tree *node, at int, named bool) {
	if s.data[at] != '\\' || at == 0 || s.data[at-1] != '\\' {
		attempt{s, at, named}.follow(cursor{node: tree}, at, 0)
	}
}

// mostDetours bounds the escapes in a row that stand for no character of a text.
const mostDetours = 32

// follow reads the data on from an offset, both as it stands and through each escape.
func (a attempt) follow(c cursor, at, detours int) {
	var ok bool
	for ; at < len(a.data); at, detours = at+1, 0 {
		char := a.data[at]
		if char == '\\' {
			first := at == a.start
			at = len(a.data) - len(bytes.TrimLeft(a.data[at:], `\`))
			a.followEscape(c, char, at, detours)
			if at == len(a.data) || first && strings.IndexByte(`"'/`, a.data[at]) < 0 {
				return
			}
			char = a.data[at]
		}
		if char == '%' || char == '&' || char == '+' {
			a.followEscape(c, char, at+1, detours)
		}
		if c, ok = c.next(char); !ok {
			return
		}
		a.arrive(c, at+1)
	}
}

func (a attempt) followEscape(c cursor, mark byte, at, detours int) {
	text, width := unescape(mark, a.data[at:])
	switch at += width; {
	case text == "" || detours > mostDetours:
		return
	case text == `\` && c.read > 0:
		a.follow(c, at, detours+1)
	case text == "%" || text == "&" || text == "+" && mark == '\\':
		a.followEscape(c, text[0], at, detours+1) // It was encoded twice.
	}
	var ok bool
	for i := range len(text) {
		if c, ok = c.next(text[i]); !ok {
			return
		}
	}
	a.arrive(c, at)
	a.follow(c, at, 0)
}

// arrive notes the text that ends at a cursor, if one does.
func (a attempt) arrive(c cursor, end int) {
	ended := c.ended()
	if ended == nil || a.inJSON && insideEscape(a.data, a.start) {
		return
	}
	whole := startsWord(a.data, a.start) && (end == len(a.data) || !isAlphanumeric(a.data[end]) || !isAlphanumeric(a.data[end-1]))
	if found := ended.secret; found != nil && (whole || found.reach == anywhere && !a.named) {
		if n := len(a.found); n == 0 || a.found[n-1].secret != found || a.found[n-1].end <= a.start || a.found[n-1].start >= a.start {
			a.found = append(a.found, sighting{a.start, end, found, ended.spelling, a.named})
		}
	}
	if ended.values != nil && whole {
		a.sawName = true
		a.tryAfterName(ended.values, end)
	}
}

// tryAfterName looks for values in what follows a name, past any punctuation and space.
func (s *search) tryAfterName(values *node, at int) {
	const farthest = 64
	for limit := min(at+farthest, len(s.data)); at < limit; at++ {
		s.try(values, at, true)
		if tail := escapeTail(s.data, at); tail > 0 {
			at += tail - 1
		} else if isAlphanumeric(s.data[at]) && !opensBytes(s.data[at:]) {
			return
		}
	}
}

// opensBytes reports whether text starts as a Python string of bytes does.
func opensBytes(text []byte) bool {
	return len(text) > 1 && text[0] == 'b' && (text[1] == '\'' || text[1] == '"')
}

// startsWord allows for an escape such as \n, whose letters are no part of the next word.
func startsWord(data []byte, at int) bool {
	if at == 0 || !isAlphanumeric(data[at-1]) {
		return true
	}
	for _, tail := range []int{len("n"), len("3D"), len("u003d")} {
		if at > tail && escapeTail(data, at-tail) == tail {
			return true
		}
	}
	return false
}

// insideEscape reports whether an offset of valid JSON lies in the middle of an escape.
func insideEscape(data []byte, at int) bool {
	escaped := func(at int) bool { return (at-len(bytes.TrimRight(data[:at], `\`)))%2 == 1 }
	for letter := max(at-len("0000"), 0); letter < at; letter++ {
		if data[letter] == 'u' && escaped(letter) {
			return true
		}
	}
	return escaped(at)
}
