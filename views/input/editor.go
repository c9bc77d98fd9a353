package input

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcploupe/views"
)

// Edit opens text in $VISUAL or $EDITOR, in a private temporary file with the
// given extension (as in ".json"), and calls done on the UI loop with what was
// saved. If the editor fails, a warning says why and done is not called.
func Edit(text, extension string, done func(edited string) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		path, err := writeDraft(text, extension)
		if err != nil {
			return views.Warn("Cannot make a file for the editor: " + err.Error())()
		}
		editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), defaultEditor)
		return tea.ExecProcess(editorCommand(editor, path), func(failure error) tea.Msg {
			edited, err := takeDraft(path, text)
			if err := cmp.Or(failure, err); err != nil {
				return views.Warn(fmt.Sprintf("Nothing changed: %s failed (%v). $VISUAL or $EDITOR names the editor", editor, err))()
			}
			return views.Apply(func() tea.Cmd { return done(edited) })
		})()
	}
}

// EditorAction is the key that opens the user's editor.
func EditorAction(run func() tea.Cmd) views.Action {
	return views.Action{Keys: views.Keys("ctrl+o"), Label: "Edit in $EDITOR", Hint: "editor", Run: run}
}

func writeDraft(text, extension string) (path string, err error) {
	file, err := os.CreateTemp("", "mcploupe-*."+strings.TrimPrefix(extension, "."))
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// takeDraft reads and removes the file, undoing what editors add unasked: a
// byte order mark, CRLF line ends and a final line feed.
func takeDraft(path, original string) (string, error) {
	defer func() { _ = os.Remove(path) }()
	saved, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(saved))
	if !strings.Contains(original, "\r\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if !strings.HasSuffix(original, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	return text, err
}
