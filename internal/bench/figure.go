package main

import (
	"fmt"
	"slices"
	"time"
)

// quantity is an amount of which less is better.
type quantity struct {
	amount float64
	unit   string
}

func milliseconds(d time.Duration) quantity { return quantity{d.Seconds() * 1000, "ms"} }

func megabytes(bytes int64) quantity { return quantity{float64(bytes) / 1e6, "MB"} }

func (q quantity) String() string {
	if q.amount >= 100 || q.amount == float64(int(q.amount)) {
		return fmt.Sprintf("%.0f %s", q.amount, q.unit)
	}
	return fmt.Sprintf("%.3g %s", q.amount, q.unit)
}

// figure is one line of the table.
type figure struct {
	work    string
	ours    quantity
	against string // a peer, a baseline, or "limit"
	theirs  quantity
	// times is the target for theirs divided by ours. With 0, the figure is only reported.
	times float64
}

// within is a figure whose target is a fixed limit.
func within(work string, ours quantity, limit float64) figure {
	return figure{work, ours, "limit", quantity{limit, ours.unit}, 1}
}

func (f figure) String() string {
	ratio, target, verdict := "", "", ""
	if f.ours.amount > 0 && f.theirs.amount > 0 {
		ratio = fmt.Sprintf("%.2fx", f.theirs.amount/f.ours.amount)
	}
	if f.times > 0 {
		target, verdict = fmt.Sprintf("%.3gx", f.times), "met"
		if f.ours.amount*f.times > f.theirs.amount {
			verdict = "SHORT"
		}
	}
	return fmt.Sprintf("%s\t%v\t%s\t%v\t%s\t%s\t%s", f.work, f.ours, f.against, f.theirs, ratio, target, verdict)
}

// sample is one run's time, and the program's peak memory at its end.
type sample struct {
	took time.Duration
	peak int64
}

// median returns the run of middle duration.
func median(runs int, measure func() (sample, error)) (sample, error) {
	samples := make([]sample, runs)
	for i := range samples {
		var err error
		if samples[i], err = measure(); err != nil {
			return sample{}, err
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return int(a.took - b.took) })
	return samples[runs/2], nil
}
