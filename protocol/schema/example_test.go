package schema

import (
	"testing"

	"mcploupe/protocol"
)

func TestAnExampleKeepsItsSchema(t *testing.T) {
	for _, member := range []string{
		`{}`, `{"type":"boolean"}`, `{"enum":[3,"b"]}`, `{"const":null}`, `{"type":["string","null"],"default":null}`,
		`{"type":"integer","minimum":10,"multipleOf":7}`, `{"type":"integer","exclusiveMaximum":-4}`, `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`,
		`{"type":"string","minLength":20}`, `{"type":"string","maxLength":2}`, `{"type":"string","default":7}`,
		`{"type":"string","format":"date-time"}`, `{"type":"string","format":"uuid"}`, `{"type":"string","format":"email"}`, `{"type":"string","format":"uri"}`,
		`{"type":"string","pattern":"^[A-Z]{3}-\\d{4,6}(-x)?$"}`, `{"type":"string","pattern":"^(usr|org)_[^ ]+$","minLength":12}`,
		`{"type":"array","items":{"type":"string"},"minItems":3,"uniqueItems":true}`, `{"type":"array","items":{"enum":["a","b"]},"minItems":2,"uniqueItems":true}`,
		`{"type":"array","prefixItems":[{"type":"integer"},{"type":"boolean"}],"items":false}`, `{"type":"array","maxItems":0}`,
		`{"type":"object","properties":{"a":{"type":"integer"}},"minProperties":1}`,
		`{"oneOf":[{"type":"object","properties":{"kind":{"const":"a"}},"required":["kind"]},{"type":"object","properties":{"kind":{"const":"b"}},"required":["kind"]}]}`,
		`{"type":"array","items":{"$ref":"#"}}`, `{"anyOf":[{"$ref":"#"},{"type":"integer"}]}`,
	} {
		schema := protocol.JSON(`{"type":"object","properties":{"v":` + member + `,"optional":{"type":"string"}},"required":["v"]}`)
		validator, err := Compile(schema, AssertFormats)
		if err != nil {
			t.Fatal(err)
		}
		example := Example(schema)
		if problems := validator.Validate(example); len(problems) > 0 || example.Get("optional") != nil {
			t.Errorf("for %s the example is %s: %v", member, example, problems)
		}
	}
}

func TestAnExampleIsSmallWhateverTheSchemaAsks(t *testing.T) {
	for _, schema := range []string{
		`{"type":"object","properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"$ref":"#"}},"required":["a","b","c"]}`,
		`{"type":"array","minItems":1000000000}`, `{"type":"string","minLength":1000000000}`,
		`{"type":"string","pattern":"((a+)+)+","minLength":1000000000}`, `{"type":"number","minimum":1e999}`,
	} {
		if example := Example(protocol.JSON(schema)); !protocol.Valid(example) || len(example) > 20_000 {
			t.Errorf("for %s the example has %d bytes: %.100s", schema, len(example), example)
		}
	}
}
