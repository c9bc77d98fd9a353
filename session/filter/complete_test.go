package filter_test

import (
	"slices"
	"testing"

	"mcploupe/session/filter"
	"mcploupe/session/sessiontest"
)

func TestCompleteOffersFieldsAndTheirValues(t *testing.T) {
	live := played(t)
	sessiontest.Play(t, live, `< {"id":4,"result":{"tools":[{"name":"never called","inputSchema":{"type":"object"}}]}}`)
	for expression, want := range map[string][]string{
		"": nil, "pens ": nil, "pens": nil, `"a to`: nil, "is:log": nil, "took>": nil, "nope:": nil,
		"to":             {"tool:", "took>"},
		"a (-ST":         {"a (-STatus:"},
		"tool:":          {"tool:Search", "tool:drop_order", "tool:export", `tool:"never called"`},
		"tool:export,se": {"tool:export,search"},
		"method:tools/":  {"method:tools/call", "method:tools/list"},
		"level>=w":       {"level>=warning"},
		"task:":          {"task:9f2c41"},
		"rule:stdio-":    {"rule:" + live.State().FindingsAt(11)[0].Rule.ID},
	} {
		got := filter.Complete(live.State(), expression)
		if !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", expression, got, want)
		}
	}
}
