package input

import (
	"strings"
	"unicode/utf8"

	"mcploupe/internal/text"
	"mcploupe/views"
)

// Bubbles' inputs replace or drop tabs, control characters and invalid bytes, and draw
// direction overrides as they are. So each such character is given to them as a
// substitute from Unicode's last private-use plane, and is restored on the way out.
const (
	// substitutes plus a character of the basic plane stands for that character.
	substitutes = 0x100000
	// Tag characters and single bytes take the places of the surrogates, which no text holds.
	tagSubstitutes, byteSubstitutes = substitutes + 0xd800, substitutes + 0xdc00
	firstTag                        = 0xe0000
)

// encode returns text that Bubbles leaves unchanged, and that decode turns back. Line feeds stay if multiline is set.
func encode(value string, multiline bool) string {
	var out strings.Builder
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		char := value[:size]
		switch {
		case r >= substitutes, r == utf8.RuneError && size == 1:
			for _, b := range []byte(char) {
				out.WriteRune(byteSubstitutes + rune(b))
			}
		case r == '\n' && multiline, r != utf8.RuneError && text.Safe(char) == char:
			out.WriteString(char)
		case r >= firstTag:
			out.WriteRune(tagSubstitutes + r - firstTag)
		default:
			out.WriteRune(substitutes + r)
		}
		value = value[size:]
	}
	return out.String()
}

func decode(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		switch {
		case r < substitutes:
			out.WriteRune(r)
		case r >= byteSubstitutes && r <= byteSubstitutes+0xff:
			out.WriteByte(byte(r - byteSubstitutes))
		case r >= tagSubstitutes && r < byteSubstitutes:
			out.WriteRune(r - tagSubstitutes + firstTag)
		default:
			out.WriteRune(r - substitutes)
		}
	}
	return out.String()
}

// showSubstitutes replaces each substitute in a drawn input by a mark of one cell, such as ␉ for a tab.
func showSubstitutes(theme *views.Theme, view string) string {
	const controlPictures = 0x2400
	var out strings.Builder
	for _, r := range view {
		switch {
		case r < substitutes:
			out.WriteRune(r)
		case theme.ASCII:
			out.WriteString(theme.Warning.Render("?"))
		case r < substitutes+' ':
			out.WriteString(theme.Warning.Render(string(controlPictures + r - substitutes)))
		default:
			out.WriteString(theme.Warning.Render(string(utf8.RuneError)))
		}
	}
	return out.String()
}
