package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

const (
	// probeTimeout is how long a server that has read the era probe may stay silent before initialize is sent as well.
	probeTimeout = 1500 * time.Millisecond
	// readCheck is how often we look whether the server has read it.
	readCheck = 25 * time.Millisecond
	// overtakeGrace is how long the probe's answer may trail that to initialize, from a server that got both at once.
	overtakeGrace = 250 * time.Millisecond
)

// retryRevision is the error of an attempt that must be repeated on a new connection, with that revision.
type retryRevision struct {
	revision protocol.Revision
	why      string
}

func (e *retryRevision) Error() string { return e.why }

// negotiate connects with a revision, or finds one if that is empty.
func (c *Client) negotiate(ctx context.Context, revision protocol.Revision) (*link, error) {
	if revision == "" && c.probeUnanswered {
		// The probe cost time or a process, so leave it out for as long as that works.
		l, err := c.attempt(ctx, protocol.LatestLegacy)
		if !errors.As(err, new(*protocol.Error)) {
			return l, l.explainHandshake(ctx, err)
		}
		l.close()
	}
	l, err := c.attempt(ctx, revision)
	first := l
	if again, ok := errors.AsType[*retryRevision](err); ok {
		l.note(protocol.Notice{Text: fmt.Sprintf("%s; starting again with %s", again.why, again.revision)})
		l.close()
		l, err = c.attempt(ctx, again.revision)
	}
	c.probeUnanswered = err == nil && revision == "" && !l.overHTTP() && !first.probeAnswered.Load()
	return l, l.explainHandshake(ctx, err)
}

// explainHandshake logs why a connection, which may be nil, could not be agreed on.
func (l *link) explainHandshake(ctx context.Context, err error) error {
	if err == nil || l == nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	failure, ok := errors.AsType[*NoAnswer](err)
	if !ok {
		failure = &NoAnswer{Cause: err.Error(), Err: err}
	}
	l.noteFailedStep(stepHandshake, failure)
	return failure
}

// attempt opens one connection with a revision, or finds one if that is empty.
func (c *Client) attempt(ctx context.Context, revision protocol.Revision) (*link, error) {
	l, err := c.dial(ctx)
	switch {
	case err != nil:
		return nil, err
	case revision == "" && l.overHTTP():
		err = l.findEraOverHTTP(ctx)
	case revision == "":
		err = l.findEra(ctx)
	case revision.Modern():
		err = l.openModern(ctx, revision)
	default:
		err = l.initialize(ctx, revision)
	}
	return l, err
}

// probeResult is what the era probe showed.
type probeResult struct {
	// revision is the newest that both sides speak, or empty if the server said nothing of revisions.
	revision protocol.Revision
	// refusal is the server's error reply, and err any reason why there was no reply or no agreement.
	refusal *protocol.Error
	err     error
}

func (l *link) probe(ctx context.Context, revision protocol.Revision) probeResult {
	// -32022 may list the very revision that it refused, which earns one more try.
	for attempt := 1; ; attempt++ {
		id := protocol.IDOf(protocol.String(fmt.Sprintf("probe-%d", l.probes.Add(1))))
		data := protocol.NewRequest(id, protocol.Discover, l.decorate(nil, revision, ""))
		answer, err := l.roundTrip(ctx, &request{outgoing: outgoing{data: data, revision: revision}, id: id, method: protocol.Discover})
		if errors.As(err, new(session.InvalidResult)) {
			err = nil // It has its finding, and still tells the era.
		}
		if err == nil {
			l.probeAnswered.Store(true)
		}
		found := probeResult{refusal: answer.Failure(), err: err}
		offered := answer.Result.Get("supportedVersions").Texts()
		if found.refusal != nil && found.refusal.Code == protocol.CodeUnsupportedRevision {
			offered = found.refusal.Data.Get("supported").Texts()
		}
		found.revision = protocol.Newest(offered)
		switch {
		case found.revision == "" && len(offered) > 0:
			found.err = &NoAnswer{
				Cause: "the server speaks only revisions that mcploupe does not know: " + strings.Join(offered, ", "),
				Hint:  "See whether a newer mcploupe is out.", Err: errNoCommonRevision,
			}
		case found.refusal != nil && found.revision.Modern() && attempt == 1:
			revision = found.revision
			continue
		case found.refusal != nil && found.revision.Modern():
			found.err = &NoAnswer{Cause: "the server refuses the revision that it says it supports: " + found.refusal.Error(), Err: errNoCommonRevision}
		}
		return found
	}
}

