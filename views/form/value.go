package form

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

const notUTF8 = "is not valid UTF-8"

// contents is what the form holds at one moment.
type contents struct {
	value protocol.JSON
	// problems are those that show without a validator.
	problems []schema.Problem
	// err says why there is no value: JSON that does not parse or a name without a value, in the node broken or in the raw box.
	err    error
	broken *node
}

func (r *contents) report(n *node, message string) schema.Problem {
	path, _ := n.pointer()
	r.problems = append(r.problems, schema.Problem{Path: path, Message: message})
	return r.problems[len(r.problems)-1]
}

// reportUnfinished reports a problem that leaves nothing to send, even on purpose.
func (r *contents) reportUnfinished(n *node, message string) {
	if problem := r.report(n, message); r.err == nil {
		r.err, r.broken = errors.New(problem.String()), n
	}
}

func (r *contents) read(n *node) protocol.JSON {
	switch {
	case !n.sent():
		return nil
	case n.kept != nil:
		return n.kept
	case n.presence == null:
		return protocol.Null()
	case n.typed():
		return r.readText(n)
	case n.is(schema.Union):
		return r.read(n.children[0])
	case n.is(schema.Object):
		return r.readMembers(n)
	case n.is(schema.Array):
		return r.readItems(n)
	}
	var values []protocol.JSON
	for _, index := range n.picks {
		values = append(values, n.field.Options[index].Value)
	}
	if n.is(schema.Checklist) {
		return protocol.Array(values...)
	}
	return values[0]
}

// readText gives text that does not fit its field as it stands, so that it can be sent on purpose.
func (r *contents) readText(n *node) protocol.JSON {
	anything := &schema.Field{Kind: schema.Any}
	field := n.field
	if n.asJSON {
		field = anything
	}
	if !utf8.ValidString(n.text) {
		r.report(n, notUTF8)
	}
	value, err := field.Parse(n.text)
	if err == nil {
		return value
	}
	if _, syntax := errors.AsType[*protocol.SyntaxError](err); syntax {
		r.reportUnfinished(n, err.Error())
	} else {
		r.report(n, err.Error())
	}
	if value, err = anything.Parse(n.text); err != nil {
		return protocol.String(n.text)
	}
	return value
}

// readMembers keeps loaded members in their order, and puts the others after them.
func (r *contents) readMembers(n *node) protocol.JSON {
	children := slices.SortedStableFunc(slices.Values(n.children), func(a, b *node) int {
		return cmp.Compare(cmp.Or(a.rank, math.MaxInt), cmp.Or(b.rank, math.MaxInt))
	})
	var members []protocol.Member
	taken := map[string]bool{}
	for _, child := range children {
		value := r.read(child)
		if value == nil {
			if child.role == entry && child.name != "" {
				r.reportUnfinished(child, "has no value: give it one, or remove it with ctrl+x")
			}
			continue
		}
		if child.role == entry && child.name == "" && child.rank == 0 {
			r.report(child, "has no name: shift+tab edits it")
		}
		if taken[child.name] {
			r.report(child, "is given twice")
		}
		members, taken[child.name] = append(members, protocol.M(child.name, value)), true
	}
	return protocol.Object(members...)
}

// readItems leaves out blank items, but holds a tuple's later items in place with null.
func (r *contents) readItems(n *node) protocol.JSON {
	values := make([]protocol.JSON, len(n.children))
	later := false
	for i, child := range slices.Backward(n.children) {
		values[i] = r.read(child)
		if values[i] == nil && later && child.role == slot {
			values[i] = protocol.Null()
		}
		later = later || values[i] != nil
	}
	return protocol.Array(values...)
}

// validation is contents with the problems that the validator found.
type validation struct {
	contents
	// at holds the first problem at each path, and below the first one under it.
	at, below map[string]schema.Problem
	// skipped says why the value was not validated, if so.
	skipped string
}

// validate is safe off the UI loop.
func validate(r contents, compile func() (*schema.Validator, error)) validation {
	v := validation{contents: r, at: map[string]schema.Problem{}, below: map[string]schema.Problem{}}
	v.problems = nil
	add := func(problem schema.Problem) {
		if problem.Unchecked {
			v.skipped = problem.String()
			return
		}
		if _, known := v.at[problem.Path]; known {
			return
		}
		v.problems, v.at[problem.Path] = append(v.problems, problem), problem
		for path := problem.Path; path != ""; {
			path = path[:strings.LastIndexByte(path, '/')]
			if _, known := v.below[path]; !known {
				v.below[path] = problem
			}
		}
	}
	for _, problem := range r.problems {
		add(problem)
	}
	if len(r.problems) == 0 && !utf8.Valid(r.value) {
		add(schema.Problem{Message: notUTF8})
	}
	if validator, err := compile(); err != nil {
		v.skipped = err.Error()
	} else if r.err == nil {
		for _, problem := range validator.Validate(r.value) {
			add(problem)
		}
	}
	return v
}
