package views_test

import (
	"testing"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestTextIsCutBetweenWords(t *testing.T) {
	theme := viewtest.Theme(themes.Options{})
	for _, test := range []struct {
		content string
		width   int
		want    string
	}{
		{"Run an aggregation", 18, "Run an aggregation"},
		{"Run an aggregation", 17, "Run an…"},
		{"Run an aggregation", 7, "Run an…"},
		{"Run an aggregation", 6, "Run…"},
		{"see https://example.com/a/long/path", 30, "see https://example.com/a/lon…"},
		{"注文を確認する", 6, "注文…"},
		{"no room", 0, ""},
	} {
		if got := views.ClipWords(theme, test.content, test.width); got != test.want {
			t.Errorf("%q in %d cells is %q, want %q", test.content, test.width, got, test.want)
		}
	}
}
