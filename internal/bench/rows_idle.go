package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// idle leaves the inspector alone in each of the ways in which it waits for something, all at once.
func idle(b *bench) ([]figure, error) {
	const settle, watch = 3 * time.Second, 5 * time.Second
	url, stop, err := b.serveHTTP()
	if err != nil {
		return nil, err
	}
	defer stop()
	watched, tapped := filepath.Join(b.dir, "watched"), filepath.Join(b.dir, "tapped.jsonl")
	tap, err := b.startCaller(b.binary, "tap", "--record", tapped, "--", b.server)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tap.end() }()
	_, err = tap.call()
	if err = errors.Join(err, os.Mkdir(watched, 0o700)); err != nil {
		return nil, err
	}

	type idler struct {
		work    string
		process *os.Process
		before  usage
	}
	var idlers []*idler
	for _, way := range []struct {
		work, shows string
		args        []string
	}{
		{fmt.Sprint("Idle for ", watch.Seconds(), " s"), "tool_0000", []string{"--", b.server}},
		{"  over HTTP", "tool_0000", []string{url}},
		{"  with `--watch`", "tool_0000", []string{"--watch", watched, "--", b.server}},
		{"  in the picker", "demo", nil},
		{"  following a tap", "tool_0000", []string{"open", tapped}},
	} {
		c := b.with()
		c.toTools = []step{press(way.shows)}
		s, err := b.start(c, way.args...)
		if err != nil {
			return nil, err
		}
		defer s.end()
		idlers = append(idlers, &idler{work: way.work, process: s.Process()})
	}
	idlers = append(idlers, &idler{work: "  the tap itself", process: tap.cmd.Process})

	time.Sleep(settle)
	for _, i := range idlers {
		if i.before, err = usageOf(i.process); err != nil {
			return nil, err
		}
	}
	time.Sleep(watch)
	var figures []figure
	var cpu time.Duration
	for _, i := range idlers {
		after, err := usageOf(i.process)
		if err != nil {
			return nil, err
		}
		cpu += after.cpu - i.before.cpu
		figures = append(figures, within(i.work, quantity{float64(after.wakeUps - i.before.wakeUps), "wake-ups"}, 0))
	}
	return append(figures, within("  CPU of all these", milliseconds(cpu), 0)), nil
}
