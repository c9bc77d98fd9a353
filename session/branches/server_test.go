package branches_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/session/branches"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/session/sessiontest"
)

// flow is the one tool of a server. It returns the text of its result.
type flow func(c *call) string

// server runs a flow in both eras, in this process. It does not check answers.
type server struct {
	flow flow
	// careless asks whatever the client declared.
	careless bool
	// output is added to the tool's definition.
	output string

	mu            sync.Mutex
	calls, starts int
}

// process is one start of a server.
type process struct {
	*server
	sink transport.Sink
	done chan struct{}
	exit sync.Once
	// memory is for the flow, and lasts as long as the process.
	memory sync.Map

	// The server's mutex guards the rest.
	declared protocol.JSON
	waiting  map[protocol.ID]chan protocol.Message
}

// call is one request. In the modern era the flow runs from the top in each round.
type call struct {
	*process
	// number counts the server's calls, less their retries.
	number       int64
	modern       bool
	capabilities protocol.JSON
	answers      protocol.JSON
	asked        int
}

// ending is what a flow panics with to end its request with this result.
type ending protocol.JSON

func (s *server) Dial(_ context.Context, sink transport.Sink) (transport.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starts++
	sink(protocol.EventFrame(protocol.Server, protocol.Start{Transport: "stdio"}))
	return &process{server: s, sink: sink, done: make(chan struct{}), waiting: map[protocol.ID]chan protocol.Message{}}, nil
}

func (p *process) NextExchange() uint32  { return 0 }
func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Close() error {
	p.end(protocol.Exit{Asked: true})
	return nil
}

func (p *process) end(exit protocol.Exit) {
	p.exit.Do(func() {
		close(p.done)
		p.sink(protocol.EventFrame(protocol.Server, exit))
	})
}

func (p *process) write(message protocol.JSON) {
	select {
	case <-p.done:
	default:
		p.sink(protocol.Frame{From: protocol.Server, Data: message})
	}
}

func (p *process) Send(_ context.Context, outgoing transport.Outgoing) <-chan error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch message := protocol.Parse(protocol.JSON(outgoing.Data).Clone()); message.Type {
	case protocol.Response:
		p.waiting[protocol.IDOf(message.ID)] <- message
	case protocol.Request:
		if message.Method.Is(protocol.Initialize) {
			p.declared = message.Params.Get("capabilities")
		}
		c := &call{process: p, capabilities: message.Params.Get("_meta", protocol.MetaCapabilities)}
		c.modern = c.capabilities != nil
		if !c.modern {
			c.capabilities = p.declared
		}
		state := protocol.JSON(message.Params.Get("requestState").Text())
		if message.Method.Is(protocol.CallTool) && !protocol.Valid(state) {
			p.calls++
			state = protocol.Object(protocol.M("number", protocol.Int(int64(p.calls))))
		}
		c.answers = state.Merge(message.Params.Get("inputResponses"))
		c.number, _ = state.Get("number").Int()
		go c.serve(message)
	default:
	}
	sent := make(chan error, 1)
	sent <- nil
	return sent
}

