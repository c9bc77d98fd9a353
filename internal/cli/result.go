package cli

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/protocol"
	"mcploupe/views"
)

// part is a piece of a result as it is printed. For binary content, text describes it.
type part struct {
	text, data []byte
	binary     bool
}

func textPart(format string, args ...any) part { return part{text: fmt.Appendf(nil, format, args...)} }

// resultParts breaks the result of a request into what is printed. What it does not understand stays JSON.
func resultParts(method string, result protocol.JSON) []part {
	var parts []part
	switch method {
	case protocol.CallTool:
		content := result.Get("content")
		for _, block := range content.List() {
			parts = append(parts, contentPart(block))
		}
		hasText := slices.ContainsFunc(content.List(), func(block protocol.JSON) bool { return block.Get("type").Is("text") })
		if structured := result.Get("structuredContent"); structured.Exists() && !hasText {
			parts = append(parts, textPart("%s\n", structured.Indent()))
		}
		if content.IsArray() {
			return parts
		}
	case protocol.ReadResource:
		for _, contents := range result.Get("contents").List() {
			parts = append(parts, resourcePart(contents))
		}
	case protocol.GetPrompt:
		for _, message := range result.Get("messages").List() {
			parts = append(parts, textPart("[%s]", message.Get("role").Display()))
			for _, block := range message.Get("content").List() {
				parts = append(parts, contentPart(block))
			}
		}
	}
	if len(parts) == 0 {
		return []part{textPart("%s\n", result.Indent())}
	}
	return parts
}

func contentPart(block protocol.JSON) part {
	switch kind := block.Get("type").Text(); {
	case kind == "text" && block.Get("text").IsString():
		return part{text: block.Get("text").TextBytes()}
	case kind == "image" || kind == "audio":
		return binaryPart(block, "data", kind)
	case kind == "resource":
		return resourcePart(block.Get("resource"))
	case kind == "resource_link":
		return textPart("[link] %s\n", strings.TrimSpace(block.Get("uri").Display()+" "+block.Get("name").Display()))
	default:
		return textPart("%s\n", block.Indent())
	}
}

func resourcePart(contents protocol.JSON) part {
	if text := contents.Get("text"); text.IsString() {
		return part{text: text.TextBytes()}
	}
	return binaryPart(contents, "blob", "binary")
}

func binaryPart(owner protocol.JSON, member, kind string) part {
	encoded := owner.Get(member)
	data, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(encoded.TextBytes(), "=\r\n"))
	kind = cmp.Or(owner.Get("mimeType").Text(), kind)
	if err != nil || !encoded.IsString() {
		return textPart("[%s whose %s is not base64; --json shows it]\n", kind, member)
	}
	return part{text: fmt.Appendf(nil, "[%s, %s]\n", kind, views.Size(int64(len(data)))), data: data, binary: true}
}

func isBinary(p part) bool { return p.binary }

// joinText returns a single part exactly, and several on lines of their own.
func joinText(parts []part) []byte {
	if len(parts) == 1 {
		return parts[0].text
	}
	var text []byte
	for _, p := range parts {
		if text = append(text, p.text...); !bytes.HasSuffix(p.text, []byte("\n")) {
			text = append(text, '\n')
		}
	}
	return text
}

// printResult prints a result, or saves it where output names a file.
func (a *app) printResult(method string, result protocol.JSON, output string) error {
	if a.flags.json {
		if output != "" {
			return a.save(output, append(slices.Clip(result), '\n'), false)
		}
		return a.PrintLine(result)
	}
	parts := resultParts(method, result)
	switch hasBinary := slices.ContainsFunc(parts, isBinary); {
	case !hasBinary && output != "":
		return a.save(output, joinText(parts), false)
	case !hasBinary:
	case output != "":
		saved := false
		for _, p := range parts {
			if p.binary {
				if err := a.save(output, p.data, saved); err != nil {
					return err
				}
				saved = true
			}
		}
		parts = slices.DeleteFunc(parts, isBinary)
	case len(parts) == 1 && !a.Terminal:
		return a.PrintRaw(parts[0].data)
	default:
		defer a.Note("binary content is not printed; -o FILE saves it")
	}
	return a.Print(joinText(parts))
}

// save writes the named file or, for a further piece, a numbered sibling that does not exist yet.
func (a *app) save(path string, data []byte, sibling bool) error {
	name, options := path, atomicfile.Options{NoReplace: sibling}
	err := atomicfile.WriteBytes(name, data, options)
	for number := 2; errors.Is(err, fs.ErrExist); number++ {
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, filepath.Ext(path)), number, filepath.Ext(path))
		err = atomicfile.WriteBytes(name, data, options)
	}
	if err == nil && !a.flags.quiet {
		a.Note("saved %s to %s", views.Size(int64(len(data))), name)
	}
	return err
}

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
	return nil
}
