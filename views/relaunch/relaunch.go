// Package relaunch holds the palette's actions that start the server again with one setting changed.
package relaunch

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/pane"
	"mcploupe/views/tasks"
)

// Settings are a launch's settings as they may be shown: they hold no secret.
type Settings struct {
	// Remote is true for a URL, which has headers where a command has variables and a directory.
	Remote bool
	// Revision is one of Revisions.
	Revision  string
	Revisions []string
	// Values are the variables or the headers.
	Values []Value
	// Watch is the watched paths, as words of a command line.
	Dir, Watch, Build string
}

// Value is a variable or a header. Its Text is empty if it might be a secret.
type Value struct{ Name, Text string }

// Change prepares a session with a setting changed to what was typed or picked, and returns the message
// that switches to it. It runs off the UI loop. After an error the session on screen goes on.
type Change func(text string) (tea.Msg, error)

// Launch is how the server on screen was started, and the ways to change that.
type Launch struct {
	Settings
	// Set takes KEY=VALUE or, for a URL, "Name: value". Unset takes a name.
	SetRevision, Set, Unset, SetDir, SetWatch, SetBuild Change
}

// Actions returns the actions for a launch, which is nil if the session's server is not ours.
func Actions(ws *pane.Workspace, launch *Launch) []views.Action {
	if launch == nil {
		return nil
	}
	e := editor{ws, launch}
	nothingSet := views.Unless(len(launch.Values) > 0, "None is set")
	actions := []views.Action{{Label: "Change the protocol revision", Run: e.open(e.chooseRevision)}}
	if launch.Remote {
		actions = append(actions,
			views.Action{Label: "Set an HTTP header", Run: e.open(e.askHeader)},
			views.Action{Label: "Remove an HTTP header", Unavailable: nothingSet, Run: e.open(e.chooseToRemove)})
	} else {
		actions = append(actions,
			views.Action{Label: "Set an environment variable", Run: e.open(e.askVariable)},
			views.Action{Label: "Remove an environment variable", Unavailable: nothingSet, Run: e.open(e.chooseToRemove)},
			views.Action{Label: "Change the working directory", Run: e.open(e.askDir)})
	}
	return append(actions,
		views.Action{Label: "Watch files, or change which", Run: e.open(e.askWatch)},
		views.Action{Label: "Change the build command", Unavailable: views.Unless(launch.Watch != "", "No files are watched"), Run: e.open(e.askBuild)})
}

// editor makes the dialogs for one launch.
type editor struct {
	ws     *pane.Workspace
	launch *Launch
}

// open shows a dialog, once the user has agreed to leave any tasks that are running.
func (e editor) open(build func() views.Dialog) func() tea.Cmd {
	return func() tea.Cmd {
		return tasks.ConfirmLeaving(e.ws, "Restart", func() tea.Cmd { return views.Open(build()) })
	}
}

func (e editor) chooseRevision() views.Dialog {
	var items []dialog.Item
	for _, revision := range e.launch.Revisions {
		items = append(items, dialog.Item{Label: revision})
	}
	current := max(slices.Index(e.launch.Revisions, e.launch.Revision), 0)
	items[current].Detail = "current"
	return e.choose(dialog.ChooseOptions{Title: "Start a new session in revision", Items: items, Selected: current}, e.launch.SetRevision)
}

func (e editor) chooseToRemove() views.Dialog {
	var items []dialog.Item
	for _, value := range e.launch.Values {
		items = append(items, dialog.Item{Label: value.Name, Detail: value.Text})
	}
	return e.choose(dialog.ChooseOptions{Title: "Start a new session without", Items: items}, e.launch.Unset)
}

func (e editor) askVariable() views.Dialog {
	return e.askValue("Set an environment variable", "KEY=VALUE", "=")
}

func (e editor) askHeader() views.Dialog {
	return e.askValue("Set an HTTP header", "Name: value", ": ")
}

func (e editor) askValue(title, form, separator string) views.Dialog {
	var shown, starts []string
	for _, value := range e.launch.Values {
		shown = append(shown, value.Name+separator+cmp.Or(value.Text, "(hidden)"))
		starts = append(starts, value.Name+separator)
	}
	return e.ask(dialog.PromptOptions{
		Title: title, Body: "Set now: " + cmp.Or(strings.Join(shown, ", "), "none") + ".", Placeholder: form,
		Suggest: func(typed string) []string {
			return slices.DeleteFunc(slices.Clone(starts), func(start string) bool { return !strings.HasPrefix(start, typed) })
		},
	}, e.launch.Set)
}

func (e editor) askDir() views.Dialog {
	return e.ask(dialog.PromptOptions{
		Title: "Working directory", Body: "The server starts in this folder, and relative paths in its command start from there.", Value: e.launch.Dir,
	}, e.launch.SetDir)
}

func (e editor) askWatch() views.Dialog {
	return e.ask(dialog.PromptOptions{
		Title: "Watch files", Value: e.launch.Watch, Placeholder: "src package.json",
		Body: "The server restarts when files at or below these paths change. Leave it empty to stop watching.",
	}, e.launch.SetWatch)
}

func (e editor) askBuild() views.Dialog {
	return e.ask(dialog.PromptOptions{
		Title: "Build command", Value: e.launch.Build, Placeholder: "npm run build",
		Body: "A shell runs this before each start. Leave it empty for none.",
	}, e.launch.SetBuild)
}

func (e editor) ask(options dialog.PromptOptions, change Change) views.Dialog {
	options.Verb = "start a new session"
	if e.ws.Watch != nil {
		options.Body += " The new session has no pinned calls."
	}
	options.Work = func(typed string) (tea.Cmd, error) {
		switched, err := change(typed)
		return views.Send(switched), err
	}
	return dialog.NewPrompt(e.ws.Theme, options)
}

func (e editor) choose(options dialog.ChooseOptions, change Change) views.Dialog {
	options.Pick = func(index int) tea.Cmd {
		return views.Try(func() (tea.Msg, error) { return change(options.Items[index].Label) }, views.Send)
	}
	return dialog.NewChoose(e.ws.Theme, options)
}