func (c *call) serve(request protocol.Message) {
	const info, cached = `{"name":"flows","version":"1"}`, `"ttlMs":0,"cacheScope":"public"`
	result := protocol.Object()
	switch request.Method.Text() {
	case protocol.Initialize:
		result = protocol.JSON(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":` + info + `}`)
	case protocol.Discover:
		result = protocol.JSON(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},` + cached + `}`)
	case protocol.ListTools:
		result = protocol.JSON(`{"tools":[{"name":"t","inputSchema":{"type":"object"}` + c.output + `}],` + cached + `}`)
	case protocol.CallTool:
		result = c.run()
	}
	if c.modern {
		result = protocol.JSON(`{"resultType":"complete","_meta":{"` + protocol.MetaServerInfo + `":` + info + `}}`).Merge(result)
	}
	c.write(protocol.NewResult(protocol.IDOf(request.ID), result))
}

func textResult(words string) protocol.JSON {
	return protocol.JSON(fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, protocol.String(words)))
}

func (c *call) run() (result protocol.JSON) {
	defer func() {
		if cause := recover(); cause != nil {
			result = protocol.JSON(cause.(ending))
		}
	}()
	return textResult(c.flow(c))
}

func (c *call) fail(why string) string {
	panic(ending(textResult(why).With("isError", protocol.Bool(true))))
}

func (c *call) crash() string {
	c.sink(protocol.Frame{From: protocol.Server, Channel: protocol.Stderr, Data: []byte("Error: boom")})
	c.end(protocol.Exit{Code: new(1)})
	return ""
}

func (c *call) hang() string {
	<-c.done
	return ""
}

// ask returns the client's result, and fails the call if there is none to be had.
func (c *call) ask(method, params string, capability ...string) protocol.JSON {
	if c.capabilities.Get(capability...) == nil && !c.careless {
		c.fail("needs " + strings.Join(capability, "."))
	}
	c.asked++
	key := fmt.Sprint("q", c.asked)
	if c.modern {
		if answer := c.answers.Get(key); answer != nil {
			return answer
		}
		panic(ending(fmt.Sprintf(`{"resultType":"input_required","inputRequests":{%q:{"method":%q,"params":%s}},"requestState":%s}`,
			key, method, params, protocol.String(string(c.answers)))))
	}
	id, replied := protocol.IDOf(protocol.String(fmt.Sprint(c.number, key))), make(chan protocol.Message, 1)
	c.mu.Lock()
	c.waiting[id] = replied
	c.mu.Unlock()
	c.write(protocol.NewRequest(id, method, protocol.JSON(params)))
	select {
	case reply := <-replied:
		if reply.Error == nil {
			return reply.Result
		}
	case <-c.done:
	}
	c.fail("the client failed")
	return nil
}

// form asks for fields, of which the first is required.
func (c *call) form(message, fields string) protocol.JSON {
	first, _, _ := strings.Cut(fields, ":")
	return c.ask(protocol.Elicit, fmt.Sprintf(`{"message":%q,"requestedSchema":{"type":"object","properties":{%s},"required":[%s]}}`, message, fields, first), "elicitation")
}

// choose asks for one of some options. It ends the call after anything else.
func (c *call) choose(message, field string, options ...string) string {
	answer := c.form(message, fmt.Sprintf(`%q:{"type":"string","enum":%s}`, field, protocol.Strings(options...)))
	if !answer.Get("action").Is("accept") {
		panic(ending(textResult("stopped")))
	}
	for _, option := range options {
		if answer.Get("content", field).Is(option) {
			return option
		}
	}
	return c.fail("no such option")
}

// searched is a finished search.
type searched struct {
	*testing.T
	*branches.Tree
	client *client.Client
}

// connected runs a test on fake time, which also fails it if any goroutine is left behind.
func connected(t *testing.T, s *server, options client.Options, test func(*testing.T, *client.Client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		options.Dialer = s
		c := client.New(sessiontest.New(t, lint.New()), options)
		defer time.Sleep(time.Hour)
		defer c.Close()
		if err := c.Connect(t.Context()); err != nil {
			t.Fatal(err)
		}
		test(t, c)
	})
}

func run(t *testing.T, c *client.Client, options branches.Options) searched {
	t.Helper()
	options.Request = client.CallTool("t", protocol.Object())
	tree, err := branches.New(c, options).Run(t.Context())
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return searched{t, tree, c}
}

// inEachEra searches a flow once in each era alone.
func inEachEra(t *testing.T, f flow, options branches.Options, test func(searched)) {
	t.Helper()
	for _, revision := range []protocol.Revision{protocol.Latest, protocol.LatestLegacy} {
		t.Run(string(revision), func(t *testing.T) {
			connected(t, &server{flow: f}, client.Options{Revision: revision}, func(t *testing.T, c *client.Client) { test(run(t, c, options)) })
		})
	}
}

func (s searched) modern() bool { return s.Branches[0].Revision.Modern() }

// listing has a line for each branch, and for what is untried.
func (s searched) listing() string {
	var out strings.Builder
	for _, b := range s.Branches {
		fmt.Fprintf(&out, "%s: %s\n", b.Title(), strings.Join(b.Explain(), "; "))
	}
	for _, u := range s.Untried {
		fmt.Fprintf(&out, "untried %s: %s\n", strings.Join(append(u.Path(), u.Labels...), ", "), u.Reason)
	}
	return "\n" + out.String()
}

// has checks that each text starts a line of the listing.
func (s searched) has(lines ...string) searched {
	s.Helper()
	for _, line := range lines {
		if !strings.Contains(s.listing(), "\n"+line) {
			s.Errorf("no line starts with %q:%s", line, s.listing())
		}
	}
	return s
}

func (s searched) counts(part string, want int) searched {
	s.Helper()
	if got := strings.Count(s.listing(), part); got != want {
		s.Errorf("%q comes %d times, not %d:%s", part, got, want, s.listing())
	}
	return s
}

func (s searched) is(verdict string) searched {
	s.Helper()
	if string(s.Outcome()) != verdict {
		s.Errorf("the verdict is %s, not %s:%s", s.Outcome(), verdict, s.listing())
	}
	return s
}
