package carry

import (
	"slices"
	"strings"
)

// A 7 or an "open" turns up twice by chance, so only the names around such a value can say that two are one thing.
var (
	idWords = strings.Fields("id uuid guid handle token cursor slug ref reference key number num no pid")
	// measureWords name an amount or a state, which is never an id.
	measureWords = strings.Fields(`amount at balance byte cent color colour cost count currency date deadline dollar due duration fee format gram height index kind
		language length level limit max min mode model offset page percent price priority qty quantity region score size state status stock sum
		time timestamp total type unit version weight width year`)
	digestWords = strings.Fields("checksum commit crc digest etag fingerprint hash mac md5 sha sha1 sha256 sha512 signature")
	// The verb in a tool's name says whether it is likely to have made what it returns.
	makingWords  = strings.Fields("add begin book create generate insert issue make new open place plan register reserve save schedule start submit upload")
	readingWords = strings.Fields("check describe fetch find get list lookup query read search show")
	// blankWords say nothing about whose a value is.
	blankWords = strings.Fields(`argument by content data detail info item message output param progress response result structured text the uri value with
		child from other parent source target to
		add cancel check close create created delete fetch find get list make new open read remove set show start stop update
		added booked inserted made opened placed queued saved scheduled started stored submitted`)
)

// name is what the words of a member's or a tool's name say.
type name struct {
	text                string
	id, measure, digest bool
	makes, reads        bool
	// nouns are the words that say whose the value is.
	nouns []string
}

func readName(text string) *name {
	n := &name{text: text}
	all := splitName(text)
	for i, word := range all {
		is := func(list []string) bool {
			return slices.Contains(list, word) || slices.Contains(list, strings.TrimSuffix(word, "s"))
		}
		n.digest = n.digest || is(digestWords)
		if !n.makes && !n.reads {
			n.makes, n.reads = slices.Contains(makingWords, word), slices.Contains(readingWords, word)
		}
		switch {
		case is(idWords):
			n.id = i == len(all)-1
		case is(measureWords):
			n.measure = true
		case !is(blankWords):
			n.nouns = append(n.nouns, strings.TrimSuffix(word, "s"))
		}
	}
	n.measure = n.measure && !n.id
	return n
}

// splitName returns the words of a name in any case convention, in lower case.
func splitName(text string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range text {
		if isCapital(r) && !isCapital(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool { return r < 0x80 && !isLetter(r) && !isDigit(r) })
}

// nameCache reads each name once.
type nameCache map[string]*name

func (c nameCache) read(text string) *name {
	const mostNames, longest = 1 << 14, 100
	text = text[max(len(text)-longest, 0):]
	if c[text] == nil {
		if len(c) == mostNames {
			clear(c)
		}
		c[strings.Clone(text)] = readName(strings.Clone(text))
	}
	return c[text]
}

// setting is where a value stands: under which name, within which member, of which call.
type setting struct{ name, parent, subject *name }

// owner returns the nouns that say whose a value is: those of the nearest name that has any.
func (s setting) owner() []string {
	switch {
	case len(s.name.nouns) > 0:
		return s.name.nouns
	case len(s.parent.nouns) > 0:
		return slices.Concat(s.parent.nouns, s.subject.nouns)
	case len(splitName(s.subject.text)) > 1: // A tool of one word is named by its verb.
		return s.subject.nouns
	}
	return nil
}

func shareWord(a, b []string) bool {
	return slices.ContainsFunc(a, func(word string) bool {
		return slices.ContainsFunc(b, func(other string) bool { return sameNoun(word, other) })
	})
}

// plurals are the endings of a noun and of its plural, less the closing s.
var plurals = [][2]string{{"y", "ie"}, {"f", "ve"}, {"fe", "ve"}, {"x", "xe"}, {"ch", "che"}, {"sh", "she"}, {"s", "sse"}, {"person", "people"}}

func sameNoun(a, b string) bool {
	pluralOf := func(one, many string) bool {
		return slices.ContainsFunc(plurals, func(ending [2]string) bool {
			stem, singular := strings.CutSuffix(one, ending[0])
			other, plural := strings.CutSuffix(many, ending[1])
			return singular && plural && stem == other
		})
	}
	return a == b || pluralOf(a, b) || pluralOf(b, a)
}

// sameThing reports whether the names around two plain values say that they stand for one thing.
func sameThing(a, b setting) bool {
	if a.name.measure || b.name.measure {
		return false
	}
	ofA, ofB := a.owner(), b.owner()
	if a.name.id && b.name.id {
		return len(ofA) == 0 || len(ofB) == 0 || shareWord(ofA, ofB)
	}
	if a.name.id == b.name.id && len(a.name.nouns) > 0 && len(b.name.nouns) > 0 {
		return slices.EqualFunc(a.name.nouns, b.name.nouns, sameNoun)
	}
	// One is an id, or a bare result: it must be of the thing that the other names. A bare count is none.
	counts := func(s setting) bool { return !s.name.id && len(s.name.nouns) == 0 && s.subject.measure }
	named := func(s setting) bool { return s.name.id || len(s.name.nouns) > 0 }
	return (named(a) || named(b)) && !counts(a) && !counts(b) && shareWord(ofA, ofB)
}
