// Manual rewrites the reference tables in docs from the code. Run it from the repository's root.
//
// A table replaces the lines between "<!-- make docs: NAME -->" and "<!-- end -->" in its page.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// reference is one generated part of a page.
type reference struct {
	name, page string
	write      func(root string) (string, error)
}

var references = []reference{
	{"commands", "commands.md", always(commands)},
	{"keys", "keys.md", keys},
	{"rules", "rules.md", always(rules)},
	{"settings", "settings.md", always(settings)},
	{"filter", "traffic.md", always(filterFields)},
}

func always(write func() string) func(string) (string, error) {
	return func(string) (string, error) { return write(), nil }
}

func main() {
	for _, r := range references {
		stored, fresh, err := r.generate(".")
		if err == nil && fresh != stored {
			err = os.WriteFile(r.path("."), []byte(fresh), 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", r.page, err)
		}
	}
}

func (r reference) path(root string) string { return filepath.Join(root, "docs", r.page) }

// generate returns the page as it is stored, and as it should be.
func (r reference) generate(root string) (stored, fresh string, err error) {
	data, err := os.ReadFile(r.path(root))
	if err != nil {
		return "", "", err
	}
	stored = strings.ReplaceAll(string(data), "\r\n", "\n")
	start, end := "<!-- make docs: "+r.name+" -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(stored, start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", "", fmt.Errorf("it needs the lines %q and %q", start, end)
	}
	table, err := r.write(root)
	return stored, before + start + table + end + after, err
}
