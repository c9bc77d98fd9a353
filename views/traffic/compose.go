package traffic

import (
	"errors"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/input"
	"mcploupe/views/pane"
)

// draft is the dialog in which a request is written. It outlasts being closed, so that no typing is lost.
type draft struct {
	workspace *pane.Workspace
	theme     *views.Theme
	// sent is called once the request has gone out.
	sent func() tea.Cmd
	// origin is the logged request that is being edited, if any, and repeat what sending it again takes.
	origin string
	repeat client.Request

	method        input.Field
	params, bytes input.Area
	// exact means that bytes is sent, in place of method and params.
	exact, onMethod bool
	problem         string
	// warned means that the user has been told that bytes is not JSON.
	warned, sending, closed bool
}

func (p *Pane) newDraft() *draft {
	d := &draft{workspace: p.workspace, theme: p.theme, sent: p.Follow, onMethod: true}
	d.method.Placeholder = "such as tools/list"
	d.params.Placeholder = "a JSON object, or nothing"
	d.bytes.Placeholder = `{"jsonrpc":"2.0","id":"mine","method":"ping"}`
	return d
}

func (p *Pane) compose() tea.Cmd {
	if p.draft == nil {
		p.draft = p.newDraft()
	}
	p.draft.closed = false
	return views.Open(p.draft)
}

// edit opens a logged request, or the unsent edit of it that was set aside.
func (p *Pane) edit(logged protocol.Message) tea.Cmd {
	if p.edited == nil || p.edited.origin != string(logged.Raw) {
		d := p.newDraft()
		d.origin, d.repeat, d.onMethod = string(logged.Raw), client.Repeat(logged), false
		d.method.SetValue(d.repeat.Method)
		d.params.SetValue(string(d.repeat.Params.Indent()))
		d.params.SetCursor(0)
		d.bytes.SetValue(d.origin)
		p.edited = d
	}
	p.edited.closed = false
	return views.Open(p.edited)
}

func (d *draft) Title() string {
	if d.origin != "" {
		return "Edit and resend"
	}
	return "Compose a request"
}

func (d *draft) Size(maxWidth, maxHeight int) (width, height int) {
	return min(maxWidth, 100), min(maxHeight, 24)
}

func (d *draft) Closed() bool { return d.closed }

func (d *draft) Typing() bool { return true }

func (d *draft) area() *input.Area {
	if d.exact {
		return &d.bytes
	}
	return &d.params
}

func (d *draft) inMethod() bool { return d.onMethod && !d.exact }

func (d *draft) Actions() []views.Action {
	mode := views.Action{Keys: views.Keys("ctrl+r"), Label: "Write the exact bytes", Hint: "exact bytes", Run: views.Do(d.switchMode)}
	if d.exact {
		mode.Label, mode.Hint = "Write a method and params", "method and params"
	}
	actions := []views.Action{
		{Keys: views.Keys("enter", "ctrl+s"), Label: "Send the request", Hint: "send", Unavailable: d.workspace.CannotSend(), Run: d.send},
		{Keys: views.Keys("esc"), Label: "Set the request aside", Hint: "set aside", Run: views.Do(func() { d.closed = true })},
	}
	if !d.exact {
		actions = append(actions, views.Action{
			Keys: views.Keys("tab", "shift+tab"), Label: "Move between method and params", Hint: "next field",
			Run: views.Do(func() { d.onMethod = !d.onMethod }),
		})
	}
	undo := d.area().UndoActions
	if d.inMethod() {
		undo = d.method.UndoActions
	}
	actions = append(actions, undo(d.edited)...)
	return append(actions, mode,
		input.BreakAction(views.Do(func() {
			if d.inMethod() {
				d.onMethod = false
			} else {
				d.area().Insert("\n")
				d.edited()
			}
		})),
		input.EditorAction(func() tea.Cmd {
			return input.Edit(d.area().Value(), ".json", func(edited string) tea.Cmd {
				d.area().Replace(strings.TrimRight(edited, "\r\n"))
				d.edited()
				return nil
			})
		}))
}

// edited drops what was said about the text as it was.
func (d *draft) edited() { d.problem, d.warned = "", false }

func (d *draft) switchMode() {
	d.exact, d.problem, d.warned = !d.exact, "", false
	if method := strings.TrimSpace(d.method.Value()); d.exact && d.bytes.Value() == "" && method != "" {
		params, _ := protocol.Check([]byte(d.params.Value()))
		d.bytes.Replace(string(protocol.NewRequest(`"raw"`, method, params.Compact())))
	}
}

