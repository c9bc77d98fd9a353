package questions

import (
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/session/answers"
	"mcploupe/views"
	"mcploupe/views/form"
	"mcploupe/views/input"
	"mcploupe/views/jsonview"
)

const (
	labelColumn = len("  text  ")
	// The text takes from fewestTextRows to mostTextRows while it has the keyboard.
	fewestTextRows, mostTextRows = 2, 10
)

// composer edits a sampling reply. The cursor stops at the text, each tool call, the model and the stop reason.
type composer struct {
	theme *views.Theme
	tools []answers.Tool
	replyParts
	// history holds the changes to the reply as a whole. Each part has its own for what is typed in it.
	history input.History[replyParts]
	// changed is called when an action has changed the reply.
	changed func()

	at      int
	focused bool
	// places are where the stops were last drawn, and editing is where the current one's box or form was.
	places  []views.Rect
	editing views.Rect
}

// replyParts are the boxes and forms of one reply.
type replyParts struct {
	text        *input.Text
	calls       []toolCall
	model, stop *input.Field
}

type toolCall struct {
	name string
	form *form.Form
}

func newComposer(theme *views.Theme, tools []answers.Tool, changed func()) *composer {
	c := &composer{theme: theme, tools: tools, changed: changed}
	c.load(answers.Reply{})
	return c
}

func (c *composer) load(reply answers.Reply) {
	c.replyParts = replyParts{text: &input.Text{}, model: &input.Field{Placeholder: answers.HumanModel}, stop: &input.Field{}}
	c.text.SetValue(reply.Text)
	c.model.SetValue(reply.Model)
	c.stop.SetValue(reply.StopReason)
	for _, call := range reply.Calls {
		c.addCall(call)
	}
	c.moveTo(min(len(c.calls), 1))
}

// remember starts a step of undo, before a change to the whole reply or to its list of calls.
func (c *composer) remember() {
	c.history.Record(c.replyParts, len(c.text.Value()), nil)
	c.calls = slices.Clone(c.calls)
	c.changed()
}

// replace loads a reply, as a step of undo.
func (c *composer) replace(reply answers.Reply) {
	c.remember()
	c.load(reply)
}

func (c *composer) swap(to replyParts) replyParts {
	back := c.replyParts
	c.replyParts = to
	c.moveTo(min(c.at, len(c.calls)))
	return back
}

func (c *composer) value() answers.Reply {
	reply := answers.Reply{Text: c.text.Value(), Model: strings.TrimSpace(c.model.Value()), StopReason: strings.TrimSpace(c.stop.Value())}
	for _, call := range c.calls {
		value, _ := call.form.Value() // showProblem keeps a call that is not JSON from being sent.
		reply.Calls = append(reply.Calls, answers.ToolCall{Name: call.name, Input: value})
	}
	return reply
}

func (c *composer) addCall(call answers.ToolCall) {
	tool, _ := answers.FindTool(c.tools, call.Name)
	c.calls = append(c.calls, toolCall{call.Name, form.New(c.theme, tool.Schema, form.Options{Initial: call.Input})})
	c.moveTo(len(c.calls))
}

// showProblem goes to the first call whose input is not JSON or, unless lenient, breaks its schema. It reports whether there is one.
func (c *composer) showProblem(lenient bool) bool {
	for i, call := range c.calls {
		if _, err := call.form.Value(); err != nil || !lenient && len(call.form.Problems()) > 0 {
			c.moveTo(i + 1)
			call.form.Submit()
			return true
		}
	}
	return false
}

func (c *composer) modelStop() int { return len(c.calls) + 1 }

// form returns that of the current tool call, if the stop is one.
func (c *composer) form() *form.Form {
	if c.at < 1 || c.at > len(c.calls) {
		return nil
	}
	return c.calls[c.at-1].form
}

func (c *composer) moveTo(stop int) {
	c.at = stop
	for i, call := range c.calls {
		call.form.SetFocused(c.focused && i+1 == stop)
	}
}

func (c *composer) setFocused(focused bool) {
	c.focused = focused
	c.moveTo(c.at)
}

// Typing is true even in the form of a tool without fields, so that no letter is ever a command.
func (c *composer) Typing() bool { return c.focused }

func (c *composer) removeCall() {
	c.remember()
	c.calls = slices.Delete(c.calls, c.at-1, c.at)
	c.moveTo(c.at - 1)
}

// partActions returns the actions of the part that has the cursor.
func (c *composer) partActions() []views.Action {
	switch f := c.form(); {
	case f != nil:
		remove := views.Action{Keys: views.Keys("alt+x", "ctrl+k"), Label: "Remove this tool call", Hint: "remove call", Run: views.Do(c.removeCall)}
		return append([]views.Action{remove}, withoutPreview(f.Actions())...)
	case c.at == 0:
		return append(c.text.Actions(c.changed), views.Motion("Down", func() {
			if !c.text.Move(1) {
				c.moveTo(1)
			}
		}, "down"))
	case c.at == c.modelStop():
		return c.model.UndoActions(c.changed)
	}
	return c.stop.UndoActions(c.changed)
}

