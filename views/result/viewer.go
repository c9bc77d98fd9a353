// Package result shows the outcome of a call: rendered for reading, as JSON, or
// as its differences from the run before.
package result

import (
	"context"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// Outcome is the end of a call. Its values must not change after Load.
type Outcome struct {
	Method string
	// Result and Error are the members of the reply; one of them is set.
	Result, Error protocol.JSON
	// OutputSchema is the tool's, if it declares one.
	OutputSchema protocol.JSON
	// Previous is the result or error of the run before, for the diff mode.
	Previous protocol.JSON
	// Marks is nil if no value can be marked.
	Marks *Marks
}

func (o Outcome) value() protocol.JSON {
	if o.Error.Exists() || len(o.Result) == 0 {
		return o.Error
	}
	return o.Result
}

// Options connect a Viewer to its owner.
type Options struct {
	// OpenResource reads the resource that a link names. Without it, links do not open.
	OpenResource func(uri string) tea.Cmd
}

type mode int

const (
	rendered mode = iota
	asJSON
	asDiff
	modeCount
)

// Viewer is a views.Widget for one outcome.
type Viewer struct {
	theme   *views.Theme
	options Options
	outcome Outcome
	// chosen outlasts a Load, even one that has no diff to show.
	chosen mode
	// Each mode is prepared when it is first shown.
	started, ready [modeCount]bool
	document       *document
	pages, changes *pager.Pager
	json           *jsonview.Viewer
	// loaded is done once another outcome is loaded.
	loaded context.Context
	unload context.CancelFunc
	// unsaved is a path that was typed and then set aside.
	unsaved string
	// tabs are those that Frame last drew.
	tabs []tab
}

// New returns an empty viewer.
func New(theme *views.Theme, options Options) *Viewer {
	v := &Viewer{theme: theme, options: options, pages: pager.New(theme), changes: pager.New(theme), json: jsonview.New(theme)}
	v.loaded, v.unload = context.WithCancel(context.Background())
	return v
}

// Load shows an outcome in the current mode. The zero Outcome empties the viewer.
func (v *Viewer) Load(outcome Outcome) tea.Cmd {
	v.unload()
	v.loaded, v.unload = context.WithCancel(context.Background())
	v.pages.Marked = nil
	v.outcome, v.document, v.unsaved = outcome, nil, ""
	v.started, v.ready = [modeCount]bool{}, [modeCount]bool{}
	return tea.Batch(v.pages.Show(), v.changes.Show(), v.json.Load(nil), v.start())
}

// has reports whether there is anything to show in a mode.
func (v *Viewer) has(m mode) bool { return m != asDiff || len(v.outcome.Previous) > 0 }

func (v *Viewer) mode() mode {
	if !v.has(v.chosen) {
		return rendered
	}
	return v.chosen
}

func (v *Viewer) nextMode() mode {
	if next := (v.mode() + 1) % modeCount; v.has(next) {
		return next
	}
	return rendered
}

func (v *Viewer) choose(m mode) tea.Cmd {
	v.chosen = m
	return v.start()
}

// start prepares the current mode, unless that has been done.
func (v *Viewer) start() tea.Cmd {
	current, outcome := v.mode(), v.outcome
	if v.started[current] || len(outcome.value()) == 0 {
		return nil
	}
	v.started[current] = true
	switch current {
	case asJSON:
		v.ready[asJSON] = true
		return v.json.Load(outcome.value())
	case asDiff:
		return prepare(v.loaded, len(outcome.value())+len(outcome.Previous), func() []pager.Part {
			return diffParts(outcome.Previous, outcome.value())
		}, func(parts []pager.Part) tea.Cmd {
			v.ready[asDiff] = true
			return v.changes.Show(parts...)
		})
	default:
		return prepare(v.loaded, len(outcome.value()), func() *document { return read(outcome, v.options) }, func(d *document) tea.Cmd {
			v.document, v.ready[rendered] = d, true
			return tea.Batch(v.pages.Show(d.parts...), finish(v.loaded, d.later))
		})
	}
}

// prepare does small work at once and large work off the loop, dropping it if ctx ends first.
func prepare[T any](ctx context.Context, size int, work func() T, done func(T) tea.Cmd) tea.Cmd {
	if size <= jsonview.AtOnce {
		return done(work())
	}
	return views.Async(work, func(prepared T) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		return done(prepared)
	})
}

// finish runs slow jobs one after another, until ctx ends.
func finish(ctx context.Context, jobs []job) tea.Cmd {
	if len(jobs) == 0 || ctx.Err() != nil {
		return nil
	}
	return views.Async(jobs[0], func(apply func()) tea.Cmd {
		apply()
		return finish(ctx, jobs[1:])
	})
}

