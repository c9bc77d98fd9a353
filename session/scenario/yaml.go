package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

// Aliases can repeat a value without end, so what they add is bounded.
const (
	maxAliasBytes = 8 << 20
	maxDepth      = 200
)

// document reads the nodes of a YAML file, and collects what is wrong with them.
type document struct {
	file     string
	lines    []string
	mistakes Mistakes
}

func (d *document) placeAt(line, column int) Place {
	place := Place{File: d.file, Line: line, Column: column}
	if line >= 1 && line <= len(d.lines) {
		place.source = strings.TrimSuffix(d.lines[line-1], "\r")
	}
	return place
}

func (d *document) place(n *yaml.Node) Place { return d.placeAt(n.Line, n.Column) }

func (d *document) fail(n *yaml.Node, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{d.place(n), fmt.Sprintf(format, args...)})
}

// load returns the file's one value, with its aliases replaced by what they name. It is nil after a mistake.
func (d *document) load(source []byte) (top *yaml.Node) {
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	d.lines = strings.Split(string(source), "\n")
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF) && top == nil:
			d.fail(&yaml.Node{Line: 1, Column: 1}, "the file is empty: a scenario needs steps")
			return nil
		case errors.Is(err, io.EOF):
			return d.expand(top, len(source))
		case err != nil:
			d.failSyntax(err)
			return nil
		case len(next.Content) == 0 || isBlank(next.Content[0]):
		case top != nil:
			d.fail(next.Content[0], "a second document starts here: a file holds one scenario")
			return nil
		default:
			top = next.Content[0]
		}
	}
}

func (d *document) failSyntax(err error) {
	mistake := Mistake{d.placeAt(1, 1), "not valid YAML: " + err.Error()}
	if placed, ok := errors.AsType[*yaml.LoadError](err); ok {
		mistake = Mistake{d.placeAt(max(placed.Mark.Line, 1), max(placed.Mark.Column, 1)), "not valid YAML: " + placed.Message}
		if from := placed.ContextMark.Line; from > 0 && from != placed.Mark.Line {
			mistake.Message += fmt.Sprintf(", %s from line %d", placed.ContextMsg, from)
		}
	}
	switch line := mistake.Place.source; {
	case strings.Contains(line, "\u00a0"):
		mistake.Message += "; this line has U+00A0, which is no space to YAML"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		mistake.Message += "; indent with spaces, not tabs"
	case strings.Contains(line, " {{"):
		mistake.Message += "; text with a {{reference}} needs quotes"
	case strings.Contains(line, "{.") || strings.Contains(line, ": .") && strings.Contains(line, "{"):
		mistake.Message += "; between braces, a query needs quotes"
	}
	d.mistakes = append(d.mistakes, mistake)
}

func (d *document) expand(top *yaml.Node, size int) *yaml.Node {
	// A node costs more than the two bytes in which it can be written.
	const nodeCost = 8
	room := nodeCost*size + maxAliasBytes
	var walk func(n *yaml.Node, depth int) bool
	walk = func(n *yaml.Node, depth int) bool {
		room -= len(n.Value) + nodeCost
		if room < 0 || depth > maxDepth {
			d.fail(n, "this is nested more than %d deep, or aliases add more than %d MiB to the file", maxDepth, maxAliasBytes>>20)
			return false
		}
		for i, child := range n.Content {
			if child.Kind == yaml.AliasNode {
				n.Content[i] = child.Alias
			}
			if !walk(n.Content[i], depth+1) {
				return false
			}
		}
		return true
	}
	if !walk(top, 0) {
		return nil
	}
	return top
}

// isBlank reports whether nothing at all was written for a value.
func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == "" }

// isBareReference reports whether a node is {{name}} without quotes, which YAML reads as a table whose key is a table.
func isBareReference(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Kind == yaml.MappingNode && isBlank(n.Content[1])
}

const quoteReference = `a reference needs quotes, as in "{{name}}"`

