package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const taskCount = 1000

// manyTasks moves over a board of running tasks, each polled once a second, beside the same keys on an idle screen.
func manyTasks(b *bench) ([]figure, error) {
	quiet, err := b.inSession(b.ours, func(s *session) (sample, error) {
		took, err := s.keyToPaint(31)
		return sample{took: took}, err
	})
	if err != nil {
		return nil, err
	}

	const work = "Key to paint among 1,000 polled tasks"
	setting := fmt.Sprint("tasks=", taskCount)
	figures, err := b.amongTasks(work, quiet, "--", b.server, setting)
	if err != nil {
		return nil, err
	}
	url, stop, err := b.serveHTTP(setting)
	if err != nil {
		return nil, err
	}
	defer stop()
	more, err := b.amongTasks(work+", over HTTP", quiet, url)
	return append(figures, more...), err
}

func (b *bench) amongTasks(work string, quiet sample, target ...string) ([]figure, error) {
	const presses = 151
	file := filepath.Join(b.dir, "tasks.jsonl")
	defer os.Remove(file)
	s, err := b.start(b.with("--record", file), target...)
	if err != nil {
		return nil, err
	}
	defer s.end()
	if _, err := s.do(press("No tasks yet", "5"), press("step 2", "L")); err != nil {
		return nil, err
	}
	polls := func() (int, error) {
		recording, err := os.ReadFile(file)
		return bytes.Count(recording, []byte(`"tasks/get"`)), err
	}
	first, firstErr := polls()
	start := time.Now()
	before, beforeErr := usageOf(s.Process())
	busy, err := s.alternate(presses, press("▸ task t0998", "down"), press("▸ task t0999", "up"))
	after, afterErr := usageOf(s.Process())
	seconds := time.Since(start).Seconds()
	last, lastErr := polls()
	if err := errors.Join(firstErr, beforeErr, err, afterErr, lastErr); err != nil {
		return nil, err
	}
	return []figure{
		// A key waits for the next drawn frame, so medians of the same speed differ by chance.
		{work, milliseconds(busy), "idle screen", milliseconds(quiet.took), 0.67},
		within("  CPU", quantity{(after.cpu - before.cpu).Seconds() / seconds, "cores"}, 0.25),
		within("  time between a task's polls", quantity{seconds * 1000 * taskCount / float64(max(last-first, 1)), "ms"}, 1200),
	}, nil
}
