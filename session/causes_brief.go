package session

import (
	"cmp"
	"slices"

	"mcploupe/internal/text"
)

// Empty reports whether there is nothing to show.
func (c Causes) Empty() bool { return len(c.Lines) == 0 && len(c.Findings) == 0 }

// Headline returns the line that most likely names the cause, if any does: the lead of the
// last stack trace, or else the first error. A line from after the call's end is the last resort.
func (c Causes) Headline() (CauseLine, bool) {
	if at := c.headline(); at >= 0 {
		return c.Lines[at], true
	}
	return CauseLine{}, false
}

func (c Causes) headline() int {
	best, bestRank := -1, 0
	for i, line := range c.Lines {
		rank := 1
		if line.Lead {
			rank += 2
		}
		if !line.Late {
			rank++
		}
		if line.Error && (rank > bestRank || rank == bestRank && line.Lead) {
			best, bestRank = i, rank
		}
	}
	return best
}

// Doubt says why the lines may not be the call's own. It is empty if nothing suggests so.
func (c Causes) Doubt() string {
	if c.Overlapping == 0 {
		return ""
	}
	if c.Overlapping == 1 {
		return "Another call was running too, so these lines may belong to it."
	}
	return text.Count(c.Overlapping, "other call") + " were running too, so these lines may belong to them."
}

// Brief returns the most telling lines that fit so many rows, in order: the errors, what surrounds them,
// and the first and last lines. Each gap takes a row, which the caller fills from Skipped. height gives
// the rows that a line takes, and nil means one. The most telling line is returned even if it does not fit.
func (c Causes) Brief(rows int, height func(CauseLine) int) []CauseLine {
	const mostGaps = 8
	chosen := make([]bool, len(c.Lines))
	var best []bool
	// joined reports whether nothing is left out between a line and the one before, either of which may be past an end.
	joined := func(i int) bool {
		return (i == 0 || chosen[i-1]) && (i == len(chosen) || chosen[i] && c.Lines[i].Skipped == 0)
	}
	// The rows are counted as if each line had a gap before it and one followed the last, less the gaps that are closed.
	used := 1
	for n, i := range c.byImportance() {
		chosen[i] = true
		used += 2
		if height != nil {
			used += height(c.Lines[i]) - 1
		}
		for _, side := range []int{i, i + 1} {
			if joined(side) {
				used--
			}
		}
		// Later lines may close a gap, so the last that fitted is only known once the rows are well overrun.
		if used <= rows || n == 0 {
			best = slices.Clone(chosen)
		} else if used > rows+mostGaps {
			break
		}
	}
	// A gap of one line would take that line's own row.
	for i := range best {
		alone := !best[i] && (i == 0 || best[i-1]) && (i+1 == len(best) || best[i+1] && c.Lines[i+1].Skipped == 0)
		if alone && c.Lines[i].Skipped == 0 && (height == nil || height(c.Lines[i]) == 1) {
			best[i] = true
		}
	}
	return c.only(best)
}

// only returns the chosen lines, each with the count of those that are left out before it.
func (c Causes) only(chosen []bool) (lines []CauseLine) {
	skipped := 0
	for i, line := range c.Lines {
		if !chosen[i] {
			skipped += line.Skipped + 1
			continue
		}
		line.Skipped += skipped
		lines, skipped = append(lines, line), 0
	}
	if skipped > 0 {
		lines = append(lines, CauseLine{Skipped: skipped})
	}
	return lines
}

// byImportance orders the places of the lines by their distance from an error or, outside a stack trace, from either end.
func (c Causes) byImportance() []int {
	// A line counts for more the fewer steps it is from one of those. What follows an error is nearer than what precedes it.
	const step, stepBack = 2, 3
	count := len(c.Lines)
	order, distance := make([]int, count), slices.Repeat([]int{stepBack * (count + 1)}, count)
	for i, line := range c.Lines {
		order[i] = i
		if line.Error {
			distance[i] = 1
		}
	}
	if headline := c.headline(); headline >= 0 {
		distance[headline] = 0
	}
	for i := 1; i < count; i++ {
		distance[i] = min(distance[i], distance[i-1]+step)
	}
	for i := count - 2; i >= 0; i-- {
		distance[i] = min(distance[i], distance[i+1]+stepBack)
	}
	for i, line := range c.Lines {
		if !line.InTrace {
			distance[i] = min(distance[i], step*(1+min(i, count-1-i)))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	return order
}

// Text returns Brief as plain lines, with its gaps and the call's end marked. They are untrusted.
func (c Causes) Text(rows int) (lines []string) {
	late := false
	for _, line := range c.Brief(rows, nil) {
		if line.Skipped > 0 {
			lines = append(lines, "... "+text.Count(line.Skipped, "more line"))
		}
		if line.Late && !late {
			lines, late = append(lines, "("+AfterTheReply+")"), true
		}
		switch {
		case line.Seq == 0:
		case line.Kind == StderrEntry:
			lines = append(lines, line.Text)
		default:
			lines = append(lines, line.Label()+": "+line.Text)
		}
	}
	return lines
}

// AfterTheReply introduces the first line that is Late.
const AfterTheReply = "just after the call ended"
