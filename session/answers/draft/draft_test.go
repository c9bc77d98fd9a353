package draft_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers/draft"
)

const (
	key   = "key-0123456789"
	hello = `{"maxTokens":9,"temperature":0.50,"messages":[{"role":"user","content":{"type":"text","text":"Hello"}}]}`
)

// endpoint serves chat completions on loopback, and turns down what the API does before it asks respond.
func endpoint(t *testing.T, respond func(body protocol.JSON) (int, string)) *draft.Model {
	t.Setenv("DRAFT_KEY", key)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, response := http.StatusNotFound, "404 page not found"
		switch {
		case r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions":
		case r.Header.Get("Authorization") != "Bearer "+key:
			status, response = http.StatusUnauthorized, `{"error":{"message":"Incorrect API key: `+r.Header.Get("Authorization")+`","type":"invalid_request_error","param":null,"code":"invalid_api_key"}}`
		case r.Header.Get("Content-Type") != "application/json" || !protocol.Valid(body):
			status, response = http.StatusBadRequest, `{"error":{"message":"The body is not JSON"}}`
		default:
			status, response = respond(body)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, response)
	}))
	t.Cleanup(server.Close)
	return &draft.Model{BaseURL: server.URL + "/v1/", Name: "tiny", KeyVariable: "DRAFT_KEY", Secrets: secrets.New()}
}

func completion(message, reason string) (int, string) {
	return http.StatusOK, `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"tiny-1","choices":[{"index":0,"message":` + message + `,"finish_reason":"` + reason + `"}]}`
}

func asking(params string) *session.Question {
	return &session.Question{Params: protocol.JSON(params).Compact()}
}

