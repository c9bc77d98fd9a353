package tasks

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

func played(t *testing.T, transcript string) *pane.Workspace {
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, sessiontest.Legacy+transcript)
	return &pane.Workspace{Context: t.Context(), Theme: viewtest.Theme(themes.Options{}), Session: live, State: live.State()}
}

func created(id, tool string) string {
	return fmt.Sprintf(`> {"id":%[1]q,"method":"tools/call","params":{"name":%[2]q,"arguments":{"of":"注文"},"task":{}}}
< {"id":%[1]q,"result":{"task":{"taskId":%[1]q,"status":"working","ttl":600000}}}
`, id, tool)
}

func notified(id, status string) string {
	return fmt.Sprintf(`< {"method":"notifications/tasks/status","params":{"taskId":%q,"status":%q,"ttl":600000,"statusMessage":"says \u001b[8m"}}`+"\n", id, status)
}

func mixed() string {
	return created("a", "export") + created("b", "restock") + created("c", "report") + created("d", "odd") +
		notified("b", "input_required") + notified("c", "completed") + notified("c", "working") + notified("d", "paused") + `
> {"id":20,"method":"tasks/result","params":{"taskId":"c"}}
< {"id":20,"result":{"content":[{"type":"text","text":"the report"}]}}
< {"method":"notifications/tasks/status","params":{"taskId":"bare","ttl":"soon","createdAt":7}}
< {"id":"q","method":"elicitation/create","params":{"message":"May we?","requestedSchema":{"type":"object","properties":{}},"task":{}}}
> {"id":"q","result":{"task":{"taskId":"h","status":"working","ttl":null}}}
`
}

func TestCardsAndRowsSayHowEachTaskStands(t *testing.T) {
	for _, width := range []int{150, 90} {
		board := New(played(t, mixed()))
		viewtest.Drive(t, board, width, 40).Run(board.Refresh()).
			Shows("export", `{"of": "注文"}`, "input required", "illegal: working after completed", "no such status",
				"the server gave no status", "ours elicitation", "May we?", "left", "┅")
	}
}

func TestTheSelectionFollowsItsTaskIntoTheDetail(t *testing.T) {
	ws := played(t, mixed())
	board := New(ws)
	driver := viewtest.Drive(t, board, 150, 30).Run(board.Refresh()).Shows("▸ restock").Press("right").Shows("▸ report").
		Press("enter").Shows("the report", "created", "notified", "illegal, so ignored").Press("esc", "left")
	sessiontest.Play(t, ws.Session, notified("b", "cancelled"))
	driver.Run(board.Refresh()).Shows("▸ restock", "Ended 2", "? → ■ cancelled").Press("enter").Shows("the task was cancelled")
}

func TestARewoundBoardShowsThePast(t *testing.T) {
	ws := played(t, created("a", "export"))
	then := ws.State.Last()
	sessiontest.Play(t, ws.Session, notified("a", "failed")+created("b", "later"))
	board := New(ws)
	driver := viewtest.Drive(t, board, 150, 30).Run(board.Refresh()).Press("left").Shows("▸ export", "failed", "later")
	present := ws.State
	ws.State, ws.Rewound = present.At(then), true
	driver.Run(board.Refresh()).Shows("▸ export", "Working 1", "Ended 0").Hides("later")
	ws.State, ws.Rewound = present, false
	driver.Run(board.Refresh()).Shows("▸ export", "Ended 1", "later")
}

func TestTheStripIsInProportionAndKeepsBriefStates(t *testing.T) {
	task := &session.Task{Status: session.TaskCompleted}
	for _, step := range []struct {
		status session.TaskStatus
		at     time.Duration
	}{{session.TaskWorking, 0}, {session.TaskInputRequired, 6 * time.Second}, {session.TaskWorking, 8 * time.Second}, {session.TaskCompleted, 8*time.Second + 1}} {
		task.Transitions = append(task.Transitions, session.Transition{Status: step.status, At: session.Instant(step.at)})
	}
	paint := painter{theme: viewtest.Theme(themes.Options{NoColour: true, ASCII: true})}
	for width, want := range map[int]string{12: "=======???=+", 4: "=?=+", 2: "=+", 0: ""} {
		if got := viewtest.Plain(t, []string{paint.timeline(task, width)}); got != want {
			t.Errorf("in %d cells: got %q, want %q", width, got, want)
		}
	}
}

