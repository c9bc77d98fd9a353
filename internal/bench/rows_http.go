package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// serveHTTP starts the server on a loopback port.
func (b *bench) serveHTTP(settings ...string) (url string, stop func(), err error) {
	c, err := b.startCaller(append([]string{b.server, "http=1"}, settings...)...)
	if err != nil {
		return "", nil, err
	}
	url, err = c.out.ReadString('\n')
	return strings.TrimSpace(url), func() { _ = c.end() }, err
}

// httpCall sets a bare client beside replay, the one command that makes call after call.
// Besides recording and checking each, it loads the call from a file and compares the reply.
func httpCall(b *bench) ([]figure, error) {
	const calls = 3000
	url, stop, err := b.serveHTTP()
	if err != nil {
		return nil, err
	}
	defer stop()
	script, again := filepath.Join(b.dir, "calls.jsonl"), filepath.Join(b.dir, "again.jsonl")
	request, err := writeCalls(script, url, calls)
	if err != nil {
		return nil, err
	}
	middles, err := inTurns(3*b.runs, func() (sample, error) {
		defer os.Remove(again)
		// Reading its verdicts would take a core from it, and the exit code says as much.
		if err := b.command(b.binary, "replay", "--yes", "--ignore-path", ".capabilities", "--record", again, script, url).Run(); err != nil {
			return sample{}, fmt.Errorf("replay: %w", err)
		}
		return betweenCalls(again, calls)
	}, func() (sample, error) {
		all, err := timed(func() (err error) {
			for n := 0; n < calls && err == nil; n++ {
				_, err = post(url, request)
			}
			return err
		})
		return sample{took: all.took / calls}, err
	})
	if err != nil {
		return nil, err
	}
	return []figure{{"A call over HTTP, recorded", microseconds(middles[0].took), "bare `net/http`", microseconds(middles[1].took), 1.0 / 2}}, nil
}

func post(url string, request []byte) ([]byte, error) {
	response, err := http.Post(url, "application/json", bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// writeCalls writes a recording of one call made many times, and returns its request.
func writeCalls(path, url string, calls int) (request []byte, err error) {
	const params = `"name":"tool_0000","arguments":{"word":"hi"}`
	request = protocol.NewRequest("1", protocol.CallTool, protocol.JSON("{"+params+"}"))
	reply, err := post(url, request)
	if err != nil {
		return nil, err
	}
	result := protocol.Parse(reply).Result
	s := newLongSession(path, longSessionFrames)
	s.shakeHands()
	for range calls {
		s.ask(protocol.CallTool, params)
		s.reply("%s", result[1:len(result)-1])
	}
	return request, s.close()
}

// betweenCalls returns the mean time from one tool call of a recording to the next.
func betweenCalls(path string, calls int) (sample, error) {
	log, err := recordings.Open(path)
	if err != nil {
		return sample{}, err
	}
	defer log.Close()
	var times []time.Time
	err = log.Read(context.Background(), false, func(frame protocol.Frame) {
		if frame.Channel == protocol.Wire && frame.Message().Method.Is(protocol.CallTool) {
			times = append(times, frame.Time)
		}
	})
	if len(times) != calls {
		return sample{}, errors.Join(err, errors.New("the calls were not all recorded"))
	}
	return sample{took: times[len(times)-1].Sub(times[0]) / time.Duration(len(times)-1)}, err
}

// largeEvent is linear if ten times the bytes take at most ten times as long.
func largeEvent(b *bench) ([]figure, error) {
	var calls []func() (sample, error)
	for _, size := range []string{"bytes=20000000", "bytes=2000000"} {
		url, stop, err := b.serveHTTP("sse=1", size)
		if err != nil {
			return nil, err
		}
		defer stop()
		calls = append(calls, b.printing("LASTLINE", b.binary, "call", "tool_0000", url))
	}
	middles, err := inTurns(b.runs, calls...)
	if err != nil {
		return nil, err
	}
	return []figure{{"A 20 MB SSE event to a pipe", milliseconds(middles[0].took), "a 2 MB event", milliseconds(middles[1].took), 1.0 / 10}}, nil
}
