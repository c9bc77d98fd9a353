package jq

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
)

var smallLimits = limits{time: time.Minute, memory: 48 << 20, output: 1 << 20}

func TestAQueryThatIsPastALimitIsStopped(t *testing.T) {
	for query, want := range map[string]string{
		`[]|.[500000000]=1`:                                         "too much memory",
		`"x" * 2000000000`:                                          "too much memory",
		`[range(1e9)] | implode`:                                    "too much memory",
		`def f: 1 + f; f`:                                           "too much memory",
		`reduce range(60) as $i (1; [., .]) | tojson`:               "too much memory",
		`reduce range(60) as $i ("ab"; . + .)`:                      "too much memory",
		`"a" * 5000000 | [match("(a)()()()"; "g")] | 1`:             "too much memory",
		`reduce range(60) as $i (1; [., .])`:                        "over 1 MiB",
		`repeat("x" * 1000)`:                                        "over 1 MiB",
		`"x" * 2000000`:                                             "over 1 MiB",
		`reduce range(20000) as $i (0; [.])`:                        "nested more than",
		strings.Repeat("[", 300_000) + strings.Repeat("]", 300_000): "nests too deeply",
	} {
		if _, _, err := run(t.Context(), query, protocol.Null(), smallLimits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", query, err, want)
		}
	}
}

func TestAnEndlessQueryIsStoppedByItsTimeOrItsContext(t *testing.T) {
	const endless = "def f: f; f"
	brief := limits{time: time.Millisecond, memory: smallLimits.memory}
	if _, _, err := run(t.Context(), endless, protocol.Null(), brief); err == nil || err.Error() != "stopped after 1ms" {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, _, err := Run(ctx, endless, protocol.Null()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorIsCutShortAndNotTakenForACrash(t *testing.T) {
	_, _, err := Run(t.Context(), `error("out of memory " * 100000)`, protocol.Null())
	if err == nil || !strings.HasPrefix(err.Error(), "error: out of memory") || len(err.Error()) > 2*longestError {
		t.Errorf("got %.100v", err)
	}
}

func TestALargeInputDoesNotCountAgainstTheMemoryOfTheQuery(t *testing.T) {
	input := protocol.JSON("[" + strings.Repeat(`{"b":1,"a":2},`, 200_000) + `{"z":1.0,"a":2}]`)
	if output, results, err := run(t.Context(), "length, last", input, smallLimits); string(output) != `[200001,{"z":1.0,"a":2}]` || results != 2 {
		t.Errorf("got %s, %d, %v", output, results, err)
	}
}

func TestAWorkerEndsWhenItsParentIsGone(t *testing.T) {
	const endless = "def f: f; f"
	w, err := startWorker()
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(w.stdin, "%d 1 %d 0 1\n%s1", smallLimits.memory, len(endless), endless)
	_ = w.stdin.Close()
	if err := w.cmd.Wait(); !strings.Contains(w.stderr.String(), "nobody waits") {
		t.Errorf("got %v: %s", err, &w.stderr)
	}
}
