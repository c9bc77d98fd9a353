package branches_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/branches"
	"mcploupe/session/client"
)

func plans(c *call) string { return "ordered " + c.choose("Plan?", "plan", "free", "team", "pro") }

func TestAFormGetsEveryKindOfAnswer(t *testing.T) {
	const fields = `"name":{"type":"string"},"gift":{"type":"boolean"},"size":{"type":"string","enum":["s","m"]},"age":{"type":"integer","minimum":18}`
	echo := func(c *call) string { return string(c.form("Who?", fields)) }
	inEachEra(t, echo, branches.Options{}, func(s searched) {
		s.is("PASS").has(
			`accept: ok: {"action":"accept","content":{"name":"example","gift":true,"size":"s","age":18}}`+"\n",
			`gift=false: ok: {"action":"accept","content":{"name":"example","gift":false,"size":"s","age":18}}`, "size=m: ok",
			`no optional fields: ok: {"action":"accept","content":{"name":"example"}}`, `decline: ok: {"action":"decline"}`+"\n", `cancel: ok: {"action":"cancel"}`+"\n",
			"invalid name=12345: ok", "invalid size=unlisted: ok", "invalid age=17: ok", "invalid: no name: ok",
			"cancel call: ok: the server still answers", "without elicitation: error: needs elicitation",
		).counts("invalid content accepted", 4)
		if s.modern() {
			s.has("no answer > accept: ok", "no state: ok", "altered state: ok", "restart: ok").counts("error reply", 0)
		} else {
			s.has("error reply: error: the client failed").counts("state", 0)
		}
		s.client.Session().Read(func(state *session.State) {
			for _, group := range state.Findings {
				if group.Severity > session.Hint {
					s.Errorf("found %s: %s", group.Rule.ID, group.Findings[0].Detail)
				}
			}
		})
	})
}

func TestABugTwoStepsBehindTheThirdOptionIsFoundAndTheSearchGoesOn(t *testing.T) {
	f := func(c *call) string {
		if c.choose("Plan?", "plan", "free", "team", "pro") != "pro" || c.choose("Pay by?", "pay", "card", "invoice") != "invoice" {
			return "done"
		}
		switch c.choose("Due?", "due", "now", "soon", "never", "later") {
		case "soon":
			return c.crash()
		case "never":
			return c.hang()
		}
		return "invoiced"
	}
	inEachEra(t, f, branches.Options{}, func(s searched) {
		s.is("FAIL").has(
			"plan=pro > pay=invoice > due=soon: crash: the server exited with code 1; | Error: boom",
			"plan=pro > pay=invoice > due=never: timeout", "plan=pro > pay=invoice > due=later: ok: invoiced",
		).counts(": crash", 1).counts(": timeout", 1)
	})
}

func TestIndependentChoicesAddAndIdsAndTimesMakeNoNewQuestion(t *testing.T) {
	f := func(c *call) string {
		c.choose("First?", "a", "1", "2", "3")
		c.choose(fmt.Sprintf("Second, for draft %d?", c.number), "b", "1", "2", "3")
		c.choose(fmt.Sprintf("Third, at %s?", time.Now().Add(time.Duration(c.number)*time.Millisecond).Format(time.RFC3339Nano)), "c", "1", "2", "3")
		return "done"
	}
	inEachEra(t, f, branches.Options{}, func(s searched) { s.is("PASS").counts("a=3", 1).counts("b=3", 1).counts("c=3", 1) })
}

func TestQuestionsThatDifferInANumberAreEachTried(t *testing.T) {
	f := func(c *call) string {
		for step := 1; step <= 12; step++ {
			if c.choose(fmt.Sprintf("Step %d?", step), "go", "on", "off") == "off" && step == 11 {
				return c.crash()
			}
		}
		return "done"
	}
	inEachEra(t, f, branches.Options{}, func(s searched) {
		s.has("accept x12: ok: done", "accept x10 > go=off: crash").counts(": loop", 0)
	})
}

