package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"mcploupe/recordings"
	"mcploupe/views"
)

// console is the two output streams. Results go to stdout as they are, unless it
// is a terminal. Everything on stderr is made safe and has its secrets masked.
type console struct {
	stdout  io.Writer
	secrets *recordings.Secrets
	// terminal says that stdout is one.
	terminal bool

	mu     sync.Mutex
	stderr io.Writer
	// transient says that the last line on stderr is a status, to be written over.
	transient bool
}

func newConsole() *console {
	allowEscapes()
	return &console{stdout: os.Stdout, stderr: os.Stderr, terminal: isTerminal(os.Stdout), secrets: recordings.NewSecrets()}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// print writes untrusted text to stdout: exactly to a pipe or file, and safely, with a line end, to a terminal.
func (c *console) print(text []byte) error {
	if c.terminal && len(text) > 0 {
		text = []byte(strings.TrimSuffix(views.SafeText(string(text)), "\n") + "\n")
	}
	return c.write(text)
}

// printLine is print for text that needs a line end wherever it goes.
func (c *console) printLine(text []byte) error {
	if err := c.print(text); err != nil || c.terminal {
		return err
	}
	return c.write([]byte("\n"))
}

// write sends bytes that are known to be safe to stdout.
func (c *console) write(data []byte) error {
	c.status("")
	_, err := c.stdout.Write(data)
	if errors.Is(err, errReaderGone) {
		return &exitError{code: exitSignal + int(syscall.SIGPIPE)}
	}
	return err
}

// note writes one line to stderr.
func (c *console) note(format string, args ...any) {
	c.explain(views.Safe(c.secrets.MaskText(fmt.Sprintf(format, args...))))
}

func (c *console) warn(format string, args ...any) { c.note("warning: "+format, args...) }

// explain writes any number of lines to stderr.
func (c *console) explain(text string) { c.noteUnmasked(c.secrets.MaskText(text)) }

// noteUnmasked is explain for what the user wrote themselves, and needs back whole in order to paste it.
func (c *console) noteUnmasked(text string) {
	c.status("")
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.stderr, views.SafeText(text))
}

// status shows a line on a terminal's stderr until the next output, and reports whether it could.
func (c *console) status(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text == "" && !c.transient {
		return true
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || c.stderr != os.Stderr { // A question has the last line.
		return false
	}
	c.transient = text != ""
	fmt.Fprint(c.stderr, "\r\x1b[K", fit(views.Safe(c.secrets.MaskText(text)), width-1))
	return true
}

// width returns the columns of stdout, or 0 if it is no terminal.
func (c *console) width() int {
	if !c.terminal {
		return 0
	}
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return width
}

// fit cuts safe text to a width, if there is one.
func fit(text string, width int) string {
	if width <= 0 {
		return text
	}
	return ansi.Truncate(text, width, "...")
}

// table prints rows of untrusted cells: on a terminal aligned and cut to its width, and else between tabs.
func (c *console) table(rows [][]string) error {
	const widestColumn = 48
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = views.Safe(row[i])
			widths[i] = min(max(widths[i], views.Width(row[i])), widestColumn)
		}
	}
	screen := c.width()
	var out bytes.Buffer
	for _, row := range rows {
		line := strings.Join(row, "\t")
		if c.terminal {
			line = ""
			for i, cell := range row[:len(row)-1] {
				line += cell + strings.Repeat(" ", max(widths[i]-views.Width(cell), 0)+2)
			}
			const leastShown = 24
			line = strings.TrimRight(line+fit(row[len(row)-1], max(screen-views.Width(line), leastShown)), " ")
		}
		out.WriteString(line + "\n")
	}
	return c.write(out.Bytes())
}
