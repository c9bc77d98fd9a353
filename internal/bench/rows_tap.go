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
}

func (b *bench) startCaller(command ...string) (*caller, error) {
	cmd := b.command(command...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &caller{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 4<<20)}, cmd.Start()
}

// call returns the time of one round trip.
func (c *caller) call() (time.Duration, error) {
	c.calls++
	c.line = fmt.Appendf(c.line[:0], `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"tool_0000","arguments":{"word":"hi"}}}`+"\n", c.calls)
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
// Beside the median it reports the mean, which counts the calls that the tap's writer got in the way of.
func (b *bench) besideRelay(work string, burst int, limit float64, settings ...string) (figures []figure, err error) {
	relay := filepath.Join(b.dir, "relay")
	if output, err := exec.Command("go", "build", "-o", relay, "mcploupe/internal/bench/relay").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the relay: %w\n%s", err, output)
	}
	var callers [2]*caller
	for i, between := range [][]string{{b.binary, "tap", "--"}, {relay}} {
		if callers[i], err = b.startCaller(slices.Concat(between, []string{b.server}, settings)...); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, callers[i].end()) }()
	}
	var times, means [2][]time.Duration
	for turn := range 2 * 11 * b.runs {
		var total time.Duration
		for range burst {
			took, err := callers[turn%2].call()
			if err != nil {
				return nil, err
			}
			times[turn%2], total = append(times[turn%2], took), total+took
		}
		means[turn%2] = append(means[turn%2], total/time.Duration(burst))
		time.Sleep(30 * time.Millisecond) // so that the tap does no writing in the relay's turn
	}
	middle := func(times []time.Duration) quantity {
		slices.Sort(times)
		return quantity{times[len(times)/2].Seconds() * 1e6, "µs"}
	}
	return []figure{
		{work, middle(times[0]), "bare relay", middle(times[1]), 1 / limit},
		{work + ", mean of a burst", middle(means[0]), "bare relay", middle(means[1]), 0},
	}, nil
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
