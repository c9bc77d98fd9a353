package client

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/kept"
)

// sessionKeeper is the part of a link that keeps its HTTP session open while a task
// needs it. A server of 2025-11-25 may end a session's tasks with the session.
type sessionKeeper struct {
	mu sync.Mutex
	// begun and over are the ids of tasks that the store has yet to be told of.
	begun, over []string

	// storing guards the rest, and keeps the changes in order.
	storing sync.Mutex
	// hold is nil unless the session is in the store.
	hold *kept.Hold
	// unstored means that a task needs the session, which could not be stored.
	unstored, left bool
}

// sessionID returns the id of a session that can be kept, or "".
func (l *link) sessionID() string {
	if !l.overHTTP() || l.client.options.Kept == nil {
		return ""
	}
	id, _ := l.http.Session()
	return id
}

// noteTasks follows which of the server's tasks need the session. It is an observer.
func (l *link) noteTasks(update *session.Update) {
	const gather = 250 * time.Millisecond
	if len(update.Reports) == 0 || l.sessionID() == "" {
		return
	}
	k := &l.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	idle := k.begun == nil && k.over == nil
	for _, report := range update.Reports {
		switch task := report.Task; {
		case task.Host != protocol.Server || task.Extension:
		case task.Settled():
			k.over = append(k.over, task.ID)
		case report.Source == session.Created:
			k.begun = append(k.begun, task.ID)
		}
	}
	if idle && (k.begun != nil || k.over != nil) {
		time.AfterFunc(gather, func() { l.storeTasks() })
	}
}

// storeTasks brings the store up to date, and reports whether the session is in it. It warns of a failure.
func (l *link) storeTasks() (stored bool) {
	k := &l.keeper
	k.storing.Lock()
	defer k.storing.Unlock()
	k.mu.Lock()
	begun, over := k.begun, k.over
	k.begun, k.over = nil, nil
	k.mu.Unlock()

	var err error
	begun = slices.DeleteFunc(begun, func(id string) bool { return slices.Contains(over, id) })
	switch {
	case k.left || len(begun)+len(over) == 0:
	case k.hold != nil:
		err = k.hold.Update(begun, over)
	case len(begun) > 0:
		k.hold, err = l.client.options.Kept.Add(l.describeSession(begun))
	}
	if err != nil && len(begun) > 0 {
		k.unstored = true
		l.note(protocol.Notice{Warning: true, Text: fmt.Sprintf("the session of task %s could not be stored, so a later run may not reach the task: %v", begun[0], err)})
	}
	return k.hold != nil && !k.unstored
}

func (l *link) describeSession(tasks []string) kept.Session {
	described := kept.Session{Kept: time.Now(), Tasks: tasks, Cookies: l.http.Cookies()}
	described.ID, described.Origin = l.http.Session()
	l.client.session.Read(func(state *session.State) {
		conn := state.Connection(l.number)
		peer := func(name string, peer session.Peer) protocol.JSON {
			return protocol.Object(protocol.M(name, peer.Info), protocol.M("capabilities", peer.Capabilities))
		}
		described.Handshake = protocol.Resumed{
			Revision: conn.Revision, Client: peer("clientInfo", conn.Client),
			Server: peer("serverInfo", conn.Server).With("instructions", protocol.OptionalString(conn.Instructions)),
		}
	})
	described.Setup = l.client.setup(described.Handshake.Client.Get("capabilities"))
	return described
}

// setup returns a digest of all that a server may have bound to a session, apart from its tasks.
func (c *Client) setup(capabilities protocol.JSON) string {
	return kept.Digest(c.options.Credentials, string(capabilities), fmt.Sprint(c.Preferences().Roots))
}

// leaveSession decides, as the link closes, whether its session stays open.
func (l *link) leaveSession() {
	id := l.sessionID()
	if id == "" {
		return
	}
	l.client.session.Sync()
	l.storeTasks()
	k := &l.keeper
	k.storing.Lock()
	defer k.storing.Unlock()
	if k.left {
		return
	}
	k.left = true
	if k.hold != nil {
		// Older cookies may lead to the session as well, and if not the next run says so.
		_ = k.hold.SetCookies(l.http.Cookies())
	}
	needed := k.hold != nil && k.hold.Release()
	switch {
	case l.http.Lost() != nil && l.ready.Load() && k.hold != nil:
		// If it stays, the next run finds it gone too.
		_ = l.client.options.Kept.Forget(id)
	case needed || k.unstored && l.hasUnfinishedTasks():
		l.http.LeaveOpen()
		if l.ready.Load() {
			l.note(protocol.Notice{Text: "the session is left open, since a task or another run needs it"})
		}
	}
}

func (l *link) hasUnfinishedTasks() (some bool) {
	l.client.session.Read(func(state *session.State) {
		some = slices.ContainsFunc(state.Tasks, func(task *session.Task) bool { return task.Host == protocol.Server && !task.Settled() })
	})
	return some
}

// KeepSession stores the session now, if a task needs it, and reports whether a later run can resume it.
func (c *Client) KeepSession() bool {
	c.session.Sync()
	l := c.latestLink()
	return l != nil && l.storeTasks()
}

// keptTasks returns the ids of the unfinished tasks of this link's session, and of the server's other kept sessions.
func (l *link) keptTasks() (own []string, elsewhere map[string]bool) {
	if l.client.options.Kept == nil {
		return nil, nil
	}
	elsewhere = map[string]bool{}
	for _, other := range l.client.options.Kept.List() {
		if other.ID == l.sessionID() {
			own = other.Tasks
			continue
		}
		for _, id := range other.Tasks {
			elsewhere[id] = true
		}
	}
	return own, elsewhere
}
