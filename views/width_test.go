package views_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/views"
)

func TestWidthAgreesWithTheRenderer(t *testing.T) {
	pieces := []string{
		"a", "1", " ", "m", "[", "word", "\n", "─", "漢", "\u0301", "\ufe0f", "\u20e3", "\u200d", "\u0600", "👩", "🇩",
		"\x1b[1;38;2;1;2;3m", "\x1b[m", "\x1b[2K", "\x1b]8;;link\x1b\\",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		if got, want := views.Width(text), ansi.StringWidth(text); got != want {
			t.Fatalf("%q takes %d cells, not %d", text, want, got)
		}
	})
}
