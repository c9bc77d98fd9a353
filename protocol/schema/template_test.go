package schema

import (
	"strings"
	"testing"

	"mcploupe/protocol"
)

func TestVariablesMayBeNamedAsServersNameThem(t *testing.T) {
	const template, uri = "a-b://{row-id}/{+to-dir}{?max-age,$top}", "a-b://7/x/%EE%80%80?max-age=1-2&$top=3"
	values := protocol.JSON("{\"row-id\":\"7\",\"to-dir\":\"x/\ue000\",\"max-age\":\"1-2\",\"$top\":\"3\"}")
	if got, err := ExpandTemplate(template, values); got != uri {
		t.Errorf("got %q, %v", got, err)
	}
	if got := MatchTemplate(template, uri).Get("row-id"); !got.Is("7") {
		t.Errorf("row-id came back as %s", got)
	}
}

func TestOnlyThePathMustBeFilled(t *testing.T) {
	for _, c := range []struct{ template, values, empty string }{
		{"a://{x}/{+y}{/z}", `{}`, "x y z"},
		{"a://{x}/{y}/{x}", `{"x":"","y":null}`, "x y"},
		{"a://h{/x*}{/y*}", `{"x":[],"y":["1",""]}`, "x y"},
		{"a://{x,y}", `{"x":"0"}`, "y"},
		{"a://h{.ext}{;p}{?q}{&r}{#s}", `{"q":""}`, ""},
		{"a://{x}?q={q}", `{"x":"1","q":""}`, ""},
	} {
		values := protocol.JSON(c.values)
		if got := strings.Join(EmptyPathVariables(c.template, values), " "); got != c.empty {
			t.Errorf("%s with %s: %q are empty, want %q", c.template, values, got, c.empty)
		}
		validator, err := Compile(FromTemplate(c.template))
		if err != nil {
			t.Fatal(err)
		}
		if problems := validator.Validate(values); len(problems) != len(strings.Fields(c.empty)) {
			t.Errorf("%s with %s: the schema finds %v", c.template, values, problems)
		}
	}
}
