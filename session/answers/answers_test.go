package answers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/sessiontest"
)

func form(message, properties string) *session.Question {
	return &session.Question{Kind: session.FormQuestion, Method: protocol.Elicit, Params: formParams(message, properties)}
}

func formParams(message, properties string) protocol.JSON {
	return protocol.JSON(fmt.Sprintf(`{"message":%q,"requestedSchema":{"type":"object","properties":{%s}}}`, message, properties))
}

func sampling(params string) *session.Question {
	return &session.Question{Kind: session.SamplingQuestion, Method: protocol.CreateMessage, Params: protocol.JSON(params)}
}

func TestWhichFieldsSeemSecret(t *testing.T) {
	for _, test := range []struct{ message, properties, want string }{
		{"", `"user":{"type":"string"},"password":{"type":"string"},"apiKey":{"type":"string"},"pin":{"type":"integer"}`, "password apiKey pin"},
		{"", `"a":{"type":"string","title":"Access token"},"b":{"type":"string","format":"password"},"c":{"description":"Your API key"}`, "a b c"},
		{"", `"card_number":{"type":"string"},"max_tokens":{"type":"integer"},"save_password":{"type":"boolean"}`, "card_number"},
		{"Enter your password", `"value":{"type":"string"},"remember":{"type":"boolean"}`, "value"},
		{"Whose password is lost?", `"username":{"type":"string","description":"Not the password"}`, ""},
	} {
		if got := strings.Join(answers.SecretFields(form(test.message, test.properties)), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.properties, got, test.want)
		}
	}
}

func TestPagesNameTheirRealHostAndDangers(t *testing.T) {
	for address, want := range map[string][2]string{
		"https://example.com/a?b=c@d":            {"example.com", ""},
		"http://localhost:3000":                  {"localhost:3000", ""},
		"http://[::1]/":                          {"[::1]", ""},
		"HTTP://localhost.example.com#x":         {"localhost.example.com", "plain http"},
		"https://www.XN--pple-43d.example/":      {"www.XN--pple-43d.example", "punycode"},
		"https://аpple.example/":                 {"аpple.example", "punycode"},
		"https://bank.example@other.example/pay": {"other.example", "The host is other.example"},
		"javascript:alert(1)":                    {"", "not be opened"},
	} {
		page := answers.PageOf(&session.Question{Params: protocol.Object(protocol.M("url", protocol.String(address)))})
		warnings := strings.Join(page.Warnings, " ")
		if page.Host != want[0] || page.Before+page.Host+page.After != address || page.Web != (want[0] != "") ||
			!strings.Contains(warnings, want[1]) || (warnings == "") != (want[1] == "") {
			t.Errorf("%s: got %+v", address, page)
		}
	}
}

func TestToolUseIsAnArrayWithNewIDs(t *testing.T) {
	q := sampling(`{"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"call_1"}]}],"tools":[{"name":"sum"}],"toolChoice":"none"}`)
	reply := answers.Reply{Calls: []answers.ToolCall{{Name: "sum"}}}
	const want = `{"role":"assistant","content":[{"type":"tool_use","id":"call_2","name":"sum","input":{}}],"model":"human-in-the-loop","stopReason":"toolUse"}`
	if got := reply.Answer(q); string(got) != want {
		t.Errorf("got %s", got)
	}
	if reply.Check(q) == nil {
		t.Error("a tool choice that is a bare string was not enforced")
	}
}

func TestRulesAreUsedInOrderWithinEachCall(t *testing.T) {
	rules := answers.NewRules([]answers.Rule{
		{Place: "always", Message: "AGAIN", Action: answers.Accept, Always: true},
		{Place: "other", Call: "other", Action: answers.Cancel},
		{Place: "tools", Reply: &answers.Reply{Calls: []answers.ToolCall{{Name: "sum"}}}},
		{Place: "first", Kind: session.FormQuestion, Action: answers.Accept},
		{Place: "last", Kind: session.FormQuestion, Action: answers.Decline},
	})
	for range 2 {
		call := &session.Call{Name: "tool"}
		var got []string
		for _, q := range []*session.Question{form("again", ""), form("again", ""), form("", ""), form("", ""), form("", ""), sampling(`{}`), sampling(`{}`)} {
			q.Call = call
			if rule := rules.Take(q); rule != nil {
				got = append(got, rule.Place)
			}
		}
		if want := []string{"always", "always", "first", "last", "last", "tools"}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestARuleThatDoesNotFitIsAnErrorUnlessItOverrides(t *testing.T) {
	q := form("", `"mail":{"type":"string","format":"email"}`)
	for content, want := range map[string]string{`{"mail":"x"}`: "mail must", `{"male":"a@example.com"}`: `no field "male"`} {
		rule := answers.Rule{Action: answers.Accept, Content: protocol.JSON(content)}
		if _, err := rule.Answer(q, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
		rule.Override = true
		if answer, err := rule.Answer(q, nil); err != nil || string(answer.Get("content")) != content {
			t.Errorf("%s: got %s, %v", content, answer, err)
		}
	}
}

func TestAgainGivesEarlierAnswersButNoSecret(t *testing.T) {
	questions := []*session.Question{form("Order 1?", `"n":{}`), form("Which?", `"n":{}`), form("", `"password":{}`), form("", `"token":{}`)}
	transcript := sessiontest.Legacy + `> {"id":2,"method":"tools/call","params":{"name":"t"}}` + "\n"
	for i, content := range []string{`{"n":1}`, `{"n":2}`, `{"password":"[secret:password]"}`, `{"token":"live"}`} {
		transcript += fmt.Sprintf(`< {"id":%d,"method":"elicitation/create","params":%s}`+"\n"+`> {"id":%[1]d,"result":{"action":"accept","content":%[3]s}}`+"\n", i, questions[i].Params, content)
	}
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, transcript)
	var earlier []answers.Given
	live.Read(func(state *session.State) { earlier = answers.Earlier(state.Questions) })

	again := answers.NewRepeater(earlier)
	var got []string
	for _, q := range []*session.Question{questions[1], form("Order 2?", `"n":{}`), questions[0], questions[2], questions[3]} {
		answer, _, _ := again.Answer(q)
		got = append(got, string(answer.Get("content")))
	}
	if want := []string{`{"n":2}`, `{"n":1}`, "", "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
