package pager

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

// Needle is text to find, in any letter case, as it is shown or as JSON may spell it.
type Needle struct{ spellings [][]byte }

// newNeedle returns the needle for a query. That of an empty query matches nothing.
func newNeedle(query string) Needle {
	if query == "" {
		return Needle{}
	}
	var n Needle
	for _, spelling := range []string{
		query, escaped(query), escaped(strings.ToLower(query)), escaped(strings.ToUpper(query)),
		strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(query), strings.ReplaceAll(query, `": `, `":`),
	} {
		folded := fold(nil, []byte(spelling))
		if !slices.ContainsFunc(n.spellings, func(known []byte) bool { return bytes.Equal(known, folded) }) {
			n.spellings = append(n.spellings, folded)
		}
	}
	return n
}

func escaped(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// fold copies text into buffer in lower case, keeping every offset.
func fold(buffer, text []byte) []byte {
	buffer = append(buffer[:0], text...)
	for at := 0; at < len(buffer); at++ {
		if b := buffer[at]; b-'A' < 26 {
			buffer[at] = b | 0x20
		} else if b >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(buffer[at:])
			if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == size {
				utf8.EncodeRune(buffer[at:], lower)
			}
			at += size - 1
		}
	}
	return buffer
}

// in yields the start and end of each match, in order and without overlaps, until ctx is done.
func (n Needle) in(ctx context.Context, text []byte) iter.Seq2[int, int] {
	const chunk = 64 << 10
	return func(yield func(int, int) bool) {
		overlap := 0
		for _, spelling := range n.spellings {
			overlap = max(overlap, len(spelling))
		}
		var window []byte
		var found [][2]int
		for base, done := 0, 0; base < len(text) && overlap > 0 && ctx.Err() == nil; base += chunk {
			window, found = fold(window, text[base:min(base+chunk+overlap, len(text))]), found[:0]
			for _, spelling := range n.spellings {
				for at := max(done-base, 0); at < len(window); at += len(spelling) {
					next := bytes.Index(window[at:], spelling)
					at += next
					if next < 0 || at >= chunk {
						break
					}
					found = append(found, [2]int{base + at, base + at + len(spelling)})
				}
			}
			slices.SortFunc(found, func(a, b [2]int) int { return a[0] - b[0] })
			for _, span := range found {
				if span[0] < done {
					continue
				}
				done = span[1]
				if !yield(span[0], span[1]) {
					return
				}
			}
		}
	}
}

func (n Needle) count(text []byte) int {
	count := 0
	for range n.in(context.Background(), text) {
		count++
	}
	return count
}

// mark restyles the matches in a styled line.
func (n Needle) mark(theme *views.Theme, line string) string {
	if len(n.spellings) == 0 || views.HasPicture(line) {
		return line
	}
	plain := ansi.Strip(line)
	var out strings.Builder
	cells, done := 0, 0
	for start, end := range n.in(context.Background(), []byte(plain)) {
		gap := views.Width(plain[done:start])
		out.WriteString(ansi.Cut(line, cells, cells+gap))
		out.WriteString(theme.Match.Render(plain[start:end]))
		cells, done = cells+gap+views.Width(plain[start:end]), end
	}
	if done == 0 {
		return line
	}
	return out.String() + ansi.TruncateLeft(line, cells, "")
}
