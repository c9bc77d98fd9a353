package markdown

import (
	"fmt"
	"strings"

	glamour "charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"

	"mcploupe/views"
)

// styleConfig gives Glamour a theme's colours and symbols.
func styleConfig(theme *views.Theme, width int) glamour.StyleConfig {
	heading := func(level int, style views.Style) glamour.StyleBlock {
		block := glamour.StyleBlock{StylePrimitive: primitive(style)}
		block.Prefix, block.BlockSuffix = theme.Faint.Render(strings.Repeat("#", level))+" ", "\n"
		return block
	}
	bullet := theme.Accent.Render(theme.Bullet) + " "
	config := glamour.StyleConfig{
		H1: heading(1, theme.Title), H2: heading(2, theme.Title), H3: heading(3, theme.Strong),
		H4: heading(4, theme.Strong), H5: heading(5, theme.Strong), H6: heading(6, theme.Strong),
		Emph: primitive(theme.Emphasis), Strong: primitive(theme.Strong), Strikethrough: primitive(theme.Strike),
		LinkText:       primitive(theme.Link),
		HorizontalRule: glamour.StylePrimitive{BlockPrefix: "\n" + theme.Faint.Render(strings.Repeat(theme.Horizontal, width)) + "\n"},
		BlockQuote:     glamour.StyleBlock{Indent: new(uint(1)), IndentToken: new(theme.Faint.Render(theme.Vertical) + " ")},
		List:           glamour.StyleList{LevelIndent: 2},
		Item:           glamour.StylePrimitive{BlockPrefix: bullet},
		Enumeration:    glamour.StylePrimitive{BlockPrefix: ". "},
		Task:           glamour.StyleTask{Ticked: bullet + theme.Success.Render("["+theme.Check+"]") + " ", Unticked: bullet + theme.Muted.Render("[ ]") + " "},
		Code:           glamour.StyleBlock{StylePrimitive: primitive(theme.Code)},
		CodeBlock:      glamour.StyleCodeBlock{StyleBlock: glamour.StyleBlock{Indent: new(uint(codeIndent))}},
		Table: glamour.StyleTable{
			RowSeparator: new(theme.Border.Render(theme.Horizontal)), ColumnSeparator: new(theme.Border.Render(theme.Vertical)),
			CenterSeparator: new(theme.Border.Render(crossing(theme))),
		},
	}
	if !theme.Colour {
		config.Code.Prefix, config.Code.Suffix = "`", "`"
		return config
	}
	config.CodeBlock.Chroma = &glamour.Chroma{
		Comment: primitive(theme.Muted), CommentPreproc: primitive(theme.Server),
		Keyword: primitive(theme.JSONLiteral), KeywordType: primitive(theme.Server),
		NameBuiltin: primitive(theme.Server), NameClass: primitive(theme.Server), NameDecorator: primitive(theme.Warning),
		NameTag: primitive(theme.JSONName), NameAttribute: primitive(theme.JSONName), NameFunction: primitive(theme.JSONName),
		LiteralNumber: primitive(theme.JSONNumber), LiteralString: primitive(theme.JSONString), LiteralStringEscape: primitive(theme.JSONNumber),
		GenericDeleted: primitive(theme.Failure), GenericInserted: primitive(theme.Success), GenericSubheading: primitive(theme.Info),
	}
	return config
}

// crossing is where a table's lines meet.
func crossing(theme *views.Theme) string {
	if theme.ASCII {
		return lipgloss.ASCIIBorder().Middle
	}
	return lipgloss.NormalBorder().Middle
}

// primitive converts a style. What it does not set is left for Glamour to inherit.
func primitive(style views.Style) glamour.StylePrimitive {
	flag := func(set bool) *bool {
		if !set {
			return nil
		}
		return &set
	}
	converted := glamour.StylePrimitive{
		Bold: flag(style.GetBold()), Italic: flag(style.GetItalic()), Underline: flag(style.GetUnderline()), CrossedOut: flag(style.GetStrikethrough()),
	}
	if colour := style.GetForeground(); colour != (lipgloss.NoColor{}) {
		r, g, b, _ := colour.RGBA()
		converted.Color = new(fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8))
	}
	return converted
}
