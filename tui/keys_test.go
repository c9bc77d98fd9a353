package tui

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const everywhere = "Everywhere"

// keySections names, for each package, the sections of the manual that may list its keys.
var keySections = map[string][]string{
	"tui":               {everywhere, "Traffic", "Dialogs"},
	"views/catalog":     {"Tools, Resources and Prompts"},
	"views/form":        {"Forms"},
	"views/jsonview":    {"Results and JSON"},
	"views/pager":       {"Results and JSON"},
	"views/result":      {"Results and JSON"},
	"views/traffic":     {"Traffic", "Dialogs"},
	"views/tasks":       {"Tasks"},
	"views/findings":    {"Findings"},
	"views/server":      {"Server"},
	"views/breakpoints": {everywhere, "Dialogs"},
	"views/questions":   {everywhere, "Dialogs"},
	"views/signin":      {"Server", "Dialogs"},
	"views/watch":       {everywhere, "Dialogs"},
	"views/picker":      {"Dialogs"},
	"views/replay":      {"Dialogs"},
	"views/share":       {"Dialogs"},
}

// commonKeys move, choose and step back, alike in every pane and dialog.
var commonKeys = strings.Fields("up down left right h j k l g G home end pgup pgdown enter esc tab shift+tab")

// declaredKeys returns the keys of each action that a package spells out.
func declaredKeys(t *testing.T, dir string) (actions [][]string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", dir, "*.go"))
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if keys := literalKeys(node); len(keys) > 0 {
				actions = append(actions, keys)
			}
		}
	}
	return actions
}

// literalKeys returns the keys that are written in a call of views.Keys or views.Motion.
func literalKeys(node ast.Node) (keys []string) {
	call, called := node.(*ast.CallExpr)
	if !called {
		return nil
	}
	function, qualified := call.Fun.(*ast.SelectorExpr)
	if !qualified {
		return nil
	}
	first, declares := map[string]int{"Keys": 0, "Motion": 2}[function.Sel.Name]
	if !declares {
		return nil
	}
	for _, argument := range call.Args[first:] {
		if literal, written := argument.(*ast.BasicLit); written {
			key, _ := strconv.Unquote(literal.Value)
			keys = append(keys, key)
		}
	}
	return keys
}

// listsKey returns a test for whether a section of the manual has a key.
func listsKey(t *testing.T) func(section, key string) bool {
	t.Helper()
	manual, err := os.ReadFile("../docs/keys.md")
	if err != nil {
		t.Fatal(err)
	}
	return func(section, key string) bool {
		_, text, _ := strings.Cut(string(manual), "\n## "+section+"\n")
		text, _, _ = strings.Cut(text, "\n## ")
		for i, span := range strings.Split(text, "`") {
			if code := i%2 == 1; code && strings.ReplaceAll(span, `\|`, "|") == key {
				return true
			}
		}
		return false
	}
}

func TestTheManualHasAKeyForEveryAction(t *testing.T) {
	lists := listsKey(t)
	for dir, sections := range keySections {
		for _, keys := range declaredKeys(t, dir) {
			if !slices.ContainsFunc(keys, func(key string) bool {
				return slices.Contains(commonKeys, key) || slices.ContainsFunc(sections, func(section string) bool { return lists(section, key) })
			}) {
				t.Errorf("docs/keys.md lacks %q of %s under %q", keys, dir, sections)
			}
		}
	}
}

func TestNoPaneTakesAKeyThatWorksEverywhere(t *testing.T) {
	lists := listsKey(t)
	for name := range strings.FieldsSeq("catalog form jsonview pager result traffic tasks findings server") {
		for _, key := range slices.Concat(declaredKeys(t, "views/"+name)...) {
			if lists(everywhere, key) && !slices.Contains(commonKeys, key) {
				t.Errorf("views/%s hides the global key %q", name, key)
			}
		}
	}
}