func TestDrawingCostsTheSameForManyTasks(t *testing.T) {
	cost := func(count int) float64 {
		var transcript strings.Builder
		for i := range count {
			transcript.WriteString(created(fmt.Sprintf("%05d", i), "export"))
		}
		board := New(played(t, transcript.String()))
		return testing.AllocsPerRun(3, func() {
			board.Refresh()
			board.View(120, 30)
		})
	}
	if few, many := cost(20), cost(3000); many > few*1.5 {
		t.Errorf("%v allocations for 20 tasks, but %v for 3,000", few, many)
	}
}

func TestTheBellRingsForNewsOnlyAndThenRests(t *testing.T) {
	ws := played(t, created("old", "x")+notified("old", "failed")+created("a", "x")+created("b", "x")+created("c", "x")+created("d", "x"))
	bell := NewBell(ws)
	for _, step := range []struct {
		what, transcript string
		inView, rings    bool
	}{
		{"history", "", false, false},
		{"an end in view", notified("a", "completed"), true, false},
		{"a cancellation", notified("b", "cancelled"), false, false},
		{"an end out of view", notified("c", "completed"), false, true},
		{"more, straight after", notified("d", "input_required"), false, false},
	} {
		sessiontest.Play(t, ws.Session, step.transcript)
		if rang := bell.Ring(step.inView) != nil; rang != step.rings {
			t.Errorf("%s: rang is %v", step.what, rang)
		}
	}
}

func TestLanesHoldEachTaskOnceWhateverItsMoves(t *testing.T) {
	ws := played(t, "")
	var sorted lanes
	round := 0
	rapid.Check(t, func(r *rapid.T) {
		round++
		for range rapid.IntRange(1, 6).Draw(r, "moves") {
			id := fmt.Sprint(round - rapid.IntRange(0, 3).Draw(r, "age"))
			sessiontest.Play(t, ws.Session, notified(id, rapid.SampledFrom([]string{"working", "input_required", "failed", "odd"}).Draw(r, "status")))
		}
		sorted.update(ws.State)
		if sorted.all().len() != len(ws.State.Tasks) {
			r.Fatalf("%d cards for %d tasks", sorted.all().len(), len(ws.State.Tasks))
		}
		for _, task := range ws.State.Tasks {
			if own := sorted.only(laneOf(task.Status)); own.at(own.rowOf(task)) != task || sorted.all().at(sorted.all().rowOf(task)) != task {
				r.Fatalf("task %s is not where its status, %s, puts it", task.ID, task.Status)
			}
		}
	})
}

func TestAnyInputAtAnySizeDrawsExactly(t *testing.T) {
	t.Chdir(t.TempDir()) // Some keys save a file.
	ws := played(t, mixed())
	rapid.Check(t, func(t *rapid.T) {
		ws.Theme = viewtest.Themes().Draw(t, "theme")
		board := New(ws)
		driver := viewtest.Drive(t, board, rapid.IntRange(0, 220).Draw(t, "width"), rapid.IntRange(0, 40).Draw(t, "height")).Run(board.Refresh())
		driver.Send(pane.ShowTask{Task: ws.State.Task(protocol.Server, "c")}).Send(views.Click{X: 3, Y: 3}).
			Wander(t, "enter", "esc", "tab", "down", "up", "left", "right", "G", "a", "x", "r", "t", "u", "y", "v", "/")
	})
}

func TestARecordedVerdictStaysText(t *testing.T) {
	ws := played(t, mixed())
	asked := ws.State.Questions[0].AskedAt.Time().Format(time.RFC3339Nano)
	sessiontest.Play(t, ws.Session, `* {"type":"answered","asked":"`+asked+`","outcome":"odd\u001b[8m"}`)
	board := New(ws)
	viewtest.Drive(t, board, 150, 30).Run(board.Update(pane.ShowTask{Task: ws.State.Task(protocol.Client, "h")})).
		Press("enter").Shows(`odd\x1b[8m`)
}

func TestAFailedTaskShowsWhatTheServerWrote(t *testing.T) {
	alone := created("a", "export") + "! working\n! Error: disk full\n" + notified("a", "failed")
	for _, width := range []int{150, 90} {
		board := New(played(t, alone))
		viewtest.Drive(t, board, width, 30).Run(board.Refresh()).Shows("│ Error: disk full").
			Press("enter").Shows("│ working", "│ Error: disk full").Hides("running too")
	}
	board := New(played(t, created("b", "restock")+alone))
	viewtest.Drive(t, board, 150, 30).Run(board.Refresh()).Shows("maybe: Error: disk full").
		Press("left", "enter").Shows("Another call was running too")
}
