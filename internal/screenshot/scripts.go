package main

import (
	"slices"
	"strings"
	"time"
)

// How long the animation shows a screen.
const (
	keystroke = 90 * time.Millisecond
	glance    = 700 * time.Millisecond
	reading   = 2400 * time.Millisecond
)

// step presses keys or types text, and waits until the screen has changed and shows a text.
type step struct {
	keys        []string
	text, shows string
	hold        time.Duration
}

func press(keys, shows string, hold time.Duration) []step {
	return []step{{keys: strings.Fields(keys), shows: shows, hold: hold}}
}

// typing types a text a letter at a time.
func typing(text string) (steps []step) {
	for _, letter := range text {
		steps = append(steps, step{text: string(letter), hold: keystroke})
	}
	steps[len(steps)-1].hold = glance
	return steps
}

// down moves down the list, and pauses there.
func down(rows int) []step {
	return append(slices.Repeat(press("down", "", 2*keystroke), rows-1), press("down", "", glance)...)
}

// open finds a tool from the list, and goes to its form.
func open(query string) []step {
	return slices.Concat(press("/", "", keystroke), typing(query), press("enter", "enter call", glance))
}

var (
	started = []step{{shows: "list_orders", hold: reading}}
	// back goes from a result to the whole list.
	back = slices.Concat(press("esc", "esc all", keystroke), press("esc", "", glance))
)

// scripts holds the steps that lead to each file.
var scripts = map[string][]step{
	"tour.gif": slices.Concat(started,
		down(2), press("enter", "enter call", glance), typing("1040"), press("enter", "outputSchema", reading), press("esc", "", keystroke),
		down(1), down(2), press("enter enter", "r repeat", reading), press("esc", "", keystroke),
		down(3), press("enter", "enter call", glance), typing("1041"), press("enter", "Decline", 2*glance), typing("Ordered twice"), press("enter", "r repeat", 2*glance),
		press("4", "sequence", glance), press("d", "server", reading), press("1", "", keystroke), press("esc", "", keystroke),
		open("misbeh"), press("enter", "finding", 2*glance), press("6", "stdio-noise", 2*reading),
	),
	"inspector.png": slices.Concat(started,
		open("cancel_order"), typing("1041"), press("enter", "Decline", 0), typing("Ordered twice"), press("enter", "r repeat", 0), back,
		press("g down down enter", "enter call", 0), typing("1040"), press("enter", "outputSchema", 0),
	),
	"branches-command.png": {{shows: "FAIL"}},
	"sampling.png": slices.Concat(started,
		open("ask_assistant"), press("enter", "Call a tool", 0), press("ctrl+f", "toolUse", 0), typing("1040"),
	),
	"tree.png": slices.Concat(started,
		press("/", "", 0), typing("book_delivery"), press("esc", "", 0), press("D", "real calls", 0), press("y", "FAIL", 0),
	),
	"tasks.png": slices.Concat(started,
		open("reconcile"), press("enter", "1 task", 0), back,
		open("restock"), press("enter", "Decline", 0), press("esc", "esc back", 0), back,
		open("export"), press("enter", "2 tasks", 0), press("5", "Ended 1", 0),
	),
}

// commandOf returns the arguments that a picture's script starts with.
func commandOf(binary, picture string) []string {
	if picture == "branches-command.png" {
		return []string{"branches", "book_delivery", "--yes", "--quiet", "--no-record", "--protocol", "2025-11-25", "--", binary, "demo", "serve"}
	}
	return []string{"demo"}
}
