// Package jsonview shows any bytes, JSON above all, exactly as they are: as a
// tree to fold, search and query, or raw.
package jsonview

import (
	"context"
	"errors"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/protocol"
	"mcploupe/session/jq"
	"mcploupe/views"
	"mcploupe/views/input"
	"mcploupe/views/pager"
)

// AtOnce is the most bytes that are indexed on the UI loop.
const AtOnce = 128 << 10

// Viewer is a views.Widget for one value.
type Viewer struct {
	theme *views.Theme
	pager *pager.Pager
	data  []byte
	// Once data is indexed, one of tree and syntax is set.
	tree    *Tree
	syntax  *protocol.SyntaxError
	loads   int
	raw     bool
	pointer string
	query   query
}

// query is the state of the jq line.
type query struct {
	line    input.Field
	typing  bool
	problem string
	// cancel is set while a query runs.
	cancel context.CancelFunc
	// output, if set, is shown in place of the value.
	output  *Tree
	source  string
	results int
}

// New returns an empty viewer.
func New(theme *views.Theme) *Viewer { return &Viewer{theme: theme, pager: pager.New(theme)} }

// Load shows data, which must not change afterwards. The raw mode and a search carry over; a query's text is kept.
func (v *Viewer) Load(data []byte) tea.Cmd {
	v.stopQuery()
	v.loads++
	v.data, v.tree, v.syntax, v.pointer, v.query.output = data, nil, nil, "", nil
	type indexed struct {
		tree *Tree
		err  error
	}
	load := v.loads
	work := func() indexed {
		tree, err := NewTree(data)
		return indexed{tree, err}
	}
	done := func(result indexed) tea.Cmd {
		if load != v.loads {
			return nil
		}
		v.tree = result.tree
		v.syntax, _ = errors.AsType[*protocol.SyntaxError](result.err)
		return v.show()
	}
	if len(data) <= AtOnce {
		return done(work())
	}
	return tea.Batch(v.show(), views.Async(work, done))
}

// show gives the pager what the state calls for. Until a large value is indexed, that is its bytes.
func (v *Viewer) show() tea.Cmd {
	tree, data := v.tree, v.data
	if output := v.query.output; output != nil {
		tree, data = output, output.data
	}
	switch {
	case len(data) == 0:
		return v.pager.Show()
	case tree == nil || v.raw:
		return v.pager.Show(&pager.Text{Bytes: data, Exact: v.raw || v.syntax == nil})
	}
	cmd := v.pager.Show(tree)
	if v.pointer != "" && tree == v.tree {
		v.pager.Jump(0, tree.pointed(v.pointer))
		v.pointer = ""
	}
	return cmd
}

// Reveal puts the cursor on a JSON Pointer, or on as much of it as exists. If the tree is not in view, that waits until it is.
func (v *Viewer) Reveal(pointer string) {
	v.pointer = pointer
	if v.tree != nil && !v.raw && v.query.output == nil {
		v.pager.Jump(0, v.tree.pointed(pointer))
		v.pointer = ""
	}
}

// SetFocused says whether keys come here, which the cursor shows.
func (v *Viewer) SetFocused(focused bool) { v.pager.SetFocused(focused) }

// Extent returns the part in view.
func (v *Viewer) Extent() views.Extent { return v.pager.Extent() }

// Status returns the styled state of the search, the mode and the cursor's path, for the owner's box.
func (v *Viewer) Status() string {
	const longestPath = 48
	var mode, path string
	if v.raw {
		mode = "raw"
	} else if len(v.data) > 0 && v.tree == nil && v.syntax == nil {
		mode = "indexing" + v.theme.Ellipsis
	}
	if _, current := v.pager.Current(); current != nil {
		if at, ok := current.(row); ok && (at.node.parent != nil || at.inner != nil) {
			path = at.path()
			path = text.Safe(strings.ToValidUTF8(path[max(len(path)-4*longestPath, 0):], ""))
		}
	}
	if over := views.Width(path) - longestPath; over > 0 {
		path = ansi.TruncateLeft(path, over, v.theme.Ellipsis)
	}
	return views.Join(v.theme, v.pager.Status(), v.theme.Accent.Render(mode), v.theme.Muted.Render(path))
}

// Typing implements views.Widget.
func (v *Viewer) Typing() bool { return v.query.typing || v.pager.Typing() }