func (d *draft) Update(msg tea.Msg) tea.Cmd {
	if click, ok := msg.(views.Click); ok {
		d.onMethod = click.Y == 0
		if d.inMethod() {
			msg = views.Click{X: click.X - len(methodLabel)}
		} else {
			msg = views.Click{X: click.X - 1, Y: click.Y - len(d.heading(0))}
		}
	}
	if d.inMethod() && d.method.Update(msg) || !d.inMethod() && d.area().Update(msg) {
		d.edited()
	}
	return nil
}

// checked returns the area's JSON, or else moves the cursor to the error and says what it is.
func (d *draft) checked() (protocol.JSON, bool) {
	value, err := protocol.Check([]byte(d.area().Value()))
	if syntax, found := errors.AsType[*protocol.SyntaxError](err); found {
		d.area().SetCursor(syntax.Offset)
		d.onMethod, d.problem = false, "Not JSON at "+syntax.Error()
	}
	return value, err == nil
}

func (d *draft) send() tea.Cmd {
	if d.sending {
		return nil
	}
	if d.exact {
		return d.sendBytes()
	}
	request := d.repeat
	request.Method, request.Params = strings.TrimSpace(d.method.Value()), nil
	if request.Method == "" {
		d.onMethod, d.problem = true, "Name a method, such as tools/list"
		return nil
	}
	if strings.TrimSpace(d.params.Value()) != "" {
		params, ok := d.checked()
		if !ok {
			return nil
		}
		request.Params = params.Compact()
		if !params.IsObject() {
			d.problem = "Params are a JSON object. To send anything else, write the exact bytes (ctrl+r)"
			return nil
		}
	}
	if strings.HasPrefix(request.Method, "notifications/") {
		return d.sendRaw(protocol.NewNotification(request.Method, request.Params))
	}
	return d.dispatch(func(w *pane.Workspace) (*client.Operation, error) { return w.Client.Start(w.Context, request) })
}

func (d *draft) sendBytes() tea.Cmd {
	if d.bytes.Value() == "" {
		d.problem = "There is nothing to send yet"
		return nil
	}
	if !d.warned {
		if _, ok := d.checked(); !ok {
			d.problem, d.warned = d.problem+". Press enter again to send it anyway", true
			return nil
		}
		if strings.Contains(d.bytes.Value(), "\n") && d.workspace.State.Current().Start.Transport == "stdio" {
			d.problem, d.warned = "On stdio each line is a message of its own. Press enter again to send it anyway", true
			return nil
		}
	}
	return d.sendRaw([]byte(d.bytes.Value()))
}

func (d *draft) sendRaw(data []byte) tea.Cmd {
	return d.dispatch(func(w *pane.Workspace) (*client.Operation, error) { return w.Client.SendRaw(w.Context, data) })
}

// dispatch sends off the UI loop. If that fails, the dialog stays and says why.
func (d *draft) dispatch(send func(*pane.Workspace) (*client.Operation, error)) tea.Cmd {
	d.sending, d.problem = true, ""
	return views.Async(func() error {
		_, err := send(d.workspace)
		return err
	}, func(err error) tea.Cmd {
		d.sending = false
		if err != nil {
			d.problem = err.Error()
			return nil
		}
		d.closed, d.warned = true, false
		return d.sent()
	})
}

const methodLabel = " method  "

func (d *draft) heading(width int) []string {
	theme := d.theme
	label := func(name string, focused bool) string {
		if focused {
			return theme.Accent.Render(theme.Pointer + name[1:])
		}
		return theme.Muted.Render(name)
	}
	if d.exact {
		return []string{label(" exact bytes", true)}
	}
	return []string{
		label(methodLabel, d.onMethod) + d.method.View(theme, max(width-len(methodLabel)-1, 0), d.onMethod),
		label(" params", !d.onMethod),
	}
}

func (d *draft) View(width, height int) []string {
	theme := d.theme
	note, style := "The id, the progress token and the revision's _meta are added for you.", theme.Faint
	if d.exact {
		note = "Nothing is added or changed, so the id is yours to choose."
	}
	if d.problem != "" {
		note, style = theme.Cross+" "+text.Preview(d.problem, 2*width), theme.Failure
	}
	lines, foot := d.heading(width), views.Wrap(style, note, width-2)
	text := d.area().View(theme, max(width-2, 0), max(height-len(lines)-len(foot), 0), !d.inMethod())
	return views.Fill(theme, append(lines, views.Indent(append(text, foot...))...), width, height)
}
