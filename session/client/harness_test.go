package client_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/sessiontest"
)

// inMemory runs a script in this process, so that a test can run on fake time.
type inMemory struct{ server *script.Server }

type pipeConn struct {
	lines   chan []byte
	closing context.CancelFunc
	done    chan struct{}
}

func (d inMemory) Dial(_ context.Context, sink transport.Sink) (transport.Conn, error) {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	ctx, closing := context.WithCancel(context.Background())
	conn := &pipeConn{lines: make(chan []byte, 1<<12), closing: closing, done: make(chan struct{})}
	sink(protocol.EventFrame(protocol.Server, protocol.Start{Transport: "stdio"}))
	var code int
	go func() {
		code = d.server.Serve(stdin, stdout, io.Discard)
		stdin.Close()
		stdout.Close()
	}()
	go func() {
		defer toServer.Close()
		for {
			select {
			case line := <-conn.lines:
				_, _ = toServer.Write(line)
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		for lines := bufio.NewScanner(fromServer); lines.Scan(); {
			sink(protocol.Frame{From: protocol.Server, Data: bytes.Clone(lines.Bytes())})
		}
		sink(protocol.EventFrame(protocol.Server, protocol.Exit{Code: &code, Asked: ctx.Err() != nil}))
		closing()
		close(conn.done)
	}()
	return conn, nil
}

func (c *pipeConn) NextExchange() uint32  { return 0 }
func (c *pipeConn) Done() <-chan struct{} { return c.done }

func (c *pipeConn) Send(_ context.Context, message transport.Outgoing) <-chan error {
	c.lines <- append(bytes.Clone(message.Data), '\n')
	sent := make(chan error, 1)
	sent <- nil
	return sent
}

func (c *pipeConn) Close() error {
	c.closing()
	<-c.done
	return nil
}

// rig is a client and its scripted server.
type rig struct {
	*testing.T
	*client.Client
}

// withServer runs a test on fake time, which also fails it if any goroutine is left behind.
func withServer(t *testing.T, server *script.Server, options client.Options, test func(rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		options.Dialer = inMemory{server}
		c := client.New(sessiontest.New(t, nil), options)
		defer time.Sleep(time.Hour)
		defer c.Close()
		test(rig{t, c})
	})
}

func connected(t *testing.T, server *script.Server, options client.Options, test func(rig)) {
	t.Helper()
	withServer(t, server, options, func(r rig) {
		r.must(r.Connect(r.Context()))
		test(r)
	})
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) call(tool string) (session.Outcome, error) {
	return r.Do(r.Context(), client.CallTool(tool, protocol.Object()))
}

// state returns the state once all that can happen without time passing has happened.
func (r rig) state() *session.State {
	synctest.Wait()
	return r.Session().State()
}

// sent returns the client's messages of a method, where "" stands for its responses.
func (r rig) sent(method string) []protocol.Message {
	var messages []protocol.Message
	for _, message := range r.allSent() {
		if message.Method.Text() == method {
			messages = append(messages, message)
		}
	}
	return messages
}

func (r rig) allSent() []protocol.Message {
	var messages []protocol.Message
	r.must(r.Session().Log.Scan(r.Context(), 1, r.state().Last(), func(frame protocol.Frame) bool {
		if frame.From == protocol.Client && frame.Channel == protocol.Wire {
			messages = append(messages, protocol.Parse(bytes.Clone(frame.Data)))
		}
		return true
	}))
	return messages
}

func (r rig) methodsSent() string {
	var methods []string
	for _, message := range r.allSent() {
		methods = append(methods, strings.TrimPrefix(message.Method.Text(), "notifications/"))
	}
	return strings.Join(methods, " ")
}

func expect[T comparable](r rig, what string, got, want T) {
	r.Helper()
	if got != want {
		r.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (r rig) failsWith(err error, text string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		r.Errorf("got the error %v, want one with %q", err, text)
	}
}
