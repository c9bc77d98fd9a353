package views_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestTextAndNumberFormats(t *testing.T) {
	theme := viewtest.Theme(themes.Options{ASCII: true})
	for i, c := range []struct{ got, want string }{
		{views.Safe("a\x1b[2J\n\t\x7f\xe9\u009b\u202e\U000e0041"), `a\x1b[2J\n\t\x7f\xe9\u009b\u202e\U000e0041`},
		{views.Safe("café 日本 👩‍👩‍👧 \ufffd"), "café 日本 👩‍👩‍👧 \ufffd"},
		{views.SafeText("a\r\nb\tc\rd"), "a\nb    c\\rd"},
		{views.Preview(strings.Repeat("é", 100), 1), "éé"},
		{views.Preview(strings.Repeat("\x80", 100), 1)[:4], `\x80`},
		{views.Size(999), "999 B"},
		{views.Size(1000), "1.0 kB"},
		{views.Size(999_950), "1.0 MB"},
		{views.Size(2_500_000_000), "2.5 GB"},
		{views.Duration(-time.Second), "0.0 ms"},
		{views.Duration(41 * time.Millisecond), "41 ms"},
		{views.Duration(6200 * time.Millisecond), "6.2 s"},
		{views.Duration(59_990 * time.Millisecond), "1m 00s"},
		{views.Duration(185 * time.Second), "3m 05s"},
		{views.Duration(61 * time.Minute), "1h 01m"},
		{views.Count(1, "task") + ", " + views.Count(0, "task"), "1 task, 0 tasks"},
		{ansi.Strip(views.Bar(theme, 0.6, 5)), "###.."},
		{ansi.Strip(views.Bar(theme, math.Inf(1), 2) + views.Bar(theme, -1, 2) + views.Bar(theme, math.NaN(), 2)), "##...."},
		{ansi.Strip(views.Join(theme, "", "a", "", "b")), "a - b"},
		{views.Spread(theme, "a long name", "ok", 9), "a lon~ ok"},
		{views.Fit(theme, "日本語", 4), "日~ "},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}

func TestLayoutIsExactForAnyTextAndSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		theme, raw := viewtest.Themes().Draw(t, "theme"), viewtest.Texts("-").Draw(t, "text")
		text, width, height := theme.Accent.Render(views.Safe(raw)), rapid.IntRange(0, 60).Draw(t, "width"), rapid.IntRange(0, 6).Draw(t, "height")
		box := views.Box{Title: text, Status: text, Scroll: views.Extent{Top: width, Total: 50}}
		drawn := box.Draw(theme, width, height, func(width, height int) []string { return views.Empty(theme, views.Safe(raw), width, height) })
		if len(drawn) != height {
			t.Fatalf("%d lines", len(drawn))
		}
		drawn = append(drawn, views.Fit(theme, text, width), views.Spread(theme, text, text, width), views.Row(theme, text, width, true, true), box.Divider(theme, width))
		for _, line := range drawn {
			if views.Width(line) != width {
				t.Fatalf("%q is not %d wide", line, width)
			}
		}
		viewtest.Plain(t, drawn)
	})
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := views.SafeText(viewtest.Texts("-", " - ", "--").Draw(t, "text")), rapid.IntRange(2, 60).Draw(t, "width")
		lines := views.Wrap("", text, width)
		for _, line := range lines {
			if views.Width(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		if squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }; squeeze(strings.Join(lines, "")) != squeeze(text) {
			t.Fatalf("wrapped to %q", lines)
		}
	})
}

func TestCursorStaysInViewAsTheListChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var cursor views.Cursor
		for range 10 {
			count, height := rapid.IntRange(0, 50).Draw(t, "count"), rapid.IntRange(0, 20).Draw(t, "height")
			rapid.SampledFrom(cursor.Actions(count)).Draw(t, "motion").Run()
			from, to := cursor.Window(count, height)
			if to-from != min(count, height) || to > from && (cursor.Index < from || cursor.Index >= to) {
				t.Fatalf("rows %d to %d with the cursor on %d", from, to, cursor.Index)
			}
			if cursor.Update(views.Click{Y: 0}); to > from && cursor.Index != from {
				t.Fatalf("a click on row %d selected %d", from, cursor.Index)
			}
		}
	})
}

func TestScrollStopsAtItsEnds(t *testing.T) {
	var scroll views.Scroll
	view := func() string {
		return strings.Join(scroll.View(viewtest.Theme(themes.Options{}), []string{"a", "b", "c"}, 1, 2), "")
	}
	view()
	for rows, want := range map[int]string{9: "bc", -9: "ab"} {
		if scroll.Update(views.Wheel{Rows: rows}); view() != want {
			t.Errorf("after %d rows: %q", rows, view())
		}
	}
}

func TestThumbReachesBothEndsOfTheBox(t *testing.T) {
	theme := viewtest.Theme(themes.Options{ASCII: true})
	for top, want := range map[int]string{0: "+--+\n|  #\n|  |\n|  |\n+--+", 97: "+--+\n|  |\n|  |\n|  #\n+--+"} {
		lines := views.Box{Scroll: views.Extent{Top: top, Total: 100}}.Draw(theme, 4, 5, func(w, h int) []string { return views.Fill(theme, nil, w, h) })
		if got := viewtest.Plain(t, lines); got != want {
			t.Errorf("at %d:\n%s", top, got)
		}
	}
}
