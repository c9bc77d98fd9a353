package pager

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// stretch is how often a very long line is broken regardless of the width, so
// that any row can be found without wrapping all that comes before it.
const stretch = 16 << 10

// maxCopy is the most that goes to the clipboard; terminals drop or choke on more.
const maxCopy = 4 << 20

// Text is a Part that wraps untrusted bytes.
type Text struct {
	Bytes []byte
	// Exact breaks at the edge rather than between words, and shows tabs and carriage returns.
	Exact bool

	// breaks are the row starts, then the end, of the stretch last wrapped, at width.
	breaks []int
	width  int
}

// Text implements Part.
func (t *Text) Text() []byte { return t.Bytes }

// First implements Part.
func (t *Text) First(Layout) Row { return textRow{t, 0} }

// Last implements Part.
func (t *Text) Last(l Layout) Row { return t.Seek(l, len(t.Bytes)) }

// Seek implements Part.
func (t *Text) Seek(_ Layout, offset int) Row {
	return textRow{t, max(min(offset, len(t.Bytes)-1), 0)}
}

// row returns the bounds of the row that holds a byte.
func (t *Text) row(offset, width int) (start, end int) {
	if len(t.Bytes) == 0 {
		return 0, 0
	}
	if width != t.width || len(t.breaks) == 0 || offset < t.breaks[0] || offset >= t.breaks[len(t.breaks)-1] {
		start, end = t.stretchAt(offset)
		t.width, t.breaks = width, append(t.breaks[:0], start)
		for start < end {
			start += t.fit(t.Bytes[start:end], width)
			t.breaks = append(t.breaks, start)
		}
	}
	next, _ := slices.BinarySearch(t.breaks, offset+1)
	return t.breaks[next-1], t.breaks[next]
}

// stretchAt returns the line that holds a byte. A boundary cuts it short only if no line feed lies since the boundary before.
func (t *Text) stretchAt(offset int) (start, end int) {
	n := offset / stretch
	if offset < t.boundary(n) {
		n--
	}
	start, end = t.boundary(n), t.boundary(n+1)
	if feed := bytes.LastIndexByte(t.Bytes[t.boundary(n-1):offset], '\n'); feed >= 0 {
		start = t.boundary(n-1) + feed + 1
	}
	if start > t.boundary(n) {
		end = t.boundary(n + 2)
	}
	if feed := bytes.IndexByte(t.Bytes[offset:end], '\n'); feed >= 0 {
		end = offset + feed + 1
	}
	return start, end
}

func (t *Text) boundary(n int) int {
	at := max(min(n*stretch, len(t.Bytes)), 0)
	for limit := min(at+utf8.UTFMax-1, len(t.Bytes)); at > 0 && at < limit && !utf8.RuneStart(t.Bytes[at]); {
		at++
	}
	return at
}

// fit returns how many bytes of a line go on its first row: at least one.
func (t *Text) fit(line []byte, width int) int {
	used, afterSpace := 0, 0
	for at := 0; at < len(line); {
		size, cells := 1, 1
		if b := line[at]; b < ' ' || b >= 0x7f || at+1 < len(line) && line[at+1] >= utf8.RuneSelf {
			size, cells = t.measure(line[at:])
		}
		used += cells
		if used > width && at > 0 && cells > 0 {
			switch {
			case t.Exact || afterSpace == 0:
				return at
			case line[at] == ' ':
				return at + 1
			}
			return afterSpace
		}
		at += size
		if line[at-1] == ' ' && used > width/2 {
			afterSpace = at
		}
	}
	return len(line)
}

// measure returns the bytes and cells of a character, with any marks that join it.
func (t *Text) measure(text []byte) (size, cells int) {
	if text[0] == '\n' || !t.Exact && bytes.HasPrefix(text, []byte("\r\n")) {
		return 1, 0
	}
	_, size = utf8.DecodeRune(text)
	if size > 1 || text[0] >= ' ' && text[0] < 0x7f {
		// The segmenter takes a broken character, and the bytes after it, for a mark.
		if cluster, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth); utf8.Valid(cluster) {
			size = len(cluster)
		}
	}
	return size, views.Width(t.safe(text[:size]))
}

func (t *Text) safe(content []byte) string {
	if t.Exact {
		return text.Safe(string(content))
	}
	return text.SafeText(string(content))
}

// textRow is whichever row holds the byte at an offset.
type textRow struct {
	text *Text
	at   int
}

func (r textRow) Offset() int { return r.at }

func (r textRow) Next(l Layout) Row {
	if _, end := r.text.row(r.at, l.Width); end < len(r.text.Bytes) {
		return textRow{r.text, end}
	}
	return nil
}

func (r textRow) Prev(l Layout) Row {
	start, _ := r.text.row(r.at, l.Width)
	if start == 0 {
		return nil
	}
	start, _ = r.text.row(start-1, l.Width)
	return textRow{r.text, start}
}

func (r textRow) Draw(l Layout) string {
	start, end := r.text.row(r.at, l.Width)
	row, ended := bytes.CutSuffix(r.text.Bytes[start:end], []byte("\n"))
	if !r.text.Exact {
		if ended {
			row = bytes.TrimSuffix(row, []byte("\r"))
		}
		row = bytes.TrimRight(row, " ")
	}
	return r.text.safe(row)
}

func (r textRow) Actions(Layout, func(Row)) []views.Action {
	return []views.Action{CopyAction("the text", r.text.Text)}
}
