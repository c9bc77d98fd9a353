package redact

import (
	"bytes"
	"slices"

	"mcploupe/protocol/secrets"
)

// table is the head of rows in CSV or Markdown, of which a column has a secret's name.
type table struct {
	separator []byte
	// names has an entry for each column, which is empty unless that is secret.
	names []string
}

// learnRow notes the cells of a line that lie in the secret columns of a table, or else sees whether it begins one.
func (r *Redactor) learnRow(t *table, line []byte) {
	if t.names != nil && len(bytes.Trim(line, "-+|: \r\n")) == 0 {
		return // The rule under the head.
	}
	if t.names == nil || bytes.Count(line, t.separator)+1 != len(t.names) {
		*t = r.readHead(line)
		return
	}
	before := ""
	for i, cell := range bytes.Split(line, t.separator) {
		value := string(bytes.Trim(cell, "\"`* \t\r\n"))
		if t.names[i] != "" {
			r.learnNamed(before, t.names[i], value, true)
		}
		before = value
	}
}

// readHead returns the table that a line begins, if all its cells are short names and one is a secret's.
func (r *Redactor) readHead(line []byte) table {
	const longestLine, longestName = 1024, 32
	at := bytes.IndexAny(line[:min(len(line), longestName)], "|,\t;")
	if at < 0 || len(line) > longestLine || bytes.ContainsAny(line, "=:.") {
		return table{}
	}
	head := table{separator: bytes.Clone(line[at : at+1])}
	for cell := range bytes.SplitSeq(line, head.separator) {
		name := bytes.Trim(cell, "\"`* \t\r\n")
		if len(name) > longestName {
			return table{}
		}
		if r.judge(name) < secrets.Likely {
			name = nil
		}
		head.names = append(head.names, string(name))
	}
	if !slices.ContainsFunc(head.names, func(name string) bool { return name != "" }) {
		return table{}
	}
	return head
}
