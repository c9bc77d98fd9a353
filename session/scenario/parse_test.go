package scenario

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"mcploupe/docs"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/diff"
)

func mustParse(t *testing.T, source string) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte(source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMistakeHasItsPlace(t *testing.T) {
	bomb := "vars:\n  a0: &a0 [x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const step = "steps:\n- call: a\n  "
	for source, want := range map[string]string{
		"# nothing\n":                                      "1:1: the file is empty",
		"- call: a":                                        `1:1: the list of steps needs the line "steps:"`,
		"steps: []":                                        "1:1: steps must be a list of at least one",
		"steps: [{call: a}]\n---\nname: b":                 "3:1: a second document",
		"allow: x\nsteps: [{call: a}]":                     `1:8: allow cannot be "x"`,
		"vars: &v {a: *v}":                                 "nested more than",
		bomb:                                               "aliases add more than",
		step + "expcet: {}":                                `3:3: a step has no key "expcet"; did you mean expect?`,
		step + "Call: b":                                   `3:3: the key "Call" is there twice`,
		step + "args: {é: 1, é: 2}":                        `3:16: the key "é" is there twice`,
		step + "read: b":                                   "3:3: a step does one thing",
		step + "args: {a: {{x}}}":                          "3:13: a reference needs quotes",
		step + "name: {{x}} y":                             "needs quotes",
		step + `args: {a: "{{x}}"}`:                        `3:13: there is no variable "x"`,
		step + `args: {a: "{{#each}}"}`:                    "3:13: {{ starts a reference",
		step + "args: {a: 0123}":                           "3:13: 0123 is ambiguous",
		step + "args: {a: 0x1F}":                           "ambiguous",
		step + "args: {a: .5}":                             "ambiguous",
		step + "args: {a: True}":                           "ambiguous",
		step + "args: {a: ~}":                              "ambiguous",
		step + "args: {a: 1,5}":                            "3:15: a value is missing",
		step + "args: {a: !important x}":                   "the tag !important",
		step + "args:\n    \u00a0a: 1":                     "4:5: this line is indented with U+00A0",
		step + "expect:\n    .a |: 1":                      "4:5: this is not a jq query",
		step + "expect:\n    a: 1":                         "a path starts with a dot",
		step + "expect:\n    $x: 1":                        `4:5: there is no variable "x"`,
		step + `capture: {a: '"{{b}}"'}`:                   "in a query, write $b",
		step + "answers: [{action: yes}]":                  `3:13: in this answer, the action "yes"`,
		"steps:\n\t- call: a":                              "indent with spaces",
		step + "timeout: soon":                             "3:12: timeout must be",
		step + "capture: {a: .a}\n  expect: {.a: '{{a}}'}": `4:16: "a" has no value yet: line 3`,
		"steps:\n- together:\n  - {call: a, capture: {x: .a}}\n  - read: '{{x}}'\n": `4:11: "x" has no value yet`,
	} {
		_, err := Parse("s.yaml", []byte(source), nil)
		if mistakes, _ := errors.AsType[Mistakes](err); len(mistakes) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", source, err, want)
		}
	}
}