var errNoCommonRevision = errors.New("no revision in common")

func (l *link) openModern(ctx context.Context, revision protocol.Revision) error {
	const hint = "Leave out --protocol to find the revision automatically."
	switch found := l.probe(ctx, revision); {
	case refusedOverHTTP(found.err):
		return &NoAnswer{Cause: fmt.Sprintf("the server does not speak %s: %s", revision, found.err), Hint: hint}
	case found.err != nil:
		return found.err
	case found.revision.Modern():
		l.adopt()
		l.noteStep(stepProbe, "the server speaks "+string(l.revision()))
		return nil
	case found.refusal != nil:
		return &NoAnswer{Cause: fmt.Sprintf("the server does not speak %s: %s", revision, found.refusal), Hint: hint}
	default:
		return &NoAnswer{Cause: fmt.Sprintf("the server does not list %s among its revisions", revision), Hint: hint}
	}
}

func (l *link) findEra(ctx context.Context) error {
	probing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	probed := make(chan probeResult, 1)
	go func() { probed <- l.probe(probing, protocol.Latest) }()
	if found, ended := l.awaitProbe(probed); ended {
		return l.follow(ctx, found)
	}

	l.note(protocol.Notice{Text: "no answer to server/discover yet; trying initialize as well"})
	initializing, cancel := context.WithCancel(ctx)
	defer cancel()
	initialized := make(chan reply, 1)
	go func() {
		initialized <- l.sendInitialize(initializing, protocol.LatestLegacy)
		// A server that has answered initialize is awake, so its answer to the probe is near or never coming.
		if Sleep(probing, probeTimeout) {
			giveUp()
		}
	}()
	found := <-probed
	if found.err != nil || !found.revision.Modern() {
		answer := <-initialized
		if revision := l.awaitOvertakenProbe(ctx, answer); revision != "" {
			return l.returnToModern(ctx, revision)
		}
		return l.afterProbe(l.finishHandshake(ctx, protocol.LatestLegacy, answer), protocol.LatestLegacy)
	}
	// The server was only slow to start. The connection is usable, unless initialize has changed its era.
	select {
	case answer := <-initialized:
		if answer.Error != nil {
			l.adopt()
			return nil
		}
		return l.returnToModern(ctx, found.revision)
	case <-time.After(probeTimeout):
	}
	return &retryRevision{revision: found.revision, why: answeredBoth}
}

const answeredBoth = "the server answered server/discover after initialize had been sent"

// returnToModern goes on with a server that has accepted both the probe and initialize, if it still serves
// modern requests. One that initialize has bound to the legacy era must be started again.
func (l *link) returnToModern(ctx context.Context, revision protocol.Revision) error {
	asking, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if found := l.probe(asking, revision); found.err != nil || !found.revision.Modern() {
		return &retryRevision{revision: revision, why: answeredBoth}
	}
	l.adopt()
	return nil
}

// awaitProbe waits for the probe to end, or for the server to have been silent for long enough since it read it.
func (l *link) awaitProbe(probed <-chan probeResult) (found probeResult, ended bool) {
	patience := min(probeTimeout, l.startTimeout()/2)
	silence, check := time.NewTimer(patience), time.NewTicker(readCheck)
	defer silence.Stop()
	defer check.Stop()
	for {
		select {
		case found = <-probed:
			return found, true
		case <-silence.C:
			if !l.unread() {
				return found, false
			}
		case <-check.C:
		}
		if l.unread() {
			silence.Reset(patience)
		}
	}
}

func (l *link) startTimeout() time.Duration {
	return cmp.Or(l.client.options.StartTimeout, l.client.terms().Timeout)
}

// unread reports whether the server is known not to have read all that was sent.
func (l *link) unread() bool {
	pipe, ok := l.conn.(interface{ Unread() bool })
	return ok && pipe.Unread()
}

// awaitOvertakenProbe returns the modern revision, if any, that the server offers just after it has accepted initialize.
func (l *link) awaitOvertakenProbe(ctx context.Context, initialized reply) protocol.Revision {
	if initialized.Result == nil || l.probeAnswered.Load() && len(l.lateRevision) == 0 {
		return ""
	}
	select {
	case revision := <-l.lateRevision:
		return revision
	case <-time.After(overtakeGrace):
	case <-ctx.Done():
	}
	return ""
}

