package watch

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"

	"mcploupe/protocol/transport"
)

// maxBuildOutput is how much is kept of each end of a build's output: compilers put the first error first, and test runners last.
const maxBuildOutput = 32 << 10

// build runs the user's own command line through the shell, and returns what it printed.
func build(ctx context.Context, line string) (string, error) {
	command := []string{"/bin/sh", "-c", line}
	if runtime.GOOS == "windows" {
		command = []string{"cmd", "/d", "/s", "/c", line}
	}
	process, _, err := transport.Stdio{Command: command}.Launch()
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, process.Stop)()
	_ = process.Stdin.Close() // A build that asks something gets no answer, rather than waiting for one.
	var output headAndTail
	if exit := process.Run(&output, &output); exit.Code == nil || *exit.Code != 0 {
		return output.String(), errors.New(strings.Replace(exit.Summary(), "the server", "the build", 1))
	}
	return output.String(), nil
}

// headAndTail keeps the start and the end of what is written to it.
type headAndTail struct {
	mu         sync.Mutex
	head, tail []byte
	cut        bool
}

func (b *headAndTail) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	room := min(maxBuildOutput-len(b.head), len(data))
	b.head, b.tail = append(b.head, data[:room]...), append(b.tail, data[room:]...)
	if extra := len(b.tail) - maxBuildOutput; extra > 0 {
		b.tail, b.cut = b.tail[extra:], true
	}
	return len(data), nil
}

func (b *headAndTail) Close() error { return nil }

func (b *headAndTail) String() string {
	if b.cut {
		return string(b.head) + "\n[output left out]\n" + string(b.tail)
	}
	return string(b.head) + string(b.tail)
}
