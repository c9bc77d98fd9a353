package client_test

import (
	"strings"
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/breakpoints"
	"mcploupe/session/client"
)

func weighing(steps ...script.Step) *script.Server {
	return script.New(protocol.Rev20251125).On("tools/call weigh", steps...).On("tools/call other", script.Text("other"))
}

type called struct {
	session.Outcome
	err error
}

// held starts a call under a breakpoint, and returns the message that is held.
func (r rig) held(filter string) (breakpoints.Message, <-chan called) {
	r.must(r.Breakpoints().Apply(breakpoints.Command{Add: filter}))
	ended := make(chan called, 1)
	go func() {
		outcome, err := r.call("weigh")
		ended <- called{outcome, err}
	}()
	return r.gate().Held[0], ended
}

func (r rig) gate() breakpoints.Status {
	r.state()
	status, err := r.Breakpoints().Next(r.Context())
	r.must(err)
	return status
}

func (r rig) decide(message breakpoints.Message, probeResult breakpoints.Decision) {
	r.must(r.Breakpoints().Apply(breakpoints.Command{Held: message.Number, Decision: probeResult}))
}

func TestDecidingOnAHeldMessageTakesNoTimeFromTheTimeout(t *testing.T) {
	connected(t, weighing(script.Text("3 kg")), client.Options{Timeout: time.Second}, func(r rig) {
		message, ended := r.held("tool:weigh is:reply")
		expect(r, "the label", strings.HasPrefix(message.Label, "reply to tools/call weigh #"), true)
		time.Sleep(time.Minute)
		_, err := r.call("other")
		r.must(err)
		r.decide(message, breakpoints.Decision{How: protocol.Edited, Data: []byte(strings.Replace(string(message.Data), "3 kg", "9 t", 1))})
		got := <-ended
		r.must(got.err)
		expect(r, "the edit is the result", strings.Contains(string(got.Result), "9 t"), true)
	})
}

func TestADroppedOrMalformedMessageTimesOut(t *testing.T) {
	for _, filter := range []string{"tool:weigh is:request", "tool:weigh is:reply"} {
		for _, probeResult := range []breakpoints.Decision{{How: protocol.Dropped}, {How: protocol.Edited, Data: []byte("{oops")}} {
			connected(t, weighing(script.Text("3 kg")), client.Options{Timeout: time.Second}, func(r rig) {
				message, ended := r.held(filter)
				r.decide(message, probeResult)
				r.failsWith((<-ended).err, "no reply to tools/call within 1s")
			})
		}
	}
}

func TestACancellationWaitsBehindItsDelayedRequest(t *testing.T) {
	connected(t, weighing(), client.Options{Timeout: time.Second}, func(r rig) {
		message, ended := r.held("tool:weigh is:request")
		r.decide(message, breakpoints.Decision{How: protocol.Continued, DelayMS: 10_000})
		r.failsWith((<-ended).err, "no reply")
		status := r.gate()
		expect(r, "delayed and behind", [2]int{status.Delayed, status.Behind}, [2]int{1, 1})
		expect(r, "calls sent so far", len(r.sent(protocol.CallTool)), 0)
		time.Sleep(10 * time.Second)
		expect(r, "the order", strings.HasSuffix(r.methodsSent(), "tools/call cancelled"), true)
	})
}

func TestAServersRequestThatIsAnsweredAtABreakpointGetsOneReply(t *testing.T) {
	connected(t, weighing(script.Ask(`"q"`, protocol.Ping, "{}"), script.Result(`{"content":[],"got":$answer}`)), client.Options{}, func(r rig) {
		message, ended := r.held("method:ping is:request")
		r.decide(message, message.Answer(breakpoints.SampleError(), true))
		got := <-ended
		r.must(got.err)
		expect(r, "what the server got", got.Result.Get("got", "error", "message").Text(), "refused at a breakpoint")
		expect(r, "replies sent", len(r.sent("")), 1)
	})
}

func TestABreakpointKnowsTheCallsThatWereAlreadyOpen(t *testing.T) {
	connected(t, weighing(script.Sleep(time.Second), script.Text("3 kg")), client.Options{}, func(r rig) {
		go func() { _, _ = r.call("weigh") }()
		request, err := r.Session().Log.Frame(r.state().OpenRequests()[0])
		r.must(err)
		r.must(r.Breakpoints().Apply(breakpoints.Command{Add: "tool:weigh", Open: []protocol.Frame{request}}))
		time.Sleep(2 * time.Second)
		expect(r, "held", len(r.gate().Held), 1)
	})
}
