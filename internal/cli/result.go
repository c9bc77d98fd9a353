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
		hasText := false
		for block := range protocol.Blocks(content) {
			parts, hasText = append(parts, contentPart(block)), hasText || block.Type == protocol.TextBlock
		}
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
			for block := range protocol.Blocks(message.Get("content")) {
				parts = append(parts, contentPart(block))
			}
		}
	}
	if len(parts) == 0 {
		return []part{jsonPart(result)}
	}
	return parts
}

func contentPart(block protocol.Block) part {
	switch {
	case block.Type == protocol.TextBlock && block.Text.IsString():
		return part{text: block.Text.TextBytes()}
	case block.IsMedia():
		return binaryPart(block.Data, "data", cmp.Or(block.MIMEType.Text(), string(block.Type)))
	case block.Type == protocol.ResourceBlock:
		return resourcePart(block.Resource)
	case block.Type == protocol.LinkBlock:
		return part{kind: linkContent, text: fmt.Appendf(nil, "[link] %s\n", strings.TrimSpace(block.URI.Display()+" "+block.Name.Display()))}
	default:
		return jsonPart(block.Raw)
	}
}

func resourcePart(value protocol.JSON) part {
	contents := protocol.ParseResourceContents(value)
	if contents.IsText() {
		return part{text: contents.Text.TextBytes()}
	}
	return binaryPart(contents.Blob, "blob", cmp.Or(contents.MIMEType.Text(), "binary"))
}

// binaryPart decodes the member of a block that holds base64. kind is its MIME type, or a word for it.
func binaryPart(encoded protocol.JSON, member, kind string) part {
	binary, err := protocol.ParseBinary(encoded)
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
		text = append(text, p.text...)
		if !bytes.HasSuffix(p.text, []byte("\n")) {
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
