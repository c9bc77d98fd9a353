package views_test

import (
	"math"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/internal/text"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestBarsAndSmallLayouts(t *testing.T) {
	theme := viewtest.Theme(themes.Options{ASCII: true})
	for i, c := range []struct{ got, want string }{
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
		content, width, height := theme.Accent.Render(text.Safe(raw)), rapid.IntRange(0, 60).Draw(t, "width"), rapid.IntRange(0, 6).Draw(t, "height")
		box := views.Box{Title: content, Status: content, Scroll: views.Extent{Top: width, Total: 50}}
		drawn := box.Draw(theme, width, height, func(width, height int) []string { return views.Empty(theme, text.Safe(raw), width, height) })
		if len(drawn) != height {
			t.Fatalf("%d lines", len(drawn))
		}
		drawn = append(drawn, views.Fit(theme, content, width), views.Spread(theme, content, content, width), views.Row(theme, content, width, true, true), box.Divider(theme, width))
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
		text, width := text.SafeText(viewtest.Texts("-", " - ", "--").Draw(t, "text")), rapid.IntRange(2, 60).Draw(t, "width")
		lines := views.Wrap(views.Style{}, text, width)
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
