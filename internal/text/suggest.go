package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Suggestion returns "; did you mean ...?" with the names that are near a mistyped one, or "" if none is.
func Suggestion(typed string, names []string) string { return DidYouMean(NearNames(typed, names)) }

// DidYouMean is Suggestion for names that are known to be near.
func DidYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}

// NearNames returns the few names that a mistyped one may have been meant as, the nearest first.
func NearNames(typed string, names []string) []string {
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
		distance := edlib.OSADamerauLevenshteinDistance(typed, lower)
		if distance <= min(1+len(typed)/6, 3) || len(typed) > 2 && strings.Contains(lower, typed) {
			near = append(near, candidate{name, distance})
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var shown []string
	for _, c := range near {
		if len(shown) < mostShown && !slices.Contains(shown, c.name) {
			shown = append(shown, c.name)
		}
	}
	return shown
}
