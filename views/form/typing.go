package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views"
)

// typed returns the text that a message enters.
func typed(msg tea.Msg) string {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return msg.Text
	case tea.PasteMsg:
		return msg.Content
	}
	return ""
}

// opening returns the kind of JSON that text starts, if that is an object, array or string.
func opening(text string) protocol.Kind {
	kind := protocol.JSON(text).Kind()
	if kind == protocol.ObjectKind || kind == protocol.ArrayKind || kind == protocol.StringKind {
		return kind
	}
	return protocol.Absent
}

// takesJSON reports whether text that opens in this way is the JSON of the node's whole value.
func (n *node) takesJSON(opens protocol.Kind) bool {
	switch {
	case opens == protocol.Absent:
		return false
	case n.is(schema.Array, schema.Checklist):
		return opens == protocol.ArrayKind
	case n.is(schema.Union) && opens == protocol.ObjectKind:
		return n.field.Holds(protocol.Object())
	case n.is(schema.Union) && opens == protocol.ArrayKind:
		return n.field.Holds(protocol.Array())
	}
	return n.is(schema.Object, schema.Union)
}

// typeOn takes text on a row that has no box, and finds it the place that it was meant for.
func (f *Form) typeOn(n *node, msg tea.Msg) tea.Cmd {
	text := typed(msg)
	key, isKey := msg.(tea.KeyPressMsg)
	switch {
	case isKey && n.picked() && slices.Contains([]string{"backspace", "delete"}, key.String()):
		return f.replace(nil)
	case text == " " && !n.is(schema.Never):
		return f.press()
	case strings.TrimSpace(text) == "":
		return nil
	case n.is(schema.Never):
		f.noteIgnored(text, "this field is not allowed")
		return nil
	case n.takesJSON(opening(text)):
		return f.typeJSON(n, text)
	case n.is(schema.Boolean):
		return f.typeBoolean(n, text)
	case n.is(schema.Object):
		return tea.Batch(f.add(n, nil), f.edit(msg))
	case n.is(schema.Array):
		return f.typeItem(n, msg)
	case n.is(schema.Union):
		n.build()
		if n.presence != null && n.children[0].typed() {
			f.reveal(n.children[0])
			return f.edit(msg)
		}
	}
	f.openOptions()
	return f.filter(msg)
}

// typeJSON makes text the value of the current node: as fields if it is whole and fits, and otherwise in a box for JSON.
func (f *Form) typeJSON(n *node, text string) tea.Cmd {
	var warning tea.Cmd
	if (n.given || len(n.kept) > len("{}")) && !n.is(schema.Boolean, schema.Choice) {
		warning = views.Warn("This replaces what the field held; ctrl+z brings that back")
	}
	if value, err := protocol.Check([]byte(text)); err == nil && n.field.Holds(value) {
		return tea.Batch(warning, f.replace(value.Compact()))
	}
	f.remember(n)
	n.blank()
	n.asJSON = true
	f.write(n, text)
	f.arrange()
	f.moveTo(f.cursor)
	return tea.Batch(warning, f.changed())
}

// typeItem adds an item to an array, and gives it the text.
func (f *Form) typeItem(array *node, msg tea.Msg) tea.Cmd {
	added := f.add(array, nil)
	item := array.children[len(array.children)-1]
	if n := f.current(); opening(typed(msg)) == protocol.Absent && n.within(item) && !n.is(schema.Array) {
		return tea.Batch(added, f.Update(msg))
	}
	f.reveal(item)
	item.given = false // it is new, so nothing is replaced
	return tea.Batch(added, f.typeJSON(item, typed(msg)))
}

// typeOnEmpty takes text in a form that has no fields. JSON is all of its arguments.
func (f *Form) typeOnEmpty(text string) tea.Cmd {
	if opening(text) == protocol.Absent {
		f.noteIgnored(text, "there is no field; type { to write JSON")
		return nil
	}
	f.remember(f.root)
	f.showRaw(text)
	return f.changed()
}

// typeBoolean takes the next letters of a word on a boolean. Any other word than its own stays as text, which validation refuses.
func (f *Form) typeBoolean(n *node, text string) tea.Cmd {
	meaning := func(word string) protocol.JSON {
		for _, whole := range []string{"true", "false", "yes", "no", "1", "0"} {
			if strings.HasPrefix(whole, strings.ToLower(strings.TrimSpace(word))) {
				value, _ := n.field.Parse(whole)
				return value
			}
		}
		return nil
	}
	word := f.booleanWord + text
	if len(f.booleanWord) == 1 && meaning(word) == nil && meaning(text) != nil {
		word = text // one initial after another is a change of mind
	}
	if meaning(word) == nil {
		return f.typeJSON(n, word)
	}
	picked := f.pick(n, n.field.OptionIndex(meaning(word)))
	f.booleanWord = word
	return picked
}

// noteIgnored notes why typed text has no effect. That is shown until it has stopped one submit.
func (f *Form) noteIgnored(text, reason string) {
	if strings.TrimSpace(text) != "" {
		f.ignoredInput = "what you typed was not entered: " + reason
	}
}
