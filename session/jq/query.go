package jq

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/itchyny/gojq"

	"mcploupe/protocol"
)

// longestQuery bounds how deep Check, which runs in this process, can recurse.
const longestQuery = 16 << 10

// Query is a query that is known to compile.
type Query struct {
	// Variables are the names, without their $, that it may take from outside.
	Variables []string

	source string
	// plain says that the query is nothing but path.
	plain bool
	path  []pathStep
	// code is set if the query is bounded.
	code *gojq.Code
}

// pathStep selects a member, or an item if index is not negative.
type pathStep struct {
	name  string
	index int
}

var (
	variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[A-Za-z_]\w*`) })
	stepPattern     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\.([A-Za-z_]\w*)|\.?\[(\d{1,9})\]|\.?\["([ !#-\[\]-~]*)"\])`)
	})
)

// Check compiles a query without running it. defined says which variables there are.
func Check(source string, defined func(name string) bool) (*Query, error) {
	if len(source) > longestQuery {
		return nil, fmt.Errorf("it is longer than %d KiB", longestQuery>>10)
	}
	query := &Query{source: source}
	query.path, query.plain = plainPath(source)
	if query.plain {
		return query, nil
	}
	for _, variable := range variablePattern().FindAllString(source, -1) {
		if name := variable[1:]; defined(name) && !slices.Contains(query.Variables, name) {
			query.Variables = append(query.Variables, name)
		}
	}
	parsed, code, err := compile(source, query.Variables)
	if err == nil && bounded(parsed) {
		query.code = code
	}
	return query, err
}

func (q *Query) String() string { return q.source }

func compile(source string, names []string) (*gojq.Query, *gojq.Code, error) {
	parsed, err := gojq.Parse(source)
	if err != nil {
		return nil, nil, err
	}
	variables := make([]string, len(names))
	for i, name := range names {
		variables[i] = "$" + name
	}
	// Without loaders, gojq has no access to the environment, files or further input.
	code, err := gojq.Compile(parsed, gojq.WithVariables(variables))
	return parsed, code, err
}

// plainPath reads a query such as .content[0]["mime-type"].
func plainPath(source string) (path []pathStep, ok bool) {
	if !strings.HasPrefix(source, ".") {
		return nil, false
	}
	for rest := source; rest != "" && source != "."; {
		match := stepPattern().FindStringSubmatch(rest)
		if match == nil {
			return nil, false
		}
		step := pathStep{name: match[1] + match[3], index: -1}
		if match[2] != "" {
			step.index, _ = strconv.Atoi(match[2])
		}
		path, rest = append(path, step), rest[len(match[0]):]
	}
	return path, true
}

// follow reads a plain path as jq does. It leaves a step into the wrong type to gojq, which has the words for it.
func (q *Query) follow(value protocol.JSON) (protocol.JSON, bool) {
	for _, step := range q.path {
		next := protocol.Null()
		switch {
		case value.IsObject() && step.index < 0:
			// Of duplicate names, jq takes the last.
			for name, member := range value.RawMembers() {
				if name.Is(step.name) {
					next = member
				}
			}
		case value.IsArray() && step.index >= 0:
			for index, item := range value.Items() {
				if index == step.index {
					next = item
					break
				}
			}
		case value.Kind() != protocol.NullKind:
			return nil, false
		}
		value = next
	}
	return value, q.plain
}
