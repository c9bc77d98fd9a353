package session_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// notRewound lists the fields in which State.At may differ from a fold that stopped at the same frame, by reason.
// Every other field must match, and must be set by one of rewindTranscripts.
var notRewound = map[string]string{
	"only the fold uses it": `State.words State.spare State.unaskedBytes State.moveBytes State.listHistory
		Connection.open Connection.tokens Connection.exchanges Connection.owed Connection.owedBytes Connection.displaced
		Connection.operations Connection.retries Connection.mismatched Connection.listings Connection.listens Connection.urlQuestions
		Connection.matcher Connection.stray Connection.probeLog
		State.scanner State.heldRequests State.answeredRequests Task.confirmed Task.updateFailed Task.token`,
	"it is read only through a method that stops at the state's last frame": `Table.chunks List.byKey State.updates`,
	"findings and notes are about frames, whenever they were made": `State.Findings State.findingsAt State.Notes State.Marks
		Entry.Severity Call.Severity Item.Findings`,
	"only Traffic and LoadCauses read it, and both read the present": `State.traces`,
	"a past state does not move on, so nothing keeps up with it":     `State.TaskMoves`,
	"only the header of the present shows it":                        `Connection.RetryAt`,
	"only the Server pane shows it, and that is never rewound": `Connection.Start Connection.Steps Connection.Client
		Connection.Supported Connection.LogLevel`,
	"each message may replace it, and earlier values are not kept": `flow.progress Connection.Subscriptions
		Task.Conn Task.UpdatedAt Task.TTL Task.Interval Task.PollFailures Task.PollProblem`,
}

func rewindTranscripts() map[string]string {
	const (
		asking  = `"inputRequests":{"k":{"method":"elicitation/create","params":` + formParams + `}}`
		failure = `"error":{"code":-32603,"message":"no"}`
	)
	return map[string]string{
		"lists": `* {"type":"start","transport":"stdio"}` + strings.Replace(sessiontest.Legacy, `"serverInfo"`, `"instructions":"Ask.","serverInfo"`, 1) +
			page(2, ``, `[{"name":"a"}]`, `"A"`) + page(3, `"A"`, `[{"name":"b"},{"name":"c"}]`, ``) + `
			< {"method":"notifications/tools/list_changed"}
			< {"method":"notifications/resources/updated","params":{"uri":"a://1"}}
			< {"method":"notifications/resources/updated","params":{"uri":"a://1"}}
			` + page(4, ``, `[{"name":"b","title":"B"}]`, ``) + `
			> {"id":5,"method":"tools/list"}
			< {"id":5,` + failure + `}
			> {"id":6,"method":"prompts/list"}
			< {"id":6,"result":{"prompts":[]}}`,
		"a rejected tool": `* {"type":"start","transport":"http","url":"http://localhost"}` + sessiontest.Modern +
			page(2, ``, `[{"name":"a","inputSchema":{"properties":{"p":{"type":"object","x-mcp-header":"P"}}}}]`, ``),
		"pushed questions, a late reply and a crash": sessiontest.Legacy + toolCall + `
			< {"id":"q","method":"elicitation/create","params":` + formParams + `}
			> {"id":"q","result":{"action":"decline"}}
			< {"id":"u","method":"elicitation/create","params":{"mode":"url","url":"https://example.com","elicitationId":"e"}}
			> {"id":"u","result":{"action":"accept"}}
			< {"method":"notifications/elicitation/complete","params":{"elicitationId":"e"}}
			< {"method":"notifications/message","params":{"level":"error","data":"slow"}}
			* {"type":"abandoned","id":2,"reason":"timeout","detail":"no reply"}
			< {"id":2,"result":{}}
			> {"id":3,"method":"tools/call","params":{"name":"order"}}
			! Error: boom
			* {"type":"exit","code":1}`,
		"a question that cannot be answered": `< {"id":"q","method":"elicitation/create"}`,
		"a reply from a breakpoint": sessiontest.Legacy + `
			* {"type":"held","number":1,"label":"ping","msg":{"jsonrpc":"2.0","id":2,"method":"ping"}}
			* {"type":"released","number":1,"label":"ping","how":"answered"}
			> {"id":2,"method":"ping"}
			< {"id":2,"result":{}}`,
		"a task of 2025-11-25": sessiontest.Legacy + `> {"id":2,"method":"tools/call","params":{"name":"order","arguments":{"n":1}}}` + "\n" +
			answer(2, `{"task":`+task("working", 0, `,"createdAt":"2026-01-01T00:00:00Z"`)+`}`) + ask(3, "tasks/get") + answer(3, task("working", 0, "")) + `
			< {"id":"q","method":"elicitation/create","params":{"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"t"}},` + formParams[1:] + `}
			` + notice(task("completed", 1, `,"statusMessage":"done"`)) + ask(4, "tasks/result") + answer(4, `{}`) +
			ask(5, "tasks/get") + answer(5, task("completed", 1, `,"statusMessage":"done"`)) + notice(task("working", 2, "")),
		"a notice ahead of its task": sessiontest.Legacy + toolCall + notice(task("working", 0, "")) + answer(2, `{"task":`+task("working", 0, "")+`}`),
		"an attached task": sessiontest.Modern + `* {"type":"attached","taskId":"t","tool":"export"}` + "\n" +
			ask(2, "tasks/get") + answer(2, task("working", 0, "")) + ask(3, "tasks/get") + answer(3, task("working", 0, "")) +
			notice(task("completed", 1, "")) + ask(4, "tasks/get") + answer(4, task("completed", 1, "")),
		"rounds that end in an error": sessiontest.Modern + toolCall + answer(2, `{"resultType":"input_required",`+asking+`}`) + `
			> {"id":3,"method":"tools/call","params":{"name":"order","inputResponses":{"k":{"action":"accept"}}}}
			< {"id":3,` + failure + `}`,
		"rounds that end in a task": sessiontest.Modern + toolCall + answer(2, `{"resultType":"input_required",`+asking+`}`) +
			`> {"id":3,"method":"tools/call","params":{"name":"order","inputResponses":{"k":{"action":"accept"}}}}` + "\n" +
			answer(3, task("working", 0, `,"resultType":"task"`)) + ask(4, "tasks/get") + answer(4, task("input_required", 1, ","+asking)) +
			ask(5, "tasks/get") + answer(5, task("completed", 2, `,"result":{}`)),
	}
}

