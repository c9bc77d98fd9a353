package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"mcploupe/internal/config"
	"mcploupe/session/answers"
)

// errNoInput says that stdin has no more to give.
var errNoInput = errors.New("stdin has ended")

// lineSource is stdin, read a line at a time.
type lineSource interface {
	person() bool
	// open takes the input for one question, and returns what gives it back.
	open() (done func())
	line(ctx context.Context, prompt string, secret bool) (string, error)
}

func openInput(c *console) lineSource {
	switch {
	case !isTerminal(os.Stdin):
		return &pipeInput{console: c, lines: sync.OnceValue(func() <-chan piece { return readLines(os.Stdin) })}
	case isTerminal(os.Stderr) && inForeground():
		return &keyboard{console: c}
	}
	// A prompt would not be seen, or reading would stop the process.
	return &pipeInput{console: c, lines: func() <-chan piece { return readLines(bytes.NewReader(nil)) }}
}

// piece is what one read brought.
type piece struct {
	data []byte
	err  error
}

// pipeInput reads nothing until the first question, so a command that is asked none leaves stdin alone.
type pipeInput struct {
	*console
	lines func() <-chan piece
}

func (p *pipeInput) person() bool { return false }
func (p *pipeInput) open() func() { return func() {} }

func (p *pipeInput) line(ctx context.Context, prompt string, _ bool) (string, error) {
	p.note("  from stdin: %s", prompt[:len(prompt)-len(": ")])
	select {
	case line, more := <-p.lines():
		if !more {
			return "", errNoInput
		}
		return string(line.data), line.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func readLines(stream io.Reader) <-chan piece {
	const longestLine = 16 << 20
	lines := make(chan piece)
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(config.Decoded(stream))
		for scanner.Buffer(nil, longestLine); scanner.Scan(); {
			if line := scanner.Bytes(); utf8.Valid(line) && bytes.IndexByte(line, 0) < 0 {
				lines <- piece{data: bytes.Clone(line)}
			} else {
				lines <- piece{err: errors.New("the answer on stdin is not UTF-8 text")}
			}
		}
		if errors.Is(scanner.Err(), bufio.ErrTooLong) {
			lines <- piece{err: fmt.Errorf("a line on stdin is over the limit of %d MiB", longestLine>>20)}
		}
	}()
	return lines
}

// keyboard is a terminal with a line editor, whose reads end with their context.
type keyboard struct {
	*console
	editor *term.Terminal
	ctx    context.Context
	// reading is a read that is under way, and unread the rest of the last one.
	reading chan piece
	unread  []byte
}

func (k *keyboard) person() bool { return true }

// open sends stderr through the editor, which keeps the line being typed below what else is said.
func (k *keyboard) open() func() {
	k.status("")
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	k.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{k, os.Stderr}, "")
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = k.editor.SetSize(width, height)
	}
	k.divert(k.editor)
	return func() {
		k.divert(os.Stderr)
		if err == nil {
			_ = term.Restore(fd, before)
		}
	}
}

func (k *keyboard) divert(stderr io.Writer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stderr = stderr
}

// Read implements io.Reader for the editor, which would take ctrl+c for the end of input.
func (k *keyboard) Read(buffer []byte) (int, error) {
	const interrupt = 3
	if len(k.unread) == 0 {
		if k.reading == nil {
			k.reading = make(chan piece, 1)
			go func(result chan<- piece) {
				data := make([]byte, 1024)
				n, err := os.Stdin.Read(data)
				result <- piece{data[:n], err}
			}(k.reading)
		}
		select {
		case got := <-k.reading:
			if k.reading, k.unread = nil, got.data; got.err != nil {
				return 0, got.err
			}
		case <-k.ctx.Done():
			return 0, context.Cause(k.ctx)
		}
	}
	if bytes.IndexByte(k.unread, interrupt) >= 0 {
		return 0, errInterrupted
	}
	n := copy(buffer, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}

func (k *keyboard) line(ctx context.Context, prompt string, secret bool) (text string, err error) {
	// The editor drops what is typed beyond this many characters.
	const editorLimit = 4096
	if k.ctx = ctx; secret {
		text, err = k.editor.ReadPassword(prompt)
	} else {
		k.editor.SetPrompt(prompt)
		text, err = k.editor.ReadLine()
	}
	switch {
	case err != nil:
		fmt.Fprint(os.Stderr, "\r\n")
		k.divert(term.NewTerminal(os.Stderr, ""))
		if errors.Is(err, io.EOF) {
			err = turnedDown(answers.Cancel)
		}
	case utf8.RuneCountInString(text) >= editorLimit:
		k.note("  a typed line must be under %d characters; pipe a longer one in", editorLimit)
		return k.line(ctx, prompt, secret)
	}
	return text, err
}
