//go:build linux || darwin

package tui

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

// guardScript reads the runtime's crash report, or the end of its input if we are killed. Its arguments
// are the sequence that resets the screen, the words for stty, and the file for the report.
// The line settings are left alone if a shell has already put its own in place of raw mode.
const guardScript = `
IFS= read -r cause
printf %s "$1"
case $(stty -a <&3) in *-opost*) stty $2 <&3 ;; esac
[ -n "$cause" ] || exit 0
cause=$(printf %s "$cause" | tr -d '[:cntrl:]')
umask 077
{ printf '%s\n' "$cause" >"$3"; } 2>/dev/null || set -- "" "" /dev/null
printf 'mcploupe crashed: %s\n' "$cause"
[ "$3" = /dev/null ] || printf 'The recording is safe, and this report is in %s\n\n' "$3"
exec cat >>"$3"`

// guardTerminal has the terminal restored however the process dies, until release is called. No
// deferred call runs after a panic on another goroutine, a fatal error or SIGKILL, so another process does it.
func guardTerminal(reportFile string) (release func()) {
	settings, err := unix.IoctlGetTermios(int(os.Stdin.Fd()), getTermios)
	if err != nil {
		return func() {}
	}
	ours, theirs, err := narrowPipe()
	if err != nil {
		return func() {}
	}
	defer ours.Close()
	defer theirs.Close()
	if reportFile == "" || os.MkdirAll(filepath.Dir(reportFile), 0o700) != nil {
		reportFile = os.DevNull
	}
	guard := exec.Command("/bin/sh", "-c", guardScript, "mcploupe-guard", resetScreen(), cookedMode(settings), reportFile)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	guard.Dir, guard.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	guard.Stdin, guard.Stdout, guard.ExtraFiles = theirs, os.Stdout, []*os.File{os.Stdin}
	if debug.SetCrashOutput(ours, debug.CrashOptions{}) == nil && guard.Start() != nil {
		guard = nil
	}
	return func() {
		if guard != nil && guard.Process != nil {
			_ = guard.Process.Kill()
			_ = guard.Wait()
		}
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // only setting one can fail
	}
}

// narrowPipe holds far less than a crash report. So the dying process waits for the
// guard, and the shell gets the terminal back only after it has been restored.
func narrowPipe() (writer, reader *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, end := range ends {
		unix.CloseOnExec(end)
		// The system rounds these up to the least that it allows.
		_ = unix.SetsockoptInt(end, unix.SOL_SOCKET, unix.SO_SNDBUF, 64)
		_ = unix.SetsockoptInt(end, unix.SOL_SOCKET, unix.SO_RCVBUF, 64)
	}
	return os.NewFile(uintptr(ends[0]), "guard"), os.NewFile(uintptr(ends[1]), "guard"), nil
}

// resetScreen undoes all that the inspector asks of a terminal. CAN ends a sequence that was cut short.
func resetScreen() string {
	return string(rune(ansi.CAN)) + ansi.ResetModeSynchronizedOutput + ansi.ResetStyle + ansi.ResetModifyOtherKeys + ansi.PopKittyKeyboard(1) +
		ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr + ansi.ResetModeBracketedPaste + ansi.ResetModeUnicodeCore +
		ansi.ResetModeAltScreenSaveCursor + ansi.SetModeTextCursorEnable
}

// cookedMode returns the words for stty that turn on again what raw mode turns off.
func cookedMode(was *unix.Termios) string {
	words := []string{"opost"}
	for word, set := range map[string]bool{
		"ignbrk": was.Iflag&unix.IGNBRK != 0, "brkint": was.Iflag&unix.BRKINT != 0, "icrnl": was.Iflag&unix.ICRNL != 0,
		"ixon": was.Iflag&unix.IXON != 0, "echo": was.Lflag&unix.ECHO != 0, "echonl": was.Lflag&unix.ECHONL != 0,
		"icanon": was.Lflag&unix.ICANON != 0, "isig": was.Lflag&unix.ISIG != 0, "iexten": was.Lflag&unix.IEXTEN != 0,
	} {
		if set {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
