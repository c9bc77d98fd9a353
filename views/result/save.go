package result

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/atomicfile"
	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/dialog"
	"mcploupe/views/input"
)

// payload is what a block carries: data to save, or with link a resource to open.
type payload struct {
	// name is a URI from the server, or a word of ours.
	name, mimeType string
	// data is the text as it was sent. If that is base64, binary is what it stands for.
	data   []byte
	binary *protocol.Binary
	link   bool
	// whole is true for all of an outcome, as opposed to one block.
	whole bool
	// broken says why data that should be base64 cannot be decoded.
	broken error
}

// reader yields the data, decoded.
func (p *payload) reader() io.Reader {
	if p.binary != nil {
		return p.binary.Reader()
	}
	return bytes.NewReader(p.data)
}

func (p *payload) size() int64 {
	if p.binary != nil {
		return p.binary.Size()
	}
	return int64(len(p.data))
}

// fileName suggests a plain name in the working directory: never a path, a hidden file or an option.
func (p *payload) fileName() string {
	const longest = 80
	name := p.name[:strings.IndexAny(p.name+"?", "?#")]
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\:`)+1:])
	name = cmp.Or(strings.Trim(strings.ToValidUTF8(name[max(len(name)-longest, 0):], ""), ".-_"), "resource")
	if filepath.Ext(name) != "" {
		return name
	}
	return name + "." + cmp.Or(map[string]string{
		"text/plain": "txt", "text/markdown": "md", "text/html": "html", "text/csv": "csv",
		"application/json": "json", "application/pdf": "pdf", "application/zip": "zip", "application/gzip": "gz",
		"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp", "image/svg+xml": "svg",
		"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3", "audio/ogg": "ogg", "audio/flac": "flac",
	}[mediaType(p.mimeType)], "bin")
}

func (v *Viewer) askWhereToSave(file *payload) tea.Cmd {
	if file.broken != nil {
		return views.Warn("Nothing to save: the data is not base64. The json view has it as it was sent")
	}
	return askWhereToSave(v.theme, file, &v.unsaved)
}

// SaveFile asks where to save data, and suggests a name.
func SaveFile(theme *views.Theme, name string, data []byte) tea.Cmd {
	return askWhereToSave(theme, &payload{name: name, data: data}, new(string))
}

// askWhereToSave keeps in unsaved a path that is typed and then set aside.
func askWhereToSave(theme *views.Theme, file *payload, unsaved *string) tea.Cmd {
	suggested, typed := file.fileName(), *unsaved
	*unsaved = ""
	return views.Open(dialog.NewPrompt(theme, dialog.PromptOptions{
		Title: "Save " + text.Size(file.size()) + " to a file",
		Body:  "A relative path starts at the working directory. An existing file is never replaced.",
		Value: cmp.Or(typed, suggested),
		Leave: func(path string) {
			if path != suggested {
				*unsaved = path
			}
		},
		Work: func(path string) (tea.Cmd, error) {
			saved, err := file.save(path)
			if err != nil {
				return nil, err
			}
			return views.Say("Saved " + saved), nil
		},
	}))
}

// save writes a new file that only the user can read, and returns its absolute path.
func (p *payload) save(path string) (string, error) {
	if path = strings.TrimSpace(path); path == "" {
		return "", errors.New("type the name of a file")
	}
	path, err := input.ExpandHome(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", err
	}
	err = atomicfile.Write(path, atomicfile.Options{Private: true, NoReplace: true}, func(w io.Writer) error {
		_, err := io.Copy(w, p.reader())
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists: choose another name", path)
	}
	return path, err
}
