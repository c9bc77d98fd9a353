package lint

import (
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
)

func TestALinkGoesToThePageOfTheRevisionInForce(t *testing.T) {
	for _, c := range []struct {
		rule     *session.Rule
		revision protocol.Revision
		want     string
	}{
		{progressUnknown, v250618, "/specification/2025-06-18/basic/utilities/progress"},
		{progressUnknown, v260728, "/specification/2026-07-28/basic/patterns/progress"},
		{messageShape, v241105, "/specification/2024-11-05/basic"},
		{pingReply, "", "/specification/2025-11-25/basic/utilities/ping"},
		{sseEndpointMissing, v260728, "/specification/2024-11-05/basic/transports"},
	} {
		if got := c.rule.URL(c.revision); got != "https://modelcontextprotocol.io"+c.want {
			t.Errorf("%s in %q links to %s", c.rule.ID, c.revision, got)
		}
	}
}
