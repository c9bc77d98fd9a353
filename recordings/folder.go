package recordings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

const extension = ".jsonl"

// createFile makes a recording's file, never in place of another.
func createFile(options Options, now time.Time) (*os.File, error) {
	path := options.Path
	if info, err := os.Stat(path); err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		path = filepath.Join(path, automaticName(options.Name, now))
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	} else if path == "" {
		path = filepath.Join(options.Dir, automaticName(options.Name, now))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ext := filepath.Ext(path)
	stem := strings.TrimSuffix(path, ext)
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
}

func automaticName(label string, now time.Time) string {
	const maxLabel = 40
	words := strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := []rune(strings.Join(append([]string{""}, words...), "-"))
	return now.Format("20060102-150405") + string(name[:min(len(name), maxLabel)]) + extension
}

// Summary describes a recording in a folder.
type Summary struct {
	Path string
	// Time is when it was started, and Modified when it last grew.
	Time, Modified time.Time
	Size           int64
	Label          string
	// Live means that a process is recording to it now.
	Live bool

	automatic bool
}

// List returns the recordings in a folder, the most recently written first.
func List(dir string) []Summary {
	var summaries []Summary
	for _, summary := range listFiles(dir) {
		if summary.inspect() {
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

// Newest returns the path of the recording that List would put first.
func Newest(dir string) (string, error) {
	for _, summary := range listFiles(dir) {
		if summary.inspect() {
			return summary.Path, nil
		}
	}
	return "", fmt.Errorf("there are no recordings in %s yet", dir)
}

// listFiles is List without opening any file.
func listFiles(dir string) []Summary {
	// A folder that is missing or unreadable has nothing to offer.
	entries, _ := os.ReadDir(dir)
	var summaries []Summary
	for _, entry := range slices.Backward(entries) {
		if !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			summaries = append(summaries, Summary{Path: filepath.Join(dir, entry.Name()), Modified: info.ModTime(), Size: info.Size()})
		}
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return b.Modified.Compare(a.Modified) })
	return summaries
}

// inspect fills in what the file itself says, and reports whether it is a recording.
func (s *Summary) inspect() bool {
	l, err := Open(s.Path)
	if err != nil {
		return false
	}
	defer l.Close()
	head := l.source.header
	s.Time, s.Label, s.Live = head.time, head.label, l.Live()
	if s.Time.IsZero() {
		s.Time = s.Modified
	}
	s.automatic = head.automatic == filepath.Base(s.Path)
	return true
}
