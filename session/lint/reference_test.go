package lint

import (
	"strings"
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
		{progressUnknown, v250618, "/specification/2025-06-18/basic/utilities/progress#behavior-requirements"},
		{progressUnknown, v260728, "/specification/2026-07-28/basic/patterns/progress#behavior-requirements"},
		{idReused, v241105, "/specification/2024-11-05/basic/messages#requests"},
		{pingReply, "", "/specification/2025-11-25/basic/utilities/ping#behavior-requirements"},
		{sseEndpointMissing, v260728, "/specification/2024-11-05/basic/transports#http-with-sse"},
	} {
		if got := c.rule.URL(c.revision); got != "https://modelcontextprotocol.io"+c.want {
			t.Errorf("%s in %q links to %s", c.rule.ID, c.revision, got)
		}
	}
}

func TestAMisshapenValueLinksToItsDefinition(t *testing.T) {
	for _, c := range []struct{ revision, result, want string }{
		{"2025-11-25", `{"tools":[],"nextCursor":1}`, "/specification/2025-11-25/schema#tools%2Flist"},
		{"2025-11-25", `{"tools":[{"name":"a",$OBJECT,"icons":[{}]}]}`, "/specification/2025-11-25/schema#icon"},
		{"2025-03-26", `{"tools":[{$OBJECT}]}`, "/blob/main/schema/2025-03-26/schema.ts"},
	} {
		state := fold(t, framesOf([]string{"stdio " + c.revision, `> {"id":2,"method":"tools/list"}`, `< {"id":2,"result":` + c.result + `}`}))
		if got := state.Findings[0].Findings[0].URL(); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s links to %s", c.result, got)
		}
	}
}
