package catalog

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

func TestALedgerMovedThroughTimeIsAsOneMadeThen(t *testing.T) {
	live := sessiontest.New(t, nil)
	say := func(from protocol.Side, data protocol.JSON) {
		live.Append(protocol.Frame{From: from, Conn: 1, Data: data})
	}
	for n, uri := range []string{"a", "b", "a", "c", "b", "a"} {
		say(protocol.Client, protocol.NewRequest(protocol.ID(fmt.Sprint(n)), protocol.ReadResource, protocol.Object(protocol.M("uri", protocol.String(uri)))))
		say(protocol.Server, protocol.NewResult(protocol.ID(fmt.Sprint(n)), protocol.Object()))
	}
	live.Sync()
	present := live.State()
	describe := func(p *Pane, state *session.State) string {
		p.index.scan(state)
		text := fmt.Sprint(p.index.names)
		for _, item := range []protocol.Definition{{Kind: protocol.Resources, Key: "a"}, {Kind: protocol.Resources, Key: "c"}, {Kind: protocol.Templates, Key: "{any}"}} {
			runs := p.runsOf(&session.Item{Definition: item})
			text += fmt.Sprintf(" %v %p", runs.calls, runs.running())
		}
		return text
	}
	rapid.Check(t, func(t *rapid.T) {
		moved := &Pane{index: newRunIndex(protocol.ReadResource)}
		for _, seq := range rapid.SliceOf(rapid.IntRange(1, int(present.Last()))).Draw(t, "frames") {
			then := present.At(protocol.Seq(seq))
			if got, want := describe(moved, then), describe(&Pane{index: newRunIndex(protocol.ReadResource)}, then); got != want {
				t.Fatalf("at frame %d it has %s, not %s", seq, got, want)
			}
		}
	})
}
