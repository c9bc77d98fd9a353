package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

// RefusedList is the error for a list that a server declares and then refuses to give.
type RefusedList struct {
	Kind    protocol.ListKind
	Refusal *protocol.Error
}

func (e *RefusedList) Error() string {
	return fmt.Sprintf("the server declares %s, but answered %s with: %v", e.Kind.Capability(), e.Kind.Method(), e.Refusal)
}

// ListAll fetches each list that the server declares, and goes on past one that it refuses. It reports that as
// a *RefusedList, unless the server says that it has no such method, which is a finding.
func ListAll(ctx context.Context, c *client.Client) error {
	var kinds []protocol.ListKind
	c.Session().Read(func(state *session.State) {
		conn := state.Current()
		for kind := range protocol.ListKinds {
			if conn.Server.Has(kind.Capability()) {
				kinds = append(kinds, kind)
			}
		}
		if conn.Revision.Modern() && conn.Server.Has(protocol.Tools.Capability()) {
			// A second listing shows whether the order is stable.
			kinds = append(kinds, protocol.Tools)
		}
	})
	var refused error
	for _, kind := range kinds {
		_, err := c.List(ctx, kind)
		refusal, isRefusal := errors.AsType[*protocol.Error](err)
		switch {
		case err == nil, isRefusal && refusal.Code == protocol.CodeMethodNotFound:
		case isRefusal:
			refused = cmp.Or[error](refused, &RefusedList{kind, refusal})
		default:
			return err
		}
	}
	return refused
}
