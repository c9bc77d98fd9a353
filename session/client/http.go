package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
)

// The names of the Steps that follow those of the transport.
const (
	stepProbe     = "era probe"
	stepHandshake = "handshake"
)

// httpLink is the part of a link that only HTTP needs.
type httpLink struct {
	// http is nil off HTTP, and so is signingIn.
	http      *transport.HTTPConn
	signingIn func(active bool)

	// attemptCtx is the client's attemptCtx when the link was dialled.
	attemptCtx context.Context
	opened     time.Time
	// recoveries counts the attempts since a session last lasted.
	recoveries int
}

func (l *link) adoptHTTP() {
	l.http, _ = l.conn.(*transport.HTTPConn)
	if l.http == nil {
		return
	}
	l.opened = time.Now()
	var (
		mu      sync.Mutex
		resumes []func()
	)
	l.signingIn = func(active bool) {
		mu.Lock()
		defer mu.Unlock()
		if active {
			resumes = append(resumes, l.client.clock.pause())
			return
		}
		resumes[0]()
		resumes = resumes[1:]
	}
}

func (l *link) overHTTP() bool { return l.http != nil }

func (l *link) modernHTTP() bool { return l.overHTTP() && l.revision().Modern() }

// findEraOverHTTP goes on to initialize unless the probe finds a modern server, or could not be made at all.
func (l *link) findEraOverHTTP(ctx context.Context) error {
	if l.http.Kind() == transport.SSE {
		return l.initialize(ctx, protocol.LatestLegacy)
	}
	found := l.probe(ctx, protocol.Latest)
	var sign string
	switch {
	case refusedOverHTTP(found.err), errors.Is(found.err, transport.ErrStreamEnded):
		sign = found.err.Error()
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(found.err, errNoCommonRevision), found.err != nil && neverAsked(found.err), transport.RetryAfter(found.err) > 0:
		return l.probeFailed(found.err)
	case found.err != nil:
		return l.initializeDespite(ctx, found.err)
	case found.revision.Modern():
		l.adopt()
		l.noteStep(stepProbe, "the server speaks "+string(l.revision()))
		return nil
	case found.refusal == nil:
		sign = "no modern revision is on offer"
	case found.refusal.Code == protocol.CodeHeaderMismatch:
		return l.probeFailed(&NoAnswer{
			Cause: "the server refused the headers of server/discover: " + found.refusal.Error(),
			Hint:  "A proxy on the way may drop Mcp-* headers, or -H may override one.",
		})
	case found.refusal.Code == protocol.CodeMissingCapability:
		return l.probeFailed(&NoAnswer{
			Cause: "the server requires client capabilities: " + string(found.refusal.Data.Get("requiredCapabilities").Compact()),
			Hint:  "Leave out any --without that turns them off.",
		})
	default:
		sign = found.refusal.Error()
	}
	l.noteStep(stepProbe, "turned down, so initialize follows ("+sign+")")
	return l.initialize(ctx, cmp.Or(found.revision, protocol.LatestLegacy))
}

// initializeDespite follows a probe whose failure says nothing of the era: some servers crash or hang on a method that they do not know.
func (l *link) initializeDespite(ctx context.Context, probeErr error) error {
	l.noteStep(stepProbe, "failed, so initialize follows ("+probeErr.Error()+")")
	err := l.initialize(ctx, protocol.LatestLegacy)
	if err == nil {
		l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf("server/discover failed (%s); going on with %s", probeErr, l.revision())})
	} else if failure, ok := errors.AsType[*NoAnswer](err); ok && errors.As(err, new(*protocol.Error)) {
		// A modern server refuses initialize, so the probe's failure is the one to mend.
		failure.Cause = "server/discover failed (" + probeErr.Error() + "), and then " + failure.Cause
		failure.Hint = cmp.Or(transport.Hint(probeErr), failure.Hint)
	}
	return err
}

// neverAsked reports whether a request failed in connecting or signing in, as any other would.
func neverAsked(err error) bool {
	failure, ok := errors.AsType[*transport.Failure](err)
	return ok && !failure.HungUp || errors.As(err, new(*transport.AuthError))
}

func refusedOverHTTP(err error) bool {
	status, ok := errors.AsType[*transport.StatusError](err)
	return ok && status.Refusal()
}

func (l *link) probeFailed(err error) error {
	failure, ok := errors.AsType[*NoAnswer](err)
	if !ok {
		return err
	}
	l.noteFailedStep(stepProbe, failure)
	return failure
}

// noteStep logs a stage of connecting over HTTP that went well.
func (l *link) noteStep(name, detail string) {
	if l.overHTTP() {
		l.note(protocol.Step{Phase: protocol.PhaseConnect, Name: name, Detail: detail})
	}
}

// noteFailedStep logs where connecting failed, unless an earlier stage or the connection's end has said so.
func (l *link) noteFailedStep(name string, failure *NoAnswer) {
	explained := false
	l.client.session.Sync()
	l.client.session.Read(func(state *session.State) {
		if conn := state.Connection(l.number); conn != nil && len(conn.Steps) > 0 {
			explained = conn.Steps[len(conn.Steps)-1].Failed
		}
	})
	if !explained && l.ctx.Err() == nil {
		l.note(protocol.Step{Phase: protocol.PhaseConnect, Name: name, Failed: true, Detail: failure.Cause, Hint: failure.Hint})
	}
}
