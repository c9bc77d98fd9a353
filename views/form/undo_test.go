package form

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/viewtest"
)

func TestUndoGoesBackOneStepAtATime(t *testing.T) {
	const start = "tab tab 'a ctrl+x up up 'one space 'two "
	for keys, want := range map[string]string{
		"ctrl+z":                                 `{"q":"one "}`,
		"ctrl+z ctrl+z":                          `{"q":""}`,
		"ctrl+z ctrl+z ctrl+z":                   `{"q":"","tags":["a"]}`,
		"ctrl+z ctrl+z ctrl+z alt+z alt+z alt+z": `{"q":"one two"}`,
		"ctrl+z 'six alt+z":                      `{"q":"one six"}`,
		"backspace backspace ctrl+z":             `{"q":"one two"}`,
		"left 'x ctrl+z 'y":                      `{"q":"one twyo"}`,
		"ctrl+g ctrl+z":                          `{"q":"one two"}`,
		"ctrl+r left left left '! ctrl+r ctrl+z": `{"q":"one two!"}`,
		"ctrl+r 'junk ctrl+z":                    `{"q":"one two"}`,
	} {
		drive(optionals, Options{}).keys(start+keys+" enter").wantSent(t, want)
	}
}

func TestUndoBringsBackWhatWasUnfinished(t *testing.T) {
	drive(freeForm, Options{}).keys(`'{"a": ctrl+g ctrl+z '1} enter`).wantSent(t, `{"v":{"a":1}}`)
	drive(freeForm, Options{}).keys(`'ag ctrl+x ctrl+z 'e tab '1 enter`).wantSent(t, `{"v":{"age":1}}`)

	d := drive(oneString, Options{}).keys("'mine")
	d.SetValue(protocol.JSON(`{"q":"a run's"}`))
	d.keys("ctrl+z enter").wantSent(t, `{"q":"mine"}`)
}

func TestAnyKeysAreUndoneAndRedoneExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &typist{driver: someForm(t), t: t, next: '一'}
		state := func() string {
			value, err := p.Value()
			return fmt.Sprint(string(value), " ", err)
		}
		pressAll := func(name string) (count int) {
			for ; ; count++ {
				if action, found := views.ActionFor(p.Actions(), viewtest.Key(name), true); !found || action.Unavailable != "" {
					return count
				}
				p.keys(name)
			}
		}
		first := state()
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			p.act()
		}
		p.keys("esc") // a preview has no undo
		last, undone := state(), pressAll("ctrl+z")
		if state() != first {
			t.Fatalf("undone to %s, want %s", state(), first)
		}
		for range undone {
			p.keys("alt+z")
		}
		if state() != last {
			t.Fatalf("redone to %s, want %s", state(), last)
		}
	})
}
