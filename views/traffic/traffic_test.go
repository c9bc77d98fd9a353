package traffic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/filter"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

const task = `"taskId":"9f2c","createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":null`

// The handshake is frames 1 to 3.
const busy = sessiontest.Legacy + `
> {"id":2,"method":"tools/call","params":{"name":"book","arguments":{"seat":"4A"},"_meta":{"progressToken":"p"}}}
! looking up seats\x1b[8m
< {"method":"notifications/progress","params":{"progressToken":"p","progress":3,"total":5,"message":"halfway"}}
< {"id":"q","method":"elicitation/create","params":{"message":"Window?","requestedSchema":{"type":"object","properties":{}}}}
> {"id":"q","result":{"action":"accept","content":{}}}
< {"id":2,"result":{"content":[{"type":"text","text":"Seat booked"}]}}
> {"id":3,"method":"tools/call","params":{"name":"export","task":{}}}
< {"id":3,"result":{"task":{"status":"working",` + task + `}}}
> {"id":4,"method":"tasks/get","params":{"taskId":"9f2c"}}
< {"id":4,"result":{"status":"working",` + task + `}}
< connected to db
> {"id":5,"method":"tasks/get","params":{"taskId":"9f2c"}}
< {"id":5,"result":{"status":"working",` + task + `}}
> {"id":6,"method":"tools/call","params":{"name":"drop"}}
< {"id":6,"result":{"isError":true,"content":[{"type":"text","text":"No such order"}]}}
> {"id":7,"method":"tasks/get","params":{"taskId":"9f2c"}}
< {"id":7,"result":{"status":"working","statusMessage":"Zipping",` + task + `}}
< {"method":"notifications/message","params":{"level":"warning","data":"disk is low"}}
`

// strayLinter has one rule, so that the transcripts need not keep all the others.
type strayLinter struct{}

var strayRule = &session.Rule{ID: "stdio-noise", Severity: session.Must, Fix: "Write it to stderr."}

func (strayLinter) Check(update *session.Update) {
	if update.Entry.Kind == session.StrayEntry {
		update.Report(strayRule, "", "not JSON-RPC")
	}
}

type fixture struct {
	*viewtest.Driver
	t    *testing.T
	live *session.Session
	pane *Pane
}

func open(t *testing.T, transcript string) fixture {
	live := sessiontest.New(t, strayLinter{})
	p := New(&pane.Workspace{Context: t.Context(), Theme: viewtest.Theme(themes.Options{}), Session: live, State: live.State()})
	f := fixture{viewtest.Drive(t, p, 130, 36), t, live, p}
	f.play(transcript)
	return f
}

func (f fixture) play(transcript string) *viewtest.Driver {
	sessiontest.Play(f.t, f.live, strings.ReplaceAll(transcript, `\x1b`, "\x1b"))
	return f.Run(f.pane.Refresh())
}

func (f fixture) wantRows(want ...protocol.Seq) {
	f.t.Helper()
	if !slices.Equal(f.pane.rows.seqs, want) {
		f.t.Fatalf("rows %v, want %v\n%s", f.pane.rows.seqs, want, f.Screen())
	}
}

func (f fixture) wantFrame(want protocol.Seq) {
	f.t.Helper()
	if got := f.pane.Frame(); got != want {
		f.t.Fatalf("frame %d is selected, want %d\n%s", got, want, f.Screen())
	}
}

func TestQuestionsNestAndQuietPollsFold(t *testing.T) {
	f := open(t, busy)
	f.wantRows(1, 3, 4, 7, 5, 10, 19, 14, 17, 21)
	f.Shows("←   elicitation/create", "accepted · you", "server ", "task working · 3 polls", "working: Zipping",
		"stray  connected to db", "▲ stdio-noise", "isError: No such order", "log warning  disk is low", `seats\x1b[8m`)
	f.Press("v").Shows("notifications/progress  3/5 halfway", "Seat booked")
	if len(f.pane.rows.seqs) != 21 {
		t.Errorf("%d rows for 21 frames", len(f.pane.rows.seqs))
	}
}