// stateDump flattens states by reflection, so that a new field is compared without being listed.
type stateDump struct {
	skipped map[string]bool
	// set holds each field that was met, as "Type.field", and whether it ever had a value.
	set    map[string]bool
	values map[string]string
}

// of returns each value in a state by its path.
func (d *stateDump) of(state *session.State) map[string]string {
	d.values = map[string]string{"UpdatedAt": fmt.Sprint(state.UpdatedAt("a://1")), "Find": fmt.Sprint(state.Catalog[protocol.Tools].Find("b") != nil)}
	d.add("State", reflect.ValueOf(state).Elem(), true)
	for call := range state.Calls.All() {
		d.add(fmt.Sprintf("Call(%s)", call.ID), reflect.ValueOf(call).Elem(), false)
	}
	for seq := range state.Last() {
		d.add(fmt.Sprintf("Entry(%d)", seq+1), reflect.ValueOf(state.Entry(seq+1)).Elem(), false)
	}
	return d.values
}

// identities names the field that identifies each type which is pointed to from several places.
var identities = map[string]string{"Call": "Request", "Task": "ID", "Question": "Asked", "Connection": "Number"}

// add flattens a value. A call, task, question or connection is spelled out only where the State itself holds it.
func (d *stateDump) add(path string, value reflect.Value, heldByState bool) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer && value.IsNil():
		if value.Type().Elem().Name() == "flow" { // A call that lacks one has the zero one.
			d.add(path, reflect.Zero(value.Type().Elem()), false)
		}
	case kind == reflect.Pointer && !heldByState && identities[value.Type().Elem().Name()] != "":
		d.add(path, value.Elem().FieldByName(identities[value.Type().Elem().Name()]), false)
	case kind == reflect.Pointer:
		d.add(path, value.Elem(), false)
	case kind == reflect.Struct && value.Type().PkgPath() == "mcploupe/session":
		typeName, _, _ := strings.Cut(value.Type().Name(), "[")
		for field, member := range value.Fields() {
			name := typeName + "." + field.Name
			d.set[name] = d.set[name] || !member.IsZero()
			if !d.skipped[name] {
				d.add(path+"."+field.Name, member, typeName == "State")
			}
		}
	case kind == reflect.Map:
		for key, member := range value.Seq2() {
			d.add(fmt.Sprintf("%s[%v]", path, key), member, heldByState)
		}
	case kind == reflect.Array || kind == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		for index, item := range value.Seq2() {
			d.add(fmt.Sprintf("%s[%v]", path, index), item, heldByState)
		}
	case !value.IsZero():
		d.values[path] = fmt.Sprint(value)
	}
}

func expectSameDump(t *testing.T, what string, got, want map[string]string) {
	t.Helper()
	paths := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if got[path] != want[path] {
			t.Errorf("%s: %s is %q, want %q", what, path, got[path], want[path])
		}
	}
}

func TestRewindingGivesWhatTheFoldGaveThen(t *testing.T) {
	dump := &stateDump{skipped: map[string]bool{}, set: map[string]bool{}}
	for _, fields := range notRewound {
		for field := range strings.FieldsSeq(fields) {
			dump.skipped[field] = true
		}
	}
	for name, transcript := range rewindTranscripts() {
		live := sessiontest.New(t, nil)
		var then []map[string]string
		for line := range strings.Lines(transcript) {
			sessiontest.Play(t, live, line)
			if int(live.State().Last()) > len(then) {
				then = append(then, dump.of(live.State()))
			}
		}
		for index, want := range then {
			expectSameDump(t, fmt.Sprintf("%s, at frame %d", name, index+1), dump.of(live.State().At(protocol.Seq(index+1))), want)
		}
		expectSameDump(t, name+", in the present after rewinding", dump.of(live.State()), then[len(then)-1])
	}
	for field, set := range dump.set {
		if !set && !dump.skipped[field] {
			t.Errorf("no transcript sets %s: add one to rewindTranscripts, or give a reason in notRewound", field)
		}
	}
	for field := range dump.skipped {
		if _, exists := dump.set[field]; !exists {
			t.Errorf("notRewound lists %s, which is no field of the state", field)
		}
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
