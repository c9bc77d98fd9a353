package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ending keeps the last of what is written to it.
type ending []byte

func (e *ending) Write(data []byte) (int, error) {
	const kept = 2000
	*e = append(*e, data[max(len(data)-kept, 0):]...)
	*e = (*e)[max(len(*e)-kept, 0):]
	return len(data), nil
}

// printing times a command that must succeed, and print a text near the end of what it writes to a pipe.
func (b *bench) printing(want string, args ...string) func() (sample, error) {
	return func() (sample, error) {
		cmd, output := b.command(args...), &ending{}
		cmd.Stdout, cmd.Stderr = output, output
		run, err := timed(cmd.Run)
		if err == nil && !bytes.Contains(*output, []byte(want)) {
			err = fmt.Errorf("%q was not printed", want)
		}
		if err != nil {
			return sample{}, fmt.Errorf("%q: %w\n%s", args, err, *output)
		}
		return run, nil
	}
}

// peakOf runs a command and reads its peak memory until it exits. The figure that
// wait reports would not do, since it starts from the size of this process.
func (b *bench) peakOf(args ...string) func() (sample, error) {
	return func() (sample, error) {
		cmd := b.command(args...)
		if err := cmd.Start(); err != nil {
			return sample{}, err
		}
		var run sample
		for used, err := usageOf(cmd.Process); err == nil; used, err = usageOf(cmd.Process) {
			run.peak = used.peak
		}
		return run, cmd.Wait()
	}
}

// job is one piece of work, as each command line spells it.
type job struct {
	work, want string
	// settings are the server's.
	settings                  []string
	ours, inspector, mcptools []string
	// sooner is the target against the Inspector.
	sooner float64
	// turns is how many times b.runs the quick programs are run.
	turns int
}

func callJob(work string, settings ...string) job {
	call := []string{"call", "tool_0000"}
	return job{
		work: work, want: "LASTLINE", settings: settings, sooner: twice, turns: 1,
		ours: call, mcptools: call, inspector: []string{"--method", "tools/call", "--tool-name", "tool_0000"},
	}
}

func (b *bench) besideCommands(j job) ([]figure, error) {
	server := append([]string{b.server}, j.settings...)
	quick := []func() (sample, error){b.printing(j.want, slices.Concat([]string{b.binary}, j.ours, []string{"--"}, server)...)}
	if mcptools, found := onPath("mcptools"); found {
		quick = append(quick, b.printing(j.want, slices.Concat([]string{mcptools}, j.mcptools, server)...))
	}
	middles, err := inTurns(j.turns*b.runs, quick...)
	if err != nil {
		return nil, err
	}
	theirs, err := median(b.runs, b.printing(j.want, slices.Concat(inspectorCommand("--cli"), server, j.inspector)...))
	ours := milliseconds(middles[0].took)
	figures := []figure{{j.work, ours, "Inspector CLI", milliseconds(theirs.took), j.sooner}}
	for _, mcptools := range middles[1:] {
		figures = append(figures, figure{"  the same", ours, "mcptools", milliseconds(mcptools.took), twice})
	}
	return figures, err
}

func headlessCall(b *bench) ([]figure, error) {
	call := callJob("One headless call")
	call.sooner, call.turns = 10, 15
	figures, err := b.besideCommands(call)
	if err != nil {
		return nil, err
	}
	peaks, err := inTurns(b.runs,
		b.peakOf(slices.Concat([]string{b.binary}, call.ours, []string{"--", b.server})...),
		b.peakOf(slices.Concat(inspectorCommand("--cli"), []string{b.server}, call.inspector)...))
	if err != nil {
		return nil, err
	}
	return slices.Insert(figures, 1, figure{"  memory", megabytes(peaks[0].peak), "Inspector CLI", megabytes(peaks[1].peak), 3}), nil
}

func largeOutput(b *bench) ([]figure, error) {
	call, callErr := b.besideCommands(callJob("A 2 MB result to a pipe", "bytes=2000000"))
	list, listErr := b.besideCommands(job{
		work: "5,000 tools to a pipe", want: "tool_4999", settings: []string{"tools=5000"}, sooner: twice, turns: 3,
		ours: []string{"list", "tools"}, mcptools: []string{"tools"}, inspector: []string{"--method", "tools/list"},
	})
	return append(call, list...), errors.Join(callErr, listErr)
}

func slowStart(b *bench) ([]figure, error) {
	const startUp, allowed = 2 * time.Second, 1.05
	settings := fmt.Sprint("start=", startUp.Milliseconds())
	listed, err := median(b.runs, b.printing("tool_0019", b.binary, "list", "tools", "--", b.server, "modern=1", settings))
	return []figure{{"List a server that takes 2 s to start", milliseconds(listed.took), "its start-up", milliseconds(startUp), 1 / allowed}}, err
}
