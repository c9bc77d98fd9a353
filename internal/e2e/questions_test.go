package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// question is a method and its params.
type question [2]string

var (
	// nameForm has no mode, which means a form.
	nameForm = question{protocol.Elicit, `{"message":"Who is it for?","requestedSchema":{"type":"object","required":["name"],
		"properties":{"name":{"type":"string"},"seats":{"type":"integer","minimum":1,"default":2}}}}`}
	passwordForm = question{protocol.Elicit, `{"mode":"form","message":"Sign in","requestedSchema":{"type":"object",
		"properties":{"user":{"type":"string"},"password":{"type":"string"}}}}`}
	pageQuestion = question{protocol.Elicit, `{"mode":"url","message":"Link the account","url":"http://xn--bcher-kva.example/link?a=1&b=$(id)","elicitationId":"e1"}`}
	textSampling = question{protocol.CreateMessage, `{"systemPrompt":"Be brief.","maxTokens":20,"messages":[{"role":"user","content":{"type":"text","text":"Name a colour."}}]}`}
)

func toolSampling(choice string) question {
	return question{protocol.CreateMessage, `{"maxTokens":20,"messages":[{"role":"user","content":{"type":"text","text":"Add them."}}],"toolChoice":{"mode":"` + choice + `"},"tools":[
		{"name":"sum","description":"Adds numbers.","inputSchema":{"type":"object","properties":{"a":{"type":"integer"}},"required":["a"]}},
		{"name":"clock","inputSchema":{"type":"object"}}]}`}
}

func (q question) params() string { return string(protocol.JSON(q[1]).Compact()) }

const (
	askTool     = `{"name":"ask","inputSchema":{"type":"object"}}`
	refusedByUs = `{"code":-1,"message":"The user refused the sampling request"}`
)

// inquiry is a user and a server whose tool, ask, puts questions one after another and then says "finished".
type inquiry struct {
	*user
	revision protocol.Revision
	server   *script.Server
}

func inBothEras(t *testing.T, test func(t *testing.T, asks func(...question) *inquiry)) {
	for _, revision := range []protocol.Revision{protocol.Rev20251125, protocol.Rev20260728} {
		t.Run(string(revision), func(t *testing.T) {
			t.Parallel()
			test(t, func(questions ...question) *inquiry { return newInquiry(t, revision, questions...) })
		})
	}
}

func newInquiry(t *testing.T, revision protocol.Revision, questions ...question) *inquiry {
	server := script.New(revision).Tools(askTool)
	var pushed []script.Step
	for i, q := range questions {
		if revision.Modern() {
			server.On("tools/call ask", script.Result(fmt.Sprintf(
				`{"resultType":"input_required","requestState":"s%d","inputRequests":{"k":{"method":%q,"params":%s}}}`, i, q[0], q.params())))
		} else {
			pushed = append(pushed, script.Ask(protocol.ID(fmt.Sprintf(`"q%d"`, i)), q[0], q.params()))
		}
	}
	return &inquiry{newUser(t), revision, server.On("tools/call ask", append(pushed, script.Text("finished"))...)}
}

func (i *inquiry) on(args ...string) []string { return on(target(i.server.Command(i.t)), args...) }

func (i *inquiry) call(stdin string, flags ...string) outcome {
	i.t.Helper()
	return i.RunWithInput(stdin, i.on(append([]string{"call", "ask"}, flags...)...)...)
}

// open calls the tool in an inspector of the smallest size.
func (i *inquiry) open(flags ...string) *screen {
	i.t.Helper()
	return i.OpenSized(80, 24, i.on(flags...)...).WaitFor("ask", "enter open").Press("enter").WaitFor("enter call").Press("enter")
}

// got waits until the server has had exactly these answers or errors.
func (i *inquiry) got(want ...string) {
	i.t.Helper()
	var answers []string
	poll(func() bool {
		answers = nil
		for _, message := range i.server.Received(i.t) {
			for _, answer := range []protocol.JSON{message.Result, message.Error, message.Params.Get("inputResponses", "k")} {
				if answer != nil {
					answers = append(answers, string(answer))
				}
			}
		}
		return len(answers) >= len(want)
	})
	if got, want := strings.Join(answers, "\n"), strings.Join(want, "\n"); got != want {
		i.t.Fatalf("the server got\n%s\nwant\n%s", got, want)
	}
}

// gotRefusal is got for refused sampling, which 2026-07-28 has no message for.
func (i *inquiry) gotRefusal() {
	i.t.Helper()
	if i.revision.Modern() {
		i.got()
	} else {
		i.got(refusedByUs)
	}
}

func accepted(content string) string { return `{"action":"accept","content":` + content + `}` }

func replied(text string) string {
	return `{"role":"assistant","content":{"type":"text","text":"` + text + `"},"model":"human-in-the-loop","stopReason":"endTurn"}`
}

func calledTools(blocks string) string {
	return `{"role":"assistant","content":[` + blocks + `],"model":"human-in-the-loop","stopReason":"toolUse"}`
}

