package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// A dialog shows its buttons once it takes keys, so these tests wait for one of them.
const (
	formReady     = "ctrl+d Decline"
	pageReady     = "a Accept only"
	samplingReady = "Model drafts"
)

func pushed(id string, q question) script.Step {
	return script.Line(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, q[0], q.params()))
}

func saying(message string) question {
	return question{protocol.Elicit, strings.Replace(nameForm[1], "Who is it for?", message, 1)}
}

func TestAFormIsAcceptedDeclinedOrCancelled(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm, saying("Second?"), saying("Third?"))
		s := i.open().WaitFor("asks you to fill in a form", "for tools/call ask", "Who is it for?", "Accept", formReady, "Cancel")
		s.Press("enter").WaitFor("name is required").Type("Sample Co").Press("ctrl+v").WaitFor("On the wire", `"name": "Sample Co"`, `"jsonrpc"`).
			Press("esc").WaitFor(formReady).Press("esc").WaitFor("1 question ctrl+q").WaitGone(formReady).
			Press("ctrl+q").WaitFor("Sample Co", formReady).Press("enter")
		s.WaitFor("Second?", formReady).Type("draft").Press("ctrl+d").WaitFor("drop what you typed").Press("enter")
		s.WaitFor("Third?", formReady).Click("Cancel").WaitFor("finished")
		i.got(accepted(`{"name":"Sample Co","seats":2}`), `{"action":"decline"}`, `{"action":"cancel"}`)
	})
}

func TestAPageIsOpenedOnlyOnConsent(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		const address = "http://xn--bcher-kva.example/link?a=1&b=$(id)"
		i := asks(pageQuestion)
		opened := i.withBrowser()
		s := i.open().WaitFor("host  xn--bcher-kva.example", address, "punycode", "plain http", pageReady).Press("y")
		if s.WaitClipboard(address); opened() != "" {
			t.Fatal("the page was opened without consent")
		}
		s.Press("enter").WaitFor("finished")
		eventually(t, "the page is opened", func() bool { return opened() == address })
		i.got(`{"action":"accept"}`)
	})
}

func TestAPageIsTrackedUntilTheServerReportsItsEnd(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125, pageQuestion)
	i.server.On("tools/call ask", script.Notify(protocol.ElicitationComplete, `{"elicitationId":"e1"}`), script.Text("again"))
	i.open().WaitFor(pageReady).Press("a").WaitFor("finished", "1 page").
		Press("ctrl+q").WaitFor("has not reported", "Retry the call").Press("r").WaitFor("reports the page").WaitGone("1 page")
}

func TestARequiredPageLeadsToARetry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	start := func(seconds string) *screen {
		return u.Open(u.Demo("--protocol", "2025-11-25")...).WaitFor("list_orders").openItem("link_carrier").WaitFor("enter call").
			Press("ctrl+u").Type(seconds).Press("enter").WaitFor("Sign in to the carrier", pageReady).Press("a")
	}
	start("60").WaitFor("Waiting to retry", "r Retry now").Press("r").WaitFor("account is linked")
	start("0").WaitFor("account is linked")
}

func TestSamplingIsAnsweredWithTextOrToolCalls(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(textSampling, toolSampling("required"), toolSampling("none"))
		s := i.open().WaitFor("Be brief.", "Name a colour.", "maxTokens 20", samplingReady).
			Type("blue").Press("tab").Type("tiny").Press("tab").Type("maxTokens").Press("enter")

		s.WaitFor("Adds numbers.", "you must call one", samplingReady).Type("Adding.").Press("enter").WaitFor("must call a tool")
		call := func(tool string) { s.Press("ctrl+f").WaitFor("esc", "╭─ Call a tool").Type(tool).Press("enter") }
		call("sum")
		s.WaitFor("1 tool call").Press("enter").WaitFor("a is required").Type("1").WaitGone("a is required")
		call("clock")
		s.WaitFor("2 tool calls", "toolUse").Press("enter")

		s.WaitFor("must not call any", samplingReady)
		call("clock")
		s.WaitFor("1 tool call").Press("enter").WaitFor("sends it anyway").Press("ctrl+s").WaitFor("finished")
		i.got(`{"role":"assistant","content":{"type":"text","text":"blue"},"model":"tiny","stopReason":"maxTokens"}`,
			calledTools(`{"type":"text","text":"Adding."},{"type":"tool_use","id":"call_1","name":"sum","input":{"a":1}},{"type":"tool_use","id":"call_2","name":"clock","input":{}}`),
			calledTools(`{"type":"tool_use","id":"call_1","name":"clock","input":{}}`))

		i = asks(textSampling)
		i.open().WaitFor(samplingReady).Press("ctrl+d").WaitGone("1 question")
		i.gotRefusal()
	})
}

