package terminal

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Type sends text as keystrokes.
func (t *Terminal) Type(text string) error {
	_, err := t.pty.WriteString(text)
	return err
}

// Paste sends text as a paste.
func (t *Terminal) Paste(text string) error {
	if t.modeSet(ansi.ModeBracketedPaste) {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	return t.Type(text)
}

// Press sends keys named as Bubble Tea names them: "q", "enter", "ctrl+c", "shift+tab", "f1".
func (t *Terminal) Press(keys ...string) error {
	for _, key := range keys {
		sequence, err := encode(key)
		if err != nil {
			return err
		}
		if err := t.Type(sequence); err != nil {
			return err
		}
	}
	return nil
}

// Click presses and releases the left button on a cell, counted from 0.
func (t *Terminal) Click(x, y int) error {
	return t.mouse(ansi.MouseSgr(0, x, y, false) + ansi.MouseSgr(0, x, y, true))
}

// Scroll turns the wheel over a cell: down for positive notches, up for negative.
func (t *Terminal) Scroll(x, y, notches int) error {
	const wheelUp, wheelDown = 64, 65
	if notches < 0 {
		return t.mouse(strings.Repeat(ansi.MouseSgr(wheelUp, x, y, false), -notches))
	}
	return t.mouse(strings.Repeat(ansi.MouseSgr(wheelDown, x, y, false), notches))
}

func (t *Terminal) reportsMouse() bool {
	return t.modeSet(ansi.ModeMouseNormal, ansi.ModeMouseButtonEvent, ansi.ModeMouseAnyEvent)
}

func (t *Terminal) mouse(sequence string) error {
	if !t.reportsMouse() {
		return errors.New("the program has not asked for mouse events")
	}
	return t.Type(sequence)
}

// csiKeys are sent as CSI, a number, any modifiers and a final letter.
var csiKeys = map[string]string{
	"up": "1A", "down": "1B", "right": "1C", "left": "1D", "home": "1H", "end": "1F",
	"insert": "2~", "delete": "3~", "pgup": "5~", "pgdown": "6~",
	"f1": "11~", "f2": "12~", "f3": "13~", "f4": "14~", "f5": "15~", "f6": "17~",
	"f7": "18~", "f8": "19~", "f9": "20~", "f10": "21~", "f11": "23~", "f12": "24~",
	// A bare escape byte would merge with the next key into alt+key.
	"esc": "27u",
}

var characterKeys = map[string]rune{"enter": '\r', "tab": '\t', "space": ' ', "backspace": 0x7f}

func encode(key string) (string, error) {
	const shift, alt, ctrl = 1, 2, 4
	name, modifiers := key, 0
	for {
		prefix, rest, _ := strings.Cut(name, "+")
		bit := map[string]int{"shift": shift, "alt": alt, "ctrl": ctrl}[prefix]
		if bit == 0 {
			break
		}
		name, modifiers = rest, modifiers|bit
	}
	if code, ok := csiKeys[name]; ok {
		number, final := code[:len(code)-1], code[len(code)-1:]
		switch {
		case modifiers != 0:
			number += fmt.Sprint(";", modifiers+1)
		case number == "1":
			number = ""
		}
		return "\x1b[" + number + final, nil
	}
	character, named := characterKeys[name]
	if !named {
		if utf8.RuneCountInString(name) != 1 {
			return "", fmt.Errorf("unknown key %q", key)
		}
		character, _ = utf8.DecodeRuneInString(name)
	}
	switch {
	case modifiers == 0:
		return string(character), nil
	case modifiers == shift && character == '\t':
		return "\x1b[Z", nil
	case modifiers == ctrl && character >= 'a' && character <= 'z':
		return string(character & 0x1f), nil
	}
	return fmt.Sprintf("\x1b[%d;%du", character, modifiers+1), nil
}
