//go:build unix

package terminal

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
)

const patience = 30 * time.Second

func shell(t *testing.T, script string) *Terminal {
	t.Helper()
	terminal, err := Start(exec.Command("sh", "-c", script), 40, 10)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(terminal.Close)
	return terminal
}

func TestKeysDecodeToTheirNames(t *testing.T) {
	keys := strings.FieldsSeq("q G + é enter tab space backspace esc up down left right home end pgup pgdown delete insert " +
		"f1 f2 f3 f4 f5 f12 ctrl+c ctrl+j shift+tab shift+enter alt+enter ctrl+enter alt+b ctrl+left shift+up ctrl+space")
	for key := range keys {
		sequence, err := encode(key)
		n, event := new(uv.EventDecoder).Decode([]byte(sequence + "x"))
		if press, ok := event.(uv.KeyPressEvent); err != nil || !ok || press.String() != key || n != len(sequence) {
			t.Errorf("%s is sent as %q and read as %v (%v)", key, sequence, event, err)
		}
	}
	if _, err := encode("return"); err == nil {
		t.Error("an unknown key is accepted")
	}
}

func TestInputOutputAndExit(t *testing.T) {
	terminal := shell(t, `read name; printf '\a\033]52;c;Y29waWVk\a界 hello %s\n' "$name"; stty size; exit 4`)
	if err := terminal.Resize(50, 12); err != nil {
		t.Fatal(err)
	}
	if err := terminal.Press("y", "o", "u", "enter"); err != nil {
		t.Fatal(err)
	}
	if err := terminal.WaitFor(patience, "hello you", "12 50"); err != nil {
		t.Fatal(err)
	}
	if x, y, _ := terminal.Find("hello"); x != 3 || y != 1 || terminal.Clipboard() != "copied" || terminal.Bells() != 1 {
		t.Errorf("hello at %d,%d, clipboard %q, %d bells", x, y, terminal.Clipboard(), terminal.Bells())
	}
	if state, err := terminal.WaitExit(patience); err != nil || state.ExitCode() != 4 || terminal.Restored() != nil {
		t.Errorf("exit: %v, %v; restored: %v", state, err, terminal.Restored())
	}
	if err := terminal.WaitFor(patience, "absent"); err == nil || !strings.Contains(err.Error(), "ended") {
		t.Errorf("waiting after the end: %v", err)
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	terminal := shell(t, `stty raw -echo; printf '\033[6n'; head -c 6 | tr '\033' E`)
	if err := terminal.WaitFor(patience, "E[1;1R"); err != nil {
		t.Fatal(err)
	}
}

func TestDrawingForALargerScreenIsSurvived(t *testing.T) {
	terminal := shell(t, `printf '\033[2;50r\033[40;90Hx\033[3L\033[3M\033[2S\033[2T\033M\n\n\033[r\033[Hdone'`)
	if err := terminal.WaitFor(patience, "done"); err != nil {
		t.Fatal(err)
	}
}

func TestABrokenTerminalIsReported(t *testing.T) {
	terminal := shell(t, `stty -echo; printf '\033[?1049h\033[?25l\033[?1002h\033[?2004h'`)
	if _, err := terminal.WaitExit(patience); err != nil {
		t.Fatal(err)
	}
	err := terminal.Restored()
	for _, fault := range []string{"alternate", "cursor", "mouse", "paste", "echo"} {
		if err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%s is not in: %v", fault, err)
		}
	}
}
