// Package jq runs jq queries on JSON values. A query can ask for any amount of
// memory or stack in one step, and Go cannot recover from that, so each runs in a
// worker: another process of the same program, which any program that links this package can be.
package jq

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

// limits bound a query.
type limits struct {
	time time.Duration
	// memory is in bytes, beyond twice what the input takes once it is read.
	memory int64
	// output is in bytes.
	output int64
}

var defaultLimits = limits{time: 10 * time.Second, memory: 512 << 20, output: 64 << 20}

// inputPerSecond is how many bytes of input earn a query one more second.
const inputPerSecond = 4 << 20

var errMemory = errors.New("stopped: it needs too much memory")

// Run returns a query's one result, or an array of them if there are more or fewer, and their count.
// The query has no access to the environment, files or further input. Its worker has ended when Run returns.
func Run(ctx context.Context, query string, input protocol.JSON) (output protocol.JSON, results int, err error) {
	return run(ctx, query, input, defaultLimits)
}

func run(ctx context.Context, query string, input protocol.JSON, within limits) (protocol.JSON, int, error) {
	allowed := within.time + time.Duration(len(input)/inputPerSecond)*time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, allowed, fmt.Errorf("stopped after %v", allowed))
	defer cancel()
	var stdout, stderr bytes.Buffer
	worker, stdin, err := startWorker(ctx, &stdout, &stderr)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot start the query: %w", err)
	}
	// A write fails only if the worker has ended, which Wait explains. Its stdin stays open until then.
	_, _ = fmt.Fprintf(stdin, "%d %d %d %d\n%s", within.memory, within.output, len(query), len(input), query)
	_, _ = stdin.Write(input)
	if err = worker.Wait(); err != nil {
		return nil, 0, cmp.Or(context.Cause(ctx), workerFailure(worker.ProcessState, stderr.String()))
	}
	var results int
	if _, err := fmt.Fscanln(&stdout, &results); err != nil {
		return nil, 0, fmt.Errorf("the query gave no answer: %w", err)
	}
	return stdout.Bytes(), results, nil
}

func startWorker(ctx context.Context, stdout, stderr io.Writer) (*exec.Cmd, io.WriteCloser, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, nil, err
	}
	worker := exec.CommandContext(ctx, program)
	worker.Args = []string{workerName}
	// Few threads and one C heap keep the address space close to the memory in use.
	worker.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "GOTRACEBACK=none", "GORACE=atexit_sleep_ms=0"}
	if zone, set := os.LookupEnv("TZ"); set {
		worker.Env = append(worker.Env, "TZ="+zone)
	}
	worker.Stdout, worker.Stderr = stdout, stderr
	stdin, err := worker.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return worker, stdin, worker.Start()
}

// workerFailure says why a worker gave no output: in its own words, or from the runtime's last ones.
func workerFailure(state *os.ProcessState, stderr string) error {
	switch {
	case state.ExitCode() == exitFailed:
		return errors.New(stderr)
	case strings.Contains(stderr, "stack overflow"):
		return errors.New("stopped: it nests too deeply")
	case strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory"),
		strings.Contains(stderr, "address space collisions"): // as the race detector's build puts it
		return errMemory
	}
	cause, _, _ := strings.Cut(stderr, "\n")
	return fmt.Errorf("stopped: %s", cmp.Or(text.Clip(cause, longestError), state.String()))
}
