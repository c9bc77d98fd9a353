package export

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
	"mcploupe/session/steps/carry"
)

// guesser tells which values are likely to be the same in another run.
type guesser struct {
	// made holds the values that the server made and the client used. They vary, however they look.
	made map[string]bool
	// madeAs holds the captured ones, each after the name under which it came.
	madeAs map[[2]string]bool
	// typed holds the words that the client wrote itself, and old times. They stay, however they look.
	typed map[string]bool
}

// noteTyped takes in a template that the client sends.
func (g *guesser) noteTyped(sent protocol.JSON) {
	for leaf := range diff.Leaves(sent) {
		for line := range strings.Lines(leaf.Value.Display()) {
			for word := range carry.Words(line) {
				if carry.Distinctive(word.Text) && !secrets.Masked(word.Text) {
					g.typed[strings.Clone(word.Text)] = true
				}
			}
		}
	}
}

// noteOldTimes takes the times of a result that lie long before its session for data, which stays, and not for readings of a clock.
func (g *guesser) noteOldTimes(document protocol.JSON, began time.Time) {
	const long, longestRead = 400 * 24 * time.Hour, 4 << 10
	if len(document) > longestRead {
		return
	}
	for leaf := range diff.Leaves(document) {
		for word := range carry.Words(leaf.Value.Text()) {
			if carry.IsBefore(word.Text, began.Add(-long)) {
				g.typed[word.Text] = true
			}
		}
	}
}

// words returns those of a line. One of an address varies if a part of it does.
func (g *guesser) words(line string) []carry.Word {
	words := slices.Collect(carry.Words(line))
	for i := range words {
		word := &words[i]
		parts := strings.FieldsFunc(word.Text, func(r rune) bool { return strings.ContainsRune("/=&?:#", r) })
		made := slices.ContainsFunc(append(parts, word.Text), func(part string) bool { return g.made[part] })
		word.MayVary = made || word.MayVary && !g.typed[word.Text]
	}
	return words
}

func mayVary(word carry.Word) bool { return word.MayVary }

func (g *guesser) textVaries(text string) bool {
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(g.words(line), mayVary) {
			return true
		}
	}
	return false
}

// keyVaries reports whether the name of a member is itself an id. A name such as line1 or sha256 is none.
func (g *guesser) keyVaries(name string) bool {
	const longestPlain = 7
	return (len(name) > longestPlain || strings.ContainsAny(name, "-_") || isDigits(name) || g.made[name]) && g.textVaries(name)
}

// stable reports whether nothing varies in the value of a member.
func (g *guesser) stable(n *node, member string) bool {
	switch value := n.value; {
	case value.IsObject() || value.IsArray() || len(n.segments()) > 0:
		return !slices.ContainsFunc(n.segments(), func(s segment) bool {
			if s.index == byName {
				return g.keyVaries(s.name) || !g.stable(n.child(s), s.name)
			}
			return !g.stable(n.child(s), member)
		})
	case !value.IsString() && value.Kind() != protocol.NumberKind:
		return true
	case carry.NameMayVary(member) && !g.typed[value.Display()] || g.madeAs[[2]string{member, value.Display()}]:
		return false
	case !value.IsString() && !carry.NameMayVary(member) && member != "" && len(value) <= len("999"):
		// A small number that equals some id is most likely a count.
		return true
	}
	return !g.textVaries(n.value.Display())
}

// quotesID reports whether an answer has a value that looks random, and that its question had too.
func (g *guesser) quotesID(answer, question protocol.JSON) bool {
	for leaf := range diff.Leaves(answer.Get("content")) {
		if text := leaf.Value.Text(); carry.Distinctive(text) && secrets.Random(text) && !g.typed[text] && bytes.Contains(question, []byte(text)) {
			return true
		}
	}
	return false
}

// stableStart returns the first words of a text, up to one that may vary.
func stableStart(text string) string {
	const longest = 60
	line, _, _ := strings.Cut(text, "\n")
	end := 0
	for word := range carry.Words(line) {
		if word.MayVary || word.End > longest || isDigits(word.Text) {
			break
		}
		end = word.End
	}
	return line[:end]
}
