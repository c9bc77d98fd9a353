package form

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
	"mcploupe/views/input"
)

const anywayKey = "ctrl+s"

func action(label, hint string, run func() tea.Cmd, keys ...string) views.Action {
	return views.Action{Keys: views.Keys(keys...), Label: label, Hint: hint, Run: run}
}

// Actions implements views.Widget. It leaves tab on the last field, shift+tab
// on the first, and esc unless something is open, to the owner.
func (f *Form) Actions() []views.Action {
	var actions []views.Action
	if f.popup != nil {
		actions = f.popupActions()
	}
	if f.onName && f.preview == nil {
		actions = append(actions, action("Go on to the value", "value", views.Do(func() { f.moveTo(f.cursor) }), "enter", "tab"))
	}
	if f.popup == nil || f.popup.cursor < 0 {
		actions = append(actions, f.submitActions()...)
	}
	switch {
	case f.preview != nil:
		return append(actions, action("Close the preview", "back", views.Do(func() { f.preview = nil }), "esc", "ctrl+v", "f3"))
	case f.mode == raw:
		actions = append(actions,
			action("Go back to the fields", "fields", f.toggleRaw, "ctrl+r"),
			input.BreakAction(f.breakLine))
	default:
		actions = append(actions, f.rowActions()...)
		actions = append(actions, action("Edit the arguments as JSON", "json", f.toggleRaw, "ctrl+r"))
	}
	actions = append(actions,
		action("Preview exactly what will be sent", "preview", f.showPreview, "ctrl+v", "f3"),
		input.EditorAction(f.openEditor),
		action("Reset the form to its defaults", "", f.reset, "ctrl+g"))
	return append(actions, f.history.Actions(f.swap, f.changed)...)
}

func (f *Form) submitActions() []views.Action {
	if f.options.Submit == nil {
		return nil
	}
	verb := cmp.Or(f.options.SubmitLabel, "submit")
	label, hint := strings.ToUpper(verb[:1])+verb[1:], strings.ToLower(verb)
	anyway := action(label+" although the arguments break the schema", "", func() tea.Cmd { return f.submit(true) }, anywayKey)
	if f.refused == f.version && f.attempted && f.validation.err == nil {
		anyway.Hint = hint + " anyway"
	}
	return []views.Action{action(label, hint, f.Submit, "enter"), anyway}
}

func (f *Form) rowActions() []views.Action {
	var actions []views.Action
	n := f.current()
	if n != nil && f.popup == nil && !f.onName {
		actions = f.kindActions(n)
	}
	if container, after := f.container(); container != nil {
		label, hint := "Add an item", "add"
		if container.is(schema.Object) {
			label = "Add a member"
			if !container.field.IsMap() {
				label, hint = "Add a member that the schema lacks", ""
			}
		}
		actions = append(actions, action(label, hint, func() tea.Cmd { return f.add(container, after) }, "ctrl+n"))
	}
	if n == nil {
		return actions
	}
	if n.role == item || n.role == entry {
		actions = append(actions, action("Remove this from its list", "remove", f.remove, "ctrl+x"))
	} else {
		drop := action("Unset the field, so that it is not sent", "", func() tea.Cmd { return f.replace(nil) }, "ctrl+x")
		if n.presence != unset && !n.required() {
			drop.Hint = "unset"
		}
		actions = append(actions, drop)
	}
	cycle := action("Make the field empty, then null, then unset", "", func() tea.Cmd { return f.replace(n.nextBlank()) }, "ctrl+l")
	if n.field.Nullable && n.nextBlank().Kind() == protocol.NullKind {
		cycle.Hint = "null"
	}
	describe := action("Read the field's whole description", "", f.showDescription, descriptionKey)
	return append(append(actions, cycle, describe), f.motions(n)...)
}

// kindActions are the keys that the current kind of field has for itself.
func (f *Form) kindActions(n *node) []views.Action {
	switch {
	case n.picked():
		press := action("Choose from a list", "choose", f.press, "space")
		if f.togglesInPlace(n) {
			press.Label, press.Hint = "Toggle", "toggle"
		}
		return []views.Action{
			press,
			{Keys: views.Keys("left"), Label: "Previous option", Motion: true, Run: func() tea.Cmd { return f.step(-1) }},
			{Keys: views.Keys("right"), Label: "Next option", Motion: true, Run: func() tea.Cmd { return f.step(1) }},
		}
	case n.nests():
		return []views.Action{
			action("Fold or unfold", "fold", f.press, "space"),
			views.Motion("Fold", func() { f.fold(false) }, "left"),
			views.Motion("Unfold", func() { f.fold(true) }, "right"),
		}
	case n.is(schema.Text, schema.Any):
		actions := []views.Action{input.BreakAction(f.breakLine)}
		if f.completes(n) || n.is(schema.Any) {
			actions[0].Hint = ""
		}
		if f.completes(n) {
			actions = append(actions, action("Ask the server for suggestions", "suggest", func() tea.Cmd { return f.suggest(0) }, "ctrl+space", "ctrl+@"))
		}
		return actions
	}
	return nil
}

func (f *Form) motions(n *node) []views.Action {
	vertical := func(rows int) func() {
		return func() {
			if n.typed() && f.box() == textBox(&f.area) && f.area.Move(rows) {
				f.history.EndStep()
				return
			}
			if to := max(min(f.cursor+rows, len(f.rows)-1), 0); to != f.cursor {
				f.moveTo(to)
			}
		}
	}
	page := max(f.drawn.body-1, 1)
	actions := []views.Action{
		views.Motion("Up", vertical(-1), "up"), views.Motion("Down", vertical(1), "down"),
		views.Motion("Page up", vertical(-page), "pgup"), views.Motion("Page down", vertical(page), "pgdown"),
	}
	if next := f.stop(f.cursor+1, 1); next >= 0 {
		actions = append(actions, views.Motion("Next field", func() { f.moveTo(next) }, "tab"))
	}
	if n.role == entry && !f.onName {
		actions = append(actions, action("Edit the member's name", "name", views.Do(f.editName), "shift+tab"))
	} else if previous := f.stop(f.cursor-1, -1); previous >= 0 {
		actions = append(actions, views.Motion("Previous field", func() { f.moveTo(previous) }, "shift+tab"))
	}
	return actions
}
