package client

import (
	"bytes"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// Likeness is what makes our client like a recorded one, to which a server may behave in another way.
type Likeness struct {
	// Revision is empty if the recorded one is not known.
	Revision protocol.Revision
	// Without has only those names that make a difference in that revision.
	Without []string
	// Roots are URIs. They are untrusted.
	Roots []string
}

// LikenessOf describes the client of a connection, less its roots. params, which may be nil, are those
// of one request, whose own capabilities count if it states any. The state must be locked.
func LikenessOf(conn *session.Connection, params protocol.JSON) Likeness {
	like := Likeness{Without: Undeclared(&session.Connection{Client: session.Peer{Capabilities: DeclaredFor(conn, params)}})}
	if !conn.Revision.Known() {
		return like
	}
	like.Revision = conn.Revision
	declared := Preferences{Without: like.Without}.capabilities(like.Revision)
	// A name comes after the one that it is beneath, so the wider of two stays.
	for _, name := range slices.Backward(like.Without) {
		fewer := slices.DeleteFunc(slices.Clone(like.Without), func(other string) bool { return other == name })
		if bytes.Equal(Preferences{Without: fewer}.capabilities(like.Revision), declared) {
			like.Without = fewer
		}
	}
	return like
}

// DeclaredFor returns the capabilities that a client had for a request. The state must be locked.
func DeclaredFor(conn *session.Connection, params protocol.JSON) protocol.JSON {
	if own := params.Get("_meta", protocol.MetaCapabilities); own.IsObject() {
		return own
	}
	return conn.Client.Capabilities
}

// LikenessAt describes the client that made a call with some params. The state must be locked.
func LikenessAt(state *session.State, call *session.Call, params protocol.JSON) Likeness {
	conn := state.Connection(call.Conn)
	like := LikenessOf(conn, params)
	for _, q := range call.Questions() {
		if AnsweredUndeclared(q) {
			like.Without = Granting(like.Without, q.Undeclared)
		}
	}
	like.Roots = RootsGiven(state, conn, call.Ended)
	return like
}

// AnsweredUndeclared reports whether a client answered a question without having declared that it could.
func AnsweredUndeclared(q *session.Question) bool {
	return q.Undeclared != "" && q.Answer != nil && q.Resolution != session.Declined
}

// Granting returns a list of dropped capabilities less one, and less those above and beneath that.
func Granting(without []string, capability string) []string {
	return slices.DeleteFunc(without, func(name string) bool {
		return strings.HasPrefix(name, capability) || strings.HasPrefix(capability, name)
	})
}

// RootsGiven returns the URIs that a connection's client last gave as its roots, up to an instant if that is not zero. The state must be locked.
func RootsGiven(state *session.State, conn *session.Connection, until session.Instant) (uris []string) {
	for _, q := range slices.Backward(state.Questions) {
		if q.Conn != conn || q.Kind != session.RootsQuestion || q.Answer == nil || until != 0 && q.SettledAt > until {
			continue
		}
		for _, root := range q.Answer.Get("roots").Items() {
			if uri := root.Get("uri").Text(); strings.HasPrefix(uri, "file://") {
				uris = append(uris, uri)
			}
		}
		break
	}
	return uris
}

// Words returns the flags that make a command connect in that way.
func (l Likeness) Words() (words []string) {
	if l.Revision != "" {
		words = append(words, "--protocol", string(l.Revision))
	}
	if len(l.Without) > 0 {
		words = append(words, "--without", strings.Join(l.Without, ","))
	}
	for _, root := range l.Roots {
		words = append(words, "--root", root)
	}
	return words
}
