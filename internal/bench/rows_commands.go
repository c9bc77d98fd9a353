package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// timeCommand returns the median time of a command that must succeed and print a text.
func (b *bench) timeCommand(want string, args ...string) (quantity, error) {
	middle, err := median(3*b.runs, func() (sample, error) {
		start := time.Now()
		output, err := b.command(args...).CombinedOutput()
		if err == nil && !bytes.Contains(output, []byte(want)) {
			err = fmt.Errorf("%q was not printed", want)
		}
		if err != nil {
			return sample{}, fmt.Errorf("%q: %w\n%.2000s", args, err, output)
		}
		return sample{took: time.Since(start)}, nil
	})
	return milliseconds(middle.took), err
}

func headlessCall(b *bench) ([]figure, error) {
	const work = "One headless call"
	ours, ourErr := b.timeCommand("FIRSTLINE", b.binary, "call", "tool_0000", "--", b.server)
	theirs, theirErr := b.timeCommand("FIRSTLINE", append(inspectorCommand("--cli"), b.server, "--method", "tools/call", "--tool-name", "tool_0000")...)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return nil, err
	}
	figures := []figure{{work, ours, "Inspector CLI", theirs, 15}}
	if mcptools, err := exec.LookPath("mcptools"); err == nil {
		if theirs, err = b.timeCommand("FIRSTLINE", mcptools, "call", "tool_0000", b.server); err != nil {
			return figures, err
		}
		figures = append(figures, figure{work, ours, "mcptools", theirs, 0})
	}
	return figures, nil
}
