package config

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcploupe/protocol"
)

// Aliases can repeat a value without end, so what they add is bounded.
const (
	maxAliasBytes = 16 << 20
	maxYAMLDepth  = 100
)

// yamlReader turns YAML into JSON. A scalar keeps its spelling, so 1.10 and 007 reach a server as they were written.
type yamlReader struct {
	file string
	// room is how many more bytes may be produced.
	room int
	err  error
}

func parseYAML(path string, text []byte) (node, error) {
	var file yaml.Node
	if err := yaml.Unmarshal(text, &file); err != nil {
		return node{}, yamlProblem(path, text, err)
	}
	if len(file.Content) == 0 || file.Content[0].ShortTag() == "!!null" {
		return jsonRoot(path, nil, protocol.Object()), nil
	}
	top := file.Content[0]
	reader := yamlReader{file: path, room: 8*len(text) + maxAliasBytes}
	value := reader.value(top, 0)
	if reader.err != nil {
		return node{}, reader.err
	}
	keys := yamlKeys{}
	doc := &document{file: path, format: yamlFormat}
	doc.line = func(n node) int { return keys.find(top, n.path).Line }
	doc.column = func(n node) int { return keys.find(top, n.path).Column }
	return node{JSON: value, doc: doc}, nil
}

func yamlProblem(path string, text []byte, err error) *Problem {
	problem := &Problem{File: path, Err: errors.New("not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))}
	if placed, ok := errors.AsType[*yaml.LoadError](err); ok {
		problem.Line, problem.Column, problem.Err = placed.Mark.Line, placed.Mark.Column, errors.New("not valid YAML: "+placed.Message)
	}
	if lines := bytes.Split(text, []byte("\n")); problem.Line > 0 && problem.Line <= len(lines) && bytes.HasPrefix(bytes.TrimLeft(lines[problem.Line-1], " "), []byte("\t")) {
		problem.Err = errors.New("not valid YAML: this line is indented with a tab, where only spaces may stand")
	}
	return problem
}

func (r *yamlReader) fail(n *yaml.Node, err error) {
	if r.err == nil {
		r.err = &Problem{File: r.file, Line: n.Line, Err: err}
	}
}

func (r *yamlReader) value(n *yaml.Node, depth int) protocol.JSON {
	r.room -= len(n.Value) + 4
	if r.room < 0 || depth > maxYAMLDepth {
		r.fail(n, fmt.Errorf("is nested more than %d deep, or its aliases add more than %d MiB", maxYAMLDepth, maxAliasBytes>>20))
	}
	if r.err != nil {
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		return r.value(n.Alias, depth+1)
	case yaml.SequenceNode:
		var items []protocol.JSON
		for _, item := range n.Content {
			items = append(items, r.value(item, depth+1))
		}
		return protocol.Array(items...)
	case yaml.MappingNode:
		return r.mapping(n, depth)
	}
	switch n.ShortTag() {
	case "!!null":
		return protocol.Null()
	case "!!bool", "!!int", "!!float":
		if value, err := protocol.Check([]byte(n.Value)); err == nil {
			return value
		}
	}
	return protocol.String(n.Value)
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) protocol.JSON {
	var members []protocol.Member
	var merged []protocol.JSON
	seen := map[string]bool{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], r.value(n.Content[i+1], depth+1)
		r.room -= len(key.Value)
		if key.ShortTag() == "!!merge" {
			merged = append(merged, value.List()...)
			continue
		}
		// To YAML such a space is a letter, so a line that is indented with it would silently join another table.
		if at, name := oddSpace(key.Value); at == 0 && key.Style == 0 {
			r.fail(key, oddSpaceError(name))
		}
		members, seen[key.Value] = append(members, protocol.M(key.Value, value)), true
	}
	for _, table := range merged {
		for name, value := range table.Members() {
			if !seen[name] {
				members, seen[name] = append(members, protocol.M(name, value)), true
			}
		}
	}
	return protocol.Object(members...)
}

// yamlKeys holds the index of each key in the mappings that have been searched.
type yamlKeys map[*yaml.Node]map[string]int

// find returns the key or item at a path or, if that is not written out, the last one on the way to it.
func (k yamlKeys) find(top *yaml.Node, path []string) *yaml.Node {
	found, holder := top, top
	for _, name := range path {
		switch holder.Kind {
		case yaml.SequenceNode:
			at, err := strconv.Atoi(name)
			if err != nil || at >= len(holder.Content) {
				return found
			}
			found, holder = holder.Content[at], holder.Content[at]
		case yaml.MappingNode:
			if k[holder] == nil {
				k[holder] = map[string]int{}
				for i := 0; i+1 < len(holder.Content); i += 2 {
					k[holder][holder.Content[i].Value] = i
				}
			}
			at, ok := k[holder][name]
			if !ok {
				return found
			}
			found, holder = holder.Content[at], holder.Content[at+1]
		default:
			return found
		}
	}
	return found
}

// encodeYAML writes a value in block style, with each line indented by some spaces.
func encodeYAML(value protocol.JSON, indent int) (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(yamlNode(value)), encoder.Close()); err != nil {
		return "", err
	}
	var indented strings.Builder
	for line := range strings.Lines(out.String()) {
		indented.WriteString(strings.Repeat(" ", max(indent, 0)) + line)
	}
	return indented.String(), nil
}

func yamlNode(value protocol.JSON) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch {
	case value.IsObject():
		n.Kind = yaml.MappingNode
		for name, member := range value.Members() {
			n.Content = append(n.Content, yamlNode(protocol.String(name)), yamlNode(member))
		}
	case value.IsArray():
		n.Kind = yaml.SequenceNode
		for _, item := range value.Items() {
			n.Content = append(n.Content, yamlNode(item))
		}
	case value.IsString():
		n.Tag, n.Value = "!!str", value.Text()
	default:
		n.Value = string(value)
	}
	return n
}