func TestAskingForEverIsALoop(t *testing.T) {
	for name, words := range map[string]func(int) string{
		"the same words": func(int) string { return "Name?" },
		"with a count":   func(attempt int) string { return fmt.Sprintf("Name? (attempt %d)", attempt) },
	} {
		f := func(c *call) string {
			for attempt := 1; !c.form(words(attempt), `"name":{"type":"string"}`).Get("action").Is("accept"); attempt++ {
			}
			return "hello"
		}
		t.Run(name, func(t *testing.T) {
			inEachEra(t, f, branches.Options{}, func(s searched) {
				s.is("FAIL").has("accept: ok", "decline x", "cancel x", "cancel call: ok").counts(": loop", 2).counts("untried", 0)
			})
		})
	}
}

func TestAskingAgainWithAWayOutIsNoLoop(t *testing.T) {
	for name, f := range map[string]flow{
		"one more?": func(c *call) string {
			for c.form("One more?", `"more":{"type":"boolean"}`).Get("content", "more").Bool() {
			}
			return "done"
		},
		"three tries": func(c *call) string {
			for range 3 {
				if c.form("Name?", `"name":{"type":"string"}`).Get("action").Is("accept") {
					return "hello"
				}
			}
			return c.fail("gave up")
		},
		"a page that is never completed": func(c *call) string {
			page := `{"mode":"url","message":"Sign in","url":"https://example.com/in"}`
			if !c.modern {
				page = string(protocol.JSON(page).With("elicitationId", protocol.String("e")))
			}
			for c.ask(protocol.Elicit, page, "elicitation", "url").Get("action").Is("accept") {
				if !c.modern {
					return c.hang()
				}
			}
			return "not signed in"
		},
	} {
		t.Run(name, func(t *testing.T) { inEachEra(t, f, branches.Options{}, func(s searched) { s.is("PASS") }) })
	}
}

func TestSuccessAfterDeclinesIsPointedOut(t *testing.T) {
	f := func(c *call) string {
		said := []string{"unknown", "unknown"}
		for i, field := range []string{"name", "colour"} {
			if value := c.form(field+"?", fmt.Sprintf(`%q:{"type":"string"}`, field)).Get("content", field); value.IsString() {
				said[i] = value.Text()
			}
		}
		return "Saved: " + strings.Join(said, " likes ")
	}
	inEachEra(t, f, branches.Options{}, func(s searched) {
		s.is("PASS").has("decline > decline: ok: Saved: unknown likes unknown; look: same result as after accept",
			"accept > cancel: ok: Saved: example likes unknown; look: same result as after accept")
	})
}

func TestAskingWithoutTheCapabilityBreaksAMust(t *testing.T) {
	connected(t, &server{flow: plans, careless: true}, client.Options{}, func(t *testing.T, c *client.Client) {
		s := run(t, c, branches.Options{}).is("FAIL").has("without elicitation > refused: ok: stopped; MUST mrtr-undeclared")
		s.has("without elicitation > refused: error: the client failed; MUST ").counts("MUST", 2)
	})
}

func TestSamplingAndRootsGetEveryKindOfAnswer(t *testing.T) {
	const request = `{"maxTokens":9,"messages":[{"role":"user","content":{"type":"text","text":"Hi"}}],"tools":[` +
		`{"name":"a","inputSchema":{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}},{"name":"b","inputSchema":{"type":"object"}}]}`
	f := func(c *call) string {
		roots := c.ask(protocol.ListRoots, `{}`, "roots")
		reply := answers.ReplyOf(c.ask(protocol.CreateMessage, request, "sampling", "tools"))
		return fmt.Sprintf("%d %q %s %s", len(roots.Get("roots").List()), reply.Text, reply.Calls, reply.Stop())
	}
	inEachEra(t, f, branches.Options{}, func(s searched) {
		s.is("PASS").has("no roots > text: ok: 0", "several roots > text: ok: 2", "without roots: error", "without sampling > one root: error",
			"without sampling.tools > one root: error", `one root > empty text: ok: 1 "" [] endTurn`, `one root > cut off: ok: 1 "This is an e" [] maxTokens`,
			"one root > image: ok", `one root > call a: ok: 1 "" [{a {"n":1}}]`, "one root > call b: ok", `one root > two calls: ok: 1 "" [{a {"n":1}} {b {}}]`,
			`one root > unknown tool: ok: 1 "" [{no_such_tool {}}]`, `one root > invalid tool input: ok: 1 "" [{a {"n":"text"}}]`)
		if !s.modern() {
			s.has("one root > refuse: error")
		}
	})
}

