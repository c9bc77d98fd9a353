//go:build !windows

package input

import "os/exec"

const defaultEditor = "vi"

// editorCommand lets the shell split the user's editor setting, as git does. The path stays an argument.
func editorCommand(editor, path string) *exec.Cmd {
	return exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", path)
}