func (c *composer) Actions() []views.Action {
	actions := c.partActions()
	// Undo and redo go on to the whole reply once the part has no step left.
	for _, whole := range c.history.Actions(c.swap, views.Do(c.changed)) {
		at := views.IndexOfKey(actions, whole.Key())
		if at >= 0 && actions[at].Unavailable != "" {
			actions[at] = whole
		}
	}
	actions[views.IndexOfKey(actions, "ctrl+z")].Hint = "undo"
	if c.at <= c.modelStop() {
		actions = append(actions, views.Motion("Next part of the reply", func() { c.moveTo(c.at + 1) }, "tab", "down"))
	}
	if c.at > 0 {
		actions = append(actions, views.Motion("Previous part of the reply", func() { c.moveTo(c.at - 1) }, "shift+tab", "up"))
	}
	return actions
}

func (c *composer) Update(msg tea.Msg) tea.Cmd {
	switch msg.(type) {
	case views.Click, views.Wheel:
		inside, hit := c.editing.Hit(msg)
		if _, clicked := msg.(views.Click); !hit && clicked {
			if stop := slices.IndexFunc(c.places, func(place views.Rect) bool { _, hit := place.Hit(msg); return hit }); stop >= 0 {
				c.moveTo(min(stop, c.modelStop()+1))
			}
		}
		msg = inside
		if !hit {
			return nil
		}
	}
	switch f := c.form(); {
	case f != nil:
		return f.Update(msg)
	case c.at == 0:
		c.text.Update(msg)
	case c.at == c.modelStop():
		c.model.Update(msg)
	default:
		c.stop.Update(msg)
	}
	return nil
}

// heights returns the rows that the text and the current call's form would like.
func (c *composer) heights(width int) (textRows, formRows int) {
	textRows = max(c.text.Height(max(width-labelColumn-1, 1), mostTextRows), 1)
	if f := c.form(); f != nil {
		return min(textRows, fewestTextRows), f.Height(max(width-labelColumn-1, 0))
	}
	return max(textRows, fewestTextRows), 0
}

func (c *composer) height(width int) int {
	textRows, formRows := c.heights(width)
	return 1 + textRows + len(c.calls) + formRows + 1
}

func (c *composer) label(stop int, name string) string {
	if c.focused && c.at == stop {
		return c.theme.Accent.Render(c.theme.Pointer + " " + name)
	}
	return c.theme.Muted.Render("  " + name)
}

func (c *composer) View(width, height int) []string {
	theme, inner := c.theme, max(width-labelColumn-1, 0)
	textRows, formRows := c.heights(width)
	// Calls give way to the part being edited, from the first on.
	room := max(height-2, 0)
	shown := min(len(c.calls), max(room-1-min(formRows, 4), 1))
	first := max(min(c.at, len(c.calls))-shown, 0)
	textRows = min(textRows, max(room-shown-formRows, 1))
	formRows = min(formRows, max(room-shown-textRows, 0))

	var status string
	c.text.Placeholder = "You are the model: type its reply"
	if len(c.calls) > 0 {
		c.text.Placeholder = "none"
		status = theme.Muted.Render(text.Count(len(c.calls), "tool call"))
	}
	if c.text.Height(max(inner, 1), textRows+1) > textRows {
		reply := c.text.Value()
		size := text.Count(strings.Count(reply, "\n")+1, "line") + ", " + text.Size(int64(len(reply)))
		status = views.Join(theme, theme.Warning.Render("showing part of "+size), status)
	}
	lines := []string{views.Box{Title: "Your reply", Status: status}.Divider(theme, width)}
	c.places = make([]views.Rect, c.modelStop()+2)
	c.places[0] = views.Rect{Y: 1, Width: width, Height: textRows}
	c.editing = views.Rect{X: labelColumn, Y: 1, Width: inner, Height: textRows}
	lines = append(lines, hanging(c.label(0, "text  "), c.text.View(theme, inner, textRows, c.focused && c.at == 0))...)
	for i := first; i < first+shown; i++ {
		call, stop := c.calls[i], i+1
		c.places[stop] = views.Rect{Y: len(lines), Width: width, Height: 1}
		head := c.label(stop, "call  ") + theme.Accent.Render(theme.Out+" "+text.Preview(call.name, width))
		if c.at != stop {
			value, _ := call.form.Value()
			lines = append(lines, head+" "+jsonview.Inline(theme, value, max(width-views.Width(head)-2, 0)))
			continue
		}
		c.editing = views.Rect{X: labelColumn, Y: len(lines) + 1, Width: inner, Height: formRows}
		lines = append(append(lines, head), hanging(views.Spaces(labelColumn), call.form.View(inner, formRows))...)
	}
	lines = views.Fill(theme, lines, width, max(height-1, 0))
	return views.Fill(theme, append(lines, c.settingsLine(width, len(lines))), width, height)
}

func (c *composer) settingsLine(width, y int) string {
	const stopLabel = "stop reason "
	c.stop.Placeholder = answers.Reply{Calls: make([]answers.ToolCall, len(c.calls))}.Stop()
	box := min(max(width-labelColumn-len(stopLabel)-4, 0)/2, 32)
	var line string
	for i, setting := range []struct {
		label string
		box   *input.Field
	}{{"model ", c.model}, {stopLabel, c.stop}} {
		stop := c.modelStop() + i
		c.places[stop] = views.Rect{X: views.Width(line), Y: y, Width: 2 + len(setting.label) + box, Height: 1}
		line += c.label(stop, setting.label)
		if c.at == stop {
			c.editing = views.Rect{X: views.Width(line), Y: y, Width: box, Height: 1}
		}
		line += setting.box.View(c.theme, box, c.focused && c.at == stop)
	}
	return line
}
