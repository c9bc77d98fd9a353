package session

import (
	"strings"
	"testing"

	"mcploupe/protocol"
)

func TestToolResultsMustFollowTheirUses(t *testing.T) {
	const (
		uses = `{"role":"assistant","content":[{"type":"text"},{"type":"tool_use","id":"a"},{"type":"tool_use","id":"b"}]}`
		a, b = `{"type":"tool_result","toolUseId":"a"}`, `{"type":"tool_result","toolUseId":"b"}`
	)
	for rest, want := range map[string]string{
		`,{"role":"user","content":[` + b + `,` + a + `]}`: "",
		``:                                     `"a" is missing`,
		`,{"role":"user","content":` + a + `}`: `"b" is missing`,
		`,{"role":"assistant","content":[` + a + `,` + b + `]}`:            `"a" is missing`,
		`,{"role":"user","content":[` + a + `,` + b + `,{"type":"text"}]}`: "message 2 mixes",
	} {
		if got := toolResultFault(protocol.JSON("[" + uses + rest + "]")); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", rest, got, want)
		}
	}
}
