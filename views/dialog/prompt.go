package dialog

import (
	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/input"
)

// PromptOptions describe a Prompt.
type PromptOptions struct {
	Title, Body        string
	Value, Placeholder string
	Masked             bool
	// Submit runs on the UI loop. With an error, which is shown under the line, the dialog stays open and the command is dropped.
	Submit func(value string) (tea.Cmd, error)
	// Work, if set in place of Submit, is the same but runs off the UI loop.
	Work func(value string) (tea.Cmd, error)
	// Leave, if set, gets what was typed when esc closes the dialog, to offer as Value next time.
	Leave func(value string)
}

// Prompt asks for one line of text.
type Prompt struct {
	frame
	options PromptOptions
	line    input.Line
	problem string
	busy    bool
}

// NewPrompt returns a prompt with the cursor after its Value.
func NewPrompt(theme *views.Theme, options PromptOptions) *Prompt {
	p := &Prompt{frame: frame{theme: theme, title: options.Title}, options: options}
	p.line.Placeholder, p.line.Masked = options.Placeholder, options.Masked
	p.line.SetValue(options.Value)
	return p
}

// Size implements views.Dialog.
func (p *Prompt) Size(maxWidth, maxHeight int) (width, height int) {
	width = min(comfortable, maxWidth)
	return width, min(len(paragraph(views.Style{}, p.options.Body, width))+len(p.entry(width)), maxHeight)
}

// Typing implements views.Widget.
func (p *Prompt) Typing() bool { return true }

// Actions implements views.Widget.
func (p *Prompt) Actions() []views.Action {
	return []views.Action{
		{Keys: views.Keys("enter"), Label: "Submit", Hint: "submit", Unavailable: views.Unless(!p.busy, "Still working"), Run: p.submit},
		views.Close("back", func() {
			if p.closed = true; p.options.Leave != nil {
				p.options.Leave(p.line.Value())
			}
		}),
	}
}

func (p *Prompt) submit() tea.Cmd {
	type verdict struct {
		cmd tea.Cmd
		err error
	}
	done := func(v verdict) tea.Cmd {
		switch p.busy = false; {
		case v.err == nil:
			p.closed = true
			return v.cmd
		case p.closed:
			return views.Warn(v.err.Error())
		default:
			p.problem = v.err.Error()
			return nil
		}
	}
	value := p.line.Value()
	judge := func(with func(string) (tea.Cmd, error)) (v verdict) {
		v.cmd, v.err = with(value)
		return v
	}
	if work := p.options.Work; work != nil {
		p.busy = true
		return views.Async(func() verdict { return judge(work) }, done)
	}
	return done(judge(p.options.Submit))
}

// Update implements views.Widget.
func (p *Prompt) Update(msg tea.Msg) tea.Cmd {
	if _, isClick := msg.(views.Click); !isClick && p.line.Update(msg) {
		p.problem = ""
	}
	return nil
}

// View implements views.Widget.
func (p *Prompt) View(width, height int) []string {
	entry := p.entry(width)
	body := views.Fill(p.theme, paragraph(p.theme.Muted, p.options.Body, width), width, height-len(entry))
	return views.Fill(p.theme, append(body, entry...), width, height)
}

// entry is the line, and under it the problem or room for one.
func (p *Prompt) entry(width int) []string {
	line := " " + p.theme.Accent.Render(p.theme.Pointer) + " " + p.line.View(p.theme, max(width-4, 0), true)
	if p.problem == "" {
		return []string{line, ""}
	}
	return append([]string{line}, paragraph(p.theme.Failure, p.theme.Cross+" "+p.problem, width)...)
}