func TestRoundsNestUnderTheirCall(t *testing.T) {
	f := open(t, sessiontest.Modern+`
> {"id":2,"method":"tools/call","params":{"name":"book",`+sessiontest.ModernMeta+`}}
< {"id":2,"result":{"resultType":"input_required","requestState":"s","inputRequests":{"a":{"method":"elicitation/create","params":{"message":"Window?","requestedSchema":{"type":"object","properties":{}}}}}}}`)
	f.Shows("? unanswered", "Window?")
	f.play(`! waiting
> {"id":3,"method":"tools/call","params":{"name":"book","requestState":"s","inputResponses":{"a":{"action":"decline"}},` + sessiontest.ModernMeta + `}}
< {"id":3,"result":{"resultType":"complete","content":[]}}`)
	f.wantRows(1, 3, 4, 6, 5)
	f.Shows("declined", "round 2").Press("up", "d").Shows("input required #2", "? form declined after", "tools/call #3, round 2", "result #3")
}

func TestDiagramFoldsQuietPolls(t *testing.T) {
	f := open(t, busy)
	f.Send(pane.ShowFrame{Seq: 10}).Press("d").Shows("2 polls, no change", "tasks/get #7").Hides("tasks/get #4")
}

func TestMovingUpPausesAndCountsNewRows(t *testing.T) {
	f := open(t, busy)
	f.Shows("following").Press("up")
	f.play("! one\n! two").Shows("paused", "2 new")
	f.wantFrame(17)
	f.Press("G").Shows("following")
	f.play("! three")
	f.wantFrame(24)
}

func TestFailuresAndRepliesAreAKeyAway(t *testing.T) {
	f := open(t, busy)
	f.Press("g", "n")
	f.wantFrame(14)
	f.Press("n")
	f.wantFrame(17)
	f.Press("v", "o")
	f.wantFrame(18)
	if f.Press("y"); !strings.Contains(f.Clipboard, "No such order") {
		t.Errorf("copied %q", f.Clipboard)
	}
	f.Press("o")
	f.wantFrame(17)
}

func TestFilterJudgesACallAsAWhole(t *testing.T) {
	f := open(t, busy)
	f.Press("/").Type("4A booked").Shows("1 match")
	f.wantRows(4)
	f.Type(" status:faild").Shows("column 18", "try failed").Press("esc").Shows("status:faild")
	f.Press("esc", "/").Type("halfway").Press("enter")
	f.wantRows(6)
	f.Send(pane.ShowFrame{Seq: 13}).Shows("frames").Hides("/ halfway")
	f.wantFrame(13)
}

func TestAFindingsPathIsRevealed(t *testing.T) {
	f := open(t, busy)
	f.Send(pane.ShowFrame{Seq: 9, Path: "/result/content/0/text"}).Shows(".result.content[0].text")
	f.wantFrame(4)
	f.Press("tab").Shows("Seat booked").Hides(`"Seat booked"`)
}

func TestNotesShowOnTheirRows(t *testing.T) {
	f := open(t, busy)
	f.live.Append(protocol.EventFrame(protocol.Client, protocol.Note{On: f.live.State().Entry(9).At.Time(), Text: "wrong seat"}))
	f.play("").Shows("● wrong seat").Hides("note: wrong")
}

func TestALargeBodyIsReadOnlyWhenOpened(t *testing.T) {
	f := open(t, "! "+strings.Repeat("word ", maxPreviewBody/4))
	f.Shows("(1.3 MB)", "Press enter to read it").Hides("word").Press("enter").Shows("word word")
}

func TestHTTPExchangesShowWithTheirCallOrAlone(t *testing.T) {
	f := open(t, sessiontest.Legacy)
	for i, frames := range [][]protocol.Frame{{
		protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Method: "GET", URL: "http://localhost/.well-known/x"}),
	}, {
		{Data: []byte(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)},
		protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Method: "POST", URL: "http://localhost/mcp"}),
		protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Status: 200, Header: map[string][]string{"Content-Type": {"application/json"}}}),
		{From: protocol.Server, Data: []byte(`{"jsonrpc":"2.0","id":2,"result":{}}`)},
	}} {
		for _, frame := range frames {
			frame.Conn, frame.Exchange = 1, uint32(i+1)
			f.live.Append(frame)
		}
	}
	f.play("").Shows("GET http://localhost/.well-known/x", "HTTP 200").Hides("POST")
	f.Press("l", "l").Shows("POST http://localhost/mcp", "Content-Type: application/json").Press("C")
	if !strings.Contains(f.Clipboard, `--url http://localhost/mcp --data-raw '{"jsonrpc":"2.0","id":2,"method":"ping"}'`) {
		t.Errorf("copied %q", f.Clipboard)
	}
}

