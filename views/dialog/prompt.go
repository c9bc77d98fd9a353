package dialog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/input"
)

// PromptOptions describe a Prompt.
type PromptOptions struct {
	Title, Body        string
	Value, Placeholder string
	// Verb says in the footer what enter does, as in "save". The default is "submit".
	Verb   string
	Masked bool
	// Multiline asks for prose, which may have several lines.
	Multiline bool
	// Suggest, if set, returns the ways to continue a value. Each starts with that value.
	Suggest func(value string) []string
	// Submit runs on the UI loop. With an error, which is shown under the text, the dialog stays open and the command is dropped.
	Submit func(value string) (tea.Cmd, error)
	// Work, if set in place of Submit, is the same but runs off the UI loop.
	Work func(value string) (tea.Cmd, error)
	// Leave, if set, gets what was typed when esc closes the dialog, to offer as Value next time.
	Leave func(value string)
}

// Prompt asks for text.
type Prompt struct {
	frame
	options PromptOptions
	// box is either line or prose.
	box interface {
		Value() string
		SetValue(string)
		Update(tea.Msg) bool
	}
	line  input.Field
	prose input.Text
	// place is where the box was last drawn.
	place   views.Rect
	problem string
	busy    bool
}

// NewPrompt returns a prompt with the cursor after its Value.
func NewPrompt(theme *views.Theme, options PromptOptions) *Prompt {
	p := &Prompt{
		frame: frame{theme: theme, title: options.Title}, options: options,
		line:  input.Field{Placeholder: options.Placeholder, Masked: options.Masked, Suggest: options.Suggest},
		prose: input.Text{Placeholder: options.Placeholder},
	}
	p.box = &p.line
	if options.Multiline {
		p.box = &p.prose
	}
	p.box.SetValue(options.Value)
	return p
}

// Size implements views.Dialog.
func (p *Prompt) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(proseWidth, maxWidth)
	return width, min(len(paragraph(views.Style{}, p.options.Body, width))+p.boxHeight(width)+len(p.remarks(width)), maxHeight)
}

// Typing implements views.Widget.
func (p *Prompt) Typing() bool { return true }

// Actions implements views.Widget.
func (p *Prompt) Actions() []views.Action {
	actions := []views.Action{
		{Keys: views.Keys("enter"), Label: "Submit", Hint: cmp.Or(p.options.Verb, "submit"), Unavailable: views.Unless(!p.busy, "Still working"), Run: p.submit},
		views.Close("back", p.leave),
	}
	if p.options.Multiline {
		return append(actions, p.prose.Actions(p.edited)...)
	}
	return slices.Concat(actions, p.line.SuggestionActions(views.Do(p.edited)), p.line.UndoActions(p.edited))
}

func (p *Prompt) edited() { p.problem = "" }

func (p *Prompt) leave() {
	p.closed = true
	if p.options.Leave != nil {
		p.options.Leave(p.box.Value())
	}
}

func (p *Prompt) submit() tea.Cmd {
	value, work := p.box.Value(), p.options.Work
	if work == nil {
		return p.finish(p.options.Submit(value))
	}
	p.busy = true
	var cmd tea.Cmd
	return views.Async(func() (err error) {
		cmd, err = work(value)
		return err
	}, func(err error) tea.Cmd { return p.finish(cmd, err) })
}

// finish takes what Submit or Work returned.
func (p *Prompt) finish(cmd tea.Cmd, err error) tea.Cmd {
	p.busy = false
	switch {
	case err == nil:
		p.closed = true
		return cmd
	case p.closed:
		return views.Warn(err.Error())
	default:
		p.problem = err.Error()
		return nil
	}
}

// Update implements views.Widget.
func (p *Prompt) Update(msg tea.Msg) tea.Cmd {
	switch msg.(type) {
	case views.Click, views.Wheel:
		if inside, hit := p.place.Hit(msg); hit {
			p.box.Update(inside)
		}
	default:
		if p.box.Update(msg) {
			p.edited()
		}
	}
	return nil
}

// boxMargins is the room that the pointer and the margins take from the box.
const boxMargins = 4

func (p *Prompt) boxHeight(width int) int {
	const fewestRows, mostRows = 3, 10
	if !p.options.Multiline {
		return 1
	}
	return max(p.prose.Height(width-boxMargins, mostRows), fewestRows)
}

// View implements views.Widget.
func (p *Prompt) View(width, height int) []string {
	theme, remarks := p.theme, p.remarks(width)
	rows := max(min(p.boxHeight(width), height-len(remarks)), 1)
	p.place = views.Rect{X: boxMargins - 1, Y: max(height-rows-len(remarks), 0), Width: max(width-boxMargins, 0), Height: rows}
	var box []string
	if p.options.Multiline {
		box = p.prose.View(theme, p.place.Width, rows, true)
	} else {
		box = []string{p.line.View(theme, p.place.Width, true)}
	}
	body := views.ClipLines(theme, paragraph(theme.Muted, p.options.Body, width), width, p.place.Y)
	return views.Fill(theme, slices.Concat(
		views.Fill(theme, body, width, p.place.Y), views.Lead(" "+theme.Accent.Render(theme.Pointer)+" ", box), remarks), width, height)
}

// remarks returns the lines under the box, of which there is at least one.
func (p *Prompt) remarks(width int) []string {
	theme := p.theme
	switch {
	case p.problem != "":
		return paragraph(theme.Failure, theme.Cross+" "+p.problem, width)
	case p.options.Masked && strings.ContainsFunc(p.box.Value(), unicode.IsControl):
		return paragraph(theme.Warning, theme.Alert+" It holds a line break or control character, which is kept.", width)
	}
	return []string{views.Spaces(boxMargins-1) + p.line.Suggestions(theme, width-boxMargins)}
}