func TestAConversationAndItsReplyAreMapped(t *testing.T) {
	want := protocol.JSON(`{"model":"tiny","messages":[
		{"role":"system","content":"Be brief."},
		{"role":"user","content":[{"type":"text","text":"Look"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}},
			{"type":"input_audio","input_audio":{"data":"AQ==","format":"mp3"}}]},
		{"role":"assistant","content":null,"tool_calls":[
			{"type":"function","function":{"name":"sum","arguments":"{\"a\":9223372036854775807}"},"id":"u1"},
			{"type":"function","function":{"name":"sum","arguments":"{}"},"id":"u2"}]},
		{"role":"tool","content":"{\"n\":1}","tool_call_id":"u1"},
		{"role":"tool","content":"Error: no","tool_call_id":"u2"},
		{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,Ag=="}}]}],
		"max_tokens":9,"stop":["END"],
		"tools":[{"type":"function","function":{"name":"sum","description":"Adds.","parameters":{"type":"object"}}}],"tool_choice":"required"}`).Compact()
	model := endpoint(t, func(body protocol.JSON) (int, string) {
		if string(body) != string(want) {
			t.Errorf("sent\n%s\nwant\n%s", body, want)
		}
		return completion(`{"role":"assistant","content":"So:","tool_calls":[{"id":"a","type":"function","function":{"name":"sum","arguments":"{\"a\":1e400}"}},
			{"id":"b","type":"function","function":{"name":"sum","arguments":""}},{"id":"c","type":"function","function":{"name":"sum","arguments":"{\"a\":"}}]}`, "length")
	})
	reply, err := model.Draft(t.Context(), asking(`{"systemPrompt":"Be brief.","maxTokens":9,"stopSequences":["END"],"toolChoice":{"mode":"required"},
		"tools":[{"name":"sum","description":"Adds.","inputSchema":{"type":"object"}}],"messages":[
		{"role":"user","content":[{"type":"text","text":"Look"},{"type":"image","mimeType":"image/png","data":"AA=="},{"type":"audio","mimeType":"audio/mpeg","data":"AQ=="}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"u1","name":"sum","input":{"a":9223372036854775807}},{"type":"tool_use","id":"u2","name":"sum","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","toolUseId":"u1","content":[{"type":"image","mimeType":"image/png","data":"Ag=="}],"structuredContent":{"n":1}},
			{"type":"tool_result","toolUseId":"u2","isError":true,"content":{"type":"text","text":"no"}}]}]}`))
	if got := fmt.Sprintf("%s", reply.Reply); err != nil || got != `{So: [{sum {"a":1e400}} {sum {}} {sum {"a":}] tiny-1 maxTokens}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestParametersThatAReasoningModelRefusesAreChanged(t *testing.T) {
	model := endpoint(t, func(body protocol.JSON) (int, string) {
		for _, name := range []string{"max_tokens", "temperature"} {
			if body.Get(name) != nil {
				return http.StatusBadRequest, `{"error":{"message":"Unsupported","type":"invalid_request_error","param":"` + name + `","code":"unsupported_parameter"}}`
			}
		}
		return completion(`{"role":"assistant","content":"`+string(body.Get("max_completion_tokens"))+`"}`, "stop")
	})
	if reply, err := model.Draft(t.Context(), asking(hello)); err != nil || reply.Text != "9" || reply.Stop() != "endTurn" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestKnownSecretsNeitherReachTheModelNorComeBackFromIt(t *testing.T) {
	model := endpoint(t, func(body protocol.JSON) (int, string) {
		if strings.Contains(string(body), "correct-horse") {
			t.Errorf("sent %s", body)
		}
		return completion(string(body.Get("messages").List()[0]), "stop")
	})
	model.Secrets.Add("password", "correct-horse")
	if reply, err := model.Draft(t.Context(), asking(strings.Replace(hello, "Hello", "correct-horse", 1))); err != nil || reply.Text != "[secret:password]" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestFailuresSayWhatWentWrong(t *testing.T) {
	_, nothing := completion(`{"role":"assistant","content":null}`, "length")
	for want, test := range map[string]struct {
		status           int
		response, params string
		change           func(*draft.Model)
	}{
		"401 Unauthorized (check api_key_env)":   {change: func(*draft.Model) { t.Setenv("DRAFT_KEY", "wrong-key") }},
		"$DRAFT_KEY, which api_key_env names":    {change: func(*draft.Model) { t.Setenv("DRAFT_KEY", "") }},
		"usually ends in /v1): 404 page":         {change: func(m *draft.Model) { m.BaseURL = strings.TrimSuffix(m.BaseURL, "v1/") }},
		"429 Too Many Requests: Slow down":       {status: 429, response: `{"error":{"message":"Slow down","type":"rate_limit_error"}}`},
		"500 Internal Server Error: no memory":   {status: 500, response: `{"error":"no memory"}`},
		"400 Bad Request: Too long":              {status: 400, response: `{"error":{"message":"Too long","param":"messages"}}`},
		"not a chat completion":                  {status: 200, response: "<html>"},
		`wrote nothing; its finish reason was "`: {status: 200, response: nothing},
		"not audio/ogg":                          {params: `{"messages":[{"role":"user","content":{"type":"audio","mimeType":"audio/ogg","data":""}}]}`},
	} {
		model := endpoint(t, func(protocol.JSON) (int, string) { return test.status, test.response })
		if test.change != nil {
			test.change(model)
		}
		if test.params == "" {
			test.params = hello
		}
		if _, err := model.Draft(t.Context(), asking(test.params)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "wrong-key") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADraftCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	defer close(returned)
	model := endpoint(t, func(protocol.JSON) (int, string) {
		cancel()
		<-returned
		return completion(`{}`, "stop")
	})
	if _, err := model.Draft(ctx, asking(hello)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestToolNamesThatTheAPIForbidsAreMappedThereAndBack(t *testing.T) {
	long, allowed := strings.Repeat("n", 64), regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	offered := []string{"admin.tools.list", "admin/tools/list", "admin_tools_list", "admin_tools_list_2", long + "a", long + "b", "größe", ""}
	model := endpoint(t, func(body protocol.JSON) (int, string) {
		var sent []string
		for _, tool := range slices.Concat(body.Get("tools").List(), body.Get("messages").List()[0].Get("tool_calls").List()) {
			sent = append(sent, tool.Get("function", "name").Text())
		}
		var calls []string
		for _, name := range sent {
			if !allowed.MatchString(name) {
				t.Errorf("sent the name %q", name)
			}
			calls = append(calls, `{"function":{"name":"`+name+`"}}`)
		}
		if sent[2] != "admin_tools_list" {
			t.Errorf("a name that was allowed became %q", sent[2])
		}
		return completion(`{"tool_calls":[`+strings.Join(calls, ",")+`]}`, "tool_calls")
	})
	reply, err := model.Draft(t.Context(), asking(`{"tools":[{"name":"`+strings.Join(offered, `"},{"name":"`)+`"}],"messages":[{"role":"assistant","content":[
		{"type":"tool_use","id":"u1","name":"admin/tools/list"},{"type":"tool_use","id":"u2","name":"admin tools list"}]}]}`))
	var got []string
	for _, call := range reply.Calls {
		got = append(got, call.Name)
	}
	if want := slices.Concat(offered, []string{"admin/tools/list", "admin tools list"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestToolsAreLeftOutWhereNoneMayBeCalled(t *testing.T) {
	model := endpoint(t, func(body protocol.JSON) (int, string) {
		if body.Get("tools") != nil || body.Get("tool_choice") != nil {
			t.Errorf("sent %s", body)
		}
		return completion(`{"content":"Done"}`, "stop")
	})
	if _, err := model.Draft(t.Context(), asking(`{"toolChoice":{"mode":"none"},"tools":[{"name":"sum"}],`+hello[1:])); err != nil {
		t.Error(err)
	}
}

func TestTokensThatWentOnThinkingAreNamed(t *testing.T) {
	const counted = `,"usage":{"completion_tokens_details":{"reasoning_tokens":9}}`
	for _, test := range [][3]string{
		{`{"content":""}`, counted, "spent 9 tokens on thinking, and reached"},
		{`{"content":"\n","reasoning":"Hm"}`, "", "spent its tokens on thinking, and reached"},
		{`{"content":null,"reasoning_content":"Hm"}`, "", "spent its tokens on thinking, and reached"},
		{`{"content":"<think>Hm"}`, "", "spent its tokens on thinking, and reached"},
		{`{"content":"Hel"}`, counted, "cut short at maxTokens, since the model spent 9 tokens"},
	} {
		model := endpoint(t, func(protocol.JSON) (int, string) {
			return http.StatusOK, `{"choices":[{"finish_reason":"length","message":` + test[0] + `}]` + test[1] + `}`
		})
		if reply, err := model.Draft(t.Context(), asking(hello)); !strings.Contains(fmt.Sprint(reply.Warning, err), test[2]) {
			t.Errorf("%s: got %+v, %v", test[0], reply, err)
		}
	}
}
