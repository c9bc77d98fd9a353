package session_test

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// floodLimit has room for ten small frames.
const floodLimit = 2560

const openCall = `
	> {"id":2,"method":"tools/call","params":{"name":"a","_meta":{"progressToken":"p"}}}
`

// outOfRoom returns a session whose room is used up, after an opening.
func outOfRoom(t *testing.T, opening string) *session.Session {
	t.Helper()
	live := session.NewWithin(recordings.Create(recordings.Options{Dir: t.TempDir()}), nil, floodLimit)
	t.Cleanup(func() { _ = live.Close() })
	sessiontest.Play(t, live, opening+"\n"+strings.Repeat("! noise\n", 10))
	return live
}

// reopened closes a session, and returns the frames of its file other than gaps, and the sum of those.
func reopened(t *testing.T, live *session.Session) (frames []string, missing int) {
	t.Helper()
	if err := live.Close(); err != nil {
		t.Fatal(err)
	}
	log, err := recordings.Open(live.Log.Status().Path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	err = log.Read(t.Context(), false, func(frame protocol.Frame) {
		expect(t, "time in the file", session.Instant(frame.Time.UnixNano()), live.State().Entry(frame.Seq).At)
		if gap, ok := frame.Event().(protocol.Gap); ok && frame.Channel == protocol.Meta {
			missing += gap.Frames
		} else {
			frames = append(frames, string(frame.Data))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return frames, missing
}

func TestEveryKindOfFloodIsCountedAndTheCallIsKept(t *testing.T) {
	const count = 500
	for name, line := range map[string]string{
		"stderr":                 `! line`,
		"stray output":           `< debug: step`,
		"JSON that is no RPC":    `< { "id":2,"level":"info"}`,
		"log messages":           `< {"method":"notifications/message","params":{"level":"info","data":"x"}}`,
		"unknown notifications":  `< {"method":"odd"}`,
		"replies to nothing":     `< {"id":99,"result":{}}`,
		"batches":                `< [{"jsonrpc":"2.0","method":"odd"},7]`,
		"progress of nothing":    `< {"method":"notifications/progress","params":{"progressToken":"q","progress":1}}`,
		"cancelling nothing":     `< {"method":"notifications/cancelled","params":{"requestId":99}}`,
		"list changes":           `< {"method":"notifications/tools/list_changed"}`,
		"unsubscribed resources": `< {"method":"notifications/resources/updated","params":{"uri":"a://1"}}`,
		"tasks of nobody":        `< {"method":"notifications/tasks/status","params":{"taskId":"x","status":"working"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			live := outOfRoom(t, sessiontest.Legacy+openCall)
			before := int(live.State().Last())
			sessiontest.Play(t, live, strings.Repeat(line+"\n", count)+`< {"id":2,"result":{"content":[]}}`)
			expect(t, "calls", calls(live.State()), "client#2 ok")
			frames, missing := reopened(t, live)
			expect(t, "the count on screen", live.LeftOut(), missing)
			// The notice and the reply are no part of the flood.
			if kept := len(frames) - before - 2; kept > 1 || kept+missing != count {
				t.Errorf("%d were kept and %d counted, of %d", kept, missing, count)
			}
			if !strings.Contains(strings.Join(frames, ""), "have reached flood_limit") {
				t.Error("no notice tells of the limit")
			}
		})
	}
}

func TestWhatCallsNeedIsKeptPastTheFloodLimit(t *testing.T) {
	const changed = `< {"method":"notifications/tools/list_changed"}`
	const listing = `
		> {"id":7,"method":"tools/list"}
		< {"id":7,"result":{"tools":[]}}
	`
	live := outOfRoom(t, sessiontest.Legacy+listing+openCall+`
		> {"id":3,"method":"tools/call","params":{"name":"b","task":{}}}
		< {"id":3,"result":{"task":`+task("working", 0, "")+`}}
		> {"id":4,"method":"resources/subscribe","params":{"uri":"a://1"}}
		< {"id":4,"result":{}}`)
	sessiontest.Play(t, live, `
		! left out
		< {"id":"q","method":"ping"}
		< [{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"q"}}]
		< {"method":"notifications/progress","params":{"progressToken":"p","progress":3}}
		< {"method":"notifications/tasks/status","params":`+task("cancelled", 1, "")+`}
		< {"method":"notifications/resources/updated","params":{"uri":"a://1"}}
		`+changed+listing+changed)
	state := live.State()
	expect(t, "left out", live.LeftOut(), 1)
	expect(t, "calls", calls(state), `client#7 ok; client#2 pending; client#3 cancelled; client#4 ok; server#"q" cancelled; client#7 ok`)
	expect(t, "progress", state.Calls.At(2).Progress().Done, 3)
	expect(t, "the resource is marked", state.UpdatedAt("a://1") != 0, true)
	expect(t, "a list that changed again is stale", state.Catalog[protocol.Tools].Stale, true)
}

func TestTheLastWordsOfAFloodingServerAreKept(t *testing.T) {
	live := outOfRoom(t, sessiontest.Legacy)
	sessiontest.Play(t, live, strings.Repeat("! noise\n", 1000)+"! out of memory\n"+`* {"type":"exit","code":1}`)
	said := live.LoadConnectionCauses(nil).Lines
	expect(t, "last line", said[len(said)-1].Text, "out of memory")
	frames, missing := reopened(t, live)
	expect(t, "lines kept or counted", strings.Count(strings.Join(frames, ""), "noise")+missing, 1010)
	expect(t, "the count on screen", live.LeftOut(), missing)
}

func TestACallAfterAFloodHasRoomForItsLog(t *testing.T) {
	live := outOfRoom(t, sessiontest.Legacy)
	sessiontest.Play(t, live, "! left out"+openCall+"! about the call")
	expect(t, "left out", live.LeftOut(), 1)
	expect(t, "kind of the last frame", live.State().Entry(live.State().Last()).Kind, session.StderrEntry)
}

func TestTheFloodLimitCountsBytesAsTheyAreWritten(t *testing.T) {
	live := outOfRoom(t, sessiontest.Legacy+openCall)
	sessiontest.Play(t, live, fmt.Sprintf("< {\"id\":2,\"result\":{\"text\":%q}}", strings.Repeat("a", 10*floodLimit))+openCall)
	// Each of these takes six times its size in the file.
	sessiontest.Play(t, live, strings.Repeat("! "+strings.Repeat("\x01", 250)+"\n", 10))
	expect(t, "left out", live.LeftOut(), 8)
}

func TestRequestsThatWouldBeIgnoredAreAFloodToo(t *testing.T) {
	live := outOfRoom(t, sessiontest.Legacy)
	var pings strings.Builder
	for id := range session.MaxOpenRequests + 5 {
		fmt.Fprintf(&pings, `< {"id":%d,"method":"ping"}`+"\n", id)
	}
	sessiontest.Play(t, live, pings.String())
	expect(t, "left out", live.LeftOut(), 5)
}
