package text

import (
	"strings"
	"testing"
	"time"
)

func TestClipCutsBetweenCharacters(t *testing.T) {
	for most, want := range []string{"...", "a...", "a...", "a...", "a...", "a📦...", "a📦b"} {
		if got := Clip("a📦b", most); got != want {
			t.Errorf("at %d bytes: got %q, want %q", most, got, want)
		}
	}
}

func TestAWildcardMatchesTheWholeText(t *testing.T) {
	for pattern, want := range map[string]bool{"aba": true, "ab": false, "*": true, "a*b*a": true, "ab*ba": false, "*c*": false} {
		if Wildcard(pattern).Matches("aba") != want {
			t.Errorf("%s: want %t", pattern, want)
		}
	}
}

func TestFormats(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{Safe("a\x1b[2J\n\t\x7f\xe9\u009b\u202e\U000e0041"), `a\x1b[2J\n\t\x7f\xe9\u009b\u202e\U000e0041`},
		{Safe("café 日本 👩‍👩‍👧 \ufffd"), "café 日本 👩‍👩‍👧 \ufffd"},
		{SafeText("a\r\nb\tc\rd"), "a\nb    c\\rd"},
		{Preview(strings.Repeat("é", 100), 1), "éé"},
		{Preview(strings.Repeat("\x80", 100), 1)[:4], `\x80`},
		{Size(999), "999 B"},
		{Size(1000), "1.0 kB"},
		{Size(999_950), "1.0 MB"},
		{Size(2_500_000_000), "2.5 GB"},
		{Duration(-time.Second), "0.0 ms"},
		{Duration(41 * time.Millisecond), "41 ms"},
		{Duration(6200 * time.Millisecond), "6.2 s"},
		{Duration(59_990 * time.Millisecond), "1m 00s"},
		{Duration(185 * time.Second), "3m 05s"},
		{Duration(61 * time.Minute), "1h 01m"},
		{Count(1, "task") + ", " + Count(0, "task"), "1 task, 0 tasks"},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}