func TestTheExchangeOfAnAnswerBelongsToItsQuestion(t *testing.T) {
	f := open(t, sessiontest.Legacy+`< {"id":"q","method":"roots/list"}`)
	for _, frame := range []protocol.Frame{
		{Data: []byte(`{"jsonrpc":"2.0","id":"q","result":{"roots":[]}}`)},
		protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Method: "POST", URL: "http://localhost/mcp"}),
		protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Status: 202}),
	} {
		frame.Conn, frame.Exchange = 1, 5
		f.live.Append(frame)
	}
	f.play("").Shows("HTTP 202").Press("C")
	if f.wantRows(1, 3, 4); !strings.Contains(f.Clipboard, `"roots":[]`) {
		t.Errorf("copied %q", f.Clipboard)
	}
}

func TestRowsDoNotDependOnHowFramesArrived(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(busy+strings.TrimPrefix(crashing, sessiontest.Legacy)+`* {"type":"exit"}`), "\n")
	rapid.Check(t, func(r *rapid.T) {
		expression := rapid.SampledFrom([]string{"", "status:open", "-status:ok", "4A booked", "halfway", "-booked", "is:finding", "task:9", "is:question", "took<1h", "save", "-save", "orders.py disk"}).Draw(r, "filter")
		parsed, _ := filter.Parse(expression)
		live, perFrame := sessiontest.New(t, strayLinter{}), rapid.Bool().Draw(r, "per frame")
		update := func(b *builder, rows *rowList) {
			changes, err := b.pass(t.Context())
			if err != nil {
				r.Fatal(err)
			}
			rows.apply(live.State(), changes)
		}
		gradual, rows := newBuilder(live, perFrame, parsed), rowList{perFrame: perFrame}
		for _, line := range lines {
			if sessiontest.Play(t, live, line); rapid.Bool().Draw(r, "refresh") {
				atOnce := rowList{perFrame: perFrame}
				update(gradual, &rows)
				if update(newBuilder(live, perFrame, parsed), &atOnce); !slices.Equal(rows.seqs, atOnce.seqs) {
					r.Fatalf("%v gradually, %v at once", rows.seqs, atOnce.seqs)
				}
			}
		}
	})
}

func TestTheTextCacheIsBounded(t *testing.T) {
	var lines strings.Builder
	for i := range 3 * maxGists {
		fmt.Fprintf(&lines, "! line %d\n", i)
	}
	f := open(t, lines.String())
	for range 2 * maxGists / 16 {
		f.Press("pgup")
	}
	if f.Press("g").Shows("line 1 ", "line 9"); len(f.pane.gists) > maxGists+200 {
		t.Errorf("%d texts are kept", len(f.pane.gists))
	}
}

func TestAnyKeysAtAnySize(t *testing.T) {
	t.Chdir(t.TempDir()) // Some keys save a file.
	f := open(t, busy+strings.TrimPrefix(crashing, sessiontest.Legacy))
	rapid.Check(t, func(r *rapid.T) {
		p := New(&pane.Workspace{Context: t.Context(), Theme: viewtest.Themes().Draw(r, "theme"), Session: f.live, State: f.live.State()})
		viewtest.Drive(r, p.Strip(), rapid.IntRange(0, 90).Draw(r, "width"), rapid.IntRange(0, 8).Draw(r, "height")).Run(p.Strip().Refresh()).Screen()
		viewtest.Drive(r, p, 150, 30).Run(p.Refresh()).
			Wander(r, "up", "down", "g", "G", "enter", "esc", "tab", "l", "h", "/", "v", "f", "n", "N", "o", "d", "z", "y", "C", "r", "t", "(")
	})
}

