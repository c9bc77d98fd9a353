package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/text"
)

func addOutputFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "output", "o", "", "save the result's binary content, or else its text, to this `FILE`")
}

// checkOutput refuses a file that could not be saved, before an operation has had its effect.
func checkOutput(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("-o %s is a folder: name a file", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("-o %s: there is no folder %s", path, filepath.Dir(path))
	}
	if err := atomicfile.Check(path); err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	return nil
}

// saveParts saves a result's binary content and prints the rest, or else saves its text.
// If the content is not all there to be saved, it only prints.
func (a *app) saveParts(parts []part, path string) error {
	var files [][]byte
	var rest []part
	var obstacle error
	for _, p := range parts {
		if p.kind == binaryContent {
			files = append(files, p.binary.Bytes())
			continue
		}
		rest = append(rest, p)
		if obstacle == nil {
			obstacle = p.err
		}
	}
	if len(parts) > 0 && !slices.ContainsFunc(parts, func(p part) bool { return p.kind != linkContent }) {
		obstacle = errors.New("the result holds only links, which 'mcploupe read' can follow")
	}
	if obstacle != nil {
		return errors.Join(a.Print(joinText(parts)), exit.With(exit.Refused, "nothing was saved to %s: %v", path, obstacle))
	}
	if files == nil {
		return a.save(path, joinText(parts))
	}
	if err := a.save(path, files...); err != nil {
		return err
	}
	return a.Print(joinText(rest))
}

// save writes the first content to path and each further one to a numbered sibling that does
// not exist yet. It writes all or none, so the file that it may replace comes last.
func (a *app) save(path string, contents ...[]byte) (err error) {
	switch {
	case sameFile(path, a.flags.Record):
		return fmt.Errorf("-o %s is the recording: name another file", path)
	case len(contents) > 1 && atomicfile.InPlace(path):
		return fmt.Errorf("-o %s can take only one of the result's %d binary parts: name an ordinary file", path, len(contents))
	}
	names, extension := []string{path}, filepath.Ext(path)
	for number := 2; len(names) < len(contents) && err == nil; number++ {
		name := fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), number, extension)
		if err = atomicfile.WriteBytes(name, contents[len(names)], atomicfile.Options{NoReplace: true}); err == nil {
			names = append(names, name)
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	if err == nil {
		err = atomicfile.WriteBytes(path, contents[0], atomicfile.Options{})
	}
	if err != nil {
		for _, name := range names[1:] {
			err = errors.Join(err, os.Remove(name))
		}
		return err
	}
	if !a.flags.quiet {
		for i, name := range names {
			a.Note("saved %s to %s", text.Size(int64(len(contents[i]))), name)
		}
	}
	return nil
}
