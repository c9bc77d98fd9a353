package demo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"mcploupe/protocol"
)

// maxMessage is the size of the largest message that the server reads.
const maxMessage = 64 << 20

// Serve speaks MCP over in and out until in ends or ctx is done, and then returns
// nil. It returns an error if it cannot read, or when a client asks it to crash.
func Serve(ctx context.Context, in io.Reader, out, stderr io.Writer, options Options) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var writing sync.Mutex
	send := func(message protocol.JSON) {
		if message == nil {
			return
		}
		writing.Lock()
		defer writing.Unlock()
		if _, err := out.Write(append(message, '\n')); err != nil {
			stop(nil) // the client has gone
		}
	}
	s := newServer(serving, stderr, options)
	client := newPeer(serving, s, send)
	client.crash = stop
	s.stderr.Print("the order desk is open on stdio")

	lines := make(chan []byte)
	go func() {
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, maxMessage)
		for scanner.Scan() {
			select {
			case lines <- bytes.Clone(bytes.TrimSpace(scanner.Bytes())):
			case <-serving.Done():
				return
			}
		}
		stop(scanner.Err())
	}()
	for serving.Err() == nil {
		select {
		case line := <-lines:
			if len(line) > 0 {
				client.receive(protocol.Parse(line), send, send)
			}
		case <-serving.Done():
		}
	}
	client.busy.Wait()
	if cause := context.Cause(serving); ctx.Err() == nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}
