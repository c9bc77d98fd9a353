package schema

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func TestUnknownMembersAreFoundWhereTheSchemaNamesAny(t *testing.T) {
	const schema = `{"properties":{"free":{"type":"object","properties":{}},"any":{},"none":{"additionalProperties":false},
		"rows":{"items":{"properties":{"a.b":{}},"patternProperties":{"^x-":{}}}},
		"map":{"additionalProperties":{"properties":{"id":{}},"additionalProperties":true}},
		"either":{"anyOf":[{"properties":{"l":{}}},{"properties":{"r":{}}}]}}}`
	for _, c := range []struct{ schema, value, want string }{
		{schema, `{"free":{"a":1},"any":{"b":{"c":1}},"rows":[{"x-y":1}],"either":{"l":1,"r":2}}`, ""},
		{schema, `{"rows":[{},{"a.c":1}],"none":{"z":1}}`, `rows.1.a\.c:a.b none.z:`},
		{schema, `{"map":{"k":{"ID":1}},"either":{"m":1}}`, "map.k.ID:id:invited either.m:l,r"},
		{`{"type":"object"}`, `{"a":1}`, ""},
		{`{"type":"object","properties":{}}`, `{"a":1}`, "a:"},
	} {
		var found []string
		for _, unknown := range Unknowns(protocol.JSON(c.schema), protocol.JSON(c.value)) {
			text := Key(Pointer(unknown.Parent, unknown.Name)) + ":" + strings.Join(unknown.Known(), ",")
			if unknown.Invited {
				text += ":invited"
			}
			found = append(found, text)
		}
		if got := strings.Join(found, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.value, got, c.want)
		}
	}
}

func TestAnyNameCanBeWrittenAsAKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a.=\\/~é][a1.=\\]{0,3}`), 1, 3).Draw(t, "names")
		pair := Key(Pointer("", names...)) + "=x"
		if value, err := Arguments(nil, nil, []string{pair}); !value.Get(names...).Is("x") {
			t.Fatalf("%s gave %s, %v", pair, value, err)
		}
	})
}
