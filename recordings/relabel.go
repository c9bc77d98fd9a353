package recordings

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"unicode/utf8"
)

// relabelRoom is how many spaces follow a provisional header, so that a longer one can be written over it.
const relabelRoom = 200

// Relabel gives a log that was created as Provisional its final label, in its header and, for an automatic
// recording, in the name of its file. Later calls do nothing. A file that cannot be changed keeps what it has.
func (l *Log) Relabel(label string) {
	w := &l.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.options.Provisional || w.closed {
		return
	}
	label = w.options.Secrets.MaskText(label)
	w.options.Provisional, w.options.Name = false, label
	l.setStatus(func(s *Status) { s.Label = label })
	if !w.recording {
		return
	}
	head, path := w.header, w.file.Name()
	room := len(head.line()) + relabelRoom
	if head.automatic != "" && automaticName(label, head.time) != automaticName(head.label, head.time) {
		if renamed, err := rename(path, w.options, head); err == nil {
			path, head.automatic = renamed, filepath.Base(renamed)
			l.setStatus(func(s *Status) { s.Path = path })
		}
	}
	for head.label = label[:min(len(label), room)]; head.label != "" && (len(head.line()) > room || !utf8.ValidString(head.label)); {
		head.label = head.label[:len(head.label)-1]
	}
	// The log's own descriptor can only append.
	if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_, _ = file.WriteAt(padded(head.line(), room), 0)
		_ = file.Close()
	}
}

// rename moves a recording to a free automatic name. Windows refuses, since the file is open.
func rename(path string, options Options, head header) (string, error) {
	reserved, err := createFile(options, head.time)
	if err != nil {
		return "", err
	}
	if err := errors.Join(reserved.Close(), os.Rename(path, reserved.Name())); err != nil {
		return "", errors.Join(err, os.Remove(reserved.Name()))
	}
	return reserved.Name(), nil
}

// padded puts spaces before a line's end until it has a size.
func padded(line []byte, size int) []byte {
	return append(append(bytes.TrimSuffix(line, []byte("\n")), bytes.Repeat([]byte(" "), max(size-len(line), 0))...), '\n')
}

// locate returns the path of an opened file, which its recorder may have renamed within its folder.
func (l *Log) locate() string {
	path := l.Status().Path
	opened, err := l.source.file().Stat()
	isOpened := func(path string) bool {
		info, statErr := os.Stat(path)
		return err == nil && statErr == nil && os.SameFile(info, opened)
	}
	if isOpened(path) {
		return path
	}
	for _, other := range listFiles(filepath.Dir(path)) {
		if isOpened(other.Path) {
			l.setStatus(func(s *Status) { s.Path = other.Path })
			return other.Path
		}
	}
	return path
}