func TestPipedLinesAnswerQuestions(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm, nameForm, nameForm, pageQuestion, textSampling, toolSampling("required"))
		i.call("\ufeffSample Co\r\n\r\n:decline\n:cancel\nyes\nblue\n:call sum {\"a\": 9223372036854775807}").Exits(0).Prints("finished").
			Says("Who is it for?", "punycode", "plain http", "Be brief.", "Adds numbers.")
		i.got(accepted(`{"name":"Sample Co","seats":2}`), `{"action":"decline"}`, `{"action":"cancel"}`, `{"action":"accept"}`, replied("blue"),
			calledTools(`{"type":"tool_use","id":"call_1","name":"sum","input":{"a":9223372036854775807}}`))

		for _, line := range []string{"\n", "Decline\n"} {
			i = asks(textSampling)
			i.call(line)
			i.gotRefusal()
		}
		asks(nameForm).call("Sample Co\nmany\n").Exits(2).Says("seats must be an integer")
		asks(toolSampling("required")).call("text\n").Exits(2).Says("must call a tool")
	})
}

func TestFlagsAnswerQuestions(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm, passwordForm)
		i.call("", "--input-json", `{"name":"Sample Co","password":"hunter2","typo":1}`).Exits(0).Says(`no form had a field "typo"`).neverShows("hunter2")
		i.got(accepted(`{"name":"Sample Co","seats":2}`), accepted(`{"password":"hunter2"}`))
		i.holdsNowhere("hunter2")
		asks(nameForm).call("", "--input-json", `{"name":"x","seats":0}`).Exits(2).Says("seats must be at least 1")

		i = asks(nameForm, question{protocol.ListRoots, `{}`})
		i.call("unread\n", "--non-interactive", "--root", "file:///srv").Exits(0)
		i.got(`{"action":"decline"}`, `{"roots":[{"uri":"file:///srv","name":"srv"}]}`)
		i = asks(textSampling)
		i.call("unread\n", "--non-interactive").Says("refused by --non-interactive")
		i.gotRefusal()
	})
}

func TestWithNobodyToAskItCancelsAtOnce(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		for stdin, flags := range map[string][]string{"": nil, "{}\n": {"--args", "-"}} {
			i := asks(nameForm)
			i.call(stdin, append(flags, "--timeout", "0")...).Exits(0).Says("--input-json", "--answers", "--non-interactive")
			i.got(`{"action":"cancel"}`)
		}
	})
}

func TestPromptsAndResourcesCanAskToo(t *testing.T) {
	t.Parallel()
	asks := script.Result(`{"resultType":"input_required","inputRequests":{"k":{"method":"elicitation/create","params":` + nameForm.params() + `}}}`)
	i := newInquiry(t, protocol.Rev20260728)
	i.server.Prompts(`{"name":"p"}`).
		On("prompts/get", asks).On("prompts/get", script.Result(`{"resultType":"complete","messages":[]}`)).
		On("resources/read", asks).On("resources/read", script.Result(`{"resultType":"complete","contents":[]}`))
	i.RunWithInput("one\n", i.on("prompt", "p")...).Exits(0).Says("for prompts/get p")
	i.got(accepted(`{"name":"one","seats":2}`))
	i.RunWithInput("two\n", i.on("read", "a://b")...).Exits(0).Says("for resources/read a://b")
	i.got(accepted(`{"name":"two","seats":2}`))
}

func TestTimeoutEndsTheWaitOnASilentPipe(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm)
		i.Start(i.on("call", "ask", "--timeout", "2", "--protocol", string(i.revision))...).Wait().Exits(3).Says("Who is it for?", "2s")
	})
}

func TestOneShortLineOnAnOpenPipeIsRead(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20260728, textSampling)
	p := i.Start(i.on("call", "ask")...)
	fmt.Fprint(p.Stdin, "x\n")
	p.Stdout.WaitFor("finished")
	i.got(replied("x"))
}

func TestQuestionsThatComeTogetherReadThePipeInOrder(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20251125)
	i.server = script.New(i.revision).Tools(askTool).On("tools/call ask",
		script.Repeat(20, script.Line(`{"jsonrpc":"2.0","id":$n,"method":"sampling/createMessage","params":`+textSampling.params()+`}`)),
		script.Ask(`21`, textSampling[0], textSampling.params()), script.Text("finished"))
	var lines string
	for n := 1; n <= 21; n++ {
		lines += fmt.Sprintln(n)
	}
	i.call(lines).Exits(0)
	for _, message := range i.server.Received(t) {
		if text := message.Result.Get("content", "text"); text != nil && text.Text() != string(message.ID) {
			t.Errorf("question %s got line %s", message.ID, text)
		}
	}
}

func TestAnswersFileRunsAToolLoop(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			file := u.WriteFile("answers.json", `[
				{"call": "another_tool", "action": "decline"},
				{"tool_calls": [{"name": "get_order", "input": {"id": 1040}}]},
				{"message": "\"status\":\"PAID\"", "text": "It is paid.", "model": "script"}]`)
			u.Run(on(u.Demo("--protocol", revision), "call", "ask_assistant", "--answers", file)...).Exits(0).Prints("script wrote: It is paid.")
		})
	}
}