type modeWidget interface {
	views.Widget
	Extent() views.Extent
	Status() string
}

func (v *Viewer) widget() modeWidget {
	return [modeCount]modeWidget{v.pages, v.json, v.changes}[v.mode()]
}

// SetFocused says whether keys come here, which the cursor shows.
func (v *Viewer) SetFocused(focused bool) {
	v.pages.SetFocused(focused)
	v.json.SetFocused(focused)
	v.changes.SetFocused(focused)
}

// Extent returns the part in view.
func (v *Viewer) Extent() views.Extent { return v.widget().Extent() }

// Status returns the styled state of the search and, as JSON, the cursor's path, and then the outcome's size.
func (v *Viewer) Status() string {
	return views.Join(v.theme, v.widget().Status(), v.marksStatus(), v.theme.Muted.Render(text.Size(int64(len(v.outcome.value())))))
}

// Typing implements views.Widget.
func (v *Viewer) Typing() bool { return v.widget().Typing() }

// Actions implements views.Widget.
func (v *Viewer) Actions() []views.Action {
	if v.Typing() || len(v.outcome.value()) == 0 {
		return v.widget().Actions()
	}
	actions, file := v.blockActions()
	save := views.Action{Keys: views.Keys("o"), Label: "Save to a file", Run: func() tea.Cmd { return v.askWhereToSave(file) }}
	cycle := views.Action{Keys: views.Keys("v"), Label: "Switch between rendered, JSON and diff", Hint: "view", Run: func() tea.Cmd {
		return v.choose(v.nextMode())
	}}
	actions = append(append(actions, cycle, v.markAction()), v.widget().Actions()...)
	if views.IndexOfKey(actions, "y") < 0 {
		what := "the block"
		if file.whole {
			what = "the result"
		}
		actions = append(actions, pager.CopyAction(what, func() []byte { return file.data }))
	}
	return append(actions, save)
}

// blockActions returns what the block under the cursor offers, and what saving would write.
func (v *Viewer) blockActions() ([]views.Action, *payload) {
	whole := &payload{name: "result", mimeType: "application/json", data: v.outcome.value(), whole: true}
	if v.mode() != rendered || v.document == nil {
		return nil, whole
	}
	part, _ := v.pages.Current()
	switch file := v.document.payloads[part]; {
	case file == nil:
		return nil, whole
	case file.link:
		return []views.Action{{
			Keys: views.Keys("enter"), Label: "Read the linked resource", Hint: "open",
			Unavailable: views.Unless(v.options.OpenResource != nil, "Links cannot be opened from here"),
			Run:         func() tea.Cmd { return v.options.OpenResource(file.name) },
		}, pager.CopyAction("the URI", func() []byte { return []byte(file.name) })}, whole
	case file.binary != nil:
		return []views.Action{
			{Keys: views.Keys("enter"), Label: "Save the decoded data", Hint: "save", Run: func() tea.Cmd { return v.askWhereToSave(file) }},
			pager.CopyAction("the base64", func() []byte { return file.data }),
		}, file
	default:
		return nil, file
	}
}

// Update implements views.Widget.
func (v *Viewer) Update(msg tea.Msg) tea.Cmd { return v.widget().Update(msg) }

// View implements views.Widget.
func (v *Viewer) View(width, height int) []string {
	if size := len(v.outcome.value()); size > 0 && !v.ready[v.mode()] {
		return views.Empty(v.theme, "Reading "+text.Size(int64(size))+v.theme.Ellipsis, width, height)
	}
	if v.document != nil {
		// A picture and its heading fit the view.
		v.document.fitPictures(height - 1)
	}
	v.showMarks()
	return v.widget().View(width, height)
}

// Content is content blocks laid out as in a result, for showing inside something else.
type Content struct{ document *document }

// NewContent reads one block or an array of them. The command decodes images, which show once it has run.
func NewContent(blocks protocol.JSON) (*Content, tea.Cmd) {
	d := &document{passive: true, pictureRows: embeddedRows}
	d.blocks(blocks, ".")
	return &Content{d}, finish(context.Background(), d.later)
}

// Lines draws at most maxLines safe lines of at most width cells. If there is more, the last line says so.
func (c *Content) Lines(theme *views.Theme, width, maxLines int) []string {
	lines, more := pager.Head(pager.Layout{Theme: theme, Width: max(width, 1)}, maxLines, c.document.parts...)
	if more && len(lines) > 1 {
		lines[len(lines)-1] = views.Clip(theme, theme.Faint.Render(theme.Ellipsis+" more"), width)
	}
	return lines
}
