package serve

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"mcploupe/protocol"
)

// Stdio serves one client over in and out until in ends or ctx is done, and then
// returns nil. It returns an error if it cannot read, or the one given to Peer.Crash.
func Stdio(ctx context.Context, in io.Reader, out io.Writer, open func(*Peer) Handler) error {
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var writing sync.Mutex
	send := func(message protocol.JSON) {
		if message == nil {
			return
		}
		writing.Lock()
		defer writing.Unlock()
		if _, err := out.Write(append(slices.Clip(oneLine(message, "\n")), '\n')); err != nil {
			stop(nil) // the client has gone
		}
	}
	client := newPeer(serving, send, stop, open)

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
