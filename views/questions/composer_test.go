package questions

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/answers"
	"mcploupe/themes"
	"mcploupe/views/viewtest"
)

const withATool = `{"messages":[],"tools":[{"name":"lookup","inputSchema":{"properties":{"id":{"type":"string"}}}}]}`

// answering opens a question. The answer is set once one is sent.
func answering(t *testing.T, method, params string) (s *step, screen *viewtest.Driver, answer *protocol.JSON) {
	asker, q := asked(t, viewtest.Theme(themes.Options{}), method, params)
	answer = new(protocol.JSON("unanswered"))
	s, _ = asker.questionStep(t.Context(), q, nil, nil, func(sent protocol.JSON) tea.Cmd {
		*answer = sent
		return nil
	})
	return s, viewtest.Drive(t, s, 78, 20), answer
}

func TestAPastedOrDraftedReplyIsSentExactly(t *testing.T) {
	for _, reply := range []string{"if x {\n\tprint(\"\x1b[0m\ufffd\")\n}\n", strings.Repeat("a\tline\n", 12_000)} {
		_, screen, answer := answering(t, protocol.CreateMessage, withATool)
		screen.Send(tea.PasteMsg{Content: reply}).Type("!").Press("enter")
		if got := answers.ReplyOf(*answer).Text; got != reply+"!" {
			t.Errorf("pasted %.40q, sent %.40q", reply, got)
		}

		s, screen, answer := answering(t, protocol.CreateMessage, withATool)
		s.body.(*samplingBody).reply.replace(answers.Reply{Text: reply + "\r\n"})
		screen.Type("!").Press("enter")
		if got := answers.ReplyOf(*answer).Text; got != reply+"\r\n!" {
			t.Errorf("drafted %.40q, sent %.40q", reply, got)
		}
	}
}

func TestAReplyThatDoesNotFitSaysSo(t *testing.T) {
	_, screen, _ := answering(t, protocol.CreateMessage, withATool)
	screen.Type("one").Hides("showing part").Send(tea.PasteMsg{Content: strings.Repeat("\nmore", 30)}).Shows("showing part of 31 lines")
}

func TestUndoGoesThroughTypingADraftAndARemovedCall(t *testing.T) {
	s, screen, _ := answering(t, protocol.CreateMessage, withATool)
	screen.Type("my own")
	s.body.(*samplingBody).reply.replace(answers.Reply{Text: "drafted"})
	screen.Type("!").Shows("drafted!").Press("ctrl+z").Shows("drafted").Hides("drafted!")
	screen.Press("ctrl+z").Shows("my own").Press("ctrl+z").Hides("own").Press("alt+z", "alt+z", "alt+z").Shows("drafted!")
	for _, remove := range []string{"alt+x", "ctrl+k"} {
		_, screen, _ := answering(t, protocol.CreateMessage, withATool)
		screen.Press("ctrl+f").Type("1041").Press(remove).Hides("1041").Press("ctrl+z").Shows("1041")
	}
}

func TestDeclineAndCancelHaveOneKeyEach(t *testing.T) {
	const (
		form = `{"message":"?","requestedSchema":{"properties":{"a":{"type":"string"}}}}`
		page = `{"mode":"url","message":"?","url":"https://example.com/"}`
	)
	for _, c := range []struct{ method, params, key, shown, want string }{
		{protocol.Elicit, form, "ctrl+d", "ctrl+d Decline", `{"action":"decline"}`},
		{protocol.Elicit, page, "ctrl+d", "ctrl+d Decline", `{"action":"decline"}`},
		{protocol.Elicit, page, "d", "ctrl+d Decline", `{"action":"decline"}`},
		{protocol.CreateMessage, withATool, "ctrl+d", "ctrl+d Decline", ""},
		{protocol.Elicit, form, "ctrl+k", "ctrl+k Cancel", `{"action":"cancel"}`},
		{protocol.Elicit, page, "ctrl+k", "ctrl+k Cancel", `{"action":"cancel"}`},
		{protocol.Elicit, page, "c", "ctrl+k Cancel", `{"action":"cancel"}`},
	} {
		_, screen, answer := answering(t, c.method, c.params)
		screen.Shows(c.shown).Press(c.key)
		if string(*answer) != c.want {
			t.Errorf("%s on %s answered %q", c.key, c.params, *answer)
		}
	}
}