func TestABadAnswersFileStopsBeforeTheServerStarts(t *testing.T) {
	t.Parallel()
	i := newInquiry(t, protocol.Rev20260728, nameForm)
	i.call("", "--answers", i.WriteFile("a.json", "[\n{\"text\":\"a\"},\n{\"mesage\":\"b\"}]")).Exits(2).Says(`a.json:3: rule 2: the key "mesage"`)
	if len(i.recordingFiles()) > 0 {
		t.Error("a session was begun")
	}
}

func TestACommandRefusesWhatItCannotAnswer(t *testing.T) {
	t.Parallel()
	unanswered := question{protocol.CreateMessage, `{"maxTokens":1,"messages":[{"role":"assistant","content":{"type":"tool_use","id":"u1","name":"sum","input":{}}}]}`}
	i := newInquiry(t, protocol.Rev20251125, unanswered, toolSampling("auto"), textSampling)
	i.call("blue\n", "--without", "sampling.tools").Exits(0).Says(`"id":"u1"`, "sampling.tools, which was not declared")
	i.got(`{"code":-32602,"message":"the request is malformed: the result of the tool use \"u1\" is missing from the user message after it"}`,
		`{"code":-32602,"message":"the client did not declare sampling.tools"}`, replied("blue"))
}

func TestACommandAsksInlineOnATerminal(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm, passwordForm, nameForm)
		s := i.Open(i.on("call", "ask")...)
		s.WaitFor("name (string, required):").Press("enter").WaitFor("name is required").Type("Sample Co").Press("enter").
			WaitFor("[2]:").Press("enter").WaitFor("Send this?").Type("e").Press("enter").WaitFor("[Sample Co]:").Press("enter").Type("3").Press("enter", "enter")
		s.WaitFor("seems to ask for a secret", "user (string):").Type("clerk").Press("enter").WaitFor("password (string):").Type("hunter2").Press("enter").
			WaitFor("********").Press("enter")
		s.WaitUntil("the third form is asked", func(screen string) bool { return strings.Count(screen, "Who is it for?") == 2 }).Press("ctrl+d").WaitFor("finished")
		if code := s.WaitExit(); code != 0 || strings.Contains(s.Output(), "hunter2") {
			t.Errorf("exit code %d, or the password was echoed", code)
		}
		i.got(accepted(`{"name":"Sample Co","seats":3}`), accepted(`{"user":"clerk","password":"hunter2"}`), `{"action":"cancel"}`)
		i.holdsNowhere("hunter2")
	})
}

func TestAnInlineQuestionGivesTheTerminalBack(t *testing.T) {
	inBothEras(t, func(t *testing.T, asks func(...question) *inquiry) {
		i := asks(nameForm)
		if code := i.Open(i.on("call", "ask")...).WaitFor("name (").Press("ctrl+c").WaitExit(); code != 130 {
			t.Errorf("ctrl+c gave exit code %d", code)
		}
		if code := i.Open(i.on("call", "ask")...).WaitFor("name (").Signal(syscall.SIGTERM).WaitExit(); code != 143 {
			t.Errorf("SIGTERM gave exit code %d", code)
		}
	})
}

// withBrowser sets a browser that notes what it is given, and returns what it has noted so far.
func (u *user) withBrowser() (opened func() string) {
	note := filepath.Join(u.Dir, "opened")
	program := u.WriteFile("browser.sh", "#!/bin/sh\nprintf '%s\\n' \"$1\" >> '"+note+"'\n")
	must(u.t, os.Chmod(program, 0o700))
	u.Env = append(u.Env, "BROWSER="+program)
	return func() string {
		text, _ := os.ReadFile(note)
		return strings.TrimSpace(string(text))
	}
}

func TestOnlyAPersonHasAPageOpened(t *testing.T) {
	needShell(t)
	i := newInquiry(t, protocol.Rev20251125, pageQuestion)
	opened := i.withBrowser()
	i.call("", "--answers", i.WriteFile("a.json", `[{"action":"accept"}]`)).Exits(0).Says("http://xn--bcher-kva.example/link")
	s := i.Open(i.on("call", "ask")...).WaitFor("host: xn--bcher-kva.example", "Open it")
	if opened() != "" {
		t.Fatal("the page was opened without consent")
	}
	s.Press("enter").WaitFor("finished")
	eventually(t, "the page is opened", func() bool { return opened() == "http://xn--bcher-kva.example/link?a=1&b=$(id)" })
}

func TestAScriptGetsPastARequiredPage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.RunWithInput("y\n", on(u.Demo("--protocol", "2025-11-25"), "call", "link_carrier")...).Exits(0).Prints("linked")
	u.Run(on(u.Demo("--protocol", "2025-11-25"), "call", "link_carrier")...).Exits(1).Says("-32042")
}
