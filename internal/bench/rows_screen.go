package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// twice is the target against a peer where no higher one is set.
const twice = 2

// twoFrames is the limit, in milliseconds, for answering a key.
const twoFrames = 33

// beside compares the time and the memory of two samples.
func beside(work string, ours sample, peer string, theirs sample, sooner, smaller float64) []figure {
	return []figure{
		{work, milliseconds(ours.took), peer, milliseconds(theirs.took), sooner},
		{"  memory", megabytes(ours.peak), peer, megabytes(theirs.peak), smaller},
	}
}

func launch(b *bench) ([]figure, error) {
	ours, ourErr := b.timeLaunch(b.ours)
	theirs, theirErr := b.timeLaunch(b.inspector)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return nil, err
	}
	return beside("Launch to tools on screen", ours, b.inspector.name, theirs, 10, 3), nil
}

const (
	floodRate  = 10_000
	floodCount = 150_000
)

// underFlood returns the time from key to paint, and the cores that the client used meanwhile.
func underFlood(s *session) (time.Duration, quantity, error) {
	start := time.Now()
	before, beforeErr := usageOf(s.Process())
	took, err := s.keyToPaint(31)
	after, afterErr := usageOf(s.Process())
	return took, quantity{(after.cpu - before.cpu).Seconds() / time.Since(start).Seconds(), "cores"}, errors.Join(err, beforeErr, afterErr)
}

func flood(b *bench) ([]figure, error) {
	settings := []string{fmt.Sprint("rate=", floodRate), fmt.Sprint("count=", floodCount)}
	peer, err := b.open(b.inspector, settings...)
	if err != nil {
		return nil, err
	}
	theirs, theirCores, err := underFlood(peer)
	peer.end()
	if err != nil {
		return nil, err
	}

	file := filepath.Join(b.dir, "flood.jsonl")
	s, err := b.open(b.with("--record", file, "--"), settings...)
	if err != nil {
		return nil, err
	}
	defer s.end()
	over := time.Now().Add(floodCount / floodRate * time.Second)
	ours, cores, err := underFlood(s)
	if err != nil {
		return nil, err
	}
	time.Sleep(time.Until(over) + time.Second) // a client that falls behind counts as dropping
	recording, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return []figure{
		{"Key to paint at 10,000 messages a second", milliseconds(ours), b.inspector.name, milliseconds(theirs), 4},
		{"  CPU", cores, b.inspector.name, theirCores, 0},
		within("  CPU", cores, 0.25),
		within("  dropped", quantity{float64(floodCount - bytes.Count(recording, []byte(`"flood `))), "messages"}, 0),
	}, nil
}

func mediumResult(b *bench) ([]figure, error) {
	ours, ourErr := b.timeResult(b.ours, "bytes=2000000")
	theirs, theirErr := b.inspector2MB()
	if err := errors.Join(ourErr, theirErr); err != nil {
		return nil, err
	}
	return beside("2 MB result on screen", ours, b.inspector.name, theirs, 40, 10), nil
}

func hugeResult(b *bench) ([]figure, error) {
	theirs, err := b.inspector2MB()
	if err != nil {
		return nil, err
	}
	var figures []figure
	for _, shape := range []struct{ name, setting string }{{"text", "bytes=20000000"}, {"JSON", "items=270000"}} {
		ours, err := b.inSession(b.ours, showScrollSearch, shape.setting)
		if err != nil {
			return figures, err
		}
		figures = append(figures,
			figure{"20 MB of " + shape.name + ": show, scroll, search", milliseconds(ours.took), b.inspector.name + ", 2 MB", milliseconds(theirs.took), 5},
			within("  memory", megabytes(ours.peak), 200))
	}
	return figures, nil
}

// showScrollSearch calls the tool, goes to the result's end and back, and finds a text near the end.
func showScrollSearch(s *session) (sample, error) {
	shown, err := s.call()
	if err != nil {
		return sample{}, err
	}
	used, err := s.do(
		press("LASTLINE of all", "G"),
		press("FIRSTLINE", "g"),
		press("LASTLINE of all", append(strings.Split("/LASTLINE", ""), "enter")...))
	return sample{shown.took + used.took, used.peak}, err
}

func manyTools(b *bench) ([]figure, error) {
	const many = "tools=5000"
	ours, ourErr := b.timeLaunch(b.ours, many)
	theirs, theirErr := b.timeLaunch(b.inspector, many)
	key, keyErr := b.inSession(b.ours, func(s *session) (sample, error) {
		took, err := s.keyToPaint(11)
		return sample{took: took}, err
	}, many)
	find, findErr := b.inSession(b.ours, func(s *session) (sample, error) {
		return s.do(press("About number 4999", strings.Split("/4999", "")...))
	}, many)
	if err := errors.Join(ourErr, theirErr, keyErr, findErr); err != nil {
		return nil, err
	}
	return append(beside("Launch to 5,000 tools on screen", ours, b.inspector.name, theirs, 0, 0),
		within("  key to paint", milliseconds(key.took), twoFrames),
		within("  find the last, in five keys", milliseconds(find.took), 5*twoFrames)), nil
}
