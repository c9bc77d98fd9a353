package demo

import (
	"context"
	"errors"
	"sync"
	"time"

	"mcploupe/protocol"
)

// sender delivers one message to the client.
type sender func(message protocol.JSON)

// errCancelled is why a request's context ends when the client withdraws the request.
var errCancelled = errors.New("cancelled by the client")

// peer is one client: a stdio connection, an HTTP session, or a lone HTTP request of 2026-07-28.
type peer struct {
	ctx    context.Context
	server *server
	push   sender      // for messages that belong to no open request
	crash  func(error) // ends the process, or is nil where the server is shared
	tasks  taskStore   // those of 2025-11-25
	busy   sync.WaitGroup

	mu           sync.Mutex
	revision     protocol.Revision // of the session; empty before the handshake
	capabilities protocol.JSON
	logLevel     protocol.Level
	subscribed   map[string]bool
	running      map[protocol.ID]context.CancelCauseFunc
	awaited      map[protocol.ID]chan protocol.Message
	nextID       int
	signIn       *time.Timer // ends the sign-in that link_carrier demanded
}

func newPeer(ctx context.Context, s *server, push sender) *peer {
	return &peer{
		ctx: ctx, server: s, push: push, logLevel: protocol.LevelInfo,
		subscribed: map[string]bool{},
		running:    map[protocol.ID]context.CancelCauseFunc{},
		awaited:    map[protocol.ID]chan protocol.Message{},
	}
}

// open starts the session, and reports false if there already is one.
func (p *peer) open(revision protocol.Revision, capabilities protocol.JSON) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.revision != "" {
		return false
	}
	p.revision, p.capabilities = revision, capabilities
	p.server.watch(p.ctx, func(method string, params protocol.JSON) {
		p.mu.Lock()
		wanted := method == protocol.ToolsChanged || method == protocol.ResourceUpdated && p.subscribed[params.Get("uri").Text()]
		p.mu.Unlock()
		if wanted {
			p.push(protocol.NewNotification(method, params))
		}
	})
	return true
}

func (p *peer) session() (protocol.Revision, protocol.JSON) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.revision, p.capabilities
}

// receive handles one message. Whatever it causes goes to send. Then, perhaps
// after receive has returned, reply is called once: with the response, or with
// nil if there is none.
func (p *peer) receive(message protocol.Message, send, reply sender) {
	revision, _ := p.session()
	switch {
	case message.Type == protocol.Request:
		p.start(message, send, reply)
	case message.Type == protocol.Notification:
		if message.Method.Is(protocol.Cancelled) {
			p.cancel(protocol.IDOf(message.Params.Get("requestId")))
		}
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
	case message.Type == protocol.Batch && revision == protocol.Rev20250326:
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

func (p *peer) receiveBatch(items []protocol.JSON, send, reply sender) {
	responses := make([]protocol.JSON, len(items))
	var open sync.WaitGroup
	open.Add(len(items))
	for i, item := range items {
		p.receive(protocol.ParseValid(item), send, func(response protocol.JSON) {
			responses[i] = response
			open.Done()
		})
	}
	p.busy.Go(func() {
		open.Wait()
		batch := protocol.Array(responses...)
		reply(protocol.When(len(batch.List()) > 0, batch))
	})
}

func (p *peer) start(message protocol.Message, send, reply sender) {
	ctx, cancel := context.WithCancelCause(p.ctx)
	r := &request{
		ctx: ctx, server: p.server, peer: p, send: send,
		id: protocol.IDOf(message.ID), method: message.Method.Text(), params: message.Params,
	}
	p.mu.Lock()
	p.running[r.id] = cancel
	p.mu.Unlock()
	serve := func() {
		response := r.respond()
		withdrawn := errors.Is(context.Cause(ctx), errCancelled)
		p.mu.Lock()
		delete(p.running, r.id)
		p.mu.Unlock()
		cancel(nil)
		reply(protocol.When(!withdrawn, response))
		if r.afterReply != nil {
			r.afterReply()
		}
	}
	// The other methods never wait, and so take effect in the order that they came.
	switch r.method {
	case protocol.CallTool, protocol.TaskResult, protocol.Listen:
		p.busy.Go(serve)
	default:
		serve()
	}
}

func (p *peer) cancel(id protocol.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.running[id]; cancel != nil {
		cancel(errCancelled)
	}
}

// call sends the client a request and waits for its result.
func (p *peer) call(ctx context.Context, send sender, method string, params protocol.JSON) (protocol.JSON, error) {
	answer := make(chan protocol.Message, 1)
	p.mu.Lock()
	id := protocol.IDOf(number(p.nextID))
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
		if failure := response.Failure(); failure != nil {
			return nil, toolFailure("The client refused " + method + ": " + failure.Error())
		}
		return response.Result, nil
	case <-ctx.Done():
		if p.ctx.Err() == nil {
			send(protocol.NewNotification(protocol.Cancelled,
				fill(`{"requestId":%s,"reason":"The call that asked was cancelled"}`, id.JSON())))
		}
		return nil, ctx.Err()
	}
}
