package pager_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcploupe/internal/text"
	"mcploupe/themes"
	"mcploupe/views"
	"mcploupe/views/pager"
	"mcploupe/views/viewtest"
)

func open(t viewtest.T, text string) (*pager.Pager, *viewtest.Driver) {
	p := pager.New(viewtest.Theme(themes.Options{}))
	p.SetFocused(true)
	return p, viewtest.Drive(t, p, 30, 5).Run(p.Show(&pager.Text{Bytes: []byte(text)}))
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		text.WriteString("line " + strconv.Itoa(i) + ".\n")
	}
	return text.String()
}

func TestTextRowsHoldEveryByteInBothDirections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := viewtest.Texts().Draw(t, "piece")
		content := strings.Repeat(piece, rapid.SampledFrom([]int{1, 1, 1, 40_000 / (len(piece) + 1)}).Draw(t, "repeats"))
		part, l := &pager.Text{Bytes: []byte(content), Exact: true}, pager.Layout{Width: rapid.IntRange(12, 200).Draw(t, "width")}
		var down, up []string
		for row := part.First(l); row != nil; row = row.Next(l) {
			if down = append(down, row.Draw(l)); views.Width(row.Draw(l)) > l.Width {
				t.Fatalf("%q is too wide", row.Draw(l))
			}
		}
		for row := part.Last(l); row != nil; row = row.Prev(l) {
			up = append(up, row.Draw(l))
		}
		if slices.Reverse(up); !slices.Equal(down, up) {
			t.Fatalf("%d rows down and %d up differ", len(down), len(up))
		}
		if strings.Join(down, "") != strings.ReplaceAll(text.Safe(content), `\n`, "") {
			t.Fatalf("the rows are not the text")
		}
	})
}

func TestABrokenCharacterDoesNotJoinTheOneBefore(t *testing.T) {
	part, l := &pager.Text{Bytes: []byte("\u009b\xe9\x00"), Exact: true}, pager.Layout{Width: 12}
	if got, want := part.First(l).Draw(l), `\u009b\xe9`; got != want {
		t.Errorf("the first row is %q, want %q", got, want)
	}
}

func TestTextWrapsBetweenWordsAndKeepsLineBreaks(t *testing.T) {
	_, d := open(t, "one two three four five six seven\r\n\r\n\tindented")
	if got, want := d.Screen(), "▸one two three four five six\n seven\n\n     indented"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMotionAndExtent(t *testing.T) {
	p, d := open(t, numbered(50))
	d.Press("j", "j").Shows("line 0.", "▸line 2.").Press("pgdown").Shows("▸line 6.").Hides("line 3.")
	if got, want := p.Extent(), (views.Extent{Top: 4, Total: 50}); got != want {
		t.Errorf("extent %v, want %v", got, want)
	}
	d.Send(views.Click{Y: 0}).Shows("▸line 4.", "line 8.").Send(views.Wheel{Rows: 3}).Shows("▸line 7.", "line 11.")
	d.Press("G").Shows("line 45.", "▸line 49.").Press("j", "g").Shows("▸line 0.")
}

func TestSearchCountsStepsAndWrapsAround(t *testing.T) {
	p, d := open(t, numbered(20_000))
	status := func(want string) {
		t.Helper()
		if got := ansi.Strip(p.Status()); got != want {
			t.Fatalf("status %q, want %q", got, want)
		}
	}
	d.Type("/9999.").Press("enter").Shows("▸line 9999.")
	status("match 1 of 2")
	d.Press("n").Shows("▸line 19999.").Press("n").Shows("▸line 9999.").Press("g", "N").Shows("▸line 19999.")
	d.Press("g").Type("/LINE").Press("enter")
	status("match 1 of 20000")
	d.Press("esc")
	status("")
	if _, offered := views.ActionFor(p.Actions(), viewtest.Key("esc"), false); offered {
		t.Error("esc is offered with nothing to step back from")
	}
	d.Type("/absent").Press("esc", "/").Shows("absent", "no match")
}

func TestSearchFindsOtherCasesAndEscapes(t *testing.T) {
	p, d := open(t, `CAFÉ caf\u00e9 CAF\u00C9 cafe`)
	d.Type("/café")
	if got := ansi.Strip(p.Status()); got != "match 1 of 3" {
		t.Errorf("status %q", got)
	}
	if marked := viewtest.Theme(themes.Options{}).Match; !strings.Contains(p.View(30, 5)[0], viewtest.Start(marked)+"É") {
		t.Errorf("not marked: %q", p.View(30, 5)[0])
	}
}

func TestStaleSearchIsDropped(t *testing.T) {
	p, d := open(t, numbered(50))
	d.Press("/")
	stale := viewtest.Dispatch(p, viewtest.Key("4"))
	d.Run(p.Show(&pager.Text{Bytes: []byte("other")})).Run(stale).Shows("▸other", "no match")
}

func TestHugeCopyIsRefused(t *testing.T) {
	_, d := open(t, strings.Repeat("a\n", 3<<20))
	if d.Press("y"); d.Clipboard != "" || !d.Toast.Warning {
		t.Errorf("copied %d bytes, toast %v", len(d.Clipboard), d.Toast)
	}
}
