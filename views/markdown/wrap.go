package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

// span is safe text in one style.
type span struct {
	text  string
	style views.Style
}

// wrap fills lines with words. A line feed starts a line, and the spaces after it indent all of that line.
func wrap(spans []span, width int) []string {
	f := filler{width: width}
	for _, s := range spans {
		if indent, isBreak := strings.CutPrefix(s.text, "\n"); isBreak {
			f.placeWord()
			f.indent = min(len(indent), width/3)
			f.endLine()
			continue
		}
		for i, piece := range strings.Split(s.text, " ") {
			if i > 0 {
				f.placeWord()
				f.gap.text, f.gap.style = f.gap.text+" ", s.style
			}
			if piece != "" {
				f.word = append(f.word, span{piece, s.style})
			}
		}
	}
	f.placeWord()
	f.endLine()
	return f.lines
}

type filler struct {
	width, indent, used int
	lines               []string
	line                strings.Builder
	open                views.Style
	run                 strings.Builder
	gap                 span
	word                []span
}

func (f *filler) placeWord() {
	if len(f.word) == 0 {
		return
	}
	cells := 0
	for _, piece := range f.word {
		cells += views.Width(piece.text)
	}
	if f.used > f.indent {
		if f.used+len(f.gap.text)+cells > f.width {
			f.endLine()
		} else {
			f.write(f.gap, len(f.gap.text))
		}
	}
	for _, piece := range f.word {
		for rest := piece.text; rest != ""; {
			cluster, cells := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			if f.used+cells > f.width && f.used > f.indent {
				f.endLine()
			}
			f.write(span{cluster, piece.style}, cells)
			rest = rest[len(cluster):]
		}
	}
	f.word, f.gap = f.word[:0], span{}
}

func (f *filler) write(s span, cells int) {
	if s.style.Render("x") != f.open.Render("x") {
		f.endRun()
		f.open = s.style
	}
	f.run.WriteString(s.text)
	f.used += cells
}

func (f *filler) endRun() {
	f.line.WriteString(f.open.Render(f.run.String()))
	f.run.Reset()
}

func (f *filler) endLine() {
	f.endRun()
	f.lines = append(f.lines, f.line.String())
	f.line.Reset()
	f.line.WriteString(views.Spaces(f.indent))
	f.used, f.gap = f.indent, span{}
}

// verbatim breaks safe text at the edge, keeping every space.
func verbatim(style views.Style, text string, width int) []string {
	lines := views.Break(text, width)
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}
