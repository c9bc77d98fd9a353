package peers

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"mcploupe/protocol"
)

// Judge is an official client that says which replies it refuses.
type Judge struct {
	Name string
	// TypeScript tells the two TypeScript clients from the Python one. Modern means that it speaks 2026-07-28 too.
	TypeScript, Modern bool
	command            []string
}

// Judges returns both TypeScript clients and the Python client.
func Judges(t testing.TB) []Judge {
	script := installed(t, "servers/sdk-judge.js")
	return []Judge{
		{"TypeScript 1", true, false, []string{Node(), script, "1"}},
		{"TypeScript 2", true, true, []string{Node(), script, "2"}},
		{"Python", false, false, []string{installed(t, "python/env/bin/python"), "-I", "-Wignore", installed(t, "python/sdk-judge.py")}},
	}
}

// Refusals runs trials, in the form that servers/sdk-judge.js describes, in one process.
// It returns why each was refused, or "" where it was not.
func (j Judge) Refusals(t testing.TB, trials []protocol.JSON) []string {
	var input bytes.Buffer
	for _, trial := range trials {
		input.Write(trial.Compact())
		input.WriteByte('\n')
	}
	cmd := exec.CommandContext(t.Context(), j.command[0], j.command[1:]...)
	cmd.Stdin, cmd.Stderr = &input, t.Output()
	output, err := cmd.Output()
	var refusals []string
	for line := range bytes.Lines(output) {
		refusals = append(refusals, strings.Join(strings.Fields(protocol.JSON(bytes.TrimSpace(line)).Text()), " "))
	}
	if err != nil || len(refusals) != len(trials) {
		t.Fatalf("%s judged %d of %d trials: %v", j.Name, len(refusals), len(trials), err)
	}
	return refusals
}
