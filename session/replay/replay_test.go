package replay

import (
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/diff"
	"mcploupe/session/sessiontest"
)

func TestOnlyWhatAlwaysVariesIsIgnored(t *testing.T) {
	times := clockShift{then: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC), shift: 24 * time.Hour, slack: time.Minute}
	for _, c := range []struct {
		before, after string
		varies        bool
	}{
		{`"at 2027-01-02T12:00:01Z"`, `"at 2027-01-03T13:00:09.5+01:00"`, true},
		{`"expires 2027-02-01T12:00:00Z"`, `"expires 2027-02-02T12:00:00Z"`, true},
		{`"due 2027-03-01T00:00:00Z"`, `"due 2027-03-05T00:00:00Z"`, false},
		{`"made at 9:59:01 AM"`, `"made at 1:00:09 PM"`, true},
		{`"made at 9:59:01"`, `"lost at 9:59:02"`, false},
		{`1798891200000`, `1798977601000`, true},
		{`1798891200`, `1798891201`, false},
		{`1000000001`, `1000086401`, false},
		{`"id 0b8f3c1e-1111-4222-8333-444455556666"`, `"id ffffffff-1111-4222-8333-444455556666"`, true},
		{`"in /home/[secret:user]/a"`, `"in /home/maintainer/a"`, true},
		{`"in /home/[secret:user]/a"`, `"in /home/maintainer/b"`, false},
		{`"hello [secret:name]"`, `"hello, who are you"`, false},
		{`"[secret:password]"`, `"two words"`, true},
	} {
		if change := diff.Compare(protocol.JSON(c.before), protocol.JSON(c.after))[0]; times.alwaysVaries(change) != c.varies {
			t.Errorf("from %s to %s: want varies = %t", c.before, c.after, c.varies)
		}
	}
}

func TestSeveralClientsMeetOneMockAtOnce(t *testing.T) {
	for example, revisions := range map[string][]protocol.Revision{
		"questions": {protocol.Latest, protocol.LatestLegacy, protocol.Rev20250618},
		"task":      {protocol.LatestLegacy},
	} {
		log, err := recordings.Open("../../recordings/examples/" + example + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		recorded := session.Open(log, nil)
		defer recorded.Close()
		mock, err := NewMock(t.Context(), recorded, MockOptions{Stderr: func(string) {}, Warn: func(line string) { t.Error(line) }})
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(mock.Handler())
		defer server.Close()
		plan, err := NewPlan(t.Context(), recorded)
		if err != nil {
			t.Fatal(err)
		}
		var clients sync.WaitGroup
		for _, revision := range append(revisions, revisions...) {
			c := client.New(sessiontest.New(t, nil), client.Options{Dialer: transport.HTTP{URL: server.URL}, Revision: revision})
			clients.Go(func() { playTwice(t, plan, c) })
		}
		clients.Wait()
	}
}

func playTwice(t *testing.T, plan *Plan, c *client.Client) {
	defer c.Close()
	totals := Totals{}
	err := c.Connect(t.Context())
	for i := 0; i < 2 && err == nil; i++ {
		err = plan.Run(t.Context(), c, Options{Asker: client.Nobody{}}, func(result Result) error {
			totals[result.Verdict]++
			return nil
		})
	}
	if err != nil || totals.String() != "4 same, 0 different" {
		t.Errorf("got %s, %v", totals, err)
	}
}
