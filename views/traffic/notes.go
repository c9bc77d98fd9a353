package traffic

import (
	"maps"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

func (p *Pane) noteActions() []views.Action {
	return []views.Action{
		{Keys: views.Keys("m"), Label: "Mark the frame with a note", Unavailable: p.needsRow(), Run: p.editNote},
		{Keys: views.Keys("M"), Label: "Go to a note", Unavailable: views.Unless(len(p.state.Notes) > 0, "No frame has a note: m adds one"), Run: p.chooseNote},
	}
}

func (p *Pane) editNote() tea.Cmd {
	p.pause()
	on, before, live := p.state.Entry(p.Frame()).At.Time(), p.state.Notes[p.Frame()], p.workspace.Session
	return views.Open(dialog.NewPrompt(p.theme, dialog.PromptOptions{
		Title: "Note", Body: "It is saved in the recording, and goes along when that is shared. An empty note is removed.", Value: before,
		Multiline: true, Verb: "save",
		Work: func(typed string) (tea.Cmd, error) {
			note := strings.TrimSpace(typed)
			if note == before {
				return nil, nil
			}
			return nil, live.Annotate(on, note)
		},
	}))
}

func (p *Pane) chooseNote() tea.Cmd {
	frames := slices.Sorted(maps.Keys(p.state.Notes))
	items := make([]dialog.Item, len(frames))
	for i, seq := range frames {
		items[i] = dialog.Item{Label: p.state.Notes[seq], Detail: text.Clock(p.state.Entry(seq).At.Time())}
	}
	return views.Open(dialog.NewChoose(p.theme, dialog.ChooseOptions{
		Title: "Notes", Items: items,
		Pick: func(index int) tea.Cmd { return views.Send(pane.ShowFrame{Seq: frames[index]}) },
	}))
}
