package themes

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestGlyphsTakeOneCell(t *testing.T) {
	for _, ascii := range []bool{false, true} {
		for field, value := range reflect.ValueOf(New(Options{ASCII: ascii}).Glyphs).Fields() {
			if glyph := value.String(); value.Kind() == reflect.String && (ansi.StringWidth(glyph) != 1 || ascii && len(glyph) != 1) {
				t.Errorf("%s is %q", field.Name, glyph)
			}
		}
	}
}

func TestColoursAppearOnlyWhenAllowed(t *testing.T) {
	plain, coloured := reflect.ValueOf(New(Options{NoColour: true})), reflect.ValueOf(New(Options{}))
	render := func(style reflect.Value) string { return style.Interface().(Style).Render("x") }
	for field, value := range plain.Fields() {
		if field.Type != reflect.TypeFor[Style]() {
			continue
		}
		if strings.Contains(render(value), "8;2;") {
			t.Errorf("%s has a colour", field.Name)
		}
		if render(coloured.FieldByName(field.Name)) == "x" {
			t.Errorf("%s has no style", field.Name)
		}
	}
}

func TestUnderOutlastsInnerStyles(t *testing.T) {
	theme := New(Options{NoColour: true})
	if got := theme.Selected.Under("a" + theme.Strong.Render("b") + "c"); got != "\x1b[7ma\x1b[1mb\x1b[m\x1b[7mc\x1b[m" {
		t.Errorf("got %q", got)
	}
}

// contrast is the ratio that WCAG 2 defines.
func contrast(a, b uint32) float64 {
	luminance := func(colour uint32) (sum float64) {
		for i, weight := range []float64{0.0722, 0.7152, 0.2126} {
			channel := float64(colour>>(8*i)&0xff) / 255
			if channel <= 0.04045 {
				sum += weight * channel / 12.92
			} else {
				sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
			}
		}
		return sum + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestTextIsReadableOnEveryBackground(t *testing.T) {
	for _, c := range []struct {
		options         Options
		background      uint32
		plain, selected float64
	}{
		{Options{Name: Auto}, 0x1e1e1e, 4.5, 4},
		{Options{Name: Auto, LightBackground: true}, 0xffffff, 4.5, 4},
		{Options{Name: HighContrast}, 0x000000, 7, 4.5},
		{Options{Name: HighContrast, LightBackground: true}, 0xffffff, 7, 4.5},
	} {
		p := c.options.palette()
		for _, colour := range []uint32{p.muted, p.accent, p.green, p.yellow, p.red, p.blue, p.cyan, p.orange} {
			if contrast(colour, c.background) < c.plain || min(contrast(colour, p.selected), contrast(colour, p.resting)) < c.selected {
				t.Errorf("%+v: %06x is hard to read", c.options, colour)
			}
		}
		if contrast(p.faint, c.background) < 3 || contrast(p.onAccent, p.accent) < c.plain {
			t.Errorf("%+v: faint or active text is hard to read", c.options)
		}
	}
}
