package console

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

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
)

// ErrNoInput says that stdin has no more to give.
var ErrNoInput = errors.New("stdin has ended")

// Input is stdin, read a line at a time.
type Input interface {
	// Person reports whether someone is typing.
	Person() bool
	// Open takes the input for one question, and returns what gives it back.
	Open() (done func())
	// Line reads a line after a safe prompt that ends in ": ". A person can end it with io.EOF or exit.ErrInterrupted.
	Line(ctx context.Context, prompt string, secret bool) (string, error)
}

// OpenInput returns stdin as it can be read: by a line editor, as a pipe or not at all.
func (c *Console) OpenInput() Input {
	switch {
	case !IsTerminal(os.Stdin):
		return &pipeInput{Console: c, lines: sync.OnceValue(func() <-chan piece { return readLines(os.Stdin) })}
	case IsTerminal(os.Stderr) && inForeground():
		return c.Keyboard()
	}
	// A prompt would not be seen, or reading would stop the process.
	return &pipeInput{Console: c, lines: func() <-chan piece { return readLines(bytes.NewReader(nil)) }}
}

// piece is what one read brought.
type piece struct {
	data []byte
	err  error
}

// pipeInput reads nothing until the first question, so a command that is asked none leaves stdin alone.
type pipeInput struct {
	*Console
	lines func() <-chan piece
}

func (p *pipeInput) Person() bool { return false }
func (p *pipeInput) Open() func() { return func() {} }

func (p *pipeInput) Line(ctx context.Context, prompt string, _ bool) (string, error) {
	p.Note("  from stdin: %s", prompt[:len(prompt)-len(": ")])
	select {
	case line, more := <-p.lines():
		if !more {
			return "", ErrNoInput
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
	*Console
	editor *term.Terminal
	ctx    context.Context
	// reading is a read that is under way, and unread the rest of the last one.
	reading chan piece
	unread  []byte
}

// Keyboard returns stdin, which must be a terminal, as a line editor.
func (c *Console) Keyboard() Input { return &keyboard{Console: c} }

func (k *keyboard) Person() bool { return true }

// Open sends stderr through the editor, which keeps the line being typed below what else is said.
func (k *keyboard) Open() func() {
	k.Status("")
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
			k.reading, k.unread = nil, got.data
			if got.err != nil {
				return 0, got.err
			}
		case <-k.ctx.Done():
			return 0, context.Cause(k.ctx)
		}
	}
	if bytes.IndexByte(k.unread, interrupt) >= 0 {
		return 0, exit.ErrInterrupted
	}
	n := copy(buffer, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}

func (k *keyboard) Line(ctx context.Context, prompt string, secret bool) (text string, err error) {
	// The editor drops what is typed beyond this many characters.
	const editorLimit = 4096
	k.ctx = ctx
	if secret {
		text, err = k.editor.ReadPassword(prompt)
	} else {
		k.editor.SetPrompt(prompt)
		text, err = k.editor.ReadLine()
	}
	switch {
	case err != nil:
		fmt.Fprint(os.Stderr, "\r\n")
		k.divert(term.NewTerminal(os.Stderr, ""))
	case utf8.RuneCountInString(text) >= editorLimit:
		k.Note("  a typed line must be under %d characters; pipe a longer one in", editorLimit)
		return k.Line(ctx, prompt, secret)
	}
	return text, err
}
