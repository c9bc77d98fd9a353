// Screenshot drives the real binary on the demo server and saves the pictures that the docs show.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/e2e/terminal"
)

const (
	columns, rows = 124, 32
	patience      = 30 * time.Second
)

// step presses keys, types text, presses more keys, and waits for a text to show.
type step struct{ before, text, after, wait string }

// call finds a tool and calls it with its defaults.
func call(tool, shows string) []step {
	return []step{{"/", tool, "enter", "enter call"}, {before: "enter", wait: shows}}
}

var (
	started = []step{{wait: "Tools 21"}}
	// back goes from a result to the whole list.
	back = []step{{before: "esc", wait: "esc all"}, {before: "esc", wait: "list_orders"}}

	scenes = map[string][]step{
		"inspector": slices.Concat(started,
			[]step{{"/", "cancel_order", "enter", "enter call"}, {text: "1041", after: "enter", wait: "Decline"}},
			[]step{{text: "Ordered twice", after: "enter", wait: "r repeat"}}, back,
			call("export_orders", "1 task"), back,
			[]step{{before: "g down down enter", wait: "enter call"}, {text: "1040", after: "enter", wait: "outputSchema"}},
		),
		"sampling": slices.Concat(started, call("ask_assistant", "Call a tool"), []step{{before: "ctrl+f", wait: "toolUse"}, {text: "1040", wait: " 1040  "}}),
		"tasks": slices.Concat(started,
			call("reconcile_payments", "1 task"), back, call("restock", "2 tasks"), []step{{wait: "Decline"}, {before: "esc", wait: "esc back"}}, back,
			call("export_orders", "3 tasks"), []step{{before: "5", wait: "Ended 1"}},
		),
	}
)

func main() {
	binary := flag.String("binary", "bin/mcploupe", "the mcploupe to run")
	folder := flag.String("out", "docs/images", "where the pictures go")
	flag.Parse()
	for name, steps := range scenes {
		if err := shoot(*binary, steps, filepath.Join(*folder, name+".png")); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func shoot(binary string, steps []step, path string) (err error) {
	home, err := os.MkdirTemp("", "mcploupe-screenshot")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	inspector := exec.Command(binary, "demo", "--theme", "dark")
	inspector.Env = []string{"MCPLOUPE_HOME=" + home, "TERM=xterm-256color", "COLORTERM=truecolor"}
	screen, err := terminal.Start(inspector, columns, rows)
	if err != nil {
		return err
	}
	defer screen.Close()
	for _, s := range steps {
		err := cmp.Or(screen.Press(strings.Fields(s.before)...), screen.Type(s.text), screen.Press(strings.Fields(s.after)...), screen.WaitFor(patience, s.wait))
		if err != nil {
			return fmt.Errorf("waiting for %q: %w\n%s", s.wait, err, screen.Screen())
		}
	}
	return render(screen.Styled(), home, path)
}
