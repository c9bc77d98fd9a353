package session_test

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// numbered repeats a text, with the round in place of each #.
func numbered(times int, text string) string {
	var all strings.Builder
	for n := range times {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(n+2)))
	}
	return all.String()
}

func flooded(t *testing.T, transcript string) *session.State {
	t.Helper()
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, transcript)
	return live.State()
}

func limitsAt(state *session.State, seq protocol.Seq) (details string) {
	for _, finding := range state.FindingsAt(seq) {
		if finding.Rule == session.LimitReached {
			details += finding.Detail
		}
	}
	return details
}

func TestAFloodIsTurnedAwayWithItsReason(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for want, transcript := range map[string]string{
		"16384 requests": sessiontest.Legacy + numbered(session.MaxOpenRequests+1, `< {"id":#,"method":"ping"}`+"\n"),
		"unanswered":     sessiontest.Legacy + numbered(session.MaxOpenRequests+1, `< {"id":7,"method":"ping"}`+"\n"),
		"64 MiB":         sessiontest.Legacy + numbered(65, `< {"id":#,"method":"ping","params":{"a":"`+large+`"}}`+"\n"),
		"id is longer":   sessiontest.Legacy + `< {"id":"` + large + `","method":"ping"}`,
		"nests deeper": sessiontest.Legacy + `> {"id":2,"method":"ping"}` + "\n" +
			`< {"result":` + strings.Repeat("[", protocol.MaxDepth) + strings.Repeat("]", protocol.MaxDepth) + `,"id":2}`,
		"left off the board": sessiontest.Legacy +
			numbered(10_001, `< {"method":"notifications/tasks/status","params":{"taskId":"#","status":"working"}}`+"\n"),
		"first 1024 questions": sessiontest.Modern + `> {"id":2,"method":"tools/call","params":{"name":"t",` + sessiontest.ModernMeta + "}}\n" +
			`< {"id":2,"result":{"resultType":"input_required","inputRequests":{` + numbered(1024, `"#":{"method":"roots/list"},`) + `"last":{}}}}`,
	} {
		state := flooded(t, transcript)
		if last, before := limitsAt(state, state.Last()), limitsAt(state, state.Last()-1); !strings.Contains(last, want) || before != "" {
			t.Errorf("want %q on the last frame alone; got %q on it, and %q before", want, last, before)
		}
	}
}

func TestAnsweredRequestsMakeRoom(t *testing.T) {
	state := flooded(t, sessiontest.Legacy+numbered(session.MaxOpenRequests+1, `< {"id":#,"method":"ping"}`+"\n"+`> {"id":#,"result":{}}`+"\n"))
	if len(state.Findings) > 0 {
		t.Errorf("found %s", state.Findings[0].Findings[0].Detail)
	}
}

func TestLittleIsKeptOfQuestionsThatNobodyIsAsked(t *testing.T) {
	const form = `< {"id":#,"method":"elicitation/create","params":{"requestedSchema":{},"message":"%s"}}` + "\n"
	state := flooded(t, sessiontest.Legacy+numbered(600, fmt.Sprintf(form, strings.Repeat("x", 100<<10))))
	for i, question := range state.Questions {
		if i < session.MaxOpenQuestions && question.Params == nil || i > 450 && (question.Params != nil || question.Malformed == "") {
			t.Fatalf("question %d keeps %d bytes, and is malformed by %q", i, len(question.Params), question.Malformed)
		}
	}
}

func TestAListIsCutAtItsLimitAndItsHistoryIsBounded(t *testing.T) {
	const listing = `> {"id":#,"method":"tools/list"}` + "\n" + `< {"id":#,"result":{"tools":[%s]}}` + "\n"
	list := flooded(t, sessiontest.Legacy+numbered(1, fmt.Sprintf(listing, strings.Repeat("0,", 300_000)+"0"))).Catalog[protocol.Tools]
	if list.Len() != 200_000 || !strings.Contains(list.Problem, "limit of 200000 entries") {
		t.Errorf("%d entries, with the problem %q", list.Len(), list.Problem)
	}

	tool := `{"name":"t#","description":"` + strings.Repeat("x", 1<<20) + `"}`
	states := 0
	for list = flooded(t, sessiontest.Legacy+numbered(80, fmt.Sprintf(listing, tool))).Catalog[protocol.Tools]; list != nil; list = list.Previous {
		states++
	}
	if states < 2 || states > 65 {
		t.Errorf("%d states of the list are kept", states)
	}
}
