package form

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/views/viewtest"
)

func TestTypingReplacesAPrefilledValue(t *testing.T) {
	const order = `{"properties":{"qty":{"type":"integer","default":12},"note":{"type":"string"}}}`
	for script, want := range map[string]string{
		"'3":                  `{"qty":3}`,
		"right '3":            `{"qty":123}`,
		"left '3":             `{"qty":132}`,
		"backspace '3":        `{"qty":13}`,
		"'3 ctrl+z":           `{"qty":12}`,
		"'3 tab shift+tab '4": `{"qty":34}`,
		"tab shift+tab '4":    `{"qty":4}`,
	} {
		drive(order, Options{}).keys(script+" enter").wantSent(t, want)
	}
	d := drive(order, Options{Initial: protocol.JSON(`{"qty":5}`)})
	d.run(d.Update(tea.PasteMsg{Content: "7"}))
	d.keys("tab 'one enter 'two enter").Amend()
	d.keys("'! enter").Begin()
	d.keys("'8 enter").wantSent(t, `{"qty":7,"note":"one"}`, `{"qty":7,"note":"two"}`, `{"qty":7,"note":"two!"}`, `{"qty":8,"note":"two!"}`)
}

func TestASelectionIsVisible(t *testing.T) {
	d := drive(`{"properties":{"qty":{"type":"integer","default":7}}}`, Options{})
	selected := func() bool { return strings.Contains(d.View(80, 5)[0], viewtest.Start(d.theme.Active)+"7") }
	if !selected() {
		t.Error("the default is not drawn as selected")
	}
	if d.keys("right"); selected() {
		t.Error("the selection outlasted a move")
	}
}

func TestSecretsStayMaskedAsJSON(t *testing.T) {
	d := drive(`{"properties":{"pin":{"type":"string"},"user":{"type":"string"}}}`,
		Options{Secret: func(field *schema.Field) bool { return field.Name == "pin" }})
	for _, script := range []string{"'swordfish tab 'op ctrl+v", "esc ctrl+r", "left left left 's ctrl+v", "esc ctrl+g ctrl+z"} {
		if screen := d.keys(script).screen(); strings.Contains(screen, "swordfish") || !strings.Contains(screen, maskedValue) {
			t.Errorf("after %s:\n%s", script, screen)
		}
	}
	const want = `{"pin":"swordfish","user":"ops"}`
	d.keys("enter ctrl+r enter").wantSent(t, want, want)
	if forEditor, _ := d.rawText(); strings.Contains(forEditor, "swordfish") {
		t.Errorf("the editor would get %s", forEditor)
	}
}
