package viewtest

import (
	"strings"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/themes"
	"mcploupe/views"
)

// Texts generates text that is awkward for a terminal, with some of the extra pieces.
func Texts(extra ...string) *rapid.Generator[string] {
	pieces := append([]string{
		"a", "word ", " ", "\n", "\r\n", "\t", "\x00", "\xe9", "\x9b", "\u009b", "\u202e", Conceal, "\x1b]0;title\a",
		"日本語", "1️⃣", "e\u0301", "👩‍👩‍👧", `"`, `\`, `{"a":[1]}`, strings.Repeat("long", 300),
	}, extra...)
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24), func(chosen []string) string { return strings.Join(chosen, "") })
}

// Values generates JSON nested to at most a depth.
func Values(depth int) *rapid.Generator[protocol.JSON] {
	return rapid.Custom(func(t *rapid.T) protocol.JSON {
		switch kind := rapid.IntRange(0, 1+3*min(depth, 1)).Draw(t, "kind"); kind {
		case 0:
			return protocol.JSON(rapid.SampledFrom([]string{"null", "true", "0", "-1.5e3", "9223372036854775807", "[ ]", "{}", "\"\xe9\\n\""}).Draw(t, "literal"))
		case 1:
			return protocol.String(Texts().Draw(t, "text"))
		case 2:
			return protocol.Array(rapid.SliceOfN(Values(depth-1), 0, 5).Draw(t, "items")...)
		default:
			var members []protocol.Member
			for _, value := range rapid.SliceOfN(Values(depth-1), 0, 4).Draw(t, "members") {
				members = append(members, protocol.M(rapid.SampledFrom([]string{"a", "id", "b c", "", "}\"" + Conceal}).Draw(t, "name"), value))
			}
			return protocol.Object(members...)
		}
	})
}

// Themes generates themes with and without colour and Unicode.
func Themes() *rapid.Generator[*views.Theme] {
	return rapid.Custom(func(t *rapid.T) *views.Theme {
		return Theme(themes.Options{NoColour: rapid.Bool().Draw(t, "no colour"), ASCII: rapid.Bool().Draw(t, "ascii")})
	})
}

// Wander presses random keys and uses the mouse, resizing as it goes and checking every screen.
func (d *Driver) Wander(t *rapid.T, keys ...string) {
	for range rapid.IntRange(1, 20).Draw(t, "steps") {
		switch rapid.IntRange(0, 9).Draw(t, "step") {
		case 7:
			d.Send(views.Click{X: 3, Y: rapid.IntRange(0, max(d.Height-1, 0)).Draw(t, "y")})
		case 8:
			d.Send(views.Wheel{Rows: rapid.IntRange(-3, 3).Draw(t, "rows")})
		case 9:
			d.Width, d.Height = rapid.IntRange(0, 100).Draw(t, "width"), rapid.IntRange(0, 20).Draw(t, "height")
		default:
			d.Press(rapid.SampledFrom(keys).Draw(t, "key"))
		}
	}
	d.Screen()
}
