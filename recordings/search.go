package recordings

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"mcploupe/protocol"
)

// maxEscapeDepth is how many layers of JSON held in JSON strings are seen through.
const maxEscapeDepth = 3

// Search returns, in order, the frames from one Seq to another whose Data holds
// text, in any ASCII letter case and however JSON escapes spell it.
func (l *Log) Search(ctx context.Context, text string, from, to protocol.Seq) ([]protocol.Seq, error) {
	from, to = l.clamp(from, to)
	var mu sync.Mutex
	var found [][]protocol.Seq
	// claim hands out the runs in order, each with its place in found.
	claim := func() (run, int, bool) {
		mu.Lock()
		defer mu.Unlock()
		if from > to {
			return run{}, 0, false
		}
		r := l.index.run(from, to, runSize)
		from, found = r.next(), append(found, nil)
		return r, len(found) - 1, true
	}
	group, ctx := errgroup.WithContext(ctx)
	const maxWorkers = 4
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		group.Go(func() error {
			s := newSearcher(l, text)
			for ctx.Err() == nil {
				r, place, ok := claim()
				if !ok {
					return nil
				}
				matches, err := s.search(r)
				if err != nil {
					return err
				}
				mu.Lock()
				found[place] = matches
				mu.Unlock()
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// Holds reports whether Search would find text in a frame with this Data.
func Holds(data []byte, text string) bool {
	s := searcher{text: newFinder(text)}
	return s.holdsText(data)
}

// searcher looks for its needles in a run's raw lines, and decodes only the lines that hold one.
type searcher struct {
	cursor
	text finder
	// needles are chosen so that the line of a matching frame holds one of them, unless it is opaque.
	needles    []finder
	candidates []bool
	unescaped  []byte
}

func newSearcher(l *Log, text string) *searcher {
	s := &searcher{cursor: cursor{log: l}, text: newFinder(text)}
	// These characters are escaped only as \u00XX.
	plain := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"\/`, r) })
	if len(plain) == 0 {
		s.needles = []finder{s.text, newFinder(`\`)}
		return s
	}
	longest := slices.MaxFunc(plain, func(a, b string) int { return len(a) - len(b) })
	s.needles = []finder{newFinder(longest), newFinder(`\u00`)}
	return s
}

func (s *searcher) search(r run) ([]protocol.Seq, error) {
	if err := s.load(r); err != nil {
		return nil, err
	}
	const sampleSize = 2048
	var frequency [256]int
	for _, char := range s.lines[:min(len(s.lines), sampleSize)] {
		frequency[char]++
	}
	s.text.tune(&frequency)
	s.candidates = append(s.candidates[:0], make([]bool, len(r.entries))...)
	for _, needle := range s.needles {
		needle.tune(&frequency)
		s.markCandidates(needle)
	}
	var matches []protocol.Seq
	for i, e := range r.entries {
		if !s.candidates[i] && e.flags()&opaque == 0 {
			continue
		}
		frame, err := s.frame(i)
		if err != nil {
			return nil, err
		}
		if s.holdsText(frame.Data) {
			matches = append(matches, frame.Seq)
		}
	}
	return matches, nil
}

// markCandidates marks the lines that hold a needle.
func (s *searcher) markCandidates(needle finder) {
	for _, pivot := range needle.pivots() {
		for line, at := 0, 0; at < len(s.lines); {
			hit := needle.indexVia(s.lines[at:], pivot)
			if hit < 0 {
				break
			}
			for s.endOf(line)-s.start() <= int64(at+hit) {
				line++
			}
			s.candidates[line], at = true, int(s.endOf(line)-s.start())
		}
	}
}

func (s *searcher) holdsText(data []byte) bool {
	for depth := 0; !s.text.in(data); depth++ {
		if depth == maxEscapeDepth || bytes.IndexByte(data, '\\') < 0 {
			return false
		}
		// Unescaping only shrinks, so the later rounds can work in place.
		s.unescaped = appendUnescaped(s.unescaped[:0], data)
		data = s.unescaped
	}
	return true
}

// finder looks for text in either ASCII case. It leaps between the places of
// the text's rarest byte, which the processor finds many bytes at a time.
type finder struct {
	lower  []byte
	rarest int
}

func newFinder(text string) finder {
	f := finder{lower: []byte(text)}
	for i, char := range f.lower {
		f.lower[i] = toLower(char)
	}
	return f
}

func (f *finder) tune(frequency *[256]int) {
	cost := func(i int) int { return frequency[f.lower[i]] + frequency[toUpper(f.lower[i])] }
	for i := range f.lower {
		if cost(i) < cost(f.rarest) {
			f.rarest = i
		}
	}
}

// pivots returns the rarest byte in each of its cases.
func (f finder) pivots() []byte {
	if len(f.lower) == 0 {
		return []byte{0}
	}
	if char := f.lower[f.rarest]; toUpper(char) != char {
		return []byte{char, toUpper(char)}
	}
	return f.lower[f.rarest : f.rarest+1]
}

func (f finder) in(data []byte) bool {
	for _, pivot := range f.pivots() {
		if f.indexVia(data, pivot) >= 0 {
			return true
		}
	}
	return false
}

// indexVia returns the first match whose rarest byte is spelled as pivot, or -1.
func (f finder) indexVia(data []byte, pivot byte) int {
	if len(f.lower) == 0 {
		return 0
	}
	for at := 0; at+len(f.lower) <= len(data); at++ {
		leap := bytes.IndexByte(data[at+f.rarest:], pivot)
		at += leap
		if leap < 0 || at+len(f.lower) > len(data) {
			break
		}
		same := 0
		for same < len(f.lower) && toLower(data[at+same]) == f.lower[same] {
			same++
		}
		if same == len(f.lower) {
			return at
		}
	}
	return -1
}

func toLower(char byte) byte {
	if char-'A' < 26 {
		return char + 'a' - 'A'
	}
	return char
}

func toUpper(char byte) byte {
	if char-'a' < 26 {
		return char - 'a' + 'A'
	}
	return char
}

// appendUnescaped undoes one layer of JSON escapes wherever they are, and leaves all else.
func appendUnescaped(out, data []byte) []byte {
	for {
		at := bytes.IndexByte(data, '\\')
		if at < 0 || at == len(data)-1 {
			return append(out, data...)
		}
		out, data = append(out, data[:at]...), data[at:]
		if short := strings.IndexByte(`"\/bfnrt`, data[1]); short >= 0 {
			out, data = append(out, "\"\\/\b\f\n\r\t"[short]), data[2:]
			continue
		}
		char, ok := unicodeEscape(data)
		if !ok {
			out, data = append(out, '\\'), data[1:]
			continue
		}
		data = data[len(`\u0000`):]
		if low, ok := unicodeEscape(data); ok && utf16.DecodeRune(char, low) != utf8.RuneError {
			char, data = utf16.DecodeRune(char, low), data[len(`\u0000`):]
		}
		out = utf8.AppendRune(out, char)
	}
}

func unicodeEscape(data []byte) (rune, bool) {
	if len(data) < len(`\u0000`) || !hasPrefix(data, `\u`) {
		return 0, false
	}
	code, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	return rune(code), err == nil
}
