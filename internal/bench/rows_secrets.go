package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// inShell returns the start of a command line that runs mcploupe with so many keys in its
// environment. They are of every kind that is looked for differently: long, with punctuation, and a plain word.
func (b *bench) inShell(keys int) []string {
	words := []string{"env"}
	for n := range keys {
		name := fmt.Sprintf("SERVICE%d_API_KEY", n)
		value := []string{"sk-" + rand.Text() + rand.Text(), rand.Text(), "p/" + rand.Text()[:4] + `"&` + rand.Text()[:8] + "+="}[n%3]
		if n == 0 {
			name, value = "DB_PASS", "postgres"
		}
		words = append(words, name+"="+value)
	}
	return append(words, b.binary)
}

// tapRun is a host's calls through a tap, from its start until it has exited.
type tapRun struct {
	keys, calls int
	arguments   func(call int) string
	settings    []string
	// lost counts the frames that the recordings of all its runs lack.
	lost int
}

func (b *bench) throughTap(run *tapRun) func() (sample, error) {
	return func() (sample, error) {
		path := filepath.Join(b.dir, "secrets.jsonl")
		defer os.Remove(path)
		var used usage
		took, err := timed(func() error {
			c, err := b.startCaller(slices.Concat(b.inShell(run.keys), []string{"tap", "--record", path, "--", b.server}, run.settings)...)
			if err != nil {
				return err
			}
			for c.arguments = run.arguments; c.calls < run.calls && err == nil; {
				_, err = c.call()
			}
			if err == nil {
				used, err = usageOf(c.cmd.Process)
			}
			return errors.Join(err, c.end())
		})
		if err != nil {
			return sample{}, err
		}
		found, _, err := audit(path, run.calls)
		run.lost += 2*run.calls - found
		return sample{took.took, used.peak}, err
	}
}

func manySecrets(b *bench) ([]figure, error) {
	const keys, limit = 30, 1.2
	large := []string{"bytes=2000000"}
	with, without, longer := &tapRun{keys: keys, calls: 100, settings: large}, &tapRun{calls: 100, settings: large}, &tapRun{keys: keys, calls: 400, settings: large}
	taps, err := inTurns(3*b.runs, b.throughTap(with), b.throughTap(without))
	if err != nil {
		return nil, err
	}
	later, err := median(b.runs, b.throughTap(longer))
	if err != nil {
		return nil, err
	}
	call := func(keys int) func() (sample, error) {
		return b.printing("LASTLINE", append(b.inShell(keys), "call", "tool_0000", "--", b.server, "bytes=20000000")...)
	}
	calls, err := inTurns(5*b.runs, call(keys), call(0))
	if err != nil {
		return nil, err
	}
	renamed := func(call int) string { return fmt.Sprintf(`{"user%d_password":"%s"}`, call, rand.Text()) }
	many, few := &tapRun{keys: keys, calls: 50_000, arguments: renamed}, &tapRun{keys: keys, calls: 5000, arguments: renamed}
	named, err := inTurns(b.runs, b.throughTap(many), b.throughTap(few))
	if err != nil {
		return nil, err
	}
	each := func(run sample, calls int) quantity {
		return quantity{microseconds(run.took).amount / float64(calls), "µs"}
	}
	return []figure{
		{"30 keys in the shell: a tap of 100 results of 2 MB", milliseconds(taps[0].took), "no keys", milliseconds(taps[1].took), 1 / limit},
		within("  frames lost", quantity{float64(with.lost + longer.lost + many.lost + few.lost), ""}, 0),
		{"  peak memory at 400 results", megabytes(later.peak), "at 100", megabytes(taps[0].peak), 1 / 1.25},
		{"30 keys in the shell: a 20 MB call", milliseconds(calls[0].took), "no keys", milliseconds(calls[1].took), 1 / limit},
		{"A new secret in each tapped call, over 50,000", each(named[0], many.calls), "over 5,000", each(named[1], few.calls), 1 / limit},
	}, nil
}
