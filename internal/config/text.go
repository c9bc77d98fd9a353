package config

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextSize is the largest text file that is read.
const MaxTextSize = 256 << 20

// Problem is something wrong at a place in a file.
type Problem struct {
	File string
	// Line and Column count from 1, and are 0 where unknown.
	Line, Column int
	Err          error
}

func (p *Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Column > 0 {
		place += fmt.Sprintf(":%d", p.Column)
	}
	return place + ": " + p.Err.Error()
}

func (p *Problem) Unwrap() error { return p.Err }

// ReadText reads a file as people save it, and returns UTF-8 without a byte order mark.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return DecodeText(path, file)
}

// DecodeText is ReadText for a stream, which errors call by name.
func DecodeText(name string, stream io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, MaxTextSize+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(raw) > MaxTextSize {
		return nil, &Problem{File: name, Err: fmt.Errorf("larger than the limit of %d MiB", MaxTextSize>>20)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, unreadable(name, err)
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Problem{File: name, Line: number, Err: errors.New("this is not UTF-8 text: save the file as UTF-8")}
		}
	}
	return text, nil
}

// Decoded is DecodeText for a stream that is read as it comes, and checks nothing.
func Decoded(stream io.Reader) io.Reader {
	// Looking for a byte order mark waits for three bytes, which a short first line would never bring.
	const lowestMark = 0xef
	buffered := bufio.NewReader(stream)
	if first, err := buffered.Peek(1); err != nil || first[0] < lowestMark {
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

func unreadable(name string, err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return &Problem{File: name, Err: err}
}