func TestASecretIsNeverMadeUp(t *testing.T) {
	f := func(c *call) string {
		return "got " + c.form("Sign in", `"password":{"type":"string"},"keep":{"type":"boolean"}`).Get("content", "password").Text()
	}
	inEachEra(t, f, branches.Options{}, func(s searched) {
		s.is("INCOMPLETE").has("decline: ok: got", "cancel: ok", "untried accept: password asks for a secret").counts("got e", 0).counts("invalid", 0)
	})
	supplied := branches.Options{Values: protocol.JSON(`{"password":"tr0ub4dor-and-3"}`), Secrets: secrets.New()}
	inEachEra(t, f, supplied, func(s searched) {
		s.is("PASS").has("keep=false: ok: got ").counts("tr0ub4dor", 0).counts("invalid password", 0).counts("no password", 0)
	})
}

func TestSuppliedAndEarlierAnswersAreTheDefault(t *testing.T) {
	connected(t, &server{flow: plans}, client.Options{Revision: protocol.Latest}, func(t *testing.T, c *client.Client) {
		rules := answers.NewRules([]answers.Rule{{Action: answers.Accept, Content: protocol.JSON(`{"plan":"pro"}`)}})
		s := run(t, c, branches.Options{Rules: rules}).has("accept: ok: ordered pro", "plan=free: ok", "plan=team: ok")
		team := s.Branches[slices.IndexFunc(s.Branches, func(b *branches.Branch) bool { return b.Title() == "plan=team" })]
		earlier, whole := team.Answers(1)
		if !whole || team.Inexpressible() != "" {
			t.Errorf("a plain answer cannot be handed over")
		}
		run(t, c, branches.Options{Earlier: earlier}).has("accept: ok: ordered team")

		wrong := answers.NewRules([]answers.Rule{{Action: answers.Accept, Content: protocol.JSON(`{"plan":"gold"}`)}})
		tree, err := branches.New(c, branches.Options{Request: client.CallTool("t", nil), Rules: wrong}).Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "does not fit") || tree.Outcome() != "INCOMPLETE" {
			t.Errorf("%s, with %v", tree.Outcome(), err)
		}
	})
}

func TestTheLimitAndAStopSayWhatIsLeft(t *testing.T) {
	inEachEra(t, plans, branches.Options{MaxRuns: 3}, func(s searched) {
		s.is("INCOMPLETE").has("plan=pro: ok", "untried decline, cancel, ", "untried without elicitation: the limit of 3 runs").counts(": ok", 3)
	})
	var stop context.CancelFunc
	f := func(c *call) string {
		if plans(c) == "ordered pro" {
			stop()
			return c.hang()
		}
		return "done"
	}
	connected(t, &server{flow: f}, client.Options{}, func(t *testing.T, c *client.Client) {
		var ctx context.Context
		ctx, stop = context.WithCancel(t.Context())
		defer stop()
		tree, _ := branches.New(c, branches.Options{Request: client.CallTool("t", nil)}).Run(ctx)
		searched{t, tree, c}.is("INCOMPLETE").has("plan=team: ok", "untried plan=pro, decline").counts("timeout", 0)
	})
}

