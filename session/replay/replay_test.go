package replay

import (
	"net/http/httptest"
	"sync"
	"testing"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/sessiontest"
)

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
	if err != nil || totals.String() != "6 same, 0 different" {
		t.Errorf("got %s, %v", totals, err)
	}
}
