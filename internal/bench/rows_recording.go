package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

const longSessionFrames = 1_000_000

// longRecording returns a recording of a million frames that breaks no rule, and the time
// of grep -c over it, which is the yardstick for work on the whole. It is written on first use.
func (b *bench) longRecording() (path string, grep time.Duration, err error) {
	path = filepath.Join(b.dir, "long.jsonl")
	if _, err := os.Stat(path); err != nil {
		if err := writeLongSession(path, longSessionFrames); err != nil {
			return "", 0, err
		}
	}
	middle, err := median(3*b.runs, b.printing("", "grep", "-c", protocol.CallTool, path))
	return path, middle.took, err
}

// inGreps is a figure whose target is a number of greps; with none, it is only reported.
func inGreps(work string, took, grep time.Duration, greps float64) figure {
	f := figure{work, milliseconds(took), "grep -c", milliseconds(grep), 0}
	if greps > 0 {
		f.times = 1 / greps
	}
	return f
}

func checkRecording(b *bench) ([]figure, error) {
	path, grep, err := b.longRecording()
	if err != nil {
		return nil, err
	}
	ours, err := median(b.runs, b.printing(fmt.Sprint(longSessionFrames, " frames"), b.binary, "check", "--strict", "--ignore", "end-missing,reply-missing", path))
	return []figure{inGreps("`check` the recording with every rule", ours.took, grep, 40)}, err
}

func logRecording(b *bench) ([]figure, error) {
	path, grep, err := b.longRecording()
	if err != nil {
		return nil, err
	}
	middles, err := inTurns(b.runs, b.printing("tools/call", b.binary, "log", path), b.printing("tools/call", b.binary, "log", "--filter", sought, path))
	if err != nil {
		return nil, err
	}
	return []figure{inGreps("`log` the recording to a pipe", middles[0].took, grep, 0), inGreps("  with a text filter", middles[1].took, grep, 0)}, nil
}

// sought is a text in the arguments of one call, near the end.
const sought = "warehouse_400004"

// visit is the times of one visit to the long recording.
type visit struct{ first, indexed, filtered, rewound, stepped sample }

func openRecording(b *bench) ([]figure, error) {
	path, grep, err := b.longRecording()
	if err != nil {
		return nil, err
	}
	var v visit
	// Each run visits once, and the other measures pick their times from that visit.
	pick := func(part *sample) func() (sample, error) { return func() (sample, error) { return *part, nil } }
	middles, err := inTurns(b.runs, func() (first sample, err error) {
		v, err = b.visit(path)
		return v.first, err
	}, pick(&v.indexed), pick(&v.filtered), pick(&v.rewound), pick(&v.stepped))
	if err != nil {
		return nil, err
	}
	v = visit{middles[0], middles[1], middles[2], middles[3], middles[4]}
	opening := []figure{
		inGreps("Open a recording of 1,000,000 frames: first screen", v.first.took, grep, 2),
		inGreps("  all indexed and checked, with a progress bar", v.indexed.took, grep, 15),
		within("  memory, after filtering and rewinding too", megabytes(v.stepped.peak), 200),
	}
	filtering := []figure{inGreps("Text filter over the recording", v.filtered.took, grep, 3)}
	if mcpsnoop, found := onPath("mcpsnoop"); found {
		theirs, err := b.visitSnoop(mcpsnoop, path)
		if err != nil {
			return nil, err
		}
		opening = append(opening, beside("  all indexed", v.indexed, "mcpsnoop", theirs.indexed, twice, twice)...)
		filtering = append(filtering, figure{"  the same", milliseconds(v.filtered.took), "mcpsnoop", milliseconds(theirs.filtered.took), twice})
	}
	return append(append(opening, filtering...),
		within("Rewind in the recording", milliseconds(v.rewound.took), twoFrames),
		within("  a step back or on", milliseconds(v.stepped.took), twoFrames)), nil
}

func (b *bench) visit(path string) (v visit, err error) {
	c := b.with("open")
	c.toTools = []step{press("tools/call")}
	s, err := b.start(c, path)
	if err != nil {
		return v, err
	}
	defer s.end()
	v.first = s.launch
	if v.indexed, err = s.do(press("indexing"), press(fmt.Sprint("recording, ", longSessionFrames, " frames"))); err != nil {
		return v, err
	}
	v.indexed.took = time.Since(s.started)
	if _, err = s.do(press("following", "4"), press("enter keep", "/")); err != nil {
		return v, err
	}
	if v.filtered, err = s.paste(sought, press("1 match")); err != nil {
		return v, err
	}
	if _, err = s.do(press("/ filter", "enter")); err != nil {
		return v, err
	}
	if v.rewound, err = s.do(press("REWOUND", "w")); err != nil {
		return v, err
	}
	var at int
	_, place, _ := strings.Cut(s.Screen(), "frame ")
	if _, err = fmt.Sscan(place, &at); err != nil {
		return v, fmt.Errorf("reading where the rewind stands: %w", err)
	}
	took, err := s.alternate(11, press(fmt.Sprint("frame ", at-1, " of"), "<"), press(fmt.Sprint("frame ", at, " of"), ">"))
	used, usageErr := usageOf(s.Process())
	v.stepped = sample{took, used.peak}
	return v, errors.Join(err, usageErr)
}

// paste returns the time from pasting a text to the end of a step.
func (s *session) paste(text string, then step) (sample, error) {
	return timed(func() error {
		pasteErr := s.Paste(text)
		_, err := s.do(then)
		return errors.Join(pasteErr, err)
	})
}

// visitSnoop opens the same frames in mcpsnoop, once, since that takes long.
func (b *bench) visitSnoop(mcpsnoop, recording string) (v visit, err error) {
	path := filepath.Join(b.dir, "snoop.jsonl")
	defer os.Remove(path)
	if err := writeSnoopSession(path, recording); err != nil {
		return v, err
	}
	s, err := b.start(client{name: "mcpsnoop", command: []string{mcpsnoop, "open"}, toTools: []step{press("orders")}}, path)
	if err != nil {
		return v, err
	}
	defer s.end()
	v.indexed = s.launch
	if _, err = s.do(press("tools/call", "enter"), press("match", "/")); err != nil {
		return v, err
	}
	v.filtered, err = s.paste(sought, press(fmt.Sprint(" 1/", longSessionFrames-1, " match")))
	return v, err
}

func writeSnoopSession(path, recording string) error {
	log, err := recordings.Open(recording)
	if err != nil {
		return err
	}
	defer log.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	err = log.Read(context.Background(), false, func(frame protocol.Frame) {
		if frame.Channel == protocol.Wire {
			fmt.Fprintf(out, `{"session_id":"long","server_label":"orders","seq":%d,"ts":%q,"direction":%q,"transport":"stdio","raw":%s}`+"\n",
				frame.Seq-1, frame.Time.Format(time.RFC3339Nano), [...]string{"c2s", "s2c"}[frame.From], frame.Data)
		}
	})
	return errors.Join(err, out.Flush(), file.Close())
}
