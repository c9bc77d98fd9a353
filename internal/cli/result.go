package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcploupe/internal/cli/exit"
	"mcploupe/internal/text"
	"mcploupe/protocol"
)

type contentKind uint8

const (
	textContent contentKind = iota
	linkContent
	binaryContent
	// brokenContent is binary content that cannot be decoded.
	brokenContent
)

// part is a piece of a result as it is printed. Unless it is textContent, text only describes it.
type part struct {
	kind   contentKind
	text   []byte
	binary protocol.Binary
	// err says what is wrong with brokenContent.
	err error
}

func jsonPart(value protocol.JSON) part { return part{text: append(value.Indent(), '\n')} }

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
			parts = append(parts, jsonPart(structured))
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
			parts = append(parts, part{text: fmt.Appendf(nil, "[%s]", message.Get("role").Display())})
			for _, block := range message.Get("content").List() {
				parts = append(parts, contentPart(block))
			}
		}
	}
	if len(parts) == 0 {
		return []part{jsonPart(result)}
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
		return part{kind: linkContent, text: fmt.Appendf(nil, "[link] %s\n", strings.TrimSpace(block.Get("uri").Display()+" "+block.Get("name").Display()))}
	default:
		return jsonPart(block)
	}
}

func resourcePart(contents protocol.JSON) part {
	if text := contents.Get("text"); !protocol.IsBlob(text, contents.Get("blob")) {
		return part{text: text.TextBytes()}
	}
	return binaryPart(contents, "blob", "binary")
}

func binaryPart(owner protocol.JSON, member, kind string) part {
	kind = cmp.Or(owner.Get("mimeType").Text(), kind)
	binary, err := protocol.ParseBinary(owner.Get(member))
	if err != nil {
		return part{
			kind: brokenContent, text: fmt.Appendf(nil, "[%s whose %s is not base64; --json shows it]\n", kind, member),
			err: fmt.Errorf("the %s of the %s content is not base64: %w", member, text.Preview(kind, 80), err),
		}
	}
	return part{kind: binaryContent, text: fmt.Appendf(nil, "[%s, %s]\n", kind, text.Size(binary.Size())), binary: binary}
}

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
			return a.save(output, append(slices.Clip(result), '\n'))
		}
		return a.PrintLine(result)
	}
	parts := resultParts(method, result)
	// A lone part that goes to a pipe or a file is taken for the content itself.
	raw := len(parts) == 1 && !a.Terminal
	switch {
	case output != "":
		return a.saveParts(parts, output)
	case raw && parts[0].kind == binaryContent:
		return a.PrintRaw(parts[0].binary.Bytes())
	case raw && parts[0].kind == brokenContent:
		return exit.With(exit.Refused, "%v; --json shows it", parts[0].err)
	case slices.ContainsFunc(parts, func(p part) bool { return p.kind == binaryContent }):
		defer a.Note("binary content is not printed; -o FILE saves it")
	}
	return a.Print(joinText(parts))
}
