// Package jq runs jq queries on JSON values. A query can ask for any amount of
// memory or stack in one step, and Go cannot recover from that, so each runs in a
// worker: another process of the same program, which any program that links this package can be.
package jq

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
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

// largeInput is the size from which an input gets a worker to itself, since a worker's first input sets its limit of memory.
const largeInput = 1 << 20

var errMemory = errors.New("stopped: it needs too much memory")

// Run returns a query's one result, or an array of them if there are more or fewer, and their count.
// The query has no access to the environment, files or further input. Its worker has ended when Run returns.
func Run(ctx context.Context, query string, input protocol.JSON) (output protocol.JSON, results int, err error) {
	return run(ctx, query, input, defaultLimits)
}

func run(ctx context.Context, query string, input protocol.JSON, within limits) (protocol.JSON, int, error) {
	runner := Runner{within: within}
	defer runner.Close()
	return runner.inWorker(ctx, query, input, nil)
}

// Runner runs one query after another in a worker that lasts. A plain path needs none, nor does a bounded query on a small input.
// The zero Runner is ready, and must be closed. It is not safe for concurrent use.
type Runner struct {
	within limits
	worker *worker
}

// Run is the package's Run for a checked query. variables is an object with a member for each of its Variables, in order.
func (r *Runner) Run(ctx context.Context, query *Query, input, variables protocol.JSON) (output protocol.JSON, results int, err error) {
	if value, ok := query.follow(input); ok {
		return value, 1, nil
	}
	if query.code != nil && len(input)+len(variables) <= smallInput {
		return request{defaultLimits, query.source, variables, input}.run(ctx, query.code, func() {})
	}
	return r.inWorker(ctx, query.source, input, variables)
}

// Close ends the worker, if there is one.
func (r *Runner) Close() {
	if r.worker != nil {
		_ = r.worker.cmd.Process.Kill()
		_ = r.worker.cmd.Wait()
		r.worker = nil
	}
}

func (r *Runner) inWorker(ctx context.Context, query string, input, variables protocol.JSON) (output protocol.JSON, results int, err error) {
	within, size := cmp.Or(r.within, defaultLimits), len(input)+len(variables)
	if size > largeInput {
		r.Close()
		defer r.Close()
	}
	if r.worker == nil {
		started, err := startWorker()
		if err != nil {
			return nil, 0, fmt.Errorf("cannot start the query: %w", err)
		}
		r.worker = started
	}
	allowed := within.time + time.Duration(size/inputPerSecond)*time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, allowed, fmt.Errorf("stopped after %v", allowed))
	defer cancel()
	w := r.worker
	spare := context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() })
	output, results, err = w.ask(request{within, query, variables, input})
	spared := spare()
	if err != nil || !spared {
		r.Close()
		return nil, 0, cmp.Or(context.Cause(ctx), workerFailure(w.cmd.ProcessState, w.stderr.String()))
	}
	return output, results, nil
}

// worker is the parent's side of a worker process.
type worker struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// ask fails only if the worker has ended.
func (w *worker) ask(r request) (output protocol.JSON, results int, err error) {
	head := fmt.Appendf(nil, "%d %d %d %d %d\n%s", r.within.memory, r.within.output, len(r.query), len(r.variables), len(r.input), r.query)
	_, _ = w.stdin.Write(slices.Concat(head, r.variables, r.input))
	var size int
	if _, err = fmt.Fscanln(w.stdout, &results, &size); err != nil {
		return nil, 0, err
	}
	output = make(protocol.JSON, size)
	_, err = io.ReadFull(w.stdout, output)
	return output, results, err
}

func startWorker() (*worker, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(program)}
	w.cmd.Args = []string{workerName}
	// Few threads and one C heap keep the address space close to the memory in use.
	w.cmd.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "GOTRACEBACK=none", "GORACE=atexit_sleep_ms=0"}
	if zone, set := os.LookupEnv("TZ"); set {
		w.cmd.Env = append(w.cmd.Env, "TZ="+zone)
	}
	w.cmd.Stderr = &w.stderr
	if w.stdin, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.stdout = bufio.NewReader(stdout)
	return w, w.cmd.Start()
}

// workerFailure says why a worker gave no output: in its own words, or from the runtime's last ones.
func workerFailure(state *os.ProcessState, stderr string) error {
	switch {
	case state.ExitCode() == exitFailed:
		return errors.New(stderr)
	case strings.Contains(stderr, "stack overflow"):
		return errors.New("stopped: it nests too deeply")
	case strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory"),
		// The race detector's build has other words for it.
		strings.Contains(stderr, "address space collisions") || strings.Contains(stderr, "failed to allocate"):
		return errMemory
	}
	cause, _, _ := strings.Cut(stderr, "\n")
	return fmt.Errorf("stopped: %s", cmp.Or(text.Clip(cause, longestError), state.String()))
}
