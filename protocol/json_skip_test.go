package protocol

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAStringEndsAtItsFirstBareQuote(t *testing.T) {
	pieces := []string{`\"`, `\"`, `\\`, `\\\"`, `\n`, "a", "é", "#", "]", strings.Repeat("x", 7), strings.Repeat(`y\"`, 200)}
	rapid.Check(t, func(t *rapid.T) {
		text := `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "") + `"`
		after := rapid.SampledFrom([]string{"", `,"next"`, `,"a\"b","and more than a word"]`}).Draw(t, "after")
		if end := StringEnd([]byte(text+after), 0); end != len(text) {
			t.Fatalf("%s ends at %d, not %d", text, len(text), end)
		}
		if cut := text[:rapid.IntRange(1, len(text)-1).Draw(t, "cut")]; StringEnd([]byte(cut), 0) != len(cut) {
			t.Fatalf("%s has no end", cut)
		}
	})
}

func TestLandmarksAreThoseOfTheMessagesOwnBody(t *testing.T) {
	for message, want := range map[string]string{
		`{"jsonrpc":"2.0","id":1,"method":"m","params":{"a":{"task":0}, "task" : 1 }}`:       "1",
		`{"result":{"t\u0061sk":2},"jsonrpc":"2.0","id":1}`:                                  "2",
		`{"jsonrpc":"2.0","id":1,"params":{"task":1},"result":{"task":2},"method":"m"}`:      "1",
		`{"jsonrpc":"2.0","id":1,"result":{},"params":{"task":1}}`:                           "",
		`{"jsonrpc":"2.0","id":1,"method":"m","result":{"task":2}}`:                          "2",
		`{"jsonrpc":"2.0","id":1,"method":"m","params":{"task":1},"params":[{"task":"no"}]}`: "",
	} {
		if parsed := Parse([]byte(message)); string(parsed.Body.Task) != want || parsed.Type < Request {
			t.Errorf("%s has the task %q and the type %d", message, parsed.Body.Task, parsed.Type)
		}
	}
}