func TestAToolLoopIsRerunWithOneKeyAStepAndSaved(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			demo := u.Demo("--protocol", revision)
			ask := func(flags ...string) *screen {
				return u.Open(on(demo, flags...)...).WaitFor("list_orders").openItem("ask_assistant").WaitFor("enter call").Press("enter")
			}
			s := ask().WaitFor(samplingReady).Press("ctrl+f").Type("1040").Press("enter")
			s.WaitFor("get_order call_1", `"paid"`, samplingReady).Type("It is paid.").Press("enter").WaitFor("wrote: It is paid.")

			s.Press("r").WaitFor("Your earlier answer", "1 tool call", samplingReady).Press("enter")
			s.WaitFor("Your earlier answer", `"paid"`, samplingReady).Press("enter").WaitGone("1 question").WaitFor("wrote: It is paid.", "run 2")

			s.command("Save the answers").WaitFor("answers.json").Press("enter").WaitFor("Saved")
			u.Run(on(demo, "call", "ask_assistant", "--answers", "answers.json")...).Exits(0).Prints("wrote: It is paid.").Says("rule 1", "rule 2")
			ask("--answers", "answers.json").WaitFor("wrote: It is paid.")
		})
	}
}

func TestASecretIsMaskedAndNotRemembered(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125, passwordForm)
	s := i.open().WaitFor("seems to ask for a secret (password)", formReady).Type("clerk").Press("tab").Type("hunter2").
		Press("ctrl+v").WaitFor("********").Press("esc").WaitFor(formReady).Press("enter").WaitFor("finished")
	s.command("Save the answers").WaitFor("answers.json").Press("enter").WaitFor("Saved")
	s.Press("r").WaitFor("except for password", "clerk", formReady).Press("enter")
	i.got(accepted(`{"user":"clerk","password":"hunter2"}`), accepted(`{"user":"clerk"}`))
	s.WaitGone(formReady).Press("q").WaitExit()
	saved, err := os.ReadFile(filepath.Join(i.Dir, "answers.json"))
	if must(t, err); strings.Contains(string(saved)+s.Output(), "hunter2") || !strings.Contains(string(saved), "clerk") {
		t.Errorf("the password was shown or saved: %s", saved)
	}
	i.holdsNowhere("hunter2")
}

func TestQuestionsQueueAndAWithdrawnOneCloses(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125)
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask",
		pushed("q1", saying("First?")), script.Ask(`"q2"`, protocol.Elicit, saying("Second?").params()),
		script.Notify("notifications/cancelled", `{"requestId":"q1"}`), script.Text("finished"))
	i.open().WaitFor("First?", "1 of 2", "2 questions", formReady).Press("ctrl+q").
		WaitFor("Second?", "2 of 2", formReady).Press("ctrl+d").WaitFor("finished").WaitGone("1 question")
	i.got(`{"action":"decline"}`)
}

func TestTheQuestionsOfARoundQueueTogether(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20260728)
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask", script.Result(
		`{"resultType":"input_required","inputRequests":{"k":{"method":"elicitation/create","params":`+nameForm.params()+
			`},"r":{"method":"roots/list"},"s":{"method":"sampling/createMessage","params":`+textSampling.params()+`}}}`)).On("tools/call ask", script.Text("finished"))
	i.open().WaitFor("1 of 2", "2 questions", formReady).Press("ctrl+q").WaitFor("2 of 2", samplingReady).Type("blue").Press("enter").
		WaitFor("1 question", formReady).Press("ctrl+d").WaitFor("finished")
	received := i.server.Received(t)
	if got, want := string(received[len(received)-1].Params.Get("inputResponses")), `{"k":{"action":"decline"},"r":{"roots":[]},"s":`+replied("blue")+`}`; got != want {
		t.Errorf("the retry has %s, want %s", got, want)
	}
}

func TestTypingMeantForThePaneDoesNotAnswer(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125)
	optional := question{protocol.Elicit, strings.Replace(nameForm[1], `"required":["name"],`, "", 1)}
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask", script.Sleep(300*time.Millisecond), script.Ask(`"q"`, optional[0], optional.params()), script.Text("finished"))
	s := i.open().Press("ctrl+p")
	for deadline := time.Now().Add(patience); !strings.Contains(s.Screen(), "Keys are ignored") && time.Now().Before(deadline); {
		s.Type("z")
		_ = s.Wait(20*time.Millisecond, func(string) bool { return false })
	}
	s.Paste("pasted").Press("enter", "ctrl+d", "q").WaitFor(formReady).Press("enter")
	i.got(accepted(`{"seats":2}`))
}

func TestTheTimeoutPausesWhileAPersonIsAsked(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125)
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask",
		pushed("q", nameForm), script.Sleep(3*time.Second), script.Ask(`"p"`, protocol.Ping, `{}`), script.Ask(`"q2"`, textSampling[0], textSampling.params()), script.Text("finished"))
	i.open("--timeout", "2", "--protocol", string(i.revision)).WaitFor("1 of 2", formReady).Press("ctrl+d").WaitFor(samplingReady).Type("blue").Press("enter").WaitFor("finished")
	i.got(`{}`, `{"action":"decline"}`, replied("blue"))
}

