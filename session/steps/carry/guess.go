package carry

import (
	"iter"
	"slices"
	"strings"

	"mcploupe/protocol/secrets"
)

// With only one run to go by, what varies can only be guessed. These guesses choose what a test asserts, and never give a verdict.
var (
	fleetingWords = strings.Fields(`accessed age ago at cpu created date deadline dice due duration elapsed epoch expire expiry heap latency micro milli modified ms mtime
		nano nonce now port rand random roll rss salt sec second seed since started time timestamp today took ttl updated uptime`)
	chanceWords   = strings.Fields("coin dice now rand random roll shuffle today uptime")
	timeUnits     = strings.Fields("ns us µs ms s sec secs second seconds m min mins minute minutes h hour hours d day days")
	calendarWords = strings.Fields(`Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec January February March April June July August September October November December
		Mon Tue Wed Thu Fri Sat Sun Monday Tuesday Wednesday Thursday Friday Saturday Sunday`)
)

// Word is a word of a text, from the byte at Start up to End.
type Word struct {
	Text       string
	Start, End int
	// MayVary means that it looks like an id, a time or a duration, or is masked.
	MayVary bool
}

// Words yields the words of a line, less a sentence's punctuation.
func Words(line string) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		all := slices.Collect(words(line))
		dated := slices.ContainsFunc(all, func(s span) bool { return slices.Contains(calendarWords, s.in(line)) }) && strings.ContainsFunc(line, isDigit)
		name, inZone := "", false
		for i, s := range all {
			word, next := s.in(line), ""
			if i+1 < len(all) {
				next = all[i+1].in(line)
			}
			varies := dated && (isDigit(rune(word[0])) || slices.Contains(calendarWords, word)) || mayVary(word, name, line[:s.start], next)
			// JavaScript follows a time with the name of its zone.
			inZone = inZone && !strings.Contains(line[all[i-1].end:s.start], ")")
			varies, inZone = varies || inZone, inZone || strings.Contains(word, " GMT") && strings.HasPrefix(line[s.end:], " (")
			if !yield(Word{word, s.start, s.end, varies}) {
				return
			}
			if word != "is" && word != "=" {
				name = word
			}
		}
	}
}

// mayVary judges a word by itself, the word that names it, all the text before it and the word after.
func mayVary(word, name, before, next string) bool {
	const mostDigits, shortestRandom = 6, 8
	if secrets.Masked(word) || len(word) > longestValue {
		return true
	}
	hasDigit := strings.ContainsFunc(word, isDigit)
	if !hasDigit {
		labelled := strings.HasSuffix(strings.TrimRight(before, ` "'*`+"`"), ":") || strings.EqualFold(name, "id")
		return labelled && NameMayVary(name) || len(word) >= shortestRandom && (isHex(word) || secrets.Random(word))
	}
	if strings.HasSuffix(before, "#") || NameMayVary(name) || isTime(word) {
		return true
	}
	if !isNumber(word) {
		return Distinctive(word) || strings.ContainsFunc(word, isLetter) || strings.Contains(word, "/")
	}
	if slices.Contains(timeUnits, next) || len(strings.Trim(word, "-0.")) > mostDigits+strings.Count(word, ".") || len(word) >= len("1000000000") {
		return true
	}
	computed := before == "" && next == "" || strings.HasSuffix(before, " is ") || strings.HasSuffix(before, "= ") || readName(name).measure
	return Distinctive(word) && !computed
}

// NameMayVary reports whether a member or label of this name gives an id, a digest, a time or something left to chance.
func NameMayVary(text string) bool {
	n := readName(text)
	return n.id || n.digest || slices.ContainsFunc(splitName(text), func(word string) bool {
		return slices.Contains(fleetingWords, word) || slices.Contains(fleetingWords, strings.TrimSuffix(word, "s"))
	})
}

// GivesChance reports whether a tool's name says that its results are left to chance, or read a clock.
func GivesChance(tool string) bool {
	return slices.ContainsFunc(splitName(tool), func(word string) bool { return slices.Contains(chanceWords, word) })
}

// InAddress reports whether the value is a segment of a path or a URI.
func (s *Source) InAddress() bool { return strings.HasSuffix(s.Name, " id") }

// Label returns words in lower case that say what the value is, such as "order" and "id". They are untrusted.
func (s *Source) Label() []string {
	at := s.setting
	// The word before a value may be another value, which says nothing.
	if Distinctive(at.name.text) && strings.ContainsFunc(at.name.text, isDigit) || secrets.Masked(at.name.text) {
		at.name = readName("")
	}
	words := splitName(at.name.text)
	if len(at.name.nouns) > 0 {
		return words
	}
	if !at.name.id && !at.name.measure && !slices.Contains(words, "uri") {
		words = []string{"id"}
	}
	owner := at.owner()
	if len(owner) == 0 {
		owner = splitName(at.subject.text)
	}
	return slices.Concat(owner[:min(len(owner), 1)], words)
}
