package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// manyTasks moves over a board of running tasks, each polled once a second, beside the same keys on an idle screen.
func manyTasks(b *bench) ([]figure, error) {
	const count, presses = 1000, 151
	quiet, err := b.inSession(b.ours, func(s *session) (sample, error) {
		took, err := s.keyToPaint(31)
		return sample{took: took}, err
	})
	if err != nil {
		return nil, err
	}

	file, recorded := filepath.Join(b.dir, "tasks.jsonl"), b.ours
	recorded.command = []string{b.binary, "--record", file, "--"}
	s, err := b.open(recorded, fmt.Sprint("tasks=", count))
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
		{"Key to paint among 1,000 polled tasks", milliseconds(busy), "idle screen", milliseconds(quiet.took), 0.67},
		within("  CPU", quantity{(after.cpu - before.cpu).Seconds() / seconds, "cores"}, 0.25),
		within("  time between a task's polls", quantity{seconds * 1000 * count / float64(max(last-first, 1)), "ms"}, 1200),
	}, nil
}
