package result

import (
	"bytes"
	"strings"

	"mcploupe/views"
	"mcploupe/views/markdown"
	"mcploupe/views/pager"
)

// plainlyMarkdown weighs the signs at the start of a text. A # comment and a
// list are not enough, as YAML and scripts have those.
func plainlyMarkdown(text []byte) bool {
	const shortest, sampled, enough = 8, 8 << 10, 3
	if len(text) < shortest || bytes.HasPrefix(text, []byte("#!")) || !bytes.ContainsAny(text[:min(len(text), sampled)], "#*`|[") {
		return false
	}
	var fence, table, heading, bold, link, title, list int
	for line := range strings.Lines(string(text[:min(len(text), sampled)])) {
		switch {
		case strings.HasPrefix(line, "```"):
			fence = enough
		case strings.HasPrefix(line, "|") && strings.Contains(line, "---") && strings.Trim(line, "|-: \r\n") == "":
			table = enough
		case strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "### "):
			heading += 2
		case strings.HasPrefix(line, "# "):
			title = 1
		case strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "1. "):
			list = 1
		}
		if pieces := strings.SplitN(line, "**", 3); len(pieces) == 3 && pieces[1] != "" &&
			!strings.ContainsAny(pieces[1][:1]+pieces[1][len(pieces[1])-1:], " /*") {
			bold += 2
		}
		if strings.Contains(line, "](http") {
			link += 2
		}
	}
	return fence+table+heading+bold+link+title+list >= enough
}

// markdownParts cuts a text between its blocks, so that only the pieces in view are rendered.
func markdownParts(text []byte) []pager.Part {
	const shortest = 4 << 10
	var parts []pager.Part
	cut := func(piece []byte) {
		spaced := len(parts) > 0
		if len(piece) > markdown.MaxSource {
			parts = append(parts, &pager.Text{Bytes: piece})
			return
		}
		parts = append(parts, &pager.Lines{Source: piece, Whole: text, Render: func(theme *views.Theme, width int) []string {
			lines := markdown.Lines(theme, string(piece), width)
			if spaced {
				return append([]string{""}, lines...)
			}
			return lines
		}})
	}
	var fence []byte
	start, at, afterBlank := 0, 0, false
	for line := range bytes.Lines(text) {
		if at-start >= shortest && afterBlank && fence == nil && line[0] > ' ' {
			cut(text[start:at])
			start = at
		}
		trimmed := bytes.TrimSpace(line)
		if fence != nil && bytes.HasPrefix(trimmed, fence) && len(bytes.Trim(trimmed, "`~")) == 0 {
			fence = nil
		} else if fence == nil && (bytes.HasPrefix(trimmed, []byte("```")) || bytes.HasPrefix(trimmed, []byte("~~~"))) {
			fence = trimmed[:len(trimmed)-len(bytes.TrimLeft(trimmed, "`~"))]
		}
		at, afterBlank = at+len(line), len(trimmed) == 0
	}
	cut(text[start:])
	return parts
}
