package replay

import (
	"cmp"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/steps"
)

// This file serves a client of 2025-11-25 or earlier from a recording of 2026-07-28,
// as a server that speaks both would.

// handshakeFromDiscovery answers initialize for a recording that has none.
func (p *playback) handshakeFromDiscovery() protocol.JSON {
	conn := p.server()
	revision := protocol.Revision(p.request.Params.Get("protocolVersion").Text())
	if !revision.Known() || revision.Modern() {
		revision = protocol.LatestLegacy
	}
	capabilities := conn.Server.Capabilities.Without("extensions")
	for kind := range protocol.ListKinds {
		for method := range p.byMethod {
			if name := kind.Capability(); strings.HasPrefix(method, name+"/") && capabilities.Get(name) == nil {
				capabilities = capabilities.With(name, protocol.Object())
			}
		}
	}
	name := protocol.String(cmp.Or(p.session.Log.Status().Label, "mock"))
	return protocol.Object(
		protocol.M("protocolVersion", protocol.String(string(revision))),
		protocol.M("capabilities", capabilities),
		protocol.M("serverInfo", orElse(conn.Server.Info, protocol.Object(protocol.M("name", name), protocol.M("version", protocol.String("0"))))),
		protocol.M("instructions", protocol.OptionalString(conn.Instructions)),
	)
}

// bridge takes a reply through its rounds and its task, by pushing their questions, to a plain result.
func (p *playback) bridge(reply protocol.JSON, rest []recordedFrame) (_ protocol.JSON, _ []recordedFrame, failure *protocol.Error) {
	const mostRounds = 1000
	for range mostRounds {
		result := reply.Get("result")
		switch {
		case p.task != nil && reply != nil:
			// The task outlives the request, so it gets its own playback.
			own := *p
			p.peer.Go(func() { own.finish(rest) })
			reply, failure = p.bridgeTask()
			p.task = nil
			return reply, nil, failure
		case !result.Get("resultType").Is("input_required"):
			return protocol.When(reply != nil, reply.With("result", protocol.When(result != nil, steps.WithoutEnvelope(result)))), rest, nil
		}
		p.finish(rest)
		responses, failure := p.push(result.Get("inputRequests"))
		if failure != nil {
			return nil, nil, failure
		}
		params := p.request.Params.With("inputResponses", responses).With("requestState", result.Get("requestState"))
		next := p.find(p.request.Method, params, true)
		if next == nil {
			return nil, nil, notRecorded(protocol.CodeInternal, "what the server does once these questions are answered.")
		}
		failure = p.choose(next, params)
		if failure != nil {
			return nil, nil, failure
		}
		reply, rest, failure = p.untilReply()
		if failure != nil {
			return nil, nil, failure
		}
	}
	return nil, nil, notRecorded(protocol.CodeInternal, "an end to this request's rounds.")
}

// push puts questions to the client as requests, and returns the answers under the same keys.
func (p *playback) push(questions protocol.JSON) (responses protocol.JSON, failure *protocol.Error) {
	for key, question := range questions.Members() {
		method, params := question.Get("method").Text(), question.Get("params")
		if params.Get("mode").Is("url") && params.Get("elicitationId") == nil {
			params = params.With("elicitationId", protocol.String(key))
		}
		answer, _ := p.answerOf(p.send, method, params)
		if answer == nil {
			return nil, notRecorded(protocol.CodeInvalidParams, "what the server does when its %s is refused.", method)
		}
		responses = responses.With(key, answer)
	}
	return responses, nil
}

func (p *playback) bridgeTask() (protocol.JSON, *protocol.Error) {
	t := p.task
	defer t.cancel()
	t.change(func() { t.fetching = p.send })
	for {
		var state, questions protocol.JSON
		t.await(p.ctx, func() bool {
			state, questions = t.state, t.unanswered()
			return questions != nil || t.over || state.Get("result").Exists() || state.Get("error").Exists()
		})
		switch {
		case state.Get("result").Exists():
			return protocol.NewResult(p.request.ID, steps.WithoutEnvelope(state.Get("result"))), nil
		case state.Get("error").Exists():
			return protocol.NewError(p.request.ID, session.Outcome{Error: state.Get("error")}.Failure()), nil
		case questions == nil:
			return nil, notRecorded(protocol.CodeInternal, "the result of this task, which was left %s.", state.Get("status").Text())
		}
		responses, failure := p.push(questions)
		if failure != nil {
			return nil, failure
		}
		t.answer(responses)
	}
}
