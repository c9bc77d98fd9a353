package cli

import (
	"cmp"
	"slices"
	"strings"
)

// suggestion returns "; did you mean ...?" with the names that are near a mistyped one, or "" if none is.
func suggestion(typed string, names []string) string { return didYouMean(nearNames(typed, names)) }

func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}

// nearNames returns the few names that a mistyped one may have been meant as, the nearest first.
func nearNames(typed string, names []string) []string {
	const mostShown, longestCompared = 3, 256
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	typed = strings.ToLower(typed)
	for _, name := range names {
		if len(name) > longestCompared || len(typed) > longestCompared {
			continue
		}
		lower := strings.ToLower(name)
		distance := editDistance([]rune(typed), []rune(lower))
		if distance <= min(1+len(typed)/6, 3) || len(typed) > 2 && strings.Contains(lower, typed) {
			near = append(near, candidate{name, distance})
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var shown []string
	for _, c := range near[:min(len(near), mostShown)] {
		shown = append(shown, c.name)
	}
	return shown
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
