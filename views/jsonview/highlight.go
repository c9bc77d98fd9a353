package jsonview

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/pager"
)

// Highlight draws any bytes in at most maxLines lines of at most width cells:
// JSON on one line if it fits and indented if not, and anything else as text.
// It reads all of data, so a caller with a large value keeps the result.
func Highlight(theme *views.Theme, data []byte, width, maxLines int) []string {
	if len(data) == 0 || width < 1 || maxLines < 1 {
		return nil
	}
	var part pager.Part = &pager.Text{Bytes: data}
	if tree, err := NewTree(data); err == nil {
		if line := Inline(theme, data, width+2); maxLines == 1 || views.Width(line) <= width {
			return []string{views.Clip(theme, line, width)}
		}
		part = tree
	}
	lines, more := pager.Head(pager.Layout{Theme: theme, Width: width}, maxLines, part)
	if more && maxLines > 1 {
		lines[maxLines-1] = views.Clip(theme, theme.Faint.Render(theme.Ellipsis+" "+text.Size(int64(len(data)))+" in all"), width)
	}
	return lines
}

// Inline draws the start of a JSON value on one line of at most width cells. Its cost follows the width.
func Inline(theme *views.Theme, data []byte, width int) string {
	var out strings.Builder
	for at, used := 0, 0; at < len(data) && used <= width; {
		near := data[:min(at+(width+2)*utf8.UTFMax, len(data))]
		end, style, gap := at+1, theme.Muted, ""
		switch data[at] {
		case ' ', '\t', '\r', '\n':
			at++
			continue
		case '{', '}', '[', ']':
		case ',', ':':
			gap = " "
		case '"':
			if end, style = protocol.StringEnd(near, at), theme.JSONString; bytes.HasPrefix(bytes.TrimSpace(near[end:]), []byte(":")) {
				style = theme.JSONName
			}
		case 't', 'f', 'n':
			end, style = literalEnd(near, at), theme.JSONLiteral
		default:
			end, style = literalEnd(near, at), theme.JSONNumber
		}
		token := preview(data[at:end], width+1)
		out.WriteString(style.Render(token) + gap)
		at, used = end, used+views.Width(token)+len(gap)
	}
	return views.Clip(theme, out.String(), width)
}

// preview is text.Preview without a copy of all the bytes.
func preview(data []byte, width int) string {
	return text.Preview(string(data[:min((max(width, 0)+1)*utf8.UTFMax, len(data))]), width)
}

// holdsJSON reports whether a value is a string with an object or array in it. A long one is judged by its ends.
func holdsJSON(value protocol.JSON) bool {
	const checked, space = 4 << 10, ` \nrt`
	if !value.IsString() || !bracketed(bytes.Trim(value[1:len(value)-1], space)) {
		return false
	}
	return len(value) > checked || protocol.Valid(value.TextBytes())
}

// blobSize returns the decoded size of a long string that starts like base64, or like a data URI of it.
func blobSize(value []byte) (int64, bool) {
	const shortest, sampled = 200, 1024
	if len(value) < shortest || value[0] != '"' {
		return 0, false
	}
	text := value[1 : len(value)-1]
	if at := bytes.Index(text[:shortest/2], []byte(";base64,")); at >= 0 && bytes.HasPrefix(text, []byte("data:")) {
		text = text[at+len(";base64,"):]
	}
	text = bytes.TrimRight(text, "=")
	var upper, lower bool
	for _, b := range text[:min(len(text), sampled)] {
		upper, lower = upper || b-'A' < 26, lower || b-'a' < 26
		if b-'A' >= 26 && b-'a' >= 26 && b-'0' >= 10 && b != '+' && b != '/' {
			return 0, false
		}
	}
	return int64(len(text)) * 3 / 4, upper && lower
}
