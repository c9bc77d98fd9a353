// Package picker is the dialog in which the user chooses what to inspect.
package picker

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/views"
	"mcploupe/views/dialog"
)

// Entry is something that can be inspected. All its text is untrusted.
type Entry struct {
	// Source says where it comes from, as in "Cursor" or "recent".
	Name, Source string
	// Summary is its command, URL or file, in full. Details are further lines, such as its directory.
	Summary string
	Details []string
	// Named means that Name was given to it, and is not the text of a command, URL or file.
	Named bool
	// Live marks a session that is going on now.
	Live bool
	// Problem says why it cannot be opened.
	Problem string
	// Questions are asked in turn before it is opened.
	Questions []Question
	// Open runs off the UI loop, and returns the message that shows the entry.
	Open func(answers map[string]string) (tea.Msg, error)
}

// Question is a value that an entry needs.
type Question struct {
	ID, Prompt, Default string
	Secret              bool
	// Options, if there are any, are the answers to choose from.
	Options []string
}

// Targets supplies the entries.
type Targets interface {
	// List runs off the UI loop. It starts nothing.
	List() []Entry
	// Typed returns the entry for a command, URL or file that the user typed. It does no I/O.
	Typed(text string) Entry
}

// Picker implements views.Dialog.
type Picker struct {
	theme   *views.Theme
	targets Targets
	// first means that there is nothing behind it to go back to.
	first bool

	finder  dialog.Finder
	entries []Entry
	rows    []row
	// loads counts the listings, of which only the latest is shown.
	loads   int
	listed  bool
	opening bool
	closed  bool
	// problem is why the last choice failed.
	problem string
}

type row struct {
	Entry
	// letters are the offsets in the name that matched.
	letters []int
}

// New returns an empty picker, which Load fills.
func New(theme *views.Theme, targets Targets, first bool) *Picker {
	p := &Picker{theme: theme, targets: targets, first: first}
	p.finder.Query.Placeholder = "find a server, or type a command, URL or file"
	p.finder.Cursor.Moved = views.Do(func() { p.problem = "" })
	return p
}

// Load lists the entries, keeping the query and the cursor's entry.
func (p *Picker) Load() tea.Cmd {
	p.loads++
	load := p.loads
	return views.Async(p.targets.List, func(entries []Entry) tea.Cmd {
		if load != p.loads {
			return nil
		}
		before, had := p.selected()
		// Until the user has chosen something, the cursor stays on top, where a new tap appears.
		chosen := p.finder.Cursor.Index > 0 || p.finder.Query.Value() != ""
		wasListed := p.listed && chosen
		p.entries, p.listed = entries, true
		p.filter()
		if had && wasListed {
			p.finder.Cursor.Index = max(slices.IndexFunc(p.rows, func(r row) bool {
				return r.Name == before.Name && r.Summary == before.Summary && r.Source == before.Source
			}), 0)
		}
		return nil
	})
}

// filter lists what the query finds. Enter runs the query as it was typed, unless it names an entry.
func (p *Picker) filter() {
	query := strings.TrimSpace(p.finder.Query.Value())
	label := func(i int) string { return p.entries[i].Name + " " + p.entries[i].Source }
	// Anything but a plain word is a whole command, URL or path, and no part of a name.
	word := query != "" && !strings.ContainsAny(query, " \t/\\.=")
	var exact, partial, typed, others []row
	for _, match := range dialog.Filter(query, len(p.entries), label) {
		entry := p.entries[match.Index]
		found := row{entry, slices.DeleteFunc(match.Letters, func(at int) bool { return at >= len(entry.Name) })}
		switch {
		case entry.Named && entry.Name == query:
			exact = append(exact, found)
		case entry.Named && word && strings.Contains(strings.ToLower(entry.Name), strings.ToLower(query)):
			partial = append(partial, found)
		default:
			others = append(others, found)
		}
	}
	if query != "" {
		typed = []row{{Entry: p.targets.Typed(query)}}
	}
	p.rows, p.finder.Cursor.Index, p.problem = slices.Concat(exact, partial, typed, others), 0, ""
}

func (p *Picker) selected() (Entry, bool) {
	if p.finder.Cursor.Index >= len(p.rows) {
		return Entry{}, false
	}
	return p.rows[p.finder.Cursor.Index].Entry, true
}

// Title implements views.Dialog.
func (p *Picker) Title() string { return "What do you want to inspect?" }

// Closed implements views.Dialog.
func (p *Picker) Closed() bool { return p.closed }

// Typing implements views.Widget.
func (p *Picker) Typing() bool { return true }

// Actions implements views.Widget.
func (p *Picker) Actions() []views.Action {
	leave := views.Close("back", func() { p.closed = true })
	if p.first {
		leave = views.Action{Keys: views.Keys("ctrl+q"), Label: "Quit", Hint: "quit", Run: func() tea.Cmd { return tea.Quit }}
	}
	return append([]views.Action{p.openAction(), leave}, p.finder.Cursor.ActionsWhileTyping(len(p.rows))...)
}

func (p *Picker) openAction() views.Action {
	entry, found := p.selected()
	open := views.Action{
		Keys: views.Keys("enter"), Label: "Open the selected entry", Hint: "open", Unavailable: entry.Problem,
		Run: func() tea.Cmd {
			return ask(p.theme, entry, map[string]string{}, entry.Questions, func(answers map[string]string) tea.Cmd { return p.open(entry, answers) })
		},
	}
	if !found || !p.listed || p.opening {
		open.Unavailable = "Not ready yet"
	}
	return open
}

// Update implements views.Widget. A click opens only the selected entry, whose command is on screen.
func (p *Picker) Update(msg tea.Msg) tea.Cmd {
	if row, clicked := p.finder.RowAt(msg); clicked && row == p.finder.Cursor.Index {
		return p.openAction().Perform()
	}
	return p.finder.Update(msg, p.filter)
}

// ask puts an entry's remaining questions, and then opens it.
func ask(theme *views.Theme, entry Entry, answers map[string]string, remaining []Question, open func(map[string]string) tea.Cmd) tea.Cmd {
	if len(remaining) == 0 {
		return open(answers)
	}
	question := remaining[0]
	answer := func(value string) tea.Cmd {
		answers[question.ID] = value
		return ask(theme, entry, answers, remaining[1:], open)
	}
	if len(question.Options) == 0 {
		return views.Open(dialog.NewPrompt(theme, dialog.PromptOptions{
			Title: entry.Name, Body: question.Prompt, Value: question.Default, Masked: question.Secret,
			Submit: func(value string) (tea.Cmd, error) { return answer(value), nil },
		}))
	}
	items := make([]dialog.Item, len(question.Options))
	for i, option := range question.Options {
		items[i].Label = option
	}
	return views.Open(dialog.NewChoose(theme, dialog.ChooseOptions{
		Title: question.Prompt, Items: items, Selected: slices.Index(question.Options, question.Default),
		Pick: func(index int) tea.Cmd { return answer(question.Options[index]) },
	}))
}

func (p *Picker) open(entry Entry, answers map[string]string) tea.Cmd {
	type opened struct {
		show tea.Msg
		err  error
	}
	p.opening, p.problem = true, ""
	return views.Async(func() (result opened) {
		result.show, result.err = entry.Open(answers)
		return result
	}, func(result opened) tea.Cmd {
		if result.err != nil {
			p.opening, p.problem = false, result.err.Error()
			return nil
		}
		return views.Send(result.show)
	})
}
