package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
)

func readRules(t *testing.T, name, text string) ([]answers.Rule, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.ReadAnswers(path)
}

func TestAnswersAreReadAsPeopleSaveThem(t *testing.T) {
	const bare = `[{"kind":"form","content":{"n":9223372036854775807}},{"tool_calls":[{"name":"sum","input":{"a":1}}]}]`
	want := []answers.Rule{
		{Kind: session.FormQuestion, Action: answers.Accept, Content: protocol.JSON(`{"n":9223372036854775807}`)},
		{Reply: &answers.Reply{Calls: []answers.ToolCall{{Name: "sum", Input: protocol.JSON(`{"a":1}`)}}}},
	}
	for name, text := range map[string]string{
		"bare.json":  bare,
		"wide.json":  "\xff\xfe" + strings.Join(strings.Split(bare, ""), "\x00") + "\x00",
		"typed.json": "\ufeff// Rules\r\n{\"Answers\": [\r\n{\"Kind\": \"Form \", \"content\": {\"n\": 9223372036854775807,},},\r\n{\"tool_calls\": {\"name\": \"sum\", \"input\": {\"a\": 1}}}]}",
		"rules.toml": "[[answers]]\nkind = 'form'\ncontent.n = 9223372036854775807\n[[answers]]\ntool_calls = [{name = 'sum', input = {a = 1}}]",
	} {
		rules, err := readRules(t, name, text)
		for i := range rules {
			rules[i].Place = ""
		}
		if err != nil || !reflect.DeepEqual(rules, want) {
			t.Errorf("%s: got %+v, %v", name, rules, err)
		}
	}
}

func TestABadRuleIsNamedWithItsLine(t *testing.T) {
	for rule, want := range map[string]string{
		`"decline"`:                         "must be an object",
		`{"tool":"x","action":"decline"}`:   `"tool" is not known`,
		`{"text":"a","Text":"b"}`:           "there twice",
		`{"call":"x"}`:                      "no answer",
		`{"action":"yes"}`:                  "not accept, decline or cancel",
		`{"kind":"roots","text":"a"}`:       "not form, url or sampling",
		`{"kind":"url","text":"a"}`:         "answer sampling",
		`{"text":"a","action":"accept"}`:    "two answers",
		`{"text":["a"]}`:                    "text must be text",
		`{"action":"decline","content":{}}`: "only an accepted form",
		`{"tool_calls":[{"input":{}}]}`:     `tool call 1 needs a "name"`,
	} {
		_, err := readRules(t, "a.json", "[{\"text\":\"\"},\n"+rule+"]")
		if err == nil || !strings.Contains(err.Error(), "a.json:2: rule 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}
