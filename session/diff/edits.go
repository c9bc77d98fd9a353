package diff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Edits returns the replacements that turn old into fresh. The library gives up on aligning
// after about a hundred, so long lists are first cut at entries that each has just once.
func Edits(old, fresh []string) []lcs.Diff {
	const short = 100
	if len(old)+len(fresh) <= short {
		return lcs.DiffLines(old, fresh)
	}
	var all []lcs.Diff
	var from anchor
	for _, to := range append(anchors(old, fresh), anchor{len(old), len(fresh)}) {
		if was, is := old[from.old:to.old], fresh[from.fresh:to.fresh]; !slices.Equal(was, is) {
			for _, edit := range lcs.DiffLines(was, is) {
				all = append(all, lcs.Diff{
					Start: from.old + edit.Start, End: from.old + edit.End,
					ReplStart: from.fresh + edit.ReplStart, ReplEnd: from.fresh + edit.ReplEnd,
				})
			}
		}
		from = anchor{to.old + 1, to.fresh + 1}
	}
	return all
}

// anchor is the two indexes of one entry.
type anchor struct{ old, fresh int }

// anchors returns the longest run of unique entries that both lists have in the same order.
func anchors(old, fresh []string) []anchor {
	type link struct {
		anchor
		before *link
	}
	inOld, inFresh := uniqueIndexes(old), uniqueIndexes(fresh)
	// ends[n] is the earliest end of a run of n+1 entries.
	var ends []*link
	for i, entry := range old {
		j, shared := inFresh[entry]
		if !shared || j < 0 || inOld[entry] < 0 {
			continue
		}
		next := &link{anchor: anchor{i, j}}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].fresh > j })
		if n > 0 {
			next.before = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	run := make([]anchor, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = ends[n].anchor
		if n > 0 {
			ends[n-1] = ends[n].before
		}
	}
	return run
}

// uniqueIndexes maps each entry to its index, or to -1 if it repeats.
func uniqueIndexes(entries []string) map[string]int {
	indexes := make(map[string]int, len(entries))
	for i, entry := range entries {
		if _, repeats := indexes[entry]; repeats {
			i = -1
		}
		indexes[entry] = i
	}
	return indexes
}
