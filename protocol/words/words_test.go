package words

import "testing"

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
