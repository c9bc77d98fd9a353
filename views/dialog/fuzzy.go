package dialog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/sahilm/fuzzy"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// maxMatched is how much of a label is matched, in bytes.
const maxMatched = 512

// Match is an entry that a fuzzy query found.
type Match struct {
	Index int
	// Letters are the offsets in the entry's label that matched, for Mark.
	Letters []int
}

// Filter returns the entries whose label has every word of the query, each as
// letters in order. The best come first: labels that hold the words whole, then
// by score. An empty query keeps all, in order.
func Filter(query string, count int, label func(index int) string) []Match {
	type candidate struct {
		Match
		whole, score int
	}
	candidates := make([]candidate, count)
	for i := range candidates {
		candidates[i].Index = i
	}
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		labels := make([]string, len(candidates))
		for i, c := range candidates {
			text := label(c.Index)
			// The matcher takes a NUL for the end of the text, and can then run past the query.
			labels[i] = strings.ReplaceAll(text[:min(len(text), maxMatched)], "\x00", " ")
		}
		kept := candidates[:0]
		for _, found := range fuzzy.FindNoSort(word, labels) {
			c, letters := candidates[found.Index], found.MatchedIndexes
			if lower := strings.ToLower(found.Str); len(lower) == len(found.Str) && strings.Contains(lower, word) {
				c.whole, letters = c.whole+1, nil
				start := strings.Index(lower, word)
				for at := range word {
					letters = append(letters, start+at)
				}
			}
			c.score, c.Letters = c.score+found.Score, append(c.Letters, letters...)
			kept = append(kept, c)
		}
		candidates = kept
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(b.whole-a.whole, b.score-a.score) })
	matches := make([]Match, len(candidates))
	for i, c := range candidates {
		matches[i] = c.Match
	}
	return matches
}

// Mark makes an untrusted label safe, and draws it in a style with its matched letters marked.
func Mark(theme *views.Theme, style views.Style, label string, letters []int) string {
	var out strings.Builder
	label = label[:min(len(label), 2*maxMatched)]
	draw := func(content string, marked bool) {
		if marked {
			out.WriteString(theme.Match.Render(text.Safe(content)))
		} else {
			out.WriteString(style.Render(text.Safe(content)))
		}
	}
	start, marked := 0, false
	for at := 0; at < len(label) && len(letters) > 0; {
		if now := slices.Contains(letters, at); now != marked {
			draw(label[start:at], marked)
			start, marked = at, now
		}
		cluster, _ := ansi.FirstGraphemeCluster(label[at:], ansi.GraphemeWidth)
		at += max(len(cluster), 1)
	}
	draw(label[start:], marked)
	return out.String()
}
