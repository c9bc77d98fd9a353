package input

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

const defaultEditor = "notepad"

func editorCommand(editor, path string) *exec.Cmd {
	words, err := windows.DecomposeCommandLine(editor)
	if err != nil || len(words) == 0 {
		words = []string{editor}
	}
	return exec.Command(words[0], append(words[1:], path)...)
}
