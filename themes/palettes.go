package themes

import "github.com/charmbracelet/x/ansi"

// Name is a choice of colours.
type Name string

// The themes. Auto is Dark or Light, by the terminal's background.
const (
	Auto         Name = "auto"
	Dark         Name = "dark"
	Light        Name = "light"
	HighContrast Name = "high-contrast"
)

// Names lists the themes that a user can choose.
func Names() []Name { return []Name{Auto, Dark, Light, HighContrast} }

// Options choose a theme.
type Options struct {
	Name            Name
	LightBackground bool
	NoColour, ASCII bool
}

// palette holds colours as 0xRRGGBB, chosen to stay true when rounded to 256 colours. Body text keeps the terminal's own colour.
type palette struct {
	muted, faint, border, selected, resting, onAccent uint32
	accent, green, yellow, red, blue, cyan, orange    uint32
}

func (o Options) palette() palette {
	switch {
	case o.Name == HighContrast && o.LightBackground:
		return palette{
			muted: 0x1c1c1c, faint: 0x3a3a3a, border: 0x000000, selected: 0xffe97a, resting: 0xdadada, onAccent: 0xffffff,
			accent: 0x3a00b0, green: 0x004d00, yellow: 0x5c3d00, red: 0x9e0000, blue: 0x0000b8, cyan: 0x004a55, orange: 0x7a2900,
		}
	case o.Name == HighContrast:
		return palette{
			muted: 0xe4e4e4, faint: 0xc6c6c6, border: 0xffffff, selected: 0x002b87, resting: 0x303030, onAccent: 0x000000,
			accent: 0xffff5f, green: 0x5fff5f, yellow: 0xffd700, red: 0xff8787, blue: 0x87d7ff, cyan: 0x5fffff, orange: 0xffaf5f,
		}
	case o.Name == Light || o.Name != Dark && o.LightBackground:
		return palette{
			muted: 0x5a6172, faint: 0x7c8394, border: 0xb4bac8, selected: 0xe2dcfa, resting: 0xeceef3, onAccent: 0xffffff,
			accent: 0x6239d0, green: 0x1a7336, yellow: 0x8a5c00, red: 0xc4222f, blue: 0x0b5fc4, cyan: 0x0a6e7c, orange: 0xa84a08,
		}
	}
	return palette{
		muted: 0xa2a4ae, faint: 0x787a84, border: 0x484e61, selected: 0x37325c, resting: 0x2e2e2e, onAccent: 0x17151f,
		accent: 0xb49cff, green: 0x7fd48f, yellow: 0xeac56c, red: 0xff7a85, blue: 0x7db4ff, cyan: 0x6cd3d9, orange: 0xf5a572,
	}
}

// New builds a theme.
func New(options Options) Theme {
	var (
		plain     ansi.Style
		bold      = Style(plain.Bold().String())
		dim       = Style(plain.Faint().String())
		underline = Style(plain.Underline(true).String())
		reverse   = Style(plain.Reverse(true).String())
	)
	theme := Theme{
		Muted: dim, Faint: dim, Strong: bold,
		Emphasis: Style(plain.Italic(true).String()), Strike: Style(plain.Strikethrough(true).String()),
		Accent: bold, Title: bold, Link: underline, Key: bold, Match: bold + underline,
		Warning: bold, Failure: bold, Border: dim, FocusBorder: bold,
		Selected: reverse, Resting: bold, Active: reverse + bold, Cursor: reverse,
		Glyphs: unicodeGlyphs(), Colour: !options.NoColour, ASCII: options.ASCII,
	}
	if options.ASCII {
		theme.Glyphs = asciiGlyphs()
	}
	if options.NoColour {
		return theme
	}

	p := options.palette()
	theme.Muted, theme.Faint = ink(p.muted), ink(p.faint)
	theme.Accent, theme.Title = ink(p.accent), ink(p.accent)+bold
	theme.Link, theme.Code = ink(p.blue)+underline, ink(p.orange)
	theme.Key, theme.Match = ink(p.accent)+bold, ink(p.yellow)+bold+underline
	theme.Success, theme.Warning, theme.Failure, theme.Info = ink(p.green), ink(p.yellow), ink(p.red), ink(p.blue)
	theme.Client, theme.Server = ink(p.blue), ink(p.cyan)
	theme.Border, theme.FocusBorder = ink(p.border), ink(p.accent)
	theme.Selected, theme.Resting = paper(p.selected), paper(p.resting)
	theme.Active = paper(p.accent) + ink(p.onAccent) + bold
	theme.JSONName, theme.JSONString = ink(p.blue), ink(p.green)
	theme.JSONNumber, theme.JSONLiteral = ink(p.orange), ink(p.accent)
	return theme
}

func ink(colour uint32) Style   { return Style(ansi.Style{}.ForegroundColor(rgb(colour)).String()) }
func paper(colour uint32) Style { return Style(ansi.Style{}.BackgroundColor(rgb(colour)).String()) }

func rgb(colour uint32) ansi.RGBColor {
	return ansi.RGBColor{R: uint8(colour >> 16), G: uint8(colour >> 8), B: uint8(colour)}
}
