package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe makes untrusted text fit for one line of a terminal. Control characters,
// line breaks, direction overrides and invalid bytes are shown as escapes such
// as \x1b, never obeyed. All text from a peer, a file or the user passes through here.
func Safe(text string) string { return escape(text, false) }

// SafeText is Safe for text of several lines: it keeps line feeds, drops the
// carriage return before one, and turns a tab into spaces.
func SafeText(text string) string { return escape(text, true) }

// Preview is Safe for text of any length, of which only about width cells will be shown.
func Preview(text string, width int) string {
	if limit := max(width, 0)*utf8.UTFMax + 1; len(text) > limit {
		for least := max(limit-utf8.UTFMax+1, 0); limit > least && !utf8.RuneStart(text[limit]); {
			limit--
		}
		text = text[:limit]
	}
	return Safe(text)
}

func escape(text string, multiline bool) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		if b := text[at]; b >= ' ' && b <= '~' || multiline && b == '\n' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		invalid := r == utf8.RuneError && size == 1
		if !invalid && !misleads(r) {
			at += size
			continue
		}
		out.WriteString(text[copied:at])
		switch {
		case multiline && r == '\t':
			out.WriteString("    ")
		case multiline && strings.HasPrefix(text[at:], "\r\n"):
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[at])
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
		at += size
		copied = at
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// misleads reports whether a character could steer the terminal, or hide or reorder text.
func misleads(r rune) bool {
	const zeroWidthSpace, byteOrderMark, firstTag, lastTag = 0x200b, 0xfeff, 0xe0000, 0xe007f
	return unicode.IsControl(r) || r == zeroWidthSpace || r == byteOrderMark || r >= firstTag && r <= lastTag ||
		r >= 0x061c && r <= 0x2069 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
