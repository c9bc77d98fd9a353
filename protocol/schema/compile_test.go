package schema

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
)

func withProperties(schema string, count int) protocol.JSON {
	var more strings.Builder
	for i := range count {
		fmt.Fprintf(&more, `"more%d":{"type":"string"},`, i)
	}
	return protocol.JSON(strings.Replace(schema, `"properties":{`, `"properties":{`+more.String(), 1))
}

func outcomeOf(schema protocol.JSON, value string) string {
	validator, err := Compile(schema)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(validator.Validate(protocol.JSON(value)))
}

func TestALargeSchemaJudgesAsASmallOneDoes(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"properties":{"a/b ~%#é":{"properties":{"":{"type":"integer"}}}},"additionalProperties":false}`, `{"a/b ~%#é":{"":"x"},"z":1}`, "must be an integer"},
		{`{"properties":{"a":{"properties":{"b":{"type":"integer"}}}},"allOf":[{"$ref":"#/properties/a"}],"not":{"$ref":"#/properties/a/properties/b"}}`, `{"b":"x"}`, "b must be"},
		{`{"properties":{"a":{"$anchor":"n","minimum":5},"b":{"$id":"b.json","properties":{"c":{"type":"null"}}}},"additionalProperties":{"$ref":"#n"},"then":{"$ref":"b.json"},"if":true}`, `{"c":1}`, "at least 5"},
		{`{"properties":{"next":{"$ref":"#"},"n":false},"unevaluatedProperties":false}`, `{"next":{"next":{"n":1,"z":1}}}`, "next.next.n"},
		{`{"properties":{"properties":{"const":{"properties":{"a":1}}},"const":{"properties":{"b":{"type":"null"}}}}}`, `{"properties":{"properties":{"a":1}},"const":{"b":1}}`, "[const.b must be null]"},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#/definitions/A","properties":{"b":false}}},"definitions":{"A":{"required":["c"]}}}`, `{"a":{"b":1}}`, "[a.c is required]"},
		{`{"properties":{"a":{"$ref":"#/components/A"}},"components":{"A":{"properties":{"b":{"properties":{"c":{"type":"null"}}}}}}}`, `{"a":{"b":{"c":1}}}`, "a.b.c must be null"},
		{`{"properties":{"a":{"$ref":"#/components/A"}},"components":{"A":{"properties":{"b":{"type":7}}}}}`, `{}`, "not valid"},
		{`{"properties":{"a":{"$ref":"list"}},"$defs":{"i":{"$dynamicAnchor":"i","properties":{"b":false}},"l":{"$id":"list","items":{"$dynamicRef":"#i"},"$defs":{"i":{"$dynamicAnchor":"i"}}}}}`, `{"a":[{"b":1}]}`, "a.0.b"},
		{`{"properties":{"a":{"$ref":"#/properties/gone"}}}`, `{}`, "points at nothing"},
		{`{"properties":{"a":{}},"$defs":{"unused":{"properties":{"b":{"$ref":"#/gone"}}}}}`, `{}`, "[]"},
		{`{"properties":{"a":{"properties":{"b":{"type":"text"}}}}}`, `{}`, "properties.a.properties.b.type"},
	} {
		small, large := outcomeOf(protocol.JSON(c.schema), c.value), outcomeOf(withProperties(c.schema, 2*mostAtOnce), c.value)
		if small != large || !strings.Contains(small, c.want) {
			t.Errorf("%s:\nsmall: %s\nlarge: %s\n want: %s", c.schema, small, large, c.want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, count := range []int{4_000, 40_000} {
		schema := withProperties(`{"properties":{"a":{}}}`, count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := Compile(schema); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
