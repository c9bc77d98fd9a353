package questions

import (
	"context"
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

// onePixel is a PNG.
const onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="

// asked returns an asker and a question that a server has pushed.
func asked(t *testing.T, theme *views.Theme, method, params string) (*Asker, *session.Question) {
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, sessiontest.Legacy+fmt.Sprintf(`< {"id":"q","method":%q,"params":%s}`, method, protocol.JSON(params).Compact()))
	// A browser that does not exist keeps random keys from opening one.
	asker := New(&pane.Workspace{Context: t.Context(), Theme: theme, Session: live, State: live.State()}, Options{Browser: []string{t.TempDir() + "/absent"}})
	return asker, live.State().Questions[0]
}

func TestEveryDialogSurvivesAnyTextSizeAndKeys(t *testing.T) {
	shapes := [][2]string{
		{protocol.Elicit, `{"message":$,"requestedSchema":{"properties":{$:{"title":$,"enum":[$,1]},"password":{"type":"string","description":$}}}}`},
		{protocol.Elicit, `{"mode":"url","message":$,"url":"http://xn--o.example/a-long-path?with=a&long=query"}`},
		{protocol.Elicit, `{"mode":$}`},
		{protocol.CreateMessage, `{"systemPrompt":$,$:$,"modelPreferences":{"hints":[{"name":$}]},"toolChoice":$,
			"tools":[{"name":$,"description":$,"inputSchema":{"properties":{$:{"type":"array"}}}}],"messages":[
			{"role":$,"content":[{"type":"text","text":$},{"type":"image","mimeType":"image/png","data":"` + onePixel + `"},{"type":"audio","mimeType":$},{"type":$},7]},
			{"role":"assistant","content":{"type":"tool_use","id":$,"name":$,"input":{$:[$]}}},
			{"role":"user","content":{"type":"tool_result","toolUseId":$,"isError":true,"structuredContent":[$],"content":{"type":"text","text":$}}}]}`},
	}
	rapid.Check(t, func(r *rapid.T) {
		shape, text := rapid.SampledFrom(shapes).Draw(r, "shape"), viewtest.Texts().Draw(r, "text")
		asker, q := asked(t, viewtest.Themes().Draw(r, "theme"), shape[0], strings.ReplaceAll(shape[1], "$", string(protocol.String(text))))
		s, started := asker.refusedStep(q), tea.Cmd(nil)
		if q.Malformed == "" {
			s, started = asker.questionStep(t.Context(), q, nil, nil, func(protocol.JSON) tea.Cmd { return nil })
		}
		viewtest.Drive(r, s, 78, 20).Run(started).Wander(r, "tab", "shift+tab", "up", "down", "enter", "ctrl+f", "ctrl+k", "ctrl+d", "ctrl+s", "ctrl+r", "pgup", "x")
	})
}

func TestALongConversationOpensAtItsLastMessage(t *testing.T) {
	filler := strings.Repeat(`{"role":"user","content":{"type":"text","text":"earlier"}},`, 5000)
	asker, q := asked(t, viewtest.Theme(themes.Options{}), protocol.CreateMessage,
		`{"messages":[`+filler+`{"role":"user","content":{"type":"text","text":"the start `+strings.Repeat("word ", 100_000)+`"}}]}`)
	s, _ := asker.questionStep(t.Context(), q, nil, nil, nil)
	viewtest.Drive(t, s, 78, 20).Shows("the start", "Your reply").Hides("earlier").Press("pgup").Shows("earlier")
}

func TestAWithdrawnQuestionKeepsTheKeyboardFromSomeoneTyping(t *testing.T) {
	for _, typing := range []bool{false, true} {
		asker, q := asked(t, viewtest.Theme(themes.Options{}), protocol.CreateMessage, `{"messages":[]}`)
		s, _ := asker.questionStep(t.Context(), q, nil, nil, nil)
		asker.add(s)
		w := asker.window
		asker.guard.Up = false
		asker.NoteInput(viewtest.Key("x"), typing)
		if asker.withdraw(s, context.Canceled); w.Closed() == typing || typing && w.Actions() != nil {
			t.Errorf("typing %v: closed %v", typing, w.Closed())
		}
	}
}
