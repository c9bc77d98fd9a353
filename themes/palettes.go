package themes

import (
	"image/color"

	"charm.land/lipgloss/v2"
)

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
	plain := lipgloss.NewStyle()
	bold, dim, underline, reverse := Style{plain.Bold(true)}, Style{plain.Faint(true)}, Style{plain.Underline(true)}, Style{plain.Reverse(true)}
	theme := Theme{
		Muted: dim, Faint: dim, Strong: bold, Emphasis: Style{plain.Italic(true)}, Strike: Style{plain.Strikethrough(true)},
		Accent: bold, Title: bold, Link: underline, Key: bold, Match: bold.Over(underline),
		Warning: bold, Failure: bold, Border: dim, FocusBorder: bold,
		Selected: reverse, Resting: bold, Active: reverse.Over(bold), Cursor: reverse,
		Glyphs: unicodeGlyphs(), Colour: !options.NoColour, ASCII: options.ASCII, Options: options,
	}
	if options.ASCII {
		theme.Glyphs = asciiGlyphs()
	}
	if options.NoColour {
		return theme
	}

	p := options.palette()
	coloured := func(colour uint32) Style { return Style{plain.Foreground(rgb(colour))} }
	background := func(colour uint32) Style { return Style{plain.Background(rgb(colour))} }
	theme.Muted, theme.Faint = coloured(p.muted), coloured(p.faint)
	theme.Accent, theme.Title = coloured(p.accent), coloured(p.accent).Over(bold)
	theme.Link, theme.Code = coloured(p.blue).Over(underline), coloured(p.orange)
	theme.Key, theme.Match = coloured(p.accent).Over(bold), coloured(p.yellow).Over(bold).Over(underline)
	theme.Success, theme.Warning, theme.Failure, theme.Info = coloured(p.green), coloured(p.yellow), coloured(p.red), coloured(p.blue)
	theme.Client, theme.Server = coloured(p.blue), coloured(p.cyan)
	theme.Border, theme.FocusBorder = coloured(p.border), coloured(p.accent)
	theme.Selected, theme.Resting = background(p.selected), background(p.resting)
	theme.Active = coloured(p.onAccent).Over(background(p.accent)).Over(bold)
	theme.JSONName, theme.JSONString = coloured(p.blue), coloured(p.green)
	theme.JSONNumber, theme.JSONLiteral = coloured(p.orange), coloured(p.accent)
	return theme
}

func rgb(colour uint32) color.Color {
	return lipgloss.RGBColor{R: uint8(colour >> 16), G: uint8(colour >> 8), B: uint8(colour)}
}
