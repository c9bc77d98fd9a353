package session_test

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// snapshot describes all that rewinding restores.
func snapshot(state *session.State) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d frames; live %t; %d running\n", state.Last(), state.Current().Live(), state.RunningTasks)
	if state.Catalog[protocol.Tools] != nil {
		fmt.Fprintln(&text, "tools:", tools(state))
	}
	for call := range state.Calls.All() {
		fmt.Fprintf(&text, "#%s %s, outcome %d, %d children\n", call.ID, call.Status, call.Outcome, len(call.Children()))
	}
	for _, task := range state.Tasks {
		fmt.Fprintf(&text, "task %s: %s; outcome %d; %d questions\n", task.Status, transitions(task), task.Outcome, len(task.Questions))
	}
	fmt.Fprintf(&text, "%s; %d open", questions(state), len(state.OpenQuestions))
	return text.String()
}

func TestRewindingGivesWhatTheFoldGaveThen(t *testing.T) {
	asking := `"inputRequests":{"k":{"method":"elicitation/create","params":` + formParams + `}}`
	for name, transcript := range map[string]string{
		"lists, a pushed question and a late reply": sessiontest.Legacy + page(7, ``, `[{"name":"a"}]`, ``) + toolCall + `
			< {"id":"q","method":"elicitation/create","params":` + formParams + `}
			> {"id":"q","result":{"action":"decline"}}
			* {"type":"abandoned","id":2,"reason":"timeout"}
			< {"id":2,"result":{}}
			` + page(8, ``, `[{"name":"b"}]`, ``) + `* {"type":"exit","code":1}`,
		"a task of 2025-11-25": legacyTask + ask(3, "tasks/get") + answer(3, task("working", 0, "")) +
			notice(task("completed", 1, "")) + ask(4, "tasks/result") + answer(4, `{}`),
		"rounds that end in a task": sessiontest.Modern + toolCall + answer(2, `{"resultType":"input_required",`+asking+`}`) +
			`> {"id":3,"method":"tools/call","params":{"name":"order","inputResponses":{"k":{"action":"accept"}}}}` + "\n" +
			answer(3, task("working", 0, `,"resultType":"task"`)) + ask(4, "tasks/get") + answer(4, task("input_required", 1, ","+asking)) +
			ask(5, "tasks/get") + answer(5, task("completed", 2, `,"result":{}`)),
	} {
		t.Run(name, func(t *testing.T) {
			live := sessiontest.New(t, nil)
			then := map[protocol.Seq]string{}
			for line := range strings.Lines(transcript) {
				if sessiontest.Play(t, live, line); live.State().Last() > 0 {
					then[live.State().Last()] = snapshot(live.State())
				}
			}
			for seq, want := range then {
				expect(t, fmt.Sprint("frame ", seq), snapshot(live.State().At(seq)), want)
			}
			expect(t, "the present, afterwards", snapshot(live.State()), then[live.State().Last()])
		})
	}
}

func TestANoteIsReplacedAndRemoved(t *testing.T) {
	live, state := play(t, sessiontest.Legacy)
	for _, text := range []string{"first", "second", ""} {
		if err := live.Annotate(state.Entry(2).At.Time(), text); err != nil {
			t.Fatal(err)
		}
		live.Sync()
		expect(t, "note", state.Notes[2], text)
	}
	expect(t, "connections", len(state.Connections), 1)
}
