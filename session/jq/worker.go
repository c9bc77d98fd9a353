package jq

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/itchyny/gojq"

	"mcploupe/internal/text"
)

// A worker reads a line with its limits of memory and output and the sizes of the query and the input, and
// then those two. It prints a line with the count of results, and then the output. It ends if its stdin closes.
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
		if err := work(bufio.NewReader(os.Stdin), os.Stdout); err != nil {
			fail(err)
		}
		os.Exit(0)
	}
}

func fail(err error) {
	fmt.Fprint(os.Stderr, text.Clip(err.Error(), longestError))
	os.Exit(exitFailed)
}

func work(stdin *bufio.Reader, stdout io.Writer) error {
	debug.SetMaxStack(maxStack)
	var within limits
	var querySize, inputSize int
	if _, err := fmt.Fscanln(stdin, &within.memory, &within.output, &querySize, &inputSize); err != nil {
		return err
	}
	request := make([]byte, querySize+inputSize)
	if _, err := io.ReadFull(stdin, request); err != nil {
		return err
	}
	go func() {
		_, _ = stdin.ReadByte()
		fail(errors.New("nobody waits for the query"))
	}()
	parsed, err := gojq.Parse(string(request[:querySize]))
	if err != nil {
		return err
	}
	// Without loaders, gojq has no access to the environment, files or further input.
	code, err := gojq.Compile(parsed)
	if err != nil {
		return err
	}
	values := newValues(request[querySize:], within.output)
	input, err := values.readInput()
	if err != nil {
		return err
	}
	limitMemory(within.memory)
	output, results, err := values.writeAll(code.Run(input))
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintln(stdout, results); err == nil {
		_, err = stdout.Write(output)
	}
	return err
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