// pair is a member of a mapping.
type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's members, and then those that it merges in with <<.
func (d *document) pairs(n *yaml.Node, what string) []pair {
	switch {
	case isBareReference(n):
		d.fail(n, quoteReference)
		return nil
	case n.Kind != yaml.MappingNode:
		d.fail(n, "%s must be keys with values", what)
		return nil
	}
	var own, merged []pair
	seen := map[string]bool{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		first, _ := utf8.DecodeRuneInString(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			d.fail(key, "a key must be text: put it in quotes")
		case key.Style == 0 && unicode.IsSpace(first):
			d.fail(key, "this line is indented with %U, which is no space to YAML", first)
		case key.Style == 0 && key.Value == "<<" && value.Kind == yaml.SequenceNode:
			for _, table := range value.Content {
				merged = append(merged, d.pairs(table, "what << merges")...)
			}
		case key.Style == 0 && key.Value == "<<":
			merged = append(merged, d.pairs(value, "what << merges")...)
		case seen[key.Value]:
			d.fail(key, "the key %q is there twice", key.Value)
		default:
			if isBlank(value) {
				// YAML would make it null, and places it on a later line.
				value.Line, value.Column = key.Line, key.Column
			}
			own, seen[key.Value] = append(own, pair{key, value}), true
		}
	}
	for _, member := range merged {
		if !seen[member.key.Value] {
			own, seen[member.key.Value] = append(own, member), true
		}
	}
	return own
}

// fields returns the members of a mapping whose keys are ours, by their names in lower case.
func (d *document) fields(n *yaml.Node, what string, known []string) map[string]pair {
	fields := map[string]pair{}
	for _, member := range d.pairs(n, what) {
		name := strings.ToLower(member.key.Value)
		switch {
		case !slices.Contains(known, name):
			d.fail(member.key, "%s has no key %q%s", what, member.key.Value, choices(name, known))
		case fields[name].key != nil:
			d.fail(member.key, "the key %q is there twice", member.key.Value)
		default:
			fields[name] = member
		}
	}
	return fields
}

// choices suggests what a mistyped word was meant as, or else lists what it can be.
func choices(typed string, known []string) string {
	const mostListed = 20
	if suggestion := text.Suggestion(typed, known); suggestion != "" || len(known) > mostListed || len(known) == 0 {
		return suggestion
	}
	return "; there are " + strings.Join(known, ", ")
}

// items returns the items of a list. Any other value is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

// text returns a scalar as it was written, whatever YAML would take it for.
func (d *document) text(n *yaml.Node, what string) string {
	switch {
	case isBareReference(n):
		d.fail(n, quoteReference)
	case n.Kind != yaml.ScalarNode || strings.TrimSpace(n.Value) == "":
		d.fail(n, "%s must be text that is not empty", what)
	}
	return n.Value
}

// word returns one of the known words, or "" after a mistake.
func (d *document) word(n *yaml.Node, what string, known ...string) string {
	word := strings.ToLower(strings.TrimSpace(d.text(n, what)))
	if slices.Contains(known, word) {
		return word
	}
	if word != "" {
		d.fail(n, "%s cannot be %q%s", what, n.Value, choices(word, known))
	}
	return ""
}

// value turns a node into JSON. It gives each string and key to check.
func (d *document) value(n *yaml.Node, check func(*yaml.Node)) protocol.JSON {
	if n.Style&yaml.TaggedStyle != 0 && n.ShortTag() != "!!str" {
		d.fail(n, "the tag %s has no meaning here; text that starts with ! needs quotes", n.Tag)
	}
	switch n.Kind {
	case yaml.SequenceNode:
		values := make([]protocol.JSON, len(n.Content))
		for i, item := range n.Content {
			values[i] = d.value(item, check)
		}
		return protocol.Array(values...)
	case yaml.MappingNode:
		var members []protocol.Member
		for _, member := range d.pairs(n, "this") {
			check(member.key)
			members = append(members, protocol.M(member.key.Value, d.value(member.value, check)))
		}
		return protocol.Object(members...)
	}
	if n.Style == 0 {
		if literal := d.plainLiteral(n); literal != nil {
			return literal
		}
	}
	check(n)
	return protocol.String(n.Value)
}

// plainLiteral reads a scalar without quotes that JSON spells in the same way, and returns nil for text.
// What only YAML takes for a number, a boolean or null is a mistake, since either reading may be meant.
func (d *document) plainLiteral(n *yaml.Node) protocol.JSON {
	if literal := protocol.JSON(n.Value); protocol.Valid(literal) {
		return literal
	}
	switch tag := n.ShortTag(); {
	case isBlank(n):
		d.fail(n, `a value is missing: write null or "" if that is meant`)
	case tag == "!!null":
		d.fail(n, "%s is ambiguous: write null, or put it in quotes for text", n.Value)
	case tag == "!!bool":
		d.fail(n, "%s is ambiguous: write %s, or put it in quotes for text", n.Value, strings.ToLower(n.Value))
	case tag == "!!int" || tag == "!!float":
		d.fail(n, "%s is ambiguous: write the number as JSON does, or put it in quotes for text", n.Value)
	}
	return nil
}
