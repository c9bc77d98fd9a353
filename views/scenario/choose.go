package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
)

// ChooseAction offers the scenarios below the working directory. It works in every pane.
func (p *Pane) ChooseAction() views.Action {
	return views.Action{Keys: views.Keys("F"), Label: "Run a scenario file, as a test", Unavailable: p.cannotRun(), Run: func() tea.Cmd {
		var paths []string
		player := p.ws.Scenarios
		return views.Async(func() (partial bool) {
			paths, partial = player.Find()
			return partial
		}, func(partial bool) tea.Cmd {
			if p.ws.Context.Err() != nil {
				return nil
			}
			return p.offer(paths, partial)
		})
	}}
}

func (p *Pane) offer(paths []string, partial bool) tea.Cmd {
	var limit string
	if partial {
		limit = "The folder is too large to search in full."
	}
	if len(paths) == 0 {
		return p.askPath(strings.TrimSpace("None was found below this folder. " + limit))
	}
	var items []dialog.Item
	for _, path := range paths {
		items = append(items, dialog.Item{Label: path})
	}
	items = append(items, dialog.Item{Label: "Type a path" + p.ws.Theme.Ellipsis, Detail: limit})
	return views.Open(dialog.NewChoose(p.ws.Theme, dialog.ChooseOptions{
		Title: "Run a scenario", Items: items, Selected: slices.Index(paths, p.ws.Scenarios.Path()),
		Pick: func(index int) tea.Cmd {
			if index == len(paths) {
				return p.askPath("")
			}
			return p.confirm(paths[index])
		},
	}))
}

func (p *Pane) askPath(why string) tea.Cmd {
	return views.Open(dialog.NewPrompt(p.ws.Theme, dialog.PromptOptions{
		Title: "Run a scenario", Placeholder: "tests/deploy.yaml", Verb: "run",
		Body: strings.TrimSpace("A scenario is a YAML file of steps, with what each must give. " + why),
		Work: func(typed string) (tea.Cmd, error) {
			path, err := checkPath(typed)
			return views.Send(views.Apply(func() tea.Cmd { return p.confirm(path) })), err
		},
	}))
}

func checkPath(typed string) (string, error) {
	path, err := input.ExpandHome(strings.TrimSpace(typed))
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case path == "":
		return "", errors.New("the path is missing")
	case err != nil:
		return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", path)
	}
	return filepath.Clean(path), nil
}

// confirm runs a file, once the user has agreed to what that does.
func (p *Pane) confirm(path string) tea.Cmd {
	run := func() tea.Cmd {
		if why := p.cannotRun(); why != "" {
			return views.Warn(why)
		}
		p.agreed = true
		p.ws.Scenarios.Choose(path)
		return views.Send(Run{})
	}
	if p.agreed {
		return run()
	}
	body := p.ws.RestartNote("Each run") + " Then it makes the file's calls, which are real."
	if running := p.ws.State.RunningTasks; running > 0 {
		body += "\n\nThe restart may end " + text.Count(running, "running task") + "."
	}
	if p.ws.Watch != nil {
		body += "\n\nIt runs again at each save."
	}
	return views.Open(dialog.NewConfirm(p.ws.Theme, "Run "+filepath.Base(path)+"?", body,
		dialog.Choice{Key: "n", Label: "Not now"}, dialog.Choice{Key: "y", Label: "Restart and run", Run: run}))
}