func TestAMalformedQuestionIsShownRawAndTheSessionGoesOn(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(question{protocol.Elicit, `{"mode":"carrier-pigeon","message":"\u001b[2J"}`}, nameForm)
		i.open().WaitFor("Refused, because its mode", `"mode": "carrier-pigeon"`, "1 of 2", "▸ Close").Press("esc").WaitFor(formReady).Press("ctrl+k").WaitFor("finished")
		refusal := `{"code":-32602,"message":"the request is malformed: its mode is \"carrier-pigeon\", not form or url"}`
		if i.revision.Modern() {
			refusal = `{"action":"decline"}`
		}
		i.got(refusal, `{"action":"cancel"}`)

		asks(toolSampling("auto")).open("--without", "sampling.tools").WaitFor("Refused", "sampling.tools", "Add them.")
	})
}

func TestTheInspectorAsksBeforeMoreRounds(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20260728)
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask", script.Result(`{"resultType":"input_required","requestState":"s"}`))
	i.open().WaitFor("after 8 rounds", "c Continue").Press("c").WaitFor("after 16 rounds", "c Continue").Press("enter").WaitGone("keeps asking")
	i.call("", "--max-rounds", "2").Exits(1).Says("after 2 rounds", "--max-rounds")
	i.call("", "--max-rounds", "1").Exits(1).Says("after 1 round;")
}

func TestRefusingInATaskOffersToCancelIt(t *testing.T) {
	t.Parallel()
	const task = `"taskId":"t1","createdAt":"2027-01-01T00:00:00Z","lastUpdatedAt":"2027-01-01T00:00:00Z","ttlMs":null,"pollIntervalMs":100`
	i := newInquiry(t, protocol.Rev20260728)
	i.server = script.New(i.revision).Tools(askTool).
		On("tools/call ask", script.Result(`{"resultType":"task","status":"working",`+task+`}`)).
		On(protocol.GetTask, script.Result(`{"resultType":"complete","status":"input_required",`+task+`,"inputRequests":{"k":{"method":"sampling/createMessage","params":`+textSampling.params()+`}}}`)).
		On(protocol.UpdateTask, script.Result(`{"resultType":"complete"}`)).
		On(protocol.CancelTask, script.Result(`{"resultType":"complete"}`))
	i.open().WaitFor(samplingReady).Press("ctrl+d").WaitFor("Cancel the task?", "Leave it waiting").Press("enter")
	awaitReceived(t, i.server, protocol.CancelTask)

	i.open().WaitFor(samplingReady).Press("ctrl+d").WaitFor("Leave it waiting").Press("l").WaitGone("Leave it waiting").
		command("Show a question and").WaitFor("sampling Name a colour.").Press("enter").WaitFor("Answer it after all").Press("a").
		WaitFor(samplingReady).Type("blue").Press("enter")
	i.got(replied("blue"))
}

func TestAModelDraftsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	const key = "drafting-key-0123456789"
	var requests atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 || r.Header.Get("Authorization") != "Bearer "+key {
			http.Error(w, `{"error":{"message":"Slow down, `+key+`"}}`, http.StatusTooManyRequests)
			return
		}
		_, _ = io.WriteString(w, `{"model":"tiny-1","choices":[{"finish_reason":"tool_calls","message":{"role":"assistant","content":null,
			"tool_calls":[{"id":"x","type":"function","function":{"name":"sum","arguments":"{\"a\":4}"}}]}}]}`)
	}))
	defer endpoint.Close()
	i := newInquiry(t, protocol.Rev20260728, toolSampling("auto"))
	i.open().WaitFor(samplingReady).Press("ctrl+y").WaitFor("No model is set up")

	i.WriteFile(filepath.Join(i.State, "config.toml"), fmt.Sprintf("[drafting]\nbase_url = %q\nmodel = \"tiny\"\napi_key_env = \"DRAFT\"\n", endpoint.URL))
	i.Env = append(i.Env, "DRAFT="+key)
	s := i.open().WaitFor(samplingReady)
	if requests.Load() != 0 {
		t.Fatal("the model was sent the request unasked")
	}
	s.Press("ctrl+y").WaitFor("429", "Slow down").Press("ctrl+y").WaitFor("Drafted by tiny-1").Type("42").Press("enter").WaitFor("finished")
	i.got(`{"role":"assistant","content":[{"type":"tool_use","id":"call_1","name":"sum","input":{"a":42}}],"model":"tiny-1","stopReason":"toolUse"}`)
	if i.holdsNowhere(key); strings.Contains(s.Output(), key) {
		t.Error("the key was shown")
	}
}

func TestARecordingShowsAQuestionAndItsAnswer(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(textSampling)
		i.call("ultramarine\n").Exits(0)
		i.Open("open").WaitFor("recording,", "tools/call").command("Show a question and").WaitFor("sampling Name a colour.").Press("enter").
			WaitFor("Be brief.", "Answer: answered", "ultramarine", "model human-in-the-loop").Press("esc").WaitGone("Answer: answered")
	})
}