// Actions implements views.Widget.
func (v *Viewer) Actions() []views.Action {
	q := &v.query
	if q.typing {
		return []views.Action{
			{Keys: views.Keys("enter"), Label: "Run the query", Hint: "run", Run: v.runQuery},
			{Keys: views.Keys("esc"), Label: "Cancel the query", Hint: "cancel", Run: views.Do(v.stopQuery)},
		}
	}
	actions := v.pager.Actions()
	if v.pager.Typing() || len(v.data) == 0 {
		return actions
	}
	raw := views.Action{Keys: views.Keys("w"), Label: "Show the raw bytes", Hint: "raw", Run: func() tea.Cmd {
		v.raw = !v.raw
		return v.show()
	}}
	if v.raw {
		raw.Label, raw.Hint = "Leave the raw bytes", "formatted"
	}
	actions = append(actions, raw, views.Action{
		Keys: views.Keys("|", "."), Label: "Query with jq", Hint: "jq",
		Unavailable: views.Unless(v.syntax == nil, "This is not JSON, so jq cannot read it"),
		Run:         views.Do(func() { q.typing = true }),
	})
	if q.output != nil {
		actions = append(actions, views.Action{Keys: views.Keys("esc"), Label: "Leave the query's output", Hint: "whole value", Run: v.leaveOutput})
	}
	return actions
}

func (v *Viewer) leaveOutput() tea.Cmd {
	v.query.output = nil
	return v.show()
}

func (v *Viewer) stopQuery() {
	if v.query.cancel != nil {
		v.query.cancel()
	}
	v.query.typing, v.query.problem, v.query.cancel = false, "", nil
}

func (v *Viewer) runQuery() tea.Cmd {
	q := &v.query
	v.stopQuery()
	source, data := strings.TrimSpace(q.line.Value()), v.data
	if source == "" {
		return v.leaveOutput()
	}
	ctx, cancel := context.WithCancel(context.Background())
	q.typing, q.cancel = true, cancel
	type answer struct {
		tree    *Tree
		results int
		err     error
	}
	return views.Async(func() (a answer) {
		var output []byte
		if output, a.results, a.err = jq.Run(ctx, source, data); a.err == nil {
			a.tree, a.err = NewTree(output)
		}
		return a
	}, func(a answer) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		v.stopQuery()
		if a.err != nil {
			q.typing, q.problem = true, a.err.Error()
			return nil
		}
		q.output, q.source, q.results = a.tree, source, a.results
		return v.show()
	})
}

// Update implements views.Widget.
func (v *Viewer) Update(msg tea.Msg) tea.Cmd {
	switch mouse := msg.(type) {
	case views.Click:
		mouse.Y -= len(v.banner(v.pager.Layout().Width + 1))
		return v.pager.Update(mouse)
	case tea.KeyPressMsg, tea.PasteMsg:
		if v.query.typing {
			if v.query.line.Update(msg) {
				v.query.problem = ""
			}
			return nil
		}
	}
	return v.pager.Update(msg)
}

// View implements views.Widget.
func (v *Viewer) View(width, height int) []string {
	if len(v.data) == 0 {
		return views.Fill(v.theme, nil, width, height)
	}
	above, below := v.banner(width), v.queryLines(width)
	body := v.pager.View(width, max(height-len(above)-len(below), 0))
	if len(above)+len(below) == 0 {
		return body
	}
	return views.Fill(v.theme, append(append(above, body...), below...), width, height)
}

// banner says why what is below is not the value as a tree.
func (v *Viewer) banner(width int) []string {
	theme, q := v.theme, &v.query
	switch {
	case q.output != nil:
		label := " " + theme.Key.Render("jq") + " " + text.Preview(q.source, width)
		return []string{views.Spread(theme, label, theme.Muted.Render(text.Count(q.results, "result"))+" ", width)}
	case v.syntax != nil:
		return views.Wrap(theme.Warning, " "+theme.Alert+" Not JSON at "+text.Safe(v.syntax.Error()), width)
	}
	return nil
}

func (v *Viewer) queryLines(width int) []string {
	theme, q := v.theme, &v.query
	if !q.typing {
		return nil
	}
	var lines []string
	if q.problem != "" {
		lines = views.Wrap(theme.Failure, " "+theme.Cross+" "+text.Preview(q.problem, width/2), width)
	}
	var note string
	if q.cancel != nil {
		note = theme.Muted.Render("running" + theme.Ellipsis)
	}
	q.line.Placeholder = "a query, such as .items[] | .name"
	return append(lines, pager.Bar(theme, "jq", &q.line, note, width))
}
