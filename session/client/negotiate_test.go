package client_test

import (
	"testing"
	"time"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
	"mcploupe/session/client"
)

func legacy() *script.Server { return script.New(protocol.Rev20251125) }
func modern() *script.Server { return script.New(protocol.Rev20260728) }

func unsupported(supported string) script.Step {
	return script.Line(`{"jsonrpc":"2.0","id":$id,"error":{"code":-32022,"message":"no","data":{"supported":` + supported + `}}}`)
}

func TestEveryRevisionIsFound(t *testing.T) {
	for _, revision := range protocol.Revisions() {
		connected(t, script.New(revision), client.Options{}, func(r rig) {
			expect(r, "revision", r.state().Current().Revision, revision)
		})
	}
}

func TestFindingTheEra(t *testing.T) {
	const fallBack = "server/discover initialize initialized"
	const discovered = `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{}}`
	slow := script.Sleep(10 * time.Second)
	for name, test := range map[string]struct {
		server   *script.Server
		revision protocol.Revision
		sent     string
		launches int
		within   time.Duration
	}{
		"an error with a null id": {
			legacy().On(protocol.Discover, script.Line(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`)),
			protocol.Rev20251125, fallBack, 1, 0},
		"a draft code":    {legacy().On(protocol.Discover, script.Error(-32004, "version")), protocol.Rev20251125, fallBack, 1, 0},
		"an empty result": {legacy().On(protocol.Discover, script.Result(`{}`)), protocol.Rev20251125, fallBack, 1, 0},
		"silence":         {legacy().On(protocol.Discover), protocol.Rev20251125, fallBack, 1, 2 * time.Second},
		"an exit":         {legacy().On(protocol.Discover, script.Exit(1)), protocol.Rev20251125, fallBack, 2, time.Second},
		"only legacy revisions listed": {
			script.New(protocol.Rev20250618).On(protocol.Discover, script.Result(`{"supportedVersions":["2025-06-18"]}`)),
			protocol.Rev20250618, fallBack, 1, 0},
		"only legacy revisions supported": {legacy().On(protocol.Discover, unsupported(`["2025-11-25"]`)), protocol.Rev20251125, fallBack, 1, 0},
		"a refusal that offers the same revision": {
			modern().On(protocol.Discover, unsupported(`["2026-07-28"]`)).On(protocol.Discover, script.Result(discovered)),
			protocol.Rev20260728, "server/discover server/discover", 1, 0},
		"a slow legacy server": {legacy().AtStart(slow), protocol.Rev20251125, fallBack, 1, 10 * time.Second},
		"a slow modern server": {modern().AtStart(slow), protocol.Rev20260728, "server/discover initialize", 1, 10 * time.Second},
		"a slow server of both eras": {
			legacy().AtStart(slow).On(protocol.Discover, script.Result(discovered)),
			protocol.Rev20260728, "server/discover initialize server/discover", 1, 10 * time.Second},
		"a slow server that answers initialize first": {
			legacy().AtStart(slow).On(protocol.Discover, script.Await(protocol.Initialize), script.Sleep(time.Millisecond), script.Result(discovered)).
				On(protocol.Discover, script.Result(discovered)),
			protocol.Rev20260728, "server/discover initialize server/discover", 1, 11 * time.Second},
		"a slow server that answers both in one write": {
			legacy().AtStart(slow).On(protocol.Discover).On(protocol.Discover, script.Result(discovered)).On(protocol.Initialize, script.Line(
				`{"jsonrpc":"2.0","id":$id,"result":{"protocolVersion":"2025-11-25","capabilities":{}}}`+"\n"+`{"jsonrpc":"2.0","id":"probe-1","result":`+discovered+`}`)),
			protocol.Rev20260728, "server/discover initialize server/discover", 1, 10 * time.Second},
		"a slow server that initialize binds to its era": {
			legacy().AtStart(slow).On(protocol.Discover, script.Result(discovered)).On(protocol.Discover, script.Error(-32601, "no")),
			protocol.Rev20260728, "server/discover initialize server/discover server/discover", 2, 20 * time.Second},
		"an unreadable refusal": {
			legacy().On(protocol.Discover, script.Line(`{'jsonrpc': '2.0', 'id': $id, 'error': {}}`)), protocol.Rev20251125, fallBack, 1, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, test.server, client.Options{}, func(r rig) {
				started := time.Now()
				r.must(r.Connect(r.Context()))
				if took := time.Since(started); took > test.within {
					r.Errorf("connecting took %s of fake time", took)
				}
				expect(r, "revision", r.state().Current().Revision, test.revision)
				expect(r, "sent", r.methodsSent(), test.sent)
				expect(r, "launches", len(r.state().Connections), test.launches)
			})
		})
	}
}

func TestFailuresToConnectNameTheirCause(t *testing.T) {
	for name, test := range map[string]struct {
		server *script.Server
		pinned protocol.Revision
		cause  string
	}{
		"a crash":              {legacy().AtStart(script.Exit(3)), "", "exited with code 3"},
		"silence":              {legacy().On(protocol.Discover).On(protocol.Initialize), "", "no reply to initialize within 1m0s"},
		"a refusal":            {legacy().On(protocol.Initialize, script.Error(-32603, "no licence")), "", "refused initialize: no licence"},
		"a future revision":    {modern().On(protocol.Discover, unsupported(`["2099-01-01"]`)), "", "does not know: 2099-01-01"},
		"endless refusals":     {modern().On(protocol.Discover, unsupported(`["2026-07-28"]`)), "", "refuses the revision"},
		"the wrong era pinned": {legacy(), protocol.Rev20260728, "does not speak 2026-07-28"},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, test.server, client.Options{Revision: test.pinned}, func(r rig) {
				r.failsWith(r.Connect(r.Context()), test.cause)
				if shown, _ := r.state().Current().Failure(); shown == "" {
					r.Error("the state shows no failure")
				}
			})
		})
	}
}

func TestAPinnedRevisionSkipsTheProbeAndDeclaresOnlyWhatItKnows(t *testing.T) {
	connected(t, script.New(protocol.Rev20250326), client.Options{Revision: protocol.Rev20250326}, func(r rig) {
		expect(r, "sent", r.methodsSent(), "initialize initialized")
		declared := r.sent(protocol.Initialize)[0].Params.Get("capabilities")
		expect(r, "capabilities", string(declared), `{"roots":{"listChanged":true},"sampling":{}}`)
	})
}

func TestARestartSkipsAProbeThatWasIgnored(t *testing.T) {
	for server, want := range map[*script.Server]int{legacy().On(protocol.Discover): 1, legacy().On(protocol.Discover, script.Exit(1)): 1, legacy(): 2} {
		connected(t, server, client.Options{}, func(r rig) {
			r.must(r.Connect(r.Context()))
			expect(r, "probes", len(r.sent(protocol.Discover)), want)
		})
	}
}

func TestARefusalAfterAnIgnoredProbeIsNotWaitedOut(t *testing.T) {
	withServer(t, legacy().On(protocol.Discover).On(protocol.Initialize, script.Error(-32603, "no licence")), client.Options{}, func(r rig) {
		started := time.Now()
		r.failsWith(r.Connect(r.Context()), "no licence")
		expect(r, "fake time taken", time.Since(started), 3*time.Second)
	})
}

func TestClosingInterruptsConnecting(t *testing.T) {
	withServer(t, legacy().On(protocol.Discover).On(protocol.Initialize), client.Options{}, func(r rig) {
		go func() {
			time.Sleep(5 * time.Second)
			r.Close()
		}()
		r.failsWith(r.Connect(r.Context()), "canceled")
		expect(r, "ended by us", r.state().Current().Exit.Asked, true)
	})
}