func TestValuesGoOutAsTheyAreWritten(t *testing.T) {
	s := mustParse(t, "\ufeffvars: {base: &base {z: 1, a: 2}}\r\nSteps:\r\n- Call: a\r\n  args:\r\n    a: no\r\n    <<: *base\r\n"+
		"    n: [1.10, 1e3, -0, 18446744073709551616, '7', !!str 8, 2024-01-02, 12:30, null]\r\n    t: |\r\n      x\r\n---\r\n")
	want := `{"a":"no","n":[1.10,1e3,-0,18446744073709551616,"7","8","2024-01-02","12:30",null],"t":"x\n","z":1}`
	if got := string(s.Steps[0].args); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAReferenceKeepsItsTypeOnlyWhenItStandsAlone(t *testing.T) {
	s := newScope(Vars{"n": protocol.JSON("1.10"), "t": protocol.JSON(`"\"{{n}}"`)})
	got := s.fill(protocol.JSON(`{"{{n}}":["{{ n }}","#{{n}}","{{t}}!","{{{{n}}","{{{n}}}"]}`))
	if want := `{"1.10":[1.10,"#1.10","\"{{n}}!","{{n}}","{1.10}"]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestASnapshotWithReferencesFillsBackToItself(t *testing.T) {
	word := rapid.SampledFrom([]string{"{", "}", "{{", "}}", "a", "7", "12345", "ord_8f3k2", " ", "#", `"`, `\`, "id", ":"})
	text := rapid.Map(rapid.SliceOfN(word, 0, 6), func(words []string) protocol.JSON { return protocol.String(strings.Join(words, "")) })
	scalar := rapid.OneOf(text, rapid.SampledFrom([]protocol.JSON{protocol.Int(7), protocol.Int(12345), protocol.Null()}))
	rapid.Check(t, func(t *rapid.T) {
		s := newScope(Vars{"a": scalar.Draw(t, "a"), "id": scalar.Draw(t, "id")})
		value := protocol.Array(scalar.Draw(t, "item"), protocol.Object(protocol.M(text.Draw(t, "name").Text(), scalar.Draw(t, "value"))))
		if stored := s.withReferences(value); !diff.Equal(s.fill(stored), value) {
			t.Fatalf("%s was stored as %s", value, stored)
		}
	})
}

func TestASmallValueIsAReferenceOnlyWhereItIsAnID(t *testing.T) {
	s := newScope(nil)
	s.set("order", protocol.Int(7), ".structuredContent.number")
	got := s.withReferences(protocol.JSON(`{"number":7,"orderId":7,"count":7,"text":"order 7 of 7, #7, id 77, {\"id\": 7}"}`))
	if want := `{"number":"{{order}}","orderId":"{{order}}","count":7,"text":"order {{order}} of 7, #{{order}}, id 77, {\"id\": {{order}}}"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestNoTextMakesTheParserPanic(t *testing.T) {
	word := rapid.SampledFrom(slices.Concat(stepKeys, topKeys, []string{": ", ": ", "\n", "\n  ", "- ", "{", "}", "[", "]", ", ", "&a ", "*a", "<<", ".a", "'{{a}}'", "true"}))
	rapid.Check(t, func(t *rapid.T) {
		source := "steps:\n- " + strings.Join(rapid.SliceOfN(word, 0, 14).Draw(t, "words"), "")
		if s, err := Parse("s.yaml", []byte(source), nil); (s == nil) == (err == nil) || err != nil && !strings.HasPrefix(err.Error(), "s.yaml:") {
			t.Fatalf("got %v, %v", s, err)
		}
	})
}

func TestTheSchemaNamesWhatTheParserKnows(t *testing.T) {
	root := protocol.JSON(docs.ScenarioSchema)
	keys := func(path ...string) []string {
		return slices.Collect(maps.Keys(maps.Collect(root.Get(path...).Members())))
	}
	for _, both := range [][2][]string{
		{keys("properties"), topKeys},
		{keys("definitions", "step", "properties"), stepKeys},
		{keys("definitions", "step", "properties", "snapshot", "properties"), snapshotKeys},
		{keys("definitions", "answer", "properties"), answers.RuleKeys()},
		{root.Get("properties", "protocol", "enum").Texts(), revisionNames()},
		{root.Get("definitions", "capability", "enum").Texts(), client.Capabilities()},
		{root.Get("definitions", "step", "properties", "list", "enum").Texts(), listNames[:]},
	} {
		if !slices.Equal(slices.Sorted(slices.Values(both[0])), slices.Sorted(slices.Values(both[1]))) {
			t.Errorf("the schema has %q, and the parser %q", both[0], both[1])
		}
	}
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	validator, err := schema.Compile(docs.ScenarioSchema)
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../docs/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	example, _, _ := strings.Cut(strings.Split(string(manual), "```yaml\n")[1], "```")
	mustParse(t, example)
	sources := []string{example, "{}", "steps: []", "steps: [{}]", "steps: [a]"}
	for _, top := range []string{
		"name: a", "name: []", "timeout: 5", "timeout: 0", "timeout: 1m30s", "timeout: x", "protocol: 2025-11-25", "protocol: 1", "other: 1",
		"without: roots", "without: [roots, x]", "vars: {a: [1]}", "vars: {a-b: 1}", "vars: 1", "allow: [tool-unlisted]",
	} {
		sources = append(sources, top+"\nsteps: [{call: a}]")
	}
	members := []string{
		"call: a", "call: ''", "read: a", "prompt: a", "list: tools", "list: a", "send: ping", "send: notifications/a", "restart: true", "restart: false",
		"together: [{call: a}]", "together: []", "together: [{restart: true}]", "name: a", "args: {a: 1}", "args: a", "args: '{{v}}'", "meta: {}", "task: true", "task: a",
		"answers: [{text: a}]", "answers: {content: '{{v}}'}", "answers: [{tool_calls: [{name: a}]}]", "answers: [{kind: url}]", "answers: [{action: a}]",
		"capture: {a: .a}", "capture: {1: .a}", "expect: {.a: 1}", "expect: [a]", "asked: {length: 0}", "fails: true", "fails: crash", "fails: a",
		"timeout: 1s", "snapshot: true", "snapshot: {query: .a, ignore: [.b]}", "snapshot: {a: 1}", "snapshot: a", "other: 1",
	}
	for i, first := range members {
		for _, second := range members[:i] {
			if strings.Split(first, ":")[0] != strings.Split(second, ":")[0] {
				sources = append(sources, "vars: {v: {}}\nsteps: [{"+first+", "+second+"}]")
			}
		}
	}
	sources = append(sources, "steps: [{call: a, fails: crash, expect: {.a: 1}}]")
	for _, source := range sources {
		var top yaml.Node
		if err := yaml.Unmarshal([]byte(source), &top); err != nil {
			t.Fatal(source, err)
		}
		problems := validator.Validate((&document{}).value(top.Content[0], func(*yaml.Node) {}))
		if _, err := Parse("s.yaml", []byte(source), nil); (err == nil) != (len(problems) == 0) {
			t.Errorf("%q: the parser says %v, and the schema %v", source, err, problems)
		}
	}
}
