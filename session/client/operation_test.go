package client_test

import (
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
)

var everySecond = []script.Step{script.Sleep(time.Second), script.Notify(protocol.Progress, `{"progressToken":$token,"progress":$n}`)}

func lastToolCall(r rig) *session.Call {
	var last *session.Call
	for call := range r.state().Calls.All() {
		if call.Method == protocol.CallTool && call.Parent == nil {
			last = call
		}
	}
	return last
}

func TestProgressRestartsTheTimeout(t *testing.T) {
	server := legacy().On(protocol.CallTool, script.Repeat(6, everySecond...), script.Text("done"))
	connected(t, server, client.Options{Timeout: 2 * time.Second}, func(r rig) {
		_, err := r.call("slow")
		r.must(err)
	})
	connected(t, server, client.Options{Timeout: 2 * time.Second, MaxTime: 4500 * time.Millisecond}, func(r rig) {
		_, err := r.call("slow")
		r.failsWith(err, "still running after 4.5s")
	})
}

func TestATimeoutCancelsAndStillShowsTheLateReply(t *testing.T) {
	server := legacy().On(protocol.CallTool, script.Sleep(5*time.Second), script.Text("late"))
	connected(t, server, client.Options{Timeout: 2 * time.Second}, func(r rig) {
		_, err := r.call("slow")
		r.failsWith(err, "no reply to tools/call within 2s")
		time.Sleep(5 * time.Second)
		call := lastToolCall(r)
		expect(r, "cancelled id", protocol.IDOf(r.sent(protocol.Cancelled)[0].Params.Get("requestId")), call.ID)
		expect(r, "status", call.Status, session.TimedOut)
		expect(r, "late", call.Late, true)
	})
}

func TestCancellingOneCallLeavesTheOthers(t *testing.T) {
	connected(t, legacy().On(protocol.CallTool, script.Sleep(time.Second), script.Text("done")), client.Options{}, func(r rig) {
		first, err := r.Start(r.Context(), client.CallTool("a", nil))
		r.must(err)
		second, err := r.Start(r.Context(), client.CallTool("b", nil))
		r.must(err)
		r.must(r.Cancel(r.Context(), first.Call))
		_, err = first.Wait()
		r.failsWith(err, "canceled")
		_, err = second.Wait()
		r.must(err)
		expect(r, "cancellations", len(r.sent(protocol.Cancelled)), 1)
		expect(r, "status", first.Call.Status, session.Cancelled)
	})
}

func TestAReplyJustBeforeTheExitCounts(t *testing.T) {
	server := legacy().On("tools/call last", script.Text("bye"), script.Exit(0)).On("tools/call crash", script.Exit(7))
	connected(t, server, client.Options{}, func(r rig) {
		_, err := r.call("last")
		r.must(err)
		r.must(r.Connect(r.Context()))
		_, err = r.call("crash")
		r.failsWith(err, "exited with code 7")
	})
}

func TestTheServersRequestsAreAnswered(t *testing.T) {
	server := legacy().On(protocol.CallTool, script.Ask("0", "ping", ""), script.Ask("1", "odd/method", ""), script.Text("done"))
	connected(t, server, client.Options{}, func(r rig) {
		_, err := r.call("a")
		r.must(err)
		responses := r.sent("")
		expect(r, "ping", string(responses[0].Raw), `{"jsonrpc":"2.0","id":0,"result":{}}`)
		expect(r, "unknown method", responses[1].Failure().Code, protocol.CodeMethodNotFound)
	})
}

func TestArgumentsGoOutExactlyAndOnOneLine(t *testing.T) {
	connected(t, legacy().On(protocol.CallTool, script.Text("")), client.Options{}, func(r rig) {
		_, err := r.Do(r.Context(), client.CallTool("a", protocol.JSON("{\n \"z\": 9223372036854775807,\n \"a\": 1.50}")))
		r.must(err)
		expect(r, "arguments", string(r.sent(protocol.CallTool)[0].Params.Get("arguments")), `{"z":9223372036854775807,"a":1.50}`)
	})
}

func TestAPlaceholderIsNeverSent(t *testing.T) {
	connected(t, legacy(), client.Options{}, func(r rig) {
		_, err := r.Do(r.Context(), client.CallTool("a", protocol.JSON(`{"key":"[secret:SHOP_KEY]"}`)))
		r.failsWith(err, "SHOP_KEY")
		expect(r, "calls sent", len(r.sent(protocol.CallTool)), 0)
	})
}

func TestBrowsingFollowsPagesAndChanges(t *testing.T) {
	for _, server := range []*script.Server{legacy(), modern()} {
		server.On(protocol.ListTools, script.Result(`{"tools":[{"name":"a"}],"nextCursor":""}`)).
			On(protocol.ListTools, script.Result(`{"tools":[{"name":"b"}]}`), script.Repeat(100, script.Notify(protocol.ToolsChanged, ""))).
			On(protocol.ListTools, script.Result(`{"tools":[{"name":"a"},{"name":"c"}]}`))
		connected(t, server, client.Options{Browse: true}, func(r rig) {
			time.Sleep(time.Second)
			tools := r.state().Catalog[protocol.Tools]
			expect(r, "the new tool", tools.Find("c").Change, session.Added)
			expect(r, "the old tool", tools.Items[2].Change, session.Removed)
			expect(r, "the second page's cursor", string(r.sent(protocol.ListTools)[1].Params.Get("cursor")), `""`)
			expect(r, "requests for 100 notices", len(r.sent(protocol.ListTools)), 3)
		})
	}
}

func TestSubscriptionsAndLogLevelSurviveARestart(t *testing.T) {
	for _, server := range []*script.Server{legacy(), modern()} {
		connected(t, server, client.Options{Browse: true}, func(r rig) {
			r.must(r.SetLogLevel(r.Context(), protocol.LevelWarning))
			r.must(r.Subscribe(r.Context(), "orders://open"))
			r.must(r.Connect(r.Context()))
			expect(r, "subscriptions", len(r.state().Current().Subscriptions), 1)
			expect(r, "log level", r.state().Current().LogLevel, protocol.LevelWarning)
			r.must(r.Unsubscribe(r.Context(), "orders://open"))
			expect(r, "subscriptions at the end", len(r.state().Current().Subscriptions), 0)
		})
	}
}
