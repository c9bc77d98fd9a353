package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// quantity is an amount of which less is better.
type quantity struct {
	amount float64
	unit   string
}

func milliseconds(d time.Duration) quantity { return quantity{d.Seconds() * 1000, "ms"} }

func megabytes(bytes int64) quantity { return quantity{float64(bytes) / 1e6, "MB"} }

func microseconds(d time.Duration) quantity { return quantity{d.Seconds() * 1e6, "µs"} }

func (q quantity) String() string { return strings.TrimSpace(rounded(q.amount) + " " + q.unit) }

func rounded(amount float64) string {
	if amount >= 100 {
		return fmt.Sprintf("%.0f", amount)
	}
	return fmt.Sprintf("%.3g", amount)
}

// figure is one line of the table.
type figure struct {
	// work is indented where the figure goes with the one before.
	work    string
	ours    quantity
	against string // a peer or a baseline; empty for a fixed limit
	theirs  quantity
	// times is the target for theirs divided by ours. With 0, the figure is only reported.
	times float64
}

// within is a figure whose target is a fixed limit.
func within(work string, ours quantity, limit float64) figure {
	return figure{work, ours, "", quantity{limit, ours.unit}, 1}
}

const tableHead = "| Work | mcploupe | Against | Ratio | Target | |\n|---|--:|---|---|---|---|"

// String is the figure as a row of a Markdown table.
func (f figure) String() string {
	var against, ratio, target, verdict string
	if f.against != "" {
		against, ratio = fmt.Sprint(f.against, ": ", f.theirs), proportion(f.theirs.amount/f.ours.amount)
	}
	if f.times > 0 {
		if target, verdict = proportion(f.times), "met"; f.against == "" {
			target = fmt.Sprint("≤ ", f.theirs)
		} else if f.times < 1 {
			target = "≤ " + target
		}
		if f.ours.amount*f.times > f.theirs.amount {
			verdict = "**short**"
		}
	}
	work := strings.Replace(f.work, "  ", "↳ ", 1)
	return "| " + strings.Join([]string{work, f.ours.String(), against, ratio, target, verdict}, " | ") + " |"
}

// proportion words theirs divided by ours.
func proportion(times float64) string {
	if times < 1 {
		return rounded(1/times) + "× as much"
	}
	return rounded(times) + "× less"
}

// sample is one run's time, and the program's peak memory at its end.
type sample struct {
	took time.Duration
	peak int64
}

// timed returns how long some work took.
func timed(work func() error) (sample, error) {
	start := time.Now()
	err := work()
	return sample{took: time.Since(start)}, err
}

// inTurns is median for several measurements that take turns, so that the machine's moods fall on all alike.
func inTurns(runs int, measures ...func() (sample, error)) ([]sample, error) {
	samples := make([][]sample, len(measures))
	for range runs {
		for i, measure := range measures {
			next, err := measure()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], next)
		}
	}
	middles := make([]sample, len(measures))
	for i, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return cmp.Or(cmp.Compare(a.took, b.took), cmp.Compare(a.peak, b.peak)) })
		middles[i] = all[runs/2]
	}
	return middles, nil
}

// median returns the run of middle duration.
func median(runs int, measure func() (sample, error)) (sample, error) {
	middles, err := inTurns(runs, measure)
	if err != nil {
		return sample{}, err
	}
	return middles[0], nil
}
