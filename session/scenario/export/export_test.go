package export_test

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session/lint"
	"mcploupe/session/scenario"
	"mcploupe/session/scenario/export"
	"mcploupe/session/sessiontest"
)

func request(id int, tool, arguments string) string {
	return fmt.Sprintf(`> {"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, arguments)
}

func reply(id int, result string) string {
	return fmt.Sprintf(`< {"id":%d,"result":%s}`+"\n", id, result)
}

func textResult(text string) string {
	return `{"content":[{"type":"text","text":` + string(protocol.String(text)) + `}]}`
}

func call(id int, tool, arguments, text string) string {
	return request(id, tool, arguments) + reply(id, textResult(text))
}

func TestWhatIsWritten(t *testing.T) {
	const asks = `< {"id":"q","method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{"password":{"type":"string"}}}}}` + "\n"
	const crash = `* {"type":"exit","code":1}`
	for name, c := range map[string]struct {
		transcript string
		options    export.Options
		has, lacks []string
	}{
		"an item is found by its name": {
			transcript: call(2, "list_tickets", `{}`, `[{"id":7,"title":"a"},{"id":8,"title":"b"}]`) + call(3, "close", `{"ticketId":"8"}`, "ok"),
			has:        []string{`ticket_id: .content[0].text | fromjson | .[] | select(.title == "b") | .id | tostring`, `map(.title) | sort: [a, b]`},
		},
		"ids, times and durations are not expected": {
			transcript: call(2, "a", `{}`, "Job 3f2504e0-4f89 ran at 12:00:01 in 35 ms") + call(3, "b", `{}`, `{"createdAt":1700000000,"took":3,"rows":1041}`),
			has:        []string{`test("^Job .+ ran at .+ in .+ ms$")`, `.rows: 1041`}, lacks: []string{"took", "createdAt"},
		},
		"what a repeat shows to vary is not expected": {
			transcript: call(2, "load", `{}`, `{"busy":3,"host":"a"}`) + call(3, "load", `{}`, `{"busy":4,"host":"a"}`),
			has:        []string{".host: a"}, lacks: []string{"busy"},
		},
		"the words of an address are not captured": {
			transcript: call(2, "a", `{}`, "see shop://resource/orders") + `> {"id":3,"method":"resources/read","params":{"uri":"shop://resource/x"}}` + "\n" + reply(3, `{"contents":[]}`),
			has:        []string{"read: shop://resource/x"}, lacks: []string{"capture"},
		},
		"only calls that were open at one moment run together": {
			transcript: request(2, "long", `{}`) + call(3, "a", `{}`, "1") + call(4, "b", `{}`, "2") + reply(2, textResult("3")),
			has:        []string{"  - together:\n      - call: long\n", "      - call: a\n", "\n  - call: b\n", "b #4 began while long #2 was open"},
		},
		"calls that one crash ended run together": {
			transcript: request(2, "long", `{}`) + call(3, "a", `{}`, "1") + request(4, "b", `{}`) + crash, has: []string{"      - call: b\n"},
		},
		"a small id is not expected": {
			transcript: call(2, "a", `{}`, `{"plan":7}`) + call(3, "b", `{"plan":7}`, "ok"), has: []string{`{plan: "{{plan}}"}`}, lacks: []string{"7"},
		},
		"a negative id is captured": {
			transcript: call(2, "a", `{}`, "Made -2302389741889190289") + call(3, "b", `{"id":-2302389741889190289}`, "ok"), lacks: []string{"2302"},
		},
		"the id in an address is not expected": {
			transcript: call(2, "a", `{}`, "Made n://a/qotbfk") + call(3, "b", `{"uri":"n://a/qotbfk"}`, "Note qotbfk is open"), lacks: []string{"qotbfk"},
		},
		"a secret answer is a variable": {
			transcript: request(2, "a", `{}`) + asks + `> {"id":"q","result":{"action":"accept","content":{"password":"CANARY-1"}}}` + "\n" + reply(2, textResult("got CANARY-1")),
			has:        []string{`- {content: {password: "{{password}}"}}`, "--var password=TEXT"}, lacks: []string{"CANARY", "[secret:"},
		},
		"a secret that the server made is captured": {
			transcript: call(2, "login", `{}`, `{"access_token":"CANARY-9Qw81"}`) + call(3, "me", `{"access_token":"[secret:access_token]"}`, "you"),
			has:        []string{"access_token: .content[0].text | fromjson | .access_token"}, lacks: []string{"CANARY", "--var"},
		},
		"a date long past is data": {
			transcript: call(2, "due", `{}`, `{"due":"1999-03-01 09:00:00","until":"2199-03-01 09:00:00"}`),
			has:        []string{"1999-03-01 09:00:00"}, lacks: []string{"2199"},
		},
		"a masked word names no variable": {
			transcript: call(2, "create_acme", `{}`, `{"id":"x_8f3k2"}`) + call(3, "get", `{"id":"x_8f3k2"}`, "ok"),
			options:    export.Options{Redact: redact.Options{Extra: []string{"acme"}}}, has: []string{"capture:"}, lacks: []string{"acme"},
		},
		"a broken MUST is allowed": {
			transcript: request(2, "a", `{}`) + reply(2, `{"content":[{"type":"text"}]}`), has: []string{"broke these MUSTs", "allow:\n  - "},
		},
		"a call that must succeed allows nothing": {
			transcript: request(2, "a", `{}`) + reply(2, `{"content":[{"type":"text"}],"isError":true}`),
			options:    export.Options{LastMustSucceed: true}, has: []string{"call: a"}, lacks: []string{"allow", "fails", "expect"},
		},
		"a death after the reply is named": {transcript: call(2, "a", `{}`, "ok") + crash, has: []string{"after a #2"}, lacks: []string{"fails:"}},
		"an id from a question is named": {
			transcript: request(2, "a", `{}`) + strings.Replace(asks, "Sure?", "Type x9Qw81KdLp0z", 1) + `> {"id":"q","result":{"action":"accept","content":{"typed":"x9Qw81KdLp0z"}}}` + "\n" + reply(2, textResult("ok")),
			has:        []string{"repeats an id from its question"},
		},
		"a crash is expected": {transcript: request(2, "a", `{}`) + crash, has: []string{"fails: crash"}},
		"an open call is left out": {
			transcript: call(2, "a", `{}`, "ok") + request(3, "b", `{}`), has: []string{"b #3 is left out"}, lacks: []string{"call: b"},
		},
		"a call without arguments stays so": {
			transcript: `> {"id":2,"method":"tools/call","params":{"name":"a"}}` + "\n" + reply(2, textResult("ok")), has: []string{"send: tools/call\n    args: {name: a}"},
		},
		"what YAML cannot hold is named": {transcript: call(2, "a", `{"x":1,"x":2}`, "ok"), has: []string{"sent a name twice", "{x: 2}"}},
	} {
		t.Run(name, func(t *testing.T) {
			live := sessiontest.New(t, lint.New())
			sessiontest.Play(t, live, sessiontest.Legacy+c.transcript)
			file, err := export.New(t.Context(), live, c.options)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := scenario.Parse("x.yaml", file.YAML, varsOf(file)); err != nil {
				t.Error(err)
			}
			for _, text := range c.has {
				if !strings.Contains(string(file.YAML), text) {
					t.Errorf("no %q in\n%s", text, file.YAML)
				}
			}
			for _, text := range c.lacks {
				if strings.Contains(string(file.YAML), text) {
					t.Errorf("%q is in\n%s", text, file.YAML)
				}
			}
		})
	}
}

func varsOf(file *export.File) scenario.Vars {
	vars := scenario.Vars{}
	for _, given := range file.Variables {
		vars[given[:strings.IndexAny(given, ":=")]] = protocol.String("given")
	}
	return vars
}
