// Package share is the dialog that previews a redacted bug report or a scenario, and saves or copies it.
package share

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/session/report"
	"mcploupe/session/scenario/export"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
	"mcploupe/views/pager"
	"mcploupe/views/pane"
)

// previewSize is how much of a recording is shown.
const previewSize = 4 << 20

// Options say what there is to share besides the whole session.
type Options struct {
	// Call is the selected call, if any, and Filter the traffic's filter.
	Call    *session.Call
	Filter  string
	Version string
	// Parts are offered before the whole session. AsScenario starts with that form.
	Parts      []Part
	AsScenario bool
}

// Part is some calls of the session that each stand alone.
type Part struct {
	Label string
	// Frames choose the calls of a report, and Trials those of a scenario.
	Frames []protocol.Seq
	Trials *export.Trials
	// NoScenario says why they make none, if so.
	NoScenario string
}

// scope is a part of the session. With neither frames nor a filter it is all.
type scope struct {
	Part
	filter string
}

// Dialog implements views.Dialog.
type Dialog struct {
	workspace *pane.Workspace
	theme     *views.Theme
	version   string
	scopes    []scope
	scope     int
	form      form
	extra     []string
	path      string

	pager *pager.Pager
	// draft is nil while one is being made, which stop ends.
	draft  *draft
	stop   context.CancelFunc
	closed bool
	// listed is how many suspects were last drawn, each with its key.
	listed int
	// targets are what was last drawn that a click chooses.
	targets []target
}

type target struct {
	place  views.Rect
	choose func() tea.Cmd
}

// Open opens the dialog on the first of the Parts or else on the whole session, as a scenario if any value is marked for one.
func Open(workspace *pane.Workspace, options Options) tea.Cmd {
	d := &Dialog{
		workspace: workspace, theme: workspace.Theme, version: options.Version, pager: pager.New(workspace.Theme),
		stop: func() {},
	}
	for _, part := range append(slices.Clip(options.Parts), Part{Label: "the whole session"}) {
		d.scopes = append(d.scopes, scope{Part: part})
	}
	if options.Call != nil {
		call := options.Call.Root()
		name := call.Name
		if name == "" {
			name = call.Method
		}
		d.scopes = append(d.scopes, scope{Part: Part{Label: "only " + views.Clip(d.theme, text.Preview(name, 24), 24), Frames: []protocol.Seq{call.Request}}})
	}
	if options.Filter != "" {
		d.scopes = append(d.scopes, scope{Part: Part{Label: "the filtered calls"}, filter: options.Filter})
	}
	if options.AsScenario || len(workspace.State.Marks) > 0 && options.Parts == nil {
		d.form = asScenario
	}
	d.pager.SetFocused(true)
	return tea.Batch(views.Open(d), d.prepare())
}

func (d *Dialog) prepare() tea.Cmd {
	d.stop()
	ctx, stop := context.WithCancel(d.workspace.Context)
	d.draft, d.stop = nil, stop
	s, chosen, as := d.workspace.Session, d.scopes[d.scope], d.form
	options := report.Options{Version: d.version, Redact: redact.Options{Known: d.workspace.Secrets, Extra: slices.Clone(d.extra)}}
	return views.Async(func() *draft {
		made := &draft{}
		made.err = made.fill(ctx, s, chosen, options, as)
		return made
	}, func(made *draft) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		d.draft = made
		return d.pager.Show(&pager.Text{Bytes: made.text, Exact: as != asMarkdown})
	})
}

func (d *draft) fill(ctx context.Context, s *session.Session, chosen scope, options report.Options, as form) (err error) {
	s.Sync()
	options.Chosen = chosen.Frames
	if chosen.filter != "" {
		if options.Chosen, err = report.Matching(ctx, s, chosen.filter); err != nil {
			return err
		}
	}
	options.Redact.Home, _ = os.UserHomeDir()
	if as == asScenario {
		err = d.fillScenario(ctx, s, options, chosen.Part)
	} else {
		err = d.fillReport(ctx, s, options, as)
	}
	d.suspects = d.tally.Suspects()
	return err
}

// Title implements views.Dialog.
func (d *Dialog) Title() string { return "Share a bug report or a test" }

// Size implements views.Dialog.
func (d *Dialog) Size(maxWidth, maxHeight int) (width, height int) {
	const widest = 140
	return min(maxWidth, widest), maxHeight
}

// Closed implements views.Dialog.
func (d *Dialog) Closed() bool { return d.closed }

// Typing implements views.Widget.
func (d *Dialog) Typing() bool { return d.pager.Typing() }

// Update implements views.Widget.
func (d *Dialog) Update(msg tea.Msg) tea.Cmd {
	if _, clicked := msg.(views.Click); clicked {
		for _, target := range d.targets {
			if _, hit := target.place.Hit(msg); hit {
				return target.choose()
			}
		}
		return nil
	}
	return d.pager.Update(msg)
}

