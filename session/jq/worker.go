package jq

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"

	"github.com/itchyny/gojq"
)

// A worker reads a line with its limits of memory and output and the sizes of the query, the variables and the input, and then those.
// It prints a line with the count of results and the output's size, and then the output. It ends at an error, or if its stdin closes.
const (
	// workerName is the first argument of a process that is a worker.
	workerName = "mcploupe-jq"
	// exitFailed is the exit code of a worker that has put an error on stderr. The Go runtime's is 2.
	exitFailed = 3

	longestError = 2000
	maxStack     = 128 << 20
)

// This is not left to main, so that a test binary is a worker too, and does not run its tests again.
func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		fail(work(bufio.NewReader(os.Stdin), os.Stdout))
	}
}

func fail(err error) {
	fmt.Fprint(os.Stderr, text.Clip(err.Error(), longestError))
	os.Exit(exitFailed)
}

type request struct {
	within           limits
	query            string
	variables, input protocol.JSON
}

// run reads the request's values, calls loaded, and runs its query's code on them.
func (r request) run(ctx context.Context, code *gojq.Code, loaded func()) (output protocol.JSON, results int, err error) {
	values := newValues(r.within.output)
	var variables []any
	for _, written := range r.variables.Members() {
		value, err := values.readInput(written)
		if err != nil {
			return nil, 0, err
		}
		variables = append(variables, value)
	}
	input, err := values.readInput(r.input)
	if err != nil {
		return nil, 0, err
	}
	loaded()
	return values.writeAll(code.RunWithContext(ctx, input, variables...))
}

// readRequests goes on reading while a query runs, and so sees at once that the parent has gone.
func readRequests(stdin *bufio.Reader, requests chan<- request) {
	for {
		var within limits
		var querySize, variablesSize, inputSize int
		_, err := fmt.Fscanln(stdin, &within.memory, &within.output, &querySize, &variablesSize, &inputSize)
		body := make([]byte, querySize+variablesSize+inputSize)
		if err == nil {
			_, err = io.ReadFull(stdin, body)
		}
		if err != nil {
			fail(errors.New("nobody waits for the query"))
		}
		requests <- request{within, string(body[:querySize]), body[querySize:][:variablesSize], body[querySize+variablesSize:]}
	}
}

// work answers requests until one fails.
func work(stdin *bufio.Reader, stdout io.Writer) error {
	debug.SetMaxStack(maxStack)
	requests := make(chan request)
	go readRequests(stdin, requests)
	var limited sync.Once
	for {
		next := <-requests
		var names []string
		for name := range next.variables.Members() {
			names = append(names, name)
		}
		_, code, err := compile(next.query, names)
		if err != nil {
			return err
		}
		output, results, err := next.run(context.Background(), code, func() { limited.Do(func() { limitMemory(next.within.memory) }) })
		if err != nil {
			return err
		}
		if _, err = stdout.Write(append(fmt.Appendln(nil, results, len(output)), output...)); err != nil {
			return err
		}
	}
}

// limitMemory ends the process once it takes twice what it does now, and so many bytes more.
func limitMemory(more int64) {
	base := memoryInUse()
	limit := 2*base + more
	debug.SetMemoryLimit(limit - more/4)
	// Where the system can refuse an allocation, even a single huge one is never made.
	limitAddressSpace(base + more)
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			if memoryInUse() > limit {
				fail(errMemory)
			}
		}
	}()
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
