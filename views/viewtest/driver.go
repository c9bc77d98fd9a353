// Package viewtest drives a widget in tests as the root model would, without a terminal.
package viewtest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/themes"
	"mcploupe/views"
)

// T is what the driver needs of a test, so that property tests can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Theme returns a theme to share by pointer.
func Theme(options themes.Options) *views.Theme {
	theme := themes.New(options)
	return &theme
}

// Driver runs a widget's commands to their end, and keeps what they ask of the root model.
type Driver struct {
	Width, Height int
	Toast         views.Toast
	Clipboard     string
	// Pictures are those of the last Screen.
	Pictures []tea.Image

	t       T
	widget  views.Widget
	dialogs []views.Dialog
}

// Drive returns a driver for a widget of a size.
func Drive(t T, widget views.Widget, width, height int) *Driver {
	return &Driver{t: t, widget: widget, Width: width, Height: height}
}

// top returns the open dialog if there is one, or else the widget.
func (d *Driver) top() views.Widget {
	for ; len(d.dialogs) > 0; d.dialogs = d.dialogs[:len(d.dialogs)-1] {
		if dialog := d.dialogs[len(d.dialogs)-1]; !dialog.Closed() {
			return dialog
		}
	}
	return d.widget
}

// Run runs a command and all that follow from it.
func (d *Driver) Run(cmd tea.Cmd) *Driver {
	if cmd == nil {
		return d
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, each := range msg {
			d.Run(each)
		}
	case views.Apply:
		d.Run(msg())
	case views.Toast:
		d.Toast = msg
	case views.OpenDialog:
		d.dialogs = append(d.dialogs, msg.Dialog)
	case views.CopyText:
		d.Clipboard = msg.Text
	}
	return d
}

// Send draws the screen, as a user would see it first, and then delivers a message.
func (d *Driver) Send(msg tea.Msg) *Driver {
	d.t.Helper()
	d.Screen()
	return d.Run(Dispatch(d.top(), msg))
}

// Dispatch gives a message to a widget as the root model does: a key runs its action if it has one, and all else goes to Update.
func Dispatch(widget views.Widget, msg tea.Msg) tea.Cmd {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		if action, found := views.ActionFor(widget.Actions(), key, widget.Typing()); found {
			return action.Perform()
		}
	}
	return widget.Update(msg)
}

// Press presses keys, named as in an Action.
func (d *Driver) Press(names ...string) *Driver {
	d.t.Helper()
	for _, name := range names {
		d.Send(Key(name))
	}
	return d
}

// Type presses the key of each character.
func (d *Driver) Type(text string) *Driver {
	d.t.Helper()
	return d.Press(strings.Split(text, "")...)
}

// Click clicks on the first place where a text is in view.
func (d *Driver) Click(text string) *Driver {
	d.t.Helper()
	before, _, _ := strings.Cut(d.Shows(text).Screen(), text)
	return d.Send(views.Click{X: views.Width(before[strings.LastIndexByte(before, '\n')+1:]), Y: strings.Count(before, "\n")})
}

// Key returns the press of a character or a named key, with any ctrl+, alt+ or shift+.
func Key(name string) tea.KeyPressMsg {
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return tea.KeyPressMsg{Code: Key(rest).Code, Mod: mod}
		}
	}
	if name == "space" {
		name = " "
	}
	if code, ok := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
		"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd, "f2": tea.KeyF2,
	}[name]; ok {
		return tea.KeyPressMsg{Code: code}
	}
	code, _ := utf8.DecodeRuneInString(name)
	return tea.KeyPressMsg{Code: code, Text: name}
}

// Screen returns the text in view, and fails the test unless it is safe and of exactly the size.
func (d *Driver) Screen() string {
	d.t.Helper()
	lines := Settled(func() []string { return d.top().View(d.Width, d.Height) })
	lines = slices.Clone(lines)
	d.Pictures = views.TakePictures(lines, 0, 0)
	if len(lines) != d.Height {
		d.t.Fatalf("%d lines for a height of %d", len(lines), d.Height)
	}
	for _, line := range lines {
		if views.Width(line) != d.Width {
			d.t.Fatalf("%d cells for a width of %d: %q", views.Width(line), d.Width, line)
		}
	}
	return Plain(d.t, lines)
}

// Settled draws until no lines wait for a job, and runs those jobs as the root model would.
func Settled(draw func() []string) (lines []string) {
	for !views.Complete(func() { lines = draw() }) {
		if job := views.DrawDeferred(); job != nil {
			job()
		}
	}
	return lines
}

var styles = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

// Plain joins lines without their styles and trailing spaces, and fails the test if they hold any other control.
func Plain(t T, lines []string) string {
	t.Helper()
	var plain []string
	for _, line := range lines {
		// No theme conceals text, so that style can only have come from the input.
		if text := styles().ReplaceAllString(line, ""); !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(line, Conceal) {
			t.Fatalf("unsafe line %q", line)
		}
		plain = append(plain, strings.TrimRight(ansi.Strip(line), " "))
	}
	return strings.TrimRight(strings.Join(plain, "\n"), "\n")
}

// Conceal is an escape sequence to put in a test's input; Screen and Plain fail if it comes through.
const Conceal = "\x1b[8m"

// Shows fails the test unless each text is in view.
func (d *Driver) Shows(texts ...string) *Driver {
	d.t.Helper()
	return d.expect(true, texts)
}

// Hides fails the test if any text is in view.
func (d *Driver) Hides(texts ...string) *Driver {
	d.t.Helper()
	return d.expect(false, texts)
}

func (d *Driver) expect(shown bool, texts []string) *Driver {
	d.t.Helper()
	screen := d.Screen()
	for _, text := range texts {
		if strings.Contains(screen, text) != shown {
			d.t.Fatalf("%q should be in view: %v\n%s", text, shown, screen)
		}
	}
	return d
}

// Start returns the escape sequence with which a style begins.
func Start(style views.Style) string {
	start, _, _ := strings.Cut(style.Render("~"), "~")
	return start
}