// Actions implements views.Widget.
func (d *Dialog) Actions() []views.Action {
	if d.Typing() {
		return d.pager.Actions()
	}
	notReady := views.Unless(d.draft != nil, "The preview is still being made")
	notWhole := notReady
	if d.draft != nil && d.draft.err != nil {
		notReady, notWhole = d.draft.err.Error(), d.draft.err.Error()
	} else if d.draft != nil && d.draft.cut {
		notWhole = "It is too large for the clipboard: save it, or copy it as Markdown"
	}
	copying := pager.CopyAction("the "+d.form.noun(), func() []byte { return d.draft.text })
	copying.Unavailable = notWhole
	own := []views.Action{
		{Keys: views.Keys("enter"), Label: "Save the file", Hint: "save", Unavailable: notReady, Run: d.askPath},
		copying,
		{Keys: views.Keys("f"), Label: "Switch between a recording, Markdown and a scenario", Hint: "form", Run: func() tea.Cmd { return d.setForm((d.form + 1) % formCount) }},
		{
			Keys: views.Keys("tab"), Label: "Choose what to share", Hint: "what",
			Unavailable: views.Unless(len(d.scopes) > 1, "To share less, first select a call or set a filter in Traffic"),
			Run:         func() tea.Cmd { return d.setScope((d.scope + 1) % len(d.scopes)) },
		},
		{Keys: views.Keys("m"), Label: "Mask something more", Hint: "mask", Run: d.askExtra},
	}
	return slices.Concat(own, d.suspectActions(), d.pager.Actions(), []views.Action{views.Close("close", d.close)})
}

func (d *Dialog) setForm(as form) tea.Cmd {
	d.form, d.path = as, ""
	return d.prepare()
}

func (d *Dialog) mask(rule string) tea.Cmd {
	d.extra = append(d.extra, rule)
	return d.prepare()
}

func (d *Dialog) setScope(index int) tea.Cmd {
	d.scope = index
	return d.prepare()
}

func (d *Dialog) close() {
	d.stop()
	d.closed = true
}

func (d *Dialog) askExtra() tea.Cmd {
	return views.Open(dialog.NewPrompt(d.theme, dialog.PromptOptions{
		Title: "Mask something more", Body: "A text, key:NAME for the values of a member, or re:REGEXP.",
		Submit: func(rule string) (tea.Cmd, error) {
			if _, err := redact.New(redact.Options{Extra: []string{rule}}); err != nil {
				return nil, err
			}
			return d.mask(rule), nil
		},
	}))
}

func (d *Dialog) askPath() tea.Cmd {
	if d.path == "" {
		d.path = d.form.defaultPath()
	}
	ctx, save, as := d.workspace.Context, d.draft.save, d.form
	return views.Open(dialog.NewPrompt(d.theme, dialog.PromptOptions{
		Title: "Save the " + as.noun(), Body: "A file that exists is never replaced.", Value: d.path,
		Leave: func(typed string) { d.path = typed },
		Work: func(path string) (tea.Cmd, error) {
			if path = strings.TrimSpace(path); path == "" || formOf(path) != as {
				return nil, errors.New("give a name that ends in " + as.extension())
			}
			path, err := input.ExpandHome(path)
			if err == nil {
				err = save(ctx, path)
			}
			if err != nil {
				return nil, err
			}
			return views.Send(views.Apply(func() tea.Cmd {
				d.close()
				return views.Say("Saved the " + as.noun() + " as " + path)
			})), nil
		},
	}))
}

// View implements views.Widget.
func (d *Dialog) View(width, height int) []string {
	t := d.theme
	var scopes []string
	for _, s := range d.scopes {
		scopes = append(scopes, s.Label)
	}
	d.targets = nil
	head := []string{
		d.choice(0, "What", scopes, d.scope, d.setScope),
		d.choice(1, "Form", formLabels[:], int(d.form), func(index int) tea.Cmd { return d.setForm(form(index)) }),
	}
	title := "Preview: read it before you send it"
	if d.draft != nil && d.draft.err == nil {
		if head = append(head, pane.Hang(t.Success, t.Muted.Render(" Goes  "), d.draft.summary, width)...); d.draft.cut {
			title = "Preview of the first " + text.Size(previewSize)
		}
		if count := len(d.draft.warnings); count > 0 {
			head = append(head, t.Muted.Render(" Mind  ")+t.Warning.Render(views.Clip(t, text.Count(count, "note")+" at the top of the file", width-7)))
		}
		head = append(head, d.suspectLines(len(head), width, height)...)
	} else {
		head = append(head, "")
	}
	head = append(head, views.Box{Title: title, Status: d.pager.Status()}.Divider(t, width))
	switch rest := max(height-len(head), 0); {
	case d.draft == nil:
		head = append(head, views.Empty(t, "Looking for secrets"+t.Ellipsis, width, rest)...)
	case d.draft.err != nil:
		head = append(head, views.Empty(t, text.Safe(d.draft.err.Error()), width, rest)...)
	default:
		head = append(head, d.pager.View(width, rest)...)
	}
	return views.Fill(t, head, width, height)
}

// choice draws options in a row, with the current one in brackets, and makes each a target.
func (d *Dialog) choice(row int, label string, options []string, current int, choose func(index int) tea.Cmd) string {
	line := d.theme.Muted.Render(" " + label)
	for i, option := range options {
		cell := d.theme.Muted.Render(" " + option + " ")
		if i == current {
			cell = d.theme.Strong.Render("[" + option + "]")
		}
		place := views.Rect{X: views.Width(line) + 1, Y: row, Width: views.Width(cell), Height: 1}
		d.targets = append(d.targets, target{place, func() tea.Cmd { return choose(i) }})
		line += " " + cell
	}
	return line
}
