package main

import "strings"

// table writes a header and its rows.
func table(header []string, rows [][]string) string {
	line := func(cells []string) string {
		var out strings.Builder
		for _, cell := range cells {
			out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		return out.String() + "|\n"
	}
	var out strings.Builder
	out.WriteString(line(header) + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		out.WriteString(line(row))
	}
	return out.String()
}

// escape keeps text from being read as Markdown.
var escape = strings.NewReplacer(`\`, `\\`, "_", `\_`, "$", `\$`, "*", `\*`, "<", `\<`).Replace

// code writes each text as a code span, with commas between.
func code(texts ...string) string { return "`" + strings.Join(texts, "`, `") + "`" }
