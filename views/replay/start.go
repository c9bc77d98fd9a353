// Package replay holds the dialogs that replay one call or all, and show what differs.
package replay

import (
	"errors"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/replay"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
)

// Dial makes a client like a plan's, with a session of its own, for a command or URL that the user typed. It starts nothing.
type Dial func(typed string, plan *replay.Plan) (*client.Client, error)

// Options say what can be replayed, and where.
type Options struct {
	// Call is the selected call, if any.
	Call *session.Call
	// Dial serves a session that has no client of its own.
	Dial Dial
	// StartJob is views.Async for work that the workspace must wait for before it is left.
	StartJob func(work func() error, done func(error) tea.Cmd) tea.Cmd
}

// setup gathers what a replay needs, a dialog at a time. Nothing is started or sent until all is agreed.
type setup struct {
	Options
	workspace *pane.Workspace
	plan      *replay.Plan
	// target is what was typed, and empty for the workspace's own server.
	target string
	values secrets.Values
}

// Start asks what to replay.
func Start(workspace *pane.Workspace, options Options) tea.Cmd {
	s := &setup{Options: options, workspace: workspace, values: secrets.Values{}}
	if options.Call == nil {
		return s.makePlan()
	}
	call := options.Call.Root()
	items := []dialog.Item{{Label: strings.TrimSpace("This call: " + call.Method + " " + call.Name)}, {Label: "All the calls, and the catalog"}}
	return views.Open(dialog.NewChoose(workspace.Theme, dialog.ChooseOptions{Title: "Replay and compare", Items: items, Pick: func(index int) tea.Cmd {
		if index == 0 {
			return s.makePlan(call)
		}
		return s.makePlan()
	}}))
}

func (s *setup) makePlan(only ...*session.Call) tea.Cmd {
	w := s.workspace
	return views.Async(func() (err error) {
		s.plan, err = replay.NewPlan(w.Context, w.Session, only...)
		return err
	}, func(err error) tea.Cmd {
		switch {
		case err != nil:
			return views.Warn(err.Error())
		case w.Client == nil:
			return s.askTarget()
		}
		return s.confirm()
	})
}

func (s *setup) askTarget() tea.Cmd {
	recorded := text.ShellLine(slices.DeleteFunc(slices.Clone(s.workspace.TargetWords()), func(word string) bool { return word == "" })...)
	recorded = strings.TrimSpace(strings.TrimPrefix(recorded, "--"))
	body := "Type a command or a URL."
	if recorded != "" {
		body += " This one comes from the recording, so keep it only if you trust it."
	}
	return views.Open(dialog.NewPrompt(s.workspace.Theme, dialog.PromptOptions{
		Title: "Replay on which server?", Body: body, Value: recorded,
		Submit: func(typed string) (tea.Cmd, error) {
			if s.target = strings.TrimSpace(typed); s.target == "" {
				return nil, errors.New("the command or URL is missing")
			}
			if masked := secrets.Placeholders([]byte(typed)); len(masked) > 0 {
				return nil, errors.New("put the real value in the place of " + secrets.Placeholder(masked[0]))
			}
			return s.confirm(), nil
		},
	}))
}

func (s *setup) confirm() tea.Cmd {
	lines := []string{"On the connected server, in its present state."}
	if s.target != "" {
		lines = []string{"This starts or contacts:", "  " + text.Safe(s.target)}
	}
	if len(s.plan.Actions) == 0 {
		lines = append(lines, "", "It calls no tool.")
	} else {
		lines = append(lines, "", "It makes these calls, with the recorded answers:")
	}
	for _, action := range s.plan.Actions {
		lines = append(lines, "  "+text.Safe(s.workspace.Secrets.MaskText(action.String())))
	}
	return views.Open(dialog.NewConfirm(s.workspace.Theme, "Replay "+text.Count(len(s.plan.Steps), "step")+"?", strings.Join(lines, "\n"),
		dialog.Choice{Key: "n", Label: "Not now"}, dialog.Choice{Key: "y", Label: "Replay", Run: s.askValues}))
}

func (s *setup) askValues() tea.Cmd {
	if len(s.values) == len(s.plan.Placeholders) {
		return s.run()
	}
	name := s.plan.Placeholders[len(s.values)]
	return views.Open(dialog.NewPrompt(s.workspace.Theme, dialog.PromptOptions{
		Title: "A masked value", Body: "What should be sent in the place of " + secrets.Placeholder(name) + "?", Masked: true,
		Submit: func(value string) (tea.Cmd, error) {
			s.values[name] = value
			return s.askValues(), nil
		},
	}))
}
