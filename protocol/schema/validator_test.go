package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mcploupe/protocol"
)

func problemsOf(t *testing.T, schema, value string, options ...CompileOption) string {
	t.Helper()
	validator, err := Compile(protocol.JSON(schema), options...)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	var said []string
	for _, problem := range validator.Validate(protocol.JSON(value)) {
		said = append(said, problem.String())
	}
	return strings.Join(said, "; ")
}

const (
	draft7    = `"$schema":"http://json-schema.org/draft-07/schema#"`
	rootUnion = `{"type":"object","oneOf":[{"properties":{"by":{"const":1},"id":{"type":"integer"}},"required":["by","id"]},
		{"properties":{"by":{"const":2},"slug":{"type":"string"}},"required":["by","slug"]}]}`
)

func TestProblemsAreShortAndPlaced(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"properties":{"a":{"items":{"minimum":1.5}}}}`, `{"a":[2,0]}`, "a.1 must be at least 1.5"},
		{`{"required":["b","a/x"]}`, `{}`, "a/x is required; b is required"},
		{`{"additionalProperties":false}`, `{"x":1}`, "x is not in the schema"},
		{`{"maximum":9223372036854775806}`, `9223372036854775807`, "the value must be at most 9223372036854775806"},
		{`{"maximum":9223372036854775807,"type":"integer"}`, `9223372036854775807`, ""},
		{`{"anyOf":[{"type":"string","minLength":2},{"type":"null"}]}`, `"a"`, "the value must have at least 2 characters"},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `1`, "the value must be a string or null"},
		{`{"oneOf":[{"const":"x"},{"const":"y"}]}`, `"z"`, `the value must be "x" or "y"`},
		{`{"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{}`, "the value matches no alternative: a is required or b is required"},
		{rootUnion, `{"by":2}`, "slug is required"},
		{`{"enum":["x"],"enumNames":["Ex"]}`, `"x"`, ""},
		{`{"properties":{"v":true,"never":false}}`, `{"v":1,"never":1}`, "never is not allowed"},
		{`{` + draft7 + `,"items":[{"type":"number"},{"type":"number"}]}`, `[1,"a"]`, "1 must be a number"},
		{`{` + draft7 + `,"format":"email"}`, `"x"`, ""},
		{`{"pattern":"^(?!\\.)[a-z.\\-]+$"}`, `".a"`, `the value must match ^(?!\.)[a-z.\-]+$`},
		{`{"pattern":"^(?!\\.)[a-z.\\-]+$"}`, `"a-b"`, ""},
		{`{}`, `{"a":`, "the value is not JSON: line 1, column 6: the JSON ends too early"},
	} {
		if got := problemsOf(t, c.schema, c.value); got != c.want {
			t.Errorf("%s on %s:\n got %q\nwant %q", c.schema, c.value, got, c.want)
		}
	}
}

func TestFormatsAreAssertedOnRequest(t *testing.T) {
	if got := problemsOf(t, `{"format":"email"}`, `"x"`, AssertFormats); got != "the value must be a valid email" {
		t.Errorf("got %q", got)
	}
}

func TestRunawayValidationIsAbandoned(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for _, c := range [][2]string{
		{`{"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d60":false}}`, `1`},
		{`{"$ref":"#"}`, `1`},
		{`{"minimum":1}`, `1e999999999`},
		{`{"items":{"$ref":"#"}}`, strings.Repeat("[", 1000) + strings.Repeat("]", 1000)},
		{`{"pattern":"^(?=a)(a|aa|\\1a)+$"}`, `"` + strings.Repeat("a", 200) + `!"`},
	} {
		if got := problemsOf(t, c[0], c[1]); !strings.Contains(got, "could not be checked") {
			t.Errorf("%.60s: got %q", c[0], got)
		}
	}
}

func TestCompileErrorsSayWhichKind(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Compile(protocol.Object(protocol.M("$ref", protocol.String("file://"+filepath.ToSlash(file)))))
	if reference, ok := errors.AsType[*ReferenceError](err); !ok || !reference.External {
		t.Errorf("a file reference: %v", err)
	}
	_, err = Compile(protocol.JSON(`{"$ref":"#/$defs/gone"}`))
	if reference, ok := errors.AsType[*ReferenceError](err); !ok || *reference != (ReferenceError{Reference: "#/$defs/gone"}) {
		t.Errorf("a dangling reference: %v", err)
	}
	_, err = Compile(protocol.JSON(`{"$schema":"http://json-schema.org/draft-03/schema#"}`))
	if _, ok := errors.AsType[*DialectError](err); !ok {
		t.Errorf("an old dialect: %v", err)
	}
	_, err = Compile(protocol.JSON(`{"properties":{"a":{"required":true}}}`))
	if _, ok := errors.AsType[*InvalidError](err); !ok || err.Error() != "the schema is not valid 2020-12: properties.a.required must be an array" {
		t.Errorf("an invalid schema: %v", err)
	}
}

func TestValidatorIsSharedSafely(t *testing.T) {
	validator, err := Compile(protocol.JSON(rootUnion))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 100 {
				if problems := validator.Validate(protocol.JSON(`{"by":1}`)); len(problems) != 1 || problems[0].Path != "/id" {
					t.Errorf("got %v", problems)
				}
			}
		})
	}
	group.Wait()
}

func BenchmarkValidateSmallResult(b *testing.B) {
	validator, err := Compile(protocol.JSON(`{"type":"object","properties":{"n":{"type":"integer"},"s":{"type":"string"}},"required":["n"]}`))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		validator.Validate(protocol.JSON(`{"n":42,"s":"sunny"}`))
	}
}
