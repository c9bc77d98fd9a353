package lint

import (
	"hash/maphash"
	"strconv"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// crossingTime is how long a message may be on its way. Until then, its receiver is taken not to know of it.
const crossingTime = time.Second

// history is what the rules remember of a connection, beyond what the fold does. Arrays are by side.
type history struct {
	// excused means that the client has said that its next answer is wrong on purpose.
	excused bool
	conn    *session.Connection
	// begun means that the log has the connection from its first message, and hasGap that frames are missing since.
	begun, hasGap bool
	// sentRequest means that the client has sent a request, and sentInitialize that one was initialize.
	sentRequest, sentInitialize bool
	// garbled means that the side sent something unreadable, to which an error may refer.
	garbled  [2]bool
	reported []fault

	// ids are those of the side's requests, and shadowed those that it used twice at once.
	ids, shadowed [2]idSet
	// lastEnd is the latest reply or task status, and lastEndStream the exchange that carried it.
	lastEnd       session.Instant
	lastEndStream uint32
	cancelled     map[*session.Call]session.Instant

	// levelSet is when the server agreed to the log level in force, or zero.
	levelSet session.Instant
	// levels are the log levels of open modern requests, and levelCounts counts them.
	levels      map[*session.Call]protocol.Level
	levelCounts [protocol.LevelEmergency + 1]int

	// refusedDiscover is a reply that said there is no server/discover.
	refusedDiscover protocol.Seq
	listens         map[*session.Call]*listen
	// listed means that a page of some list has come. pages holds each one that was checked, and whether it had findings.
	listed bool
	pages  map[uint64]bool
	// postponed are the entries of flawed pages that have come again.
	postponed [protocol.ListKinds][]*session.Item
	tools     map[string]*Tool
	// unfollowed has the last page of each list, if a tapped host has yet to go on from it.
	unfollowed [protocol.ListKinds]unfollowedPage
	// elicitations are the ids of URL elicitations.
	elicitations idSet

	http httpHistory
	// extensions holds the values of ConnectionState.
	extensions []any
}

// fault is a rule and a side that broke it.
type fault struct {
	rule *session.Rule
	side protocol.Side
}

func (l *Linter) findHistory() {
	conn := l.Update.Conn
	if l.past != nil && l.past.conn == conn {
		return
	}
	l.past = l.histories[conn]
	if l.past != nil {
		return
	}
	l.past = &history{
		conn: conn, hasGap: conn.Exit != nil || l.gapped && conn.Start.Transport == "",
		ids: [2]idSet{{}, {}}, shadowed: [2]idSet{{}, {}}, elicitations: idSet{},
		cancelled: map[*session.Call]session.Instant{},
		levels:    map[*session.Call]protocol.Level{},
		listens:   map[*session.Call]*listen{},
		pages:     map[uint64]bool{},
		tools:     map[string]*Tool{},
		http:      httpHistory{exchanges: map[uint32]*exchange{}, eventIDs: idSet{}},
	}
	l.histories[conn] = l.past
}

// whole reports whether the log has all that was said on the connection.
func (h *history) whole() bool { return h.begun && !h.hasGap }

// Recorded reports whether the connection was captured as it happened. Messages
// that were imported without a start have no true times, and may lack notifications.
func (l *Linter) Recorded() bool { return l.past.conn.Start.Transport != "" }

// Shared reports whether the connection may hold several clients, which a tap cannot tell apart without a session.
func (l *Linter) Shared() bool {
	h := l.past
	return h.conn.Start.Tapped && h.conn.Start.URL != "" && h.http.session == "" && !h.http.older
}

// forget drops what was kept for a request, now that it has its reply.
func (h *history) forget(u *session.Update) {
	h.lastEnd, h.lastEndStream = u.Entry.At, u.Frame.Exchange
	if level, logging := h.levels[u.Call]; logging {
		h.levelCounts[level]--
		delete(h.levels, u.Call)
	}
	delete(h.listens, u.Call)
}

// Arrived reports whether what was sent at that time must have reached its receiver before this frame.
func (l *Linter) Arrived(sent session.Instant) bool {
	return l.Recorded() && time.Duration(l.Update.Entry.At-sent) > crossingTime
}

// idSet is a set of ids or digests. Consecutive integers take about three bits each.
type idSet map[uint64]uint64

func (s idSet) has(key uint64) bool { return s[key/64]&(1<<(key%64)) != 0 }

// add reports whether the key is new.
func (s idSet) add(key uint64) bool {
	word, bit := s[key/64], uint64(1)<<(key%64)
	s[key/64] = word | bit
	return word&bit == 0
}

var seed = maphash.MakeSeed()

func digest(data []byte) uint64 { return maphash.Bytes(seed, data) }

func idKey(id protocol.ID) uint64 {
	if id != "" && id[0] >= '0' && id[0] <= '9' {
		if number, err := strconv.ParseUint(string(id), 10, 64); err == nil {
			return number
		}
	}
	return maphash.String(seed, string(id))
}

func init() {
	OnEvent(func(l *Linter, start protocol.Start) { l.past.begun = !start.Tapped || start.URL == "" })
	OnEvent(func(l *Linter, _ protocol.Oversize) { l.past.hasGap = true })
	OnEvent(func(l *Linter, _ protocol.Gap) {
		l.gapped = true
		for _, past := range l.histories {
			past.hasGap = true
		}
	})
}

// ConnectionState returns what an extension remembers of the current connection. It starts as the zero T.
func ConnectionState[T any](l *Linter) *T {
	for _, state := range l.past.extensions {
		if own, isOwn := state.(*T); isOwn {
			return own
		}
	}
	own := new(T)
	l.past.extensions = append(l.past.extensions, own)
	return own
}

// takeExcuse reports whether an update is the answer or retry that a notice before it marked as wrong on purpose.
func (h *history) takeExcuse(u *session.Update) bool {
	if notice, ok := u.Event.(protocol.Notice); ok && notice.OnPurpose {
		h.excused = true
	}
	if !h.excused || u.Frame.From != protocol.Client || u.Frame.Channel != protocol.Wire {
		return false
	}
	switch u.Method {
	case protocol.Elicit, protocol.CreateMessage, protocol.ListRoots, protocol.TaskResult:
		h.excused = u.Message.Type != protocol.Response
	default:
		h.excused = u.Retried == nil && u.Method != protocol.UpdateTask
	}
	return !h.excused
}
