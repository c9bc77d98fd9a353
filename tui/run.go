// Package tui is the inspector's root model. It lays out the panes, gives them
// their input and keeps the dialog stack; what they show is their own business.
package tui

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/branches"
	"mcploupe/session/breakpoints"
	"mcploupe/session/client"
	"mcploupe/session/scenario"
	"mcploupe/session/watch"
	"mcploupe/themes"
	"mcploupe/views/pane"
	"mcploupe/views/picker"
	"mcploupe/views/questions"
	"mcploupe/views/relaunch"
	"mcploupe/views/signin"
)

// Options say what the inspector opens on, and how it looks.
type Options struct {
	Theme themes.Options
	// Source is what to show first. Without a Session, the user picks one of the Targets.
	Source  Source
	Targets picker.Targets
	// CrashFile is where the report goes if the process crashes.
	CrashFile string
	Reports   Reports
	Taps      Taps
	// Warnings are shown at the start, since the screen hides what was printed before it.
	Warnings []string
}

// Source is a session to inspect. The inspector owns it: it connects the client,
// or folds the recording, and closes both when it leaves.
type Source struct {
	// Name stands for the server until it names itself.
	Name    string
	Session *session.Session
	// Client is nil for a recording or a tap.
	Client  *client.Client
	Secrets *secrets.Set
	// Memory may be nil.
	Memory pane.Memory
	// Target is the flags and target that name this server on a command line, a word each.
	Target []string
	SignIn signin.Options
	// Questions says how the server's questions may be answered.
	Questions questions.Options
	// Watch, if set, restarts the server when its files change.
	Watch *watch.Loop
	// Scenarios is set with Client. Play makes a run of its scenario the first connection.
	Scenarios *scenario.Player
	Play      bool
	// Branches is set with Client.
	Branches *branches.Explorer
	// Launch, if set, lets the palette start the server again with other settings.
	Launch *relaunch.Launch
	// SameServer marks a source that such a change has made, which opens on the tab that was in view.
	SameServer bool
	// Breakpoints is set for a live tap. A Client has its own.
	Breakpoints breakpoints.Control
	// Show, if set, is brought up once the server has listed it.
	Show *pane.ShowItem
	// Release, if set, is called after the session is closed.
	Release func()
}

// Run shows the inspector until the user quits or ctx ends, which the caller ties to
// signals. However it ends, even by a crash or SIGKILL, the terminal is restored
// and the server is ended. ctrl+c and the end of ctx give context.Canceled.
func Run(ctx context.Context, options Options) error {
	m := newModel(ctx, options)
	defer func() { m.workspace.leave() }()
	defer guardTerminal(options.CrashFile)()

	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond)).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return context.Canceled
	}
	return err
}