func TestEachQuestionOfAResultShowsItsOwnVerdict(t *testing.T) {
	const form = `{"method":"elicitation/create","params":{"message":"?","requestedSchema":{"type":"object"}}}`
	open(t, sessiontest.Modern+`
> {"id":2,"method":"tools/call","params":{"name":"book",`+sessiontest.ModernMeta+`}}
< {"id":2,"result":{"resultType":"input_required","inputRequests":{"seat":`+form+`,"meal":`+form+`}}}
> {"id":3,"method":"tools/call","params":{"name":"book","inputResponses":{"seat":{"action":"accept"},"meal":{"action":"decline"}},`+sessiontest.ModernMeta+`}}`).
		Shows("2 questions", "seat accepted", "meal declined")
}

func TestANoticeAheadOfItsTaskNestsUnderTheCall(t *testing.T) {
	open(t, sessiontest.Legacy+`
> {"id":2,"method":"tools/call","params":{"name":"export","task":{}}}
< {"method":"notifications/tasks/status","params":{"status":"working",`+task+`}}
< {"id":2,"result":{"task":{"status":"working",`+task+`}}}`).Shows("←   tasks/status")
}

func TestARunningCallMatchesOnceItHasTakenLongEnough(t *testing.T) {
	f := open(t, sessiontest.Legacy)
	f.Press("/").Type("tool:hang took>300ms").Press("enter")
	f.play(`> {"id":2,"method":"tools/call","params":{"name":"hang"}}`)
	f.wantRows(4)
	f.Press("/", "ctrl+u").Type("tool:hang took<1h")
	f.wantRows()
}

const crashing = sessiontest.Legacy + `
> {"id":2,"method":"tools/call","params":{"name":"export"}}
! Traceback (most recent call last):
!   File "orders.py", line 3, in export
< {"method":"notifications/message","params":{"level":"info","data":"meanwhile"}}
!     save()
! OSError: disk full
< {"id":2,"result":{"isError":true,"content":[{"type":"text","text":"The export could not be written to its folder"}]}}
`

func TestAStackTraceIsOneRowThatUnfolds(t *testing.T) {
	f := open(t, crashing)
	f.wantRows(1, 3, 4, 5, 7)
	f.Shows("▸ OSError: disk full  4 lines").Hides("save()").Press("up").Shows("stack trace", "save()").Press("y")
	if !strings.HasPrefix(f.Clipboard, "Traceback") || !strings.HasSuffix(f.Clipboard, "save()\nOSError: disk full") {
		t.Errorf("copied %q", f.Clipboard)
	}
	f.Press("right").Shows("▾ Traceback")
	f.wantRows(1, 3, 4, 5, 6, 7, 8, 9)
	f.Press("down", "left")
	f.wantRows(1, 3, 4, 5, 7)
	f.wantFrame(5)
	f.Send(views.Click{X: 30, Y: 4}).Press("v")
	f.wantRows(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	f.Press("v")
	f.wantRows(1, 3, 4, 5, 6, 7, 8, 9)
}

func TestFiltersSeeIntoAStackTrace(t *testing.T) {
	for expression, rows := range map[string][]protocol.Seq{
		"orders.py": {5, 6}, "disk full": {5}, "is:stderr": {5}, "orders.py OSError": {5}, "-orders.py": {1, 3, 4, 7}, "is:finding": nil,
	} {
		f := open(t, crashing)
		f.Press("/").Type(expression)
		f.wantRows(rows...)
	}
}

func TestRowsFoldAsTheirTraceArrives(t *testing.T) {
	f := open(t, "! Error: cannot load\n! a second line")
	f.wantRows(1, 2)
	f.play("!     at load (a.js:1:1)").Shows("3 lines")
	f.wantRows(1)
}

func TestAFailedCallKeepsItsErrorAndShowsItsCause(t *testing.T) {
	f := open(t, crashing)
	f.Driver = viewtest.Drive(t, f.pane, 90, 30).Run(f.pane.ShowFirstProblem())
	f.wantFrame(4)
	f.Shows("isError: The export could not be written to its folder", "│ OSError: disk full", "│ stderr │")
}
