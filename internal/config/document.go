package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"mcploupe/protocol"
)

// maxBrackets bounds the nesting that the recursive parsers can meet.
const maxBrackets = 200_000

// node is a value in a JSON, TOML or YAML file, which knows where it was written.
type node struct {
	protocol.JSON
	doc  *document
	path []string
	// item means that the node is in a list, and that the last step of its path is its index.
	item bool
}

type format uint8

const (
	jsonFormat format = iota
	tomlFormat
	yamlFormat
)

type document struct {
	file   string
	format format
	// line returns the line of a node, or 0. Only YAML has a column.
	line, column func(node) int
}

type parser func(path string, text []byte) (node, error)

// readDocument parses a file as TOML or YAML if it is named so, and else as JSON with
// comments and trailing commas. An empty file is an empty object.
func readDocument(path string) (node, error) {
	text, err := ReadText(path)
	if err != nil {
		return node{}, err
	}
	parse := parseJSONC
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		parse = parseTOML
	case ".yaml", ".yml":
		parse = parseYAML
	default:
		if value, err := protocol.Check(text); err == nil {
			return jsonRoot(path, text, value), nil
		}
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return node{}, &Problem{File: path, Err: fmt.Errorf("has more than %d tables and lists", maxBrackets)}
	}
	root, err := parse(path, text)
	return root, blameOddSpace(err, text, parse)
}

func parseJSONC(path string, text []byte) (node, error) {
	// The parser wants a line feed after a last comment, and a value after nothing but comments.
	text = append(text, '\n')
	if _, err := hujson.Parse(append(slices.Clip(text), "{}"...)); err == nil {
		return jsonRoot(path, nil, protocol.Object()), nil
	}
	text, err := hujson.Standardize(text)
	if err != nil {
		problem := &Problem{File: path, Err: err}
		if n, _ := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &problem.Line, &problem.Column); n == 2 {
			// What follows "invalid literal" is the file's own text, which may be a secret.
			reason, _, _ := strings.Cut(errors.Unwrap(err).Error(), "literal: ")
			if reason == "invalid " {
				reason = `invalid value: text needs double quotes, and \ is written \\`
			}
			problem.Err = errors.New("not valid JSON: " + reason)
		}
		return node{}, problem
	}
	value, err := protocol.Check(text)
	if err != nil {
		return node{}, &Problem{File: path, Err: err}
	}
	return jsonRoot(path, text, value), nil
}

func jsonRoot(path string, text []byte, value protocol.JSON) node {
	// Every value is a slice of text, so its address tells where it starts.
	// Values are mostly asked for in order, so counting goes on from the last one.
	offset, line := 0, 1
	locate := func(n node) int {
		at := int(reflect.ValueOf(n.JSON).Pointer() - reflect.ValueOf(text).Pointer())
		if n.JSON == nil || at < 0 || at > len(text) {
			return 0
		}
		if at < offset {
			line -= bytes.Count(text[at:offset], []byte("\n"))
		} else {
			line += bytes.Count(text[offset:at], []byte("\n"))
		}
		offset = at
		return line
	}
	return node{JSON: value, doc: &document{file: path, line: locate}}
}

func parseTOML(path string, text []byte) (node, error) {
	values := map[string]any{}
	if err := toml.Unmarshal(text, &values); err != nil {
		problem := &Problem{File: path, Err: errors.New("not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: "))}
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			problem.Line, problem.Column = placed.Position()
		}
		return node{}, problem
	}
	value, err := json.Marshal(values, json.Deterministic(true))
	if err != nil {
		return node{}, &Problem{File: path, Err: err}
	}
	lines := tomlLines(text)
	locate := func(n node) int {
		for path := n.path; len(path) > 0; path = path[:len(path)-1] {
			if line, ok := lines[strings.Join(path, "\x00")]; ok {
				return line
			}
		}
		return 0
	}
	return node{JSON: value, doc: &document{file: path, format: tomlFormat, line: locate}}, nil
}

// tomlLines returns the line on which each key path, joined by NUL, first appears.
func tomlLines(text []byte) map[string]int {
	lines := map[string]int{}
	var parser unstable.Parser
	var table []string
	offset, line := 0, 1
	for parser.Reset(text); parser.NextExpression(); {
		expression := parser.Expression()
		var path []string
		if expression.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		for key := expression.Key(); key.Next(); {
			at := max(int(key.Node().Raw.Offset), offset)
			offset, line = at, line+bytes.Count(text[offset:at], []byte("\n"))
			path = append(path, string(key.Node().Data))
			if joined := strings.Join(path, "\x00"); lines[joined] == 0 {
				lines[joined] = line
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

func (n node) child(name string, value protocol.JSON) node {
	return node{JSON: value, doc: n.doc, path: append(slices.Clip(n.path), name)}
}

// children returns the members of a table, or the items of a list, which are named by their indexes.
func (n node) children() []node {
	var children []node
	for name, value := range n.Members() {
		children = append(children, n.child(name, value))
	}
	for i, item := range n.Items() {
		child := n.child(strconv.Itoa(i), item)
		child.item = true
		children = append(children, child)
	}
	return children
}

// get returns the first of the named members that is set. Letter case does not
// matter, and of duplicates the last wins, as in the hosts.
func (n node) get(names ...string) node {
	for _, want := range names {
		var found node
		for name, value := range n.Members() {
			if strings.EqualFold(name, want) {
				found = n.child(name, value)
			}
		}
		if found.Exists() {
			return found
		}
	}
	return n.child(names[0], nil)
}

// name returns the node's own key.
func (n node) name() string { return n.path[len(n.path)-1] }

func (n node) problem(format string, args ...any) *Problem {
	return &Problem{File: n.doc.file, Line: n.doc.line(n), Err: fmt.Errorf(format, args...)}
}

// unknownKeys reports the members that are not among the known ones.
func (n node) unknownKeys(known ...string) []error {
	var problems []error
	for name, value := range n.Members() {
		if !slices.ContainsFunc(known, func(key string) bool { return strings.EqualFold(key, name) }) {
			problems = append(problems, n.child(name, value).problem(
				"unknown key %q is ignored; the keys here are %s", name, strings.Join(known, ", ")))
		}
	}
	return problems
}
