package views

import (
	tea "charm.land/bubbletea/v2"
)

// Send returns a command that delivers a message to the root model.
func Send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

// Toast is a short message for the footer. The root model makes its text safe.
type Toast struct {
	Text    string
	Warning bool
}

// Say shows a confirmation in the footer.
func Say(text string) tea.Cmd { return Send(Toast{Text: text}) }

// Warn shows a problem in the footer.
func Warn(text string) tea.Cmd { return Send(Toast{Text: text, Warning: true}) }

// CopyText asks the root model to put text on the clipboard, and to say what came of that.
type CopyText struct {
	// What names the text, as in "the command".
	What, Text string
}

// Copy puts text on the clipboard.
func Copy(what, text string) tea.Cmd { return Send(CopyText{What: what, Text: text}) }

// Dialog is a widget that the root model draws over the panes, inside a Box, and gives all input to.
type Dialog interface {
	Widget
	// Title is drawn on the box. It must be safe already.
	Title() string
	// Size returns the inner size that it would like, given the most that it can have.
	Size(maxWidth, maxHeight int) (width, height int)
	// Closed reports that it is finished, upon which the root model drops it.
	Closed() bool
}

// OpenDialog asks the root model to put a dialog on top.
type OpenDialog struct{ Dialog Dialog }

// Open puts a dialog on top.
func Open(dialog Dialog) tea.Cmd { return Send(OpenDialog{Dialog: dialog}) }
