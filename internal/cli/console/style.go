package console

import (
	"bytes"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"mcploupe/themes"
	"mcploupe/views"
)

// newTheme returns a theme for a command's output. A command does not ask the terminal for its background, since the
// answer would come on stdin. So a theme that depends on it takes the terminal's own colours, which suit any background.
func newTheme(options themes.Options) *themes.Theme {
	if options.NoColour || options.Name == themes.Dark || options.Name == themes.Light {
		return new(themes.New(options))
	}
	options.NoColour = true
	theme := themes.New(options)
	theme.Success.Style = theme.Success.Foreground(lipgloss.Green)
	theme.Warning.Style = theme.Warning.Foreground(lipgloss.Yellow)
	theme.Failure.Style = theme.Failure.Foreground(lipgloss.Red)
	theme.Title.Style = theme.Title.Foreground(lipgloss.Magenta)
	theme.Code.Style = theme.Code.Foreground(lipgloss.Cyan)
	if options.Name == themes.HighContrast {
		theme.Muted, theme.Faint, theme.Border = themes.Style{}, themes.Style{}, themes.Style{}
	}
	return &theme
}

// PrintStyled prints safe text that was styled by the Theme, in the colours that the terminal has.
func (c *Console) PrintStyled(styled string) error {
	if !c.Terminal {
		return c.PrintRaw([]byte(styled))
	}
	var out bytes.Buffer
	if _, err := (&colorprofile.Writer{Forward: &out, Profile: colorprofile.Env(os.Environ())}).WriteString(styled); err != nil {
		return err
	}
	return c.PrintRaw(out.Bytes())
}

// Paragraph returns safe, perhaps styled text with each line indented and ended. At a terminal it is wrapped between words.
func (c *Console) Paragraph(indent int, styled string) string {
	const narrowest = 20
	var out strings.Builder
	width := c.Width()
	for line := range strings.Lines(styled) {
		line = strings.TrimSuffix(line, "\n")
		rest := strings.TrimLeft(line, " ")
		lead := strings.Repeat(" ", indent+len(line)-len(rest))
		rows := []string{rest}
		if room := max(width-len(lead), narrowest); width > 0 && views.Width(rest) > room {
			rows = views.WrapStyled(rest, room)
		}
		for _, row := range rows {
			if row != "" {
				out.WriteString(lead + row)
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}
