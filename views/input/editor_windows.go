package input

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

const defaultEditor = "notepad"

func editorCommand(editor, path string) *exec.Cmd {
	words, err := windows.DecomposeCommandLine(editor)
	// A path such as C:\Program Files\... is usually set without quotes.
	if _, missing := exec.LookPath(editor); missing == nil || err != nil || len(words) == 0 {
		words = []string{editor}
	}
	return exec.Command(words[0], append(words[1:], path)...)
}
