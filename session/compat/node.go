package compat

import (
	"bytes"
	"math/big"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
)

// node is one schema with its annotations dropped, its references resolved and its dialect's keywords respelled as in 2020-12.
type node struct {
	id int
	// These hold every keyword that asserts something, by the form of its value. Two nodes mean the same if they are equal.
	data  map[string]protocol.JSON
	sub   map[string]*node
	lists map[string][]*node
	named map[string]map[string]*node

	// The rest is read from them.
	kinds kind
	// options is nil unless there is an enum or a const.
	options         *valueSet
	numbers         map[string]*big.Rat
	names, required []string
	// rules are the keywords that are only ever compared for equality.
	rules []rule
	// isRoot marks a whole schema. unlike marks one whose meaning depends on more than it says, so it equals no other.
	isRoot, unlike bool
}

// rule is a keyword, with those that belong to it, whose effect is not worked out.
type rule struct {
	owner    *node
	keywords []string
	// kinds are those of the values that it can refuse.
	kinds kind
	// unread says what is wrong with a keyword that could not be read.
	unread string
}

var ruleKinds = []rule{
	{keywords: []string{"not"}, kinds: anyKind},
	{keywords: []string{"if", "then", "else"}, kinds: anyKind},
	{keywords: []string{"format"}, kinds: stringKind | numberKind},
	{keywords: []string{"contentEncoding"}, kinds: stringKind},
	{keywords: []string{"contains", "minContains", "maxContains"}, kinds: arrayKind},
	{keywords: []string{"unevaluatedItems"}, kinds: arrayKind},
	{keywords: []string{"dependencies"}, kinds: objectKind},
	{keywords: []string{"dependentRequired"}, kinds: objectKind},
	{keywords: []string{"dependentSchemas"}, kinds: objectKind},
	{keywords: []string{"unevaluatedProperties"}, kinds: objectKind},
}

// form is what a keyword's value must be.
type form uint8

const (
	anyValue form = iota + 1
	textValue
	numberValue
	listValue
	oneSchema
	schemaList
	schemaMap
	reference
)

// keyword describes one that asserts something. since is the year of the first dialect that has it.
type keyword struct {
	form  form
	since int
}

var dialectYears = map[string]int{"draft-04": 2013, "draft-06": 2017, "draft-07": 2018, "2019-09": 2019, "2020-12": 2020}

var keywords = map[string]keyword{
	"type": {anyValue, 0}, "enum": {listValue, 0}, "const": {anyValue, 2017}, "nullable": {anyValue, 0}, "discriminator": {anyValue, 0},
	"minimum": {numberValue, 0}, "maximum": {numberValue, 0}, "multipleOf": {numberValue, 0},
	"exclusiveMinimum": {numberValue, 0}, "exclusiveMaximum": {numberValue, 0},
	"minLength": {numberValue, 0}, "maxLength": {numberValue, 0},
	"pattern": {textValue, 0}, "format": {textValue, 0}, "contentEncoding": {textValue, 0},
	"items": {oneSchema, 0}, "prefixItems": {schemaList, 2020}, "unevaluatedItems": {oneSchema, 2019},
	"minItems": {numberValue, 0}, "maxItems": {numberValue, 0}, "uniqueItems": {anyValue, 0},
	"contains": {oneSchema, 2017}, "minContains": {numberValue, 2019}, "maxContains": {numberValue, 2019},
	"properties": {schemaMap, 0}, "patternProperties": {schemaMap, 0}, "additionalProperties": {oneSchema, 0},
	"propertyNames": {oneSchema, 2017}, "unevaluatedProperties": {oneSchema, 2019},
	"required": {listValue, 0}, "minProperties": {numberValue, 0}, "maxProperties": {numberValue, 0},
	"dependencies": {schemaMap, 0}, "dependentRequired": {anyValue, 2019}, "dependentSchemas": {schemaMap, 2019},
	"allOf": {schemaList, 0}, "anyOf": {schemaList, 0}, "oneOf": {schemaList, 0},
	"not": {oneSchema, 0}, "if": {oneSchema, 2018}, "then": {oneSchema, 2018}, "else": {oneSchema, 2018},
	"$ref": {reference, 0}, "$dynamicRef": {reference, 0}, "$recursiveRef": {reference, 0},
}

// reader turns one document into nodes.
type reader struct {
	*work
	year    int
	resolve func(protocol.JSON) protocol.JSON
	nodes   map[*byte]*node
	// embeds means that the document holds others, in which "#" has another meaning.
	embeds bool
}

func (w *work) read(root protocol.JSON) (*node, error) {
	dialect, err := schema.Dialect(root)
	if err != nil {
		return nil, err
	}
	if root == nil {
		root = protocol.Object()
	}
	r := reader{work: w, year: dialectYears[dialect], resolve: schema.Resolver(root), nodes: map[*byte]*node{}}
	r.embeds = bytes.Contains(root, []byte(`"$id"`)) && embedsDocument(root, 0)
	n := r.node(root, 0)
	n.isRoot = true
	return n, nil
}

func embedsDocument(raw protocol.JSON, depth int) bool {
	if id := raw.Get("$id").Text(); depth > maxDepth || depth > 0 && id != "" && id[0] != '#' {
		return true
	}
	for _, item := range raw.Items() {
		if embedsDocument(item, depth+1) {
			return true
		}
	}
	for _, value := range raw.Members() {
		if embedsDocument(value, depth+1) {
			return true
		}
	}
	return false
}

func (w *work) newNode() *node {
	w.nodeCount++
	return &node{id: w.nodeCount, kinds: anyKind}
}

