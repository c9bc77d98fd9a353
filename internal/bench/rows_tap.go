package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// caller is a host that makes one call after another.
type caller struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	line  []byte
	calls int
	tool  string
	// arguments gives those of each call, if they differ.
	arguments func(call int) string
}

func (b *bench) startCaller(command ...string) (*caller, error) {
	cmd := b.command(command...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &caller{tool: "tool_0000", cmd: cmd, in: in, out: bufio.NewReaderSize(out, 4<<20)}, cmd.Start()
}

// call returns the time of one round trip.
func (c *caller) call() (time.Duration, error) {
	c.calls++
	arguments := `{"word":"hi"}`
	if c.arguments != nil {
		arguments = c.arguments(c.calls)
	}
	c.line = fmt.Appendf(c.line[:0], `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"%s","arguments":%s}}`+"\n", c.calls, c.tool, arguments)
	start := time.Now()
	if _, err := c.in.Write(c.line); err != nil {
		return 0, err
	}
	reply, err := c.out.ReadSlice('\n')
	took := time.Since(start)
	// Like any host, it reads the reply before it goes on.
	if err == nil && !bytes.Contains(protocol.Parse(reply).Result, []byte("LASTLINE")) {
		err = fmt.Errorf("call %d got %.200s", c.calls, reply)
	}
	return took, err
}

func (c *caller) end() error { return errors.Join(c.in.Close(), c.cmd.Wait()) }

// besideRelay has a tap and a relay take turns at bursts of calls, so that both meet the same machine.
// The target holds for the median and for the mean, which counts the calls that the tap's writer got in the way of.
func (b *bench) besideRelay(work string, burst int, limit float64, settings ...string) (figures []figure, err error) {
	betweens := [][]string{{b.binary, "tap", "--"}, {filepath.Join(b.dir, "relay")}}
	if mcpsnoop, found := onPath("mcpsnoop"); found {
		betweens = append(betweens, []string{mcpsnoop, "--"})
	}
	bursts, times := make([]func() (sample, error), len(betweens)), make([][]time.Duration, len(betweens))
	for i, between := range betweens {
		c, startErr := b.startCaller(slices.Concat(between, []string{b.server}, settings)...)
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, c.end()) }()
		bursts[i] = func() (sample, error) {
			defer time.Sleep(100 * time.Millisecond) // so that none does its writing in another's turn
			var total time.Duration
			for range burst {
				took, err := c.call()
				if err != nil {
					return sample{}, err
				}
				times[i], total = append(times[i], took), total+took
			}
			return sample{took: total / time.Duration(burst)}, nil
		}
	}
	means, err := inTurns(11*b.runs, bursts...)
	if err != nil {
		return nil, err
	}
	middle := func(i int) quantity { return microseconds(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
	figures = []figure{
		{work + ", median", middle(0), "bare relay", middle(1), 1 / limit},
		{"  mean of a burst", microseconds(means[0].took), "bare relay", microseconds(means[1].took), 1 / limit},
	}
	for _, mcpsnoop := range means[2:] {
		figures = append(figures, figure{"  mean of a burst", microseconds(means[0].took), "mcpsnoop", microseconds(mcpsnoop.took), 0})
	}
	return figures, nil
}

func tapRoundTrips(b *bench) ([]figure, error) {
	small, smallErr := b.besideRelay("Tap: a small call", 1000, 1.1)
	large, largeErr := b.besideRelay("Tap: a 1 MB reply", 20, 1.2, "bytes=1000000")
	return append(small, large...), errors.Join(smallErr, largeErr)
}

func tapSoak(b *bench) ([]figure, error) {
	const calls = 500_000
	path := filepath.Join(b.dir, "soak.jsonl")
	defer os.Remove(path)
	c, err := b.startCaller(b.binary, "tap", "--record", path, "--", b.server)
	if err != nil {
		return nil, err
	}
	var early, late usage
	for c.calls < calls && err == nil {
		if _, err = c.call(); err == nil && c.calls == calls/5 {
			early, err = usageOf(c.cmd.Process)
		}
	}
	if err == nil {
		late, err = usageOf(c.cmd.Process)
	}
	if err = errors.Join(err, c.end()); err != nil {
		return nil, err
	}
	found, misordered, err := audit(path, calls)
	return []figure{
		within("Tap: frames lost of 1,000,000", quantity{float64(2*calls - found), ""}, 0),
		within("Tap: replies logged before their request", quantity{float64(misordered), ""}, 0),
		{"Tap: peak memory at 500,000 calls", megabytes(late.peak), "at 100,000", megabytes(early.peak), 1 / 1.25},
	}, err
}

// audit counts the calls' requests and replies that a recording has, and the replies that come too early.
func audit(path string, calls int) (found, misordered int, err error) {
	log, err := recordings.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer log.Close()
	seen := make([][2]bool, calls+1)
	err = log.Read(context.Background(), false, func(frame protocol.Frame) {
		id, _ := strconv.Atoi(string(protocol.JSON(frame.Data).Get("id")))
		if frame.Channel != protocol.Wire || id < 1 || id > calls || seen[id][frame.From] {
			return
		}
		found, seen[id][frame.From] = found+1, true
		if !seen[id][protocol.Client] {
			misordered++
		}
	})
	return found, misordered, err
}
