package themes

import (
	"charm.land/bubbles/v2/spinner"
	"charm.land/lipgloss/v2"
)

// Glyphs are the symbols of the screen. Each is one cell wide.
type Glyphs struct {
	Pointer, Collapsed, Expanded       string
	Check, Cross, Alert, Stopped, Wait string
	Dot, Ring, Bullet, Ellipsis        string
	// Out and In are the directions of traffic: to the server and from it.
	Out, In, Up, Down string
	BarFull, BarEmpty string
	Block             string
	// Band and Hatch fill a timeline: for time at work, and time spent waiting.
	Band, Hatch          string
	Horizontal, Vertical string
	TeeLeft, TeeRight    string
	// Icon stands for an icon, which is never fetched.
	Icon string
	// Thumb is the scroll position on a box's right edge.
	Thumb string
	// Busy marks work that is under way. It is Wait at rest, and the root model turns it through Spinner while time runs on screen.
	Busy string

	Spinner spinner.Spinner
	Box     lipgloss.Border
}

func unicodeGlyphs() Glyphs {
	return Glyphs{
		Pointer: "▸", Collapsed: "▸", Expanded: "▾",
		Check: "✓", Cross: "✗", Alert: "▲", Stopped: "■", Wait: "◌",
		Dot: "●", Ring: "○", Bullet: "·", Ellipsis: "…",
		Out: "→", In: "←", Up: "↑", Down: "↓",
		BarFull: "▰", BarEmpty: "▱", Block: "█", Band: "━", Hatch: "┅",
		Horizontal: "─", Vertical: "│",
		Busy: "◌", Spinner: spinner.MiniDot, Box: lipgloss.RoundedBorder(),
		TeeLeft: "├", TeeRight: "┤", Icon: "◇", Thumb: "┃",
	}
}

func asciiGlyphs() Glyphs {
	return Glyphs{
		Pointer: ">", Collapsed: "+", Expanded: "-",
		Check: "+", Cross: "x", Alert: "!", Stopped: "/", Wait: "~",
		Dot: "*", Ring: "o", Bullet: "-", Ellipsis: "~",
		Out: ">", In: "<", Up: "^", Down: "v",
		BarFull: "#", BarEmpty: ".", Block: "#", Band: "=", Hatch: "?",
		Horizontal: "-", Vertical: "|",
		Busy: "~", Spinner: spinner.Line, Box: lipgloss.ASCIIBorder(),
		TeeLeft: "+", TeeRight: "+", Icon: "@", Thumb: "#",
	}
}