// unreadable returns a node of which nothing is known.
func (w *work) unreadable(why string) *node {
	n := w.newNode()
	n.unlike = true
	n.leaveUnread("", nil, why)
	return n
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// node reads a schema. depth counts the schemas around it since the last reference.
func (r *reader) node(raw protocol.JSON, depth int) *node {
	if known := r.nodes[&raw[0]]; known != nil {
		return known
	}
	if depth > maxDepth {
		return r.unreadable("is nested too deep")
	}
	n := r.newNode()
	r.nodes[&raw[0]] = n
	switch {
	case raw.Kind() == protocol.FalseKind || string(raw.Get("not")) == "true" || string(raw.Get("not").Compact()) == "{}":
		n.kinds, n.data = 0, map[string]protocol.JSON{"type": protocol.Array()}
	case raw.IsObject():
		r.fill(n, raw, depth)
	case !raw.Bool():
		n.leaveUnread("schema", raw, "has no valid schema")
	}
	return n
}

func (r *reader) fill(n *node, raw protocol.JSON, depth int) {
	onlyReference := r.year < 2019 && raw.Get("$ref") != nil
	for name, value := range raw.Members() {
		known := keywords[name]
		switch {
		case known.form == 0:
		case known.since > r.year || onlyReference && name != "$ref":
			n.leaveUnread(name, value, "has "+name+" where its dialect ignores it")
		case name == "items" && value.IsArray():
			r.keyword(n, "prefixItems", value, depth)
			if rest := raw.Get("additionalItems"); rest != nil {
				r.keyword(n, "items", rest, depth)
			}
		case r.year < 2017 && strings.HasPrefix(name, "exclusiveM"):
			if bound := raw.Get("m" + strings.TrimPrefix(name, "exclusiveM")); value.Bool() && bound != nil {
				r.keyword(n, name, bound, depth)
			}
		default:
			r.keyword(n, name, value, depth)
		}
	}
	n.derive()
}

func (r *reader) keyword(n *node, name string, value protocol.JSON, depth int) {
	switch form := keywords[name].form; {
	case form == oneSchema:
		put(&n.sub, name, r.node(value, depth+1))
	case form == schemaList && value.IsArray():
		var list []*node
		for _, item := range value.Items() {
			list = append(list, r.node(item, depth+1))
		}
		put(&n.lists, name, list)
	case form == schemaMap && value.IsObject():
		members := map[string]*node{}
		for member, inner := range value.Members() {
			if name == "properties" && members[member] == nil {
				n.names = append(n.names, member)
			}
			members[member] = r.node(inner, depth+1)
		}
		put(&n.named, name, members)
	case form == reference && value.IsString():
		r.reference(n, name, value)
	case form == numberValue && isUsable(name, numberOf(value)):
		put(&n.data, name, value)
		put(&n.numbers, name, numberOf(value))
	case form == anyValue && (name != "type" || kindsNamed(value) != 0), form == textValue && value.IsString(), form == listValue && value.IsArray():
		put(&n.data, name, value)
	default:
		n.leaveUnread(name, value, "has an invalid "+name)
	}
}

func isUsable(keyword string, number *big.Rat) bool {
	return number != nil && (keyword != "multipleOf" || number.Sign() > 0)
}

func (r *reader) reference(n *node, name string, value protocol.JSON) {
	if name != "$ref" || r.embeds && strings.Contains(value.Text(), "#") {
		n.unlike = true
		n.leaveUnread(name, value, "has a "+name+" whose target depends on its scope")
	} else if target := r.resolve(value); len(target) > 0 {
		put(&n.sub, name, r.node(target, 0))
	} else {
		n.leaveUnread(name, value, "refers to "+string(value)+", which is not in the schema")
	}
}

func (n *node) leaveUnread(name string, value protocol.JSON, why string) {
	name = "unread " + name
	put(&n.data, name, value)
	n.rules = append(n.rules, rule{owner: n, keywords: []string{name}, kinds: anyKind, unread: why})
}

func (n *node) has(keyword string) bool {
	_, isList := n.lists[keyword]
	return isList || n.data[keyword] != nil || n.sub[keyword] != nil || n.named[keyword] != nil
}

func (n *node) derive() {
	if names := n.data["type"]; names != nil {
		n.kinds = kindsNamed(names)
	}
	if values := n.data["enum"]; values != nil {
		n.options = newValueSet(values.List()...)
	}
	if value := n.data["const"]; value != nil {
		n.options = n.options.intersect(newValueSet(value))
	}
	n.required = n.data["required"].Texts()
	// OpenAPI and Pydantic require a union's discriminator, even where its branches give it a default.
	if name := n.data["discriminator"].Get("propertyName"); name.IsString() {
		n.required = append(n.required, name.Text())
	}
	// With nothing else to evaluate them, the unevaluated members are the additional ones.
	others := []string{"$ref", "allOf", "anyOf", "oneOf", "if", "dependencies", "dependentSchemas", "additionalProperties"}
	if rest := n.sub["unevaluatedProperties"]; rest != nil && n.rules == nil && !slices.ContainsFunc(others, n.has) {
		n.sub["additionalProperties"] = rest
		delete(n.sub, "unevaluatedProperties")
	}
	for _, r := range ruleKinds {
		if n.has(r.keywords[0]) {
			r.owner = n
			n.rules = append(n.rules, r)
		}
	}
}

func (n *node) keywordCount() int { return len(n.data) + len(n.sub) + len(n.lists) + len(n.named) }

// target follows the references that say nothing of their own.
func (n *node) target() *node {
	for range maxDepth {
		if n.sub["$ref"] == nil || n.keywordCount() > 1 {
			break
		}
		n = n.sub["$ref"]
	}
	return n
}