func TestAServerThatKeepsStateIsRestartedForEachBranch(t *testing.T) {
	f := func(c *call) string {
		if _, done := c.memory.Load("ordered"); done {
			return c.fail("already ordered")
		}
		result := plans(c)
		c.memory.Store("ordered", true)
		return result
	}
	inEachEra(t, f, branches.Options{}, func(s searched) { s.is("PASS").has("plan=pro: ok: ordered pro", "decline: ok") })
}

func TestACrashAfterTheReplyFailsTheSearch(t *testing.T) {
	f := func(c *call) string {
		result := plans(c)
		if result == "ordered pro" {
			go c.crash()
		}
		return result
	}
	inEachEra(t, f, branches.Options{}, func(s searched) { s.is("FAIL") })
}

func TestACallThatFailsBeforeItAsksIsNoPass(t *testing.T) {
	inEachEra(t, func(c *call) string { return c.fail("bad id") }, branches.Options{}, func(s searched) { s.is("INCOMPLETE") })
}

type owner struct{ client.Nobody }

func TestTheClientIsLeftAsItWasAndSearchesCompareByLeaf(t *testing.T) {
	s := &server{flow: func(c *call) string { return fmt.Sprintf("%s at %s", plans(c), time.Now().Format(time.RFC3339)) }}
	options := client.Options{Browse: true, Asker: owner{}, Preferences: client.Preferences{Without: []string{"roots"}}}
	connected(t, s, options, func(t *testing.T, c *client.Client) {
		first := run(t, c, branches.Options{}).is("PASS").counts("plan=pro", 2)
		var conn session.Connection
		c.Session().Read(func(state *session.State) { conn = *state.Current() })
		if !conn.Live() || !conn.Revision.Modern() || c.Asker() != (owner{}) || !slices.Equal(c.Preferences().Without, options.Without) || c.OnLoan() {
			t.Errorf("the client has %s, %T and %v", conn.Revision, c.Asker(), c.Preferences().Without)
		}
		time.Sleep(time.Hour)
		second := run(t, c, branches.Options{})
		sameOrder := slices.EqualFunc(first.Branches, second.Branches, func(a, b *branches.Branch) bool { return a.Key() == b.Key() })
		if changes := branches.Compare(first.Tree, second.Tree); len(changes) > 0 || !sameOrder {
			t.Errorf("%d changes from%s to%s", len(changes), first.listing(), second.listing())
		}
		before := s.flow
		s.flow = func(c *call) string { return strings.Replace(before(c), "team", "group", 1) }
		changes := branches.Compare(second.Tree, run(t, c, branches.Options{}).Tree)
		if len(changes) != 2 || changes[0].After.Title() != "plan=team" {
			t.Errorf("%d changes", len(changes))
		}
	})
}

func TestADiagramHasNoMarkupOfTheServer(t *testing.T) {
	f := func(c *call) string { return c.choose(`"]; click n1 <b>|`, "x", "a|b", "`c`") }
	inEachEra(t, f, branches.Options{}, func(s searched) {
		diagram := s.Mermaid()
		if strings.ContainsAny(strings.NewReplacer("<br>", "", "-->", "").Replace(diagram), "<>`") || !strings.Contains(diagram, `-->|"x=#96;c#96;"|`) {
			s.Error(diagram)
		}
	})
}

func TestAResultIsHeldToItsSchemaAfterARestartToo(t *testing.T) {
	f := func(c *call) string {
		count := "1"
		switch c.choose("Plan?", "plan", "free", "team", "pro") {
		case "team":
			return c.crash()
		case "pro":
			count = `"many"`
		}
		panic(ending(textResult("done").With("structuredContent", protocol.JSON(`{"count":`+count+`}`))))
	}
	s := &server{flow: f, output: `,"outputSchema":{"type":"object","properties":{"count":{"type":"integer"}}}`}
	connected(t, s, client.Options{}, func(t *testing.T, c *client.Client) {
		run(t, c, branches.Options{}).counts("plan=pro: ok: done; MUST tool-output", 2)
	})
}
