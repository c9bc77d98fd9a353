package lint

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

// bareLinter is ready to walk a value outside any session.
func bareLinter(revision protocol.Revision) *Linter {
	l := New()
	l.Update = &session.Update{Conn: &session.Connection{}, Call: &session.Call{}}
	l.findHistory()
	l.judgeBy(revision)
	return l
}

func drawJSON(r *rapid.T, choices ...string) protocol.JSON {
	return protocol.JSON(rapid.SampledFrom(choices).Draw(r, "choice"))
}

func drawSchema(r *rapid.T, depth int) protocol.JSON {
	if depth == 0 {
		return drawJSON(r, `{}`, `true`, `false`, `{"type":"string"}`, `{"type":"integer"}`, `{"type":"number","minimum":0}`, `7`)
	}
	result := protocol.Object()
	for range rapid.IntRange(1, 3).Draw(r, "keywords") {
		keyword := rapid.SampledFrom([]string{
			"type", "properties", "required", "items", "additionalProperties", "enum", "minimum", "maximum", "anyOf", "minLength", "$ref", "$defs", "pattern",
		}).Draw(r, "keyword")
		var argument protocol.JSON
		switch keyword {
		case "type":
			argument = drawJSON(r, `"object"`, `"array"`, `"string"`, `"integer"`, `["string","null"]`, `["object","array"]`, `"text"`, `[]`, `["null","null"]`)
		case "properties", "$defs":
			argument = protocol.Object(protocol.M("a", drawSchema(r, depth-1)))
		case "items", "additionalProperties":
			argument = drawSchema(r, depth-1)
		case "anyOf":
			argument = protocol.Array(drawSchema(r, depth-1), drawJSON(r, `{"type":"null"}`, `{"type":"string"}`))
		case "required", "enum":
			argument = drawJSON(r, `["a"]`, `["a","b"]`, `["a","a"]`, `[]`, `[1]`, `true`)
		case "$ref", "pattern":
			argument = drawJSON(r, `"#/$defs/a"`, `"#/$defs/b"`, `"("`, `1`)
		default:
			argument = drawJSON(r, `1`, `-1`, `0.5`, `"1"`)
		}
		result = result.With(keyword, argument)
	}
	return result
}

var sampleValues = []string{
	`null`, `true`, `"a"`, `"c"`, `0`, `1.0`, `2`, `-2`, `0.75`, `[]`, `["a"]`, `[1,"a"]`, `{}`, `{"a":"a"}`, `{"a":-1}`, `{"b":1}`, `{"a":{"a":1},"b":"b"}`, `{"a":[2]}`,
}

func TestTheCheapPassesAgreeWithTheFullValidator(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			source := drawSchema(r, 2).With("$schema", protocol.When(rapid.Bool().Draw(r, "draft-07"), protocol.String("http://json-schema.org/draft-07/schema#")))
			validator, err := schema.Compile(source)
			s := schemaScan{Linter: bareLinter(v251125), root: source, draft07: source.Get("$schema") != nil}
			s.visit(source, 0)
			if !s.doubtful && err != nil {
				r.Fatalf("%s passes the survey, but: %v", source, err)
			}
			simple := simpleShape(source)
			if simple == nil || err != nil {
				continue
			}
			for _, value := range sampleValues {
				fits := bareLinter(v251125).walkAt("/value", simple, protocol.JSON(value))
				if problems := validator.Validate(protocol.JSON(value)); fits != (problems == nil) {
					r.Fatalf("%s fits %s: %v, but the validator says %v", value, source, fits, problems)
				}
			}
		}
	})
}

func TestGeneratedSchemasOfPopularLibrariesNeedNoFullCheck(t *testing.T) {
	for _, source := range []string{
		`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"n":{"type":"integer","minimum":1},"s":{"type":"string","enum":["a"],"pattern":"^a$"}},"required":["n"],"additionalProperties":false}`,
		`{"$defs":{"P":{"type":"object","title":"P"}},"properties":{"p":{"anyOf":[{"$ref":"#/$defs/P"},{"type":"null"}],"default":null}},"type":"object"}`,
	} {
		l := bareLinter(v251125)
		l.compilations = 1
		checkSchema(l, protocol.JSON(source), false)
		if l.compilations != 1 {
			t.Errorf("%s was compiled", source)
		}
	}
}

func TestUnusualSchemasPastTheLimitAreSaidToBeUnchecked(t *testing.T) {
	tool := `{"name":"a","inputSchema":{"type":"object","dependentRequired":{}}}`
	for count, want := range map[int]string{maxCompilations: "none", maxCompilations + 5: schemaUnchecked.ID} {
		state := fold(t, framesOf(append([]string{"stdio 2025-11-25"}, listing(2, "", `"nextCursor":"",`, slices.Repeat([]string{tool}, count)...)...)))
		var got string
		for _, group := range state.Findings {
			for range group.Count {
				got += group.Rule.ID
			}
		}
		if cmp.Or(got, "none") != want {
			t.Errorf("%d tools gave %q", count, got)
		}
	}
}
