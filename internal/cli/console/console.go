// Package console is a command's standard streams: safe and masked output, and input by the line.
package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/themes"
)

// Console is the two output streams. Results go to stdout as they are, unless it
// is a terminal. Everything on stderr is made safe and has its secrets masked.
type Console struct {
	stdout  io.Writer
	secrets *secrets.Set
	// Terminal says that stdout is one.
	Terminal bool
	// Theme returns the styles for stdout, which are all plain unless it is a terminal.
	Theme func() *themes.Theme

	mu     sync.Mutex
	stderr io.Writer
	// transient says that the last line on stderr is a status, to be written over.
	transient bool
}

// New returns the console of this process. It calls look at most once, and only to style a terminal's output.
func New(known *secrets.Set, look func() themes.Options) *Console {
	allowEscapes()
	c := &Console{stdout: os.Stdout, stderr: os.Stderr, Terminal: IsTerminal(os.Stdout), secrets: known}
	c.Theme = sync.OnceValue(func() *themes.Theme {
		if !c.Terminal {
			return &themes.Theme{}
		}
		return newTheme(look())
	})
	return c
}

// IsTerminal reports whether a stream is one.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Print writes untrusted text to stdout: exactly to a pipe or file, and safely, with a line end, to a terminal.
func (c *Console) Print(content []byte) error {
	if c.Terminal && len(content) > 0 {
		content = []byte(strings.TrimSuffix(text.SafeText(string(content)), "\n") + "\n")
	}
	return c.PrintRaw(content)
}

// PrintLine is Print for text that needs a line end wherever it goes.
func (c *Console) PrintLine(text []byte) error {
	if err := c.Print(text); err != nil || c.Terminal {
		return err
	}
	return c.PrintRaw([]byte("\n"))
}

// Stdout is Print as a writer.
func (c *Console) Stdout() io.Writer { return printer{c} }

type printer struct{ console *Console }

func (p printer) Write(text []byte) (int, error) { return len(text), p.console.Print(text) }

// PrintRaw sends bytes that are known to be safe to stdout.
func (c *Console) PrintRaw(data []byte) error {
	c.Status("")
	_, err := c.stdout.Write(data)
	if errors.Is(err, errReaderGone) {
		return &exit.Error{Code: exit.Signal + int(syscall.SIGPIPE)}
	}
	return err
}

// Note writes one line to stderr.
func (c *Console) Note(format string, args ...any) {
	c.Explain(text.Safe(c.secrets.MaskText(fmt.Sprintf(format, args...))))
}

// Warn is Note for a warning.
func (c *Console) Warn(format string, args ...any) { c.Note("warning: "+format, args...) }

// Explain writes any number of lines to stderr.
func (c *Console) Explain(text string) { c.NoteUnmasked(c.secrets.MaskText(text)) }

// NoteUnmasked is Explain for what the user wrote themselves, and needs back whole in order to paste it.
func (c *Console) NoteUnmasked(content string) {
	c.Status("")
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.stderr, text.SafeText(content))
}

// Status shows a line on a terminal's stderr until the next output, and reports whether it could.
func (c *Console) Status(content string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if content == "" && !c.transient {
		return true
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || c.stderr != os.Stderr { // A question has the last line.
		return false
	}
	c.transient = content != ""
	fmt.Fprint(c.stderr, "\r\x1b[K", Fit(text.Safe(c.secrets.MaskText(content)), width-1))
	return true
}

// Width returns the columns of stdout, or 0 if it is no terminal.
func (c *Console) Width() int {
	if !c.Terminal {
		return 0
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return width
}

// Fit cuts safe text to a width, if there is one.
func Fit(text string, width int) string {
	if width <= 0 {
		return text
	}
	return ansi.Truncate(text, width, "...")
}
