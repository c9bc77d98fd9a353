package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/internal/e2e/script"
	"mcploupe/protocol"
)

// mostThroughTmux is the longest text whose OSC 52 tmux takes.
const mostThroughTmux = 786_426

// copying calls a tool whose result is so many bytes of text, and copies that.
func (u *user) copying(size int, env ...string) *screen {
	u.Env = append(u.Env, env...)
	text := strings.Repeat(`abcdefghi\n`, size/10) + strings.Repeat("z", size%10)
	server := script.New(protocol.Rev20251125).Tools(plainTool).On(protocol.CallTool, script.Result(`{"content":[{"type":"text","text":"`+text+`"}]}`))
	return u.OpenSized(160, 45, target(server.Command(u.t))...).WaitFor("plain").Press("enter", "enter").WaitFor("abcdefghi").Press("c")
}

func TestACopyThroughATmuxThatCannotBeAskedIsNotSaidToArrive(t *testing.T) {
	t.Parallel()
	newUser(t).copying(mostThroughTmux, "TERM=tmux-256color").WaitFor("may not arrive").WaitClipboard("zzzzzz")
	if s := newUser(t).copying(mostThroughTmux+1, "TERM=tmux-256color").WaitFor("Nothing was copied"); s.Clipboard() != "" {
		t.Error("it was sent all the same")
	}
	newUser(t).copying(mostThroughTmux + 1).WaitFor("to the terminal's clipboard").WaitClipboard("zzzzzzz")
}

func TestInTmuxACopyGoesToItsBuffer(t *testing.T) {
	t.Parallel()
	const tmux = `#!/bin/sh
case $1 in
show-options) echo "$SETTING" ;;
display-message) echo /dev/pts/9 ;;
show-messages) echo " 193: Ms: $MS" ;;
load-buffer) echo "$*" > "$HOME/command"; cat > "$HOME/buffer" ;;
esac`
	for _, test := range []struct{ setting, ms, says, command string }{
		{"external", "(string) x", "and sent it to the terminal's clipboard", "load-buffer -w -t /dev/pts/9 -\n"},
		{"off", "(string) x", "not to the clipboard: set-clipboard is off", "load-buffer -\n"},
		{"on", "[missing]", "not to the clipboard: tmux knows of none", "load-buffer -\n"},
	} {
		u := newUser(t)
		must(t, os.Chmod(u.WriteFile("tmux", tmux), 0o700))
		u.copying(2*mostThroughTmux, "TMUX=a,1,0", "SETTING="+test.setting, "MS="+test.ms, "PATH="+u.Dir+":"+os.Getenv("PATH")).WaitFor(test.says)
		command, _ := os.ReadFile(filepath.Join(u.Home, "command"))
		buffer, _ := os.ReadFile(filepath.Join(u.Home, "buffer"))
		if string(command) != test.command || len(buffer) != 2*mostThroughTmux {
			t.Errorf("with set-clipboard %s, tmux %q got %d bytes", test.setting, command, len(buffer))
		}
	}
}

func TestInGNUScreenACopyIsPassedThrough(t *testing.T) {
	t.Parallel()
	s := newUser(t).copying(1000, "STY=1.work").WaitFor("to the terminal's clipboard")
	s.WaitUntil("the sequence is written in pieces", func(string) bool {
		output := s.Output()
		return strings.Contains(output, "\x1bP\x1b]52;c;") && strings.Count(output, "\x1b\\\x1bP") >= 6
	})
}
