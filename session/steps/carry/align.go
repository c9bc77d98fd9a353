package carry

import (
	"slices"
	"strings"

	"mcploupe/session/diff"
)

// replacement is a place where two texts differ.
type replacement struct {
	before, after span
	// name is what the earlier text calls the value. It is set where one word, or one part, took the place of another.
	name   string
	paired bool
}

// pieces are the words of a text and what stands between them, in turns. The first and last are not words, and may be empty.
type pieces struct {
	texts []string
	// starts has one more entry, for the end.
	starts []int
}

func cut(text string, within span, inner []span) (p pieces) {
	add := func(s span) { p.texts, p.starts = append(p.texts, s.in(text)), append(p.starts, s.start) }
	done := within.start
	for _, s := range inner {
		add(span{done, s.start})
		add(s)
		done = s.end
	}
	add(span{done, within.end})
	p.starts = append(p.starts, within.end)
	return p
}

func (p pieces) span(from, to int) span { return span{p.starts[from], p.starts[to]} }

// sameFrame reports whether two texts differ in nothing but their words.
func (p pieces) sameFrame(other pieces) bool {
	if len(p.texts) != len(other.texts) {
		return false
	}
	for i := 0; i < len(p.texts); i += 2 {
		if p.texts[i] != other.texts[i] {
			return false
		}
	}
	return true
}

// align returns the places where two texts of a member differ. A word is taken apart where
// that leaves a part in the place of a part, unless keepWhole says otherwise.
func align(before, after, member string, keepWhole func(word string) bool) (all []replacement) {
	was := cut(before, span{0, len(before)}, slices.Collect(words(before)))
	is := cut(after, span{0, len(after)}, slices.Collect(words(after)))
	pair := func(i, j, count int) {
		for ; count > 0; i, j, count = i+1, j+1, count-1 {
			if was.texts[i] == is.texts[j] {
				continue
			}
			r := replacement{before: was.span(i, i+1), after: is.span(j, j+1), paired: i%2 == 1 && j%2 == 1}
			if r.paired && !keepWhole(was.texts[i]) {
				all = append(all, splitWord(before, after, r)...)
			} else {
				all = append(all, r)
			}
		}
	}
	if was.sameFrame(is) {
		pair(0, 0, len(was.texts))
	} else {
		for _, edit := range diff.Edits(was.texts, is.texts) {
			if count := edit.End - edit.Start; count == edit.ReplEnd-edit.ReplStart {
				pair(edit.Start, edit.ReplStart, count)
			} else {
				all = append(all, replacement{before: was.span(edit.Start, edit.End), after: is.span(edit.ReplStart, edit.ReplEnd)})
			}
		}
	}
	nameReplacements(all, before, member)
	return all
}

func splitWord(before, after string, word replacement) (all []replacement) {
	was, is := cut(before, word.before, parts(before, word.before)), cut(after, word.after, parts(after, word.after))
	if len(was.texts) == 1 || !was.sameFrame(is) {
		return []replacement{word}
	}
	for i := 1; i < len(was.texts); i += 2 {
		if was.texts[i] != is.texts[i] {
			all = append(all, replacement{before: was.span(i, i+1), after: is.span(i, i+1), paired: true})
		}
	}
	return all
}

func nameReplacements(all []replacement, before, member string) {
	for v := range values(before, member) {
		for len(all) > 0 && (!all[0].paired || all[0].before.start < v.start) {
			all = all[1:]
		}
		if len(all) == 0 {
			return
		}
		if all[0].before == v.span {
			all[0].name = v.name
		}
	}
}

// wholeLines widens a span to the lines that it touches.
func wholeLines(text string, s span) span {
	end := len(text)
	if next := strings.IndexByte(text[s.end:], '\n'); next >= 0 {
		end = s.end + next + 1
	}
	return span{strings.LastIndexByte(text[:s.start], '\n') + 1, end}
}