// noticeLateProbe takes an answer to the probe that comes after the one to initialize.
func (l *link) noticeLateProbe(update *session.Update) {
	if update.Method != protocol.Discover || update.Message.Type != protocol.Response || update.Call == nil || !update.Call.Late {
		return
	}
	if revision := protocol.Newest(update.Message.Result.Get("supportedVersions").Texts()); revision.Modern() && len(l.lateRevision) == 0 {
		// In this order, whoever sees the probe as answered also finds the revision.
		l.lateRevision <- revision
		l.probeAnswered.Store(true)
		if l.ready.Load() {
			go l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf("the server offered %[1]s too late; to use it, give --protocol %[1]s", revision)})
		}
	}
}

// follow acts on a probe that ended before anything else was sent.
func (l *link) follow(ctx context.Context, found probeResult) error {
	switch {
	case found.err != nil && (errors.Is(found.err, errNoCommonRevision) || ctx.Err() != nil):
		return found.err
	case errors.Is(found.err, context.DeadlineExceeded) && l.unread():
		return &NoAnswer{
			Cause: fmt.Sprintf("the server did not read its stdin within %s", l.startTimeout()), Err: context.DeadlineExceeded,
			Hint: "Check that it is an MCP server on stdio. If it is only slow to start, allow more time with --timeout.",
		}
	case found.err != nil && l.ctx.Err() != nil:
		return l.afterProbe(found.err, protocol.LatestLegacy)
	case found.revision.Modern():
		l.adopt()
		return nil
	}
	revision := cmp.Or(found.revision, protocol.LatestLegacy)
	return l.afterProbe(l.initialize(ctx, revision), revision)
}

// afterProbe blames the probe for a failure that it may have caused: some servers
// exit on an unknown first method, and some then refuse initialize.
func (l *link) afterProbe(err error, revision protocol.Revision) error {
	switch {
	case err == nil:
		return nil
	case l.ctx.Err() != nil:
		return &retryRevision{revision: revision, why: "the server exited after server/discover"}
	case errors.As(err, new(*protocol.Error)):
		return &retryRevision{revision: revision, why: "the server refused initialize after server/discover"}
	}
	return err
}

func (l *link) initialize(ctx context.Context, revision protocol.Revision) error {
	return l.finishHandshake(ctx, revision, l.sendInitialize(ctx, revision))
}

func (l *link) sendInitialize(ctx context.Context, revision protocol.Revision) reply {
	answer, err := l.roundTrip(ctx, l.newRequest(protocol.Initialize, protocol.Object(
		protocol.M("protocolVersion", protocol.String(string(revision))),
		protocol.M("capabilities", l.client.Preferences().capabilities(revision)),
		protocol.M("clientInfo", l.client.info()),
	)))
	answer.err = err
	return answer
}

func (l *link) finishHandshake(ctx context.Context, asked protocol.Revision, answer reply) error {
	if errors.Is(answer.err, context.DeadlineExceeded) && !errors.Is(answer.err, errUnplaced) && !l.overHTTP() {
		return &NoAnswer{
			Cause: answer.err.Error(), Err: context.DeadlineExceeded,
			Hint: "Check that it is an MCP server, that it expects no Content-Length header, and that it flushes each message. " +
				"Allow more time with --timeout, or skip the era probe with --protocol " + string(protocol.LatestLegacy) + ".",
		}
	}
	if answer.err != nil {
		return answer.err
	}
	if failure := answer.Failure(); failure != nil {
		return &NoAnswer{Cause: "the server refused initialize: " + failure.Error(), Hint: "Try another revision with --protocol.", Err: failure}
	}
	l.adopt()
	offered := answer.Result.Get("protocolVersion")
	if !offered.Is(string(l.revision())) || l.client.terms().Revision != "" && l.revision() != asked {
		l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf(
			"asked for %s, but the server answered with %s; going on with %s", asked, cmp.Or(offered.Display(), "no revision"), l.revision())})
	}
	l.noteStep(stepHandshake, "agreed on "+string(l.revision()))
	// A server that mishandles this notification may still serve requests; the log shows how it went.
	_ = l.post(ctx, protocol.NewNotification(protocol.Initialized, nil))
	return nil
}

// adopt takes the revision and capabilities that the fold has settled on.
func (l *link) adopt() {
	l.client.session.Read(func(state *session.State) {
		conn := state.Connection(l.number)
		l.settled.Store(&agreement{revision: conn.Revision, server: conn.Server})
	})
}
