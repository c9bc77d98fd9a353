package client

import (
	"context"
	"fmt"
	"net/http"

	"mcploupe/protocol"
	"mcploupe/session"
)

// listedTool returns a tool from the catalog, and whether the catalog could have had it.
func (l *link) listedTool(params protocol.JSON) (tool *session.Item, listed bool) {
	l.client.session.Read(func(state *session.State) {
		tools := state.Catalog[protocol.Tools]
		tool, listed = tools.Find(params.Get("name").Text()), tools != nil && !tools.Partial
	})
	return tool, listed
}

// checkTool has the definition fetched that a call's headers come from, and refuses a tool that is rejected.
func (l *link) checkTool(ctx context.Context, r Request) error {
	if r.Method != protocol.CallTool || !l.modernHTTP() {
		return nil
	}
	tool, listed := l.listedTool(r.Params)
	if tool == nil && !listed {
		// Without the list the call goes with no such headers, and the server decides.
		_, _ = l.list(ctx, protocol.Tools)
		tool, _ = l.listedTool(r.Params)
	}
	if tool != nil && tool.Rejected != "" {
		return fmt.Errorf("not sent: clients must reject the tool %s over HTTP, because %s", tool.Key, tool.Rejected)
	}
	return nil
}

func (l *link) paramHeaders(params protocol.JSON) http.Header {
	tool, _ := l.listedTool(params)
	if tool == nil {
		return nil
	}
	// A tool with a bad mark has none.
	marks, _ := protocol.HeaderMarks(tool.Raw.Get("inputSchema"))
	return protocol.ParamHeaders(marks, params.Get("arguments"))
}

// roundTripWithHeaders is roundTrip with the Mcp-Param-* headers that a tool call
// needs. A server that refuses them has not run the tool, and may have changed
// its definition: the tools are listed again, and r becomes one more try.
func (l *link) roundTripWithHeaders(ctx context.Context, r *request, params protocol.JSON) (reply, error) {
	if r.method != protocol.CallTool || !l.modernHTTP() {
		return l.roundTrip(ctx, r)
	}
	r.header = l.paramHeaders(params)
	answer, err := l.roundTrip(ctx, r)
	if failure := answer.Failure(); failure == nil || failure.Code != protocol.CodeHeaderMismatch {
		return answer, err
	}
	l.note(protocol.Notice{Text: "the server refused the call's headers; listing the tools again for one more try"})
	if _, unlisted := l.list(ctx, protocol.Tools); unlisted != nil {
		return answer, err
	}
	retry := l.newRequest(r.method, params)
	retry.continues, retry.header = r.id, l.paramHeaders(params)
	answer, err = l.roundTrip(ctx, retry)
	r.id = retry.id
	return answer, err
}
