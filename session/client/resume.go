package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/session/kept"
)

// Resume says which kept session Connect goes on in, in place of opening one. The zero value is none.
type Resume struct {
	// Task chooses the session of that task.
	Task string
	// Alike chooses the newest that has tasks, and that was opened as this client would open one.
	Alike bool
	// Each chooses another at each Connect: see MoreSessions.
	Each bool
}

// resumable returns the kept sessions that Connect would try.
func (c *Client) resumable() []kept.Session {
	want := c.options.Resume
	if c.options.Kept == nil || want == (Resume{}) || c.OnLoan() {
		return nil
	}
	return slices.DeleteFunc(c.options.Kept.List(), func(s kept.Session) bool {
		revision := s.Handshake.Revision
		switch {
		case c.terms().Revision != "" && c.terms().Revision != revision:
			return true
		case want.Each:
			return slices.Contains(c.tried, s.ID)
		case want.Alike:
			return len(s.Tasks) == 0 || s.Setup != c.setup(c.Preferences().capabilities(revision))
		}
		return !slices.Contains(s.Tasks, want.Task)
	})
}

// MoreSessions reports whether another Connect would try a kept session that this client has not been in.
func (c *Client) MoreSessions() bool {
	c.connecting.Lock()
	defer c.connecting.Unlock()
	return c.options.Resume.Each && len(c.resumable()) > 0
}

// open resumes a kept session if one is wanted and the server still has it, or else opens a new one.
func (c *Client) open(ctx context.Context) (*link, error) {
	var gone []kept.Session
	for _, candidate := range c.resumable() {
		c.tried = append(c.tried, candidate.ID)
		hold, err := c.options.Kept.Hold(candidate.ID)
		if err != nil {
			continue // Another run has just ended it.
		}
		l, err := c.dial(ctx)
		if err != nil {
			hold.Release()
			return nil, err
		}
		err = l.resume(ctx, candidate, hold)
		switch {
		case l.http.Disowned():
			gone = append(gone, candidate)
		case err == nil:
			l.forgetSessions(gone)
			return l, nil
		case c.options.Resume.Task != "" || !errors.As(err, new(*transport.StatusError)):
			return nil, l.explainHandshake(ctx, err)
		default:
			l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf("a session with %s could not be resumed: %v", text.Count(len(candidate.Tasks), "task"), err)})
		}
		l.close()
	}
	l, err := c.negotiate(ctx, c.terms().Revision)
	if err == nil {
		l.forgetSessions(gone)
	}
	return l, err
}

// forgetSessions drops the sessions that the server has refused. Only a link that works
// shows that it refused those, and not the way in which it was asked.
func (l *link) forgetSessions(gone []kept.Session) {
	for _, lost := range gone {
		_ = l.client.options.Kept.Forget(lost.ID) // If it stays, the next run finds it gone too.
		if len(lost.Tasks) > 0 {
			l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf(
				"the server no longer has the session that was kept for %s; going on in another", text.Count(len(lost.Tasks), "task"))})
		}
	}
}

// resume goes on in a kept session, and asks whether the server still has it.
func (l *link) resume(ctx context.Context, stored kept.Session, hold *kept.Hold) error {
	// No id may be used twice in a session, and other runs may be in it even now.
	const firstID, idRange = 1 << 20, 1 << 30
	l.lastID.Store(firstID + rand.Int64N(idRange))
	l.keeper.hold = hold
	l.resumed.Store(true)
	l.http.Resume(stored.ID, stored.Origin, stored.Handshake.Revision)
	l.http.RestoreCookies(stored.Cookies)
	// The gap tells a reader that what it would look for at the start is not here.
	l.note(protocol.Gap{Frames: 3, Omitted: true, Reason: "the handshake, which an earlier run made"})
	l.note(stored.Handshake)
	l.client.session.Sync()
	l.adopt()
	// Any reply will do, even from a server that has no ping.
	_, err := l.roundTrip(ctx, l.newRequest(protocol.Ping, nil))
	if err == nil && !l.http.Disowned() {
		l.noteStep(stepHandshake, "none: this session was kept open for "+text.Count(len(stored.Tasks), "task"))
	}
	return err
}

// listenIfResumed opens the server's own stream in a resumed session. A command does so only
// to wait for a task, since what comes there may be meant for another run, and comes only once.
func (l *link) listenIfResumed() {
	if l.resumed.Load() {
		l.http.Listen()
	}
}

// isForAnotherRun reports whether a command has been asked about a task of its session that it does not wait for.
// The answers that it was given are not meant for that question.
func (l *link) isForAnotherRun(question *session.Question) bool {
	related := question.Params.Get("_meta", protocol.MetaRelatedTask, "taskId").Exists()
	return related && l.resumed.Load() && !l.client.browses() && !l.client.tasks.follows(question.Task)
}
