// Package serve is the server's end of stdio and Streamable HTTP, for the servers
// that are built in: the demo, and the mock of a recording.
package serve

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mcploupe/protocol"
)

// maxMessage is the size of the largest message that is read.
const maxMessage = 64 << 20

// Sender delivers one message to the client.
type Sender func(message protocol.JSON)

// oneLine compacts a message that holds any of a stream's line ends. One that repeats a part of an HTTP body may.
func oneLine(message protocol.JSON, lineEnds string) protocol.JSON {
	if bytes.ContainsAny(message, lineEnds) {
		return message.Compact()
	}
	return message
}

// Handler is a server as one client has it. Its methods are called in the order of the messages.
type Handler interface {
	// Request must not wait on the client but through Peer.Go, and must see to it that Reply is called.
	Request(r *Request)
	Notification(method string)
}

// Request is one request of the client's.
type Request struct {
	// Context ends when the request is answered or withdrawn, or the client has gone.
	Context context.Context
	ID      protocol.ID
	Method  string
	Params  protocol.JSON
	// Send takes whatever the request causes. Reply takes its response, or nil for none, once.
	Send, Reply Sender
}

// errCancelled is why a request's context ends when the client withdraws the request.
var errCancelled = errors.New("cancelled by the client")

// Peer is one client: a stdio connection, an HTTP session, or a lone HTTP request of 2026-07-28.
type Peer struct {
	// Context ends when the client has gone.
	Context context.Context
	// Push sends a message that belongs to no open request.
	Push Sender
	// Crash makes Stdio return an error. It is nil over HTTP, where the server is shared.
	Crash func(error)
	// Batches is set once a revision that has them is in force.
	Batches atomic.Bool

	handler Handler
	busy    sync.WaitGroup

	mu      sync.Mutex
	running map[protocol.ID]context.CancelCauseFunc
	awaited map[protocol.ID]chan protocol.Message
	nextID  int64
}

func newPeer(ctx context.Context, push Sender, crash func(error), open func(*Peer) Handler) *Peer {
	p := &Peer{
		Context: ctx, Push: push, Crash: crash,
		running: map[protocol.ID]context.CancelCauseFunc{}, awaited: map[protocol.ID]chan protocol.Message{},
	}
	p.handler = open(p)
	return p
}

// Go runs work that Stdio waits for before it returns.
func (p *Peer) Go(work func()) { p.busy.Go(work) }

// receive handles one message. Whatever it causes goes to send. Then, perhaps
// after receive has returned, reply is called once: with the response, or with
// nil if there is none.
func (p *Peer) receive(message protocol.Message, send, reply Sender) {
	switch {
	case message.Type == protocol.Request:
		p.start(message, send, reply)
	case message.Type == protocol.Notification:
		if message.Method.Is(protocol.Cancelled) {
			p.cancel(protocol.IDOf(message.Params.Get("requestId")))
		}
		p.handler.Notification(message.Method.Text())
		reply(nil)
	case message.Type == protocol.Response:
		p.mu.Lock()
		answer := p.awaited[protocol.IDOf(message.ID)]
		p.mu.Unlock()
		select {
		case answer <- message:
		default:
		}
		reply(nil)
	case message.Type == protocol.Batch && p.Batches.Load():
		p.receiveBatch(message.Raw.List(), send, reply)
	case message.Type == protocol.NotJSON:
		reply(refusal(protocol.CodeParse, "The message is not JSON"))
	default:
		reply(refusal(protocol.CodeInvalidRequest, "The message is not one JSON-RPC message"))
	}
}

// refusal answers a message whose id is not known.
func refusal(code int64, reason string) protocol.JSON {
	return protocol.NewError("", &protocol.Error{Code: code, Message: reason})
}

func (p *Peer) receiveBatch(items []protocol.JSON, send, reply Sender) {
	responses := make([]protocol.JSON, len(items))
	var open sync.WaitGroup
	open.Add(len(items))
	for i, item := range items {
		p.receive(protocol.ParseValid(item), send, func(response protocol.JSON) {
			responses[i] = response
			open.Done()
		})
	}
	p.Go(func() {
		open.Wait()
		batch := protocol.Array(responses...)
		reply(protocol.When(len(batch.List()) > 0, batch))
	})
}

func (p *Peer) start(message protocol.Message, send, reply Sender) {
	ctx, cancel := context.WithCancelCause(p.Context)
	id := protocol.IDOf(message.ID)
	p.mu.Lock()
	p.running[id] = cancel
	p.mu.Unlock()
	p.handler.Request(&Request{
		Context: ctx, ID: id, Method: message.Method.Text(), Params: message.Params, Send: send,
		Reply: func(response protocol.JSON) {
			withdrawn := errors.Is(context.Cause(ctx), errCancelled)
			p.mu.Lock()
			delete(p.running, id)
			p.mu.Unlock()
			cancel(nil)
			reply(protocol.When(!withdrawn, response))
		},
	})
}

func (p *Peer) cancel(id protocol.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.running[id]; cancel != nil {
		cancel(errCancelled)
	}
}

// Call sends the client a request and waits for its response. If ctx ends first, it withdraws the request.
func (p *Peer) Call(ctx context.Context, send Sender, method string, params protocol.JSON) (protocol.Message, error) {
	answer := make(chan protocol.Message, 1)
	p.mu.Lock()
	id := protocol.IDOf(protocol.Int(p.nextID))
	p.nextID++
	p.awaited[id] = answer
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.awaited, id)
	}()

	send(protocol.NewRequest(id, method, params))
	select {
	case response := <-answer:
		return response, nil
	case <-ctx.Done():
		if p.Context.Err() == nil {
			send(protocol.NewNotification(protocol.Cancelled, protocol.Object(
				protocol.M("requestId", id.JSON()), protocol.M("reason", protocol.String("The call that asked was cancelled")))))
		}
		return protocol.Message{}, ctx.Err()
	}
}
