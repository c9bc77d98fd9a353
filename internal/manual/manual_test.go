package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

const root = "../.."

func TestTheReferenceTablesAreUpToDate(t *testing.T) {
	for _, r := range references {
		if stored, fresh, err := r.generate(root); err != nil {
			t.Errorf("docs/%s: %v", r.page, err)
		} else if stored != fresh {
			t.Errorf("docs/%s is stale: run make docs", r.page)
		}
	}
}

func TestActionsAreReadHoweverTheyAreDeclared(t *testing.T) {
	const program = `package pane
const quitKey = "q"
func helper(label string, keys ...string) views.Action { return views.Action{Keys: views.Keys(keys...), Label: label} }
func (p *Pane) Actions() []views.Action {
	step := func(key, way string) views.Action { return views.Action{Keys: views.Keys(key), Label: "Step " + way} }
	undo := "Undo"
	follow := views.Action{Keys: views.Keys("f", "space"), Label: "Follow"}
	if p.following {
		follow.Hint, follow.Label = "pause", "Pause"
	}
	return []views.Action{
		follow, step("<", "back"), helper(undo, "ctrl+z", "u"), views.Motion("Scroll", p.scroll, "J"),
		{Keys: views.Keys(quitKey), Label: "Leave " + p.name},
		{Keys: views.Keys(p.key), Label: "Known only at run time"},
		{Label: "Only in the palette"},
	}
}`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pane.go"), []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	want := []action{
		{[]string{"f", "space"}, []string{"Follow", "Pause"}},
		{[]string{"<"}, []string{"Step back"}},
		{[]string{"ctrl+z", "u"}, []string{"Undo"}},
		{[]string{"J"}, []string{"Scroll"}},
		{[]string{"q"}, []string{"Leave …"}},
	}
	if got, err := readActions(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNoPaneTakesAKeyThatWorksEverywhere(t *testing.T) {
	global := []string{":", "ctrl+p", "?", "f1", "R", "S", "P", "O", "ctrl+q", "A", "B", "V", "X", "ctrl+t", "q", "ctrl+c", "1", "2", "3", "4", "5", "6", "7"}
	for _, name := range []string{"catalog", "form", "jsonview", "pager", "result", "traffic", "tasks", "findings", "server"} {
		actions, err := readActions(filepath.Join(root, "views", name))
		if err != nil || len(actions) == 0 {
			t.Fatalf("views/%s has %d actions: %v", name, len(actions), err)
		}
		for _, action := range actions {
			if slices.ContainsFunc(action.keys, func(key string) bool { return slices.Contains(global, key) }) {
				t.Errorf("views/%s hides a global key with %q", name, action.keys)
			}
		}
	}
}
