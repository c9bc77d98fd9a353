package cli

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/transport"
	"mcploupe/session"
	"mcploupe/themes"
)

// mostFields bounds a description, since references can make a small schema into a vast tree.
const mostFields = 2000

// description is the text of one tool, prompt, template or resource, as it is built.
type description struct {
	strings.Builder
	screen *console.Console
	theme  *themes.Theme
	fields int
}

// describeItem returns an item's description. targetWords are the masked flags and target that reach its server.
func describeItem(screen *console.Console, item *session.Item, targetWords []string) string {
	d := &description{screen: screen, theme: screen.Theme()}
	d.line(0, d.theme.Title.Render(text.Safe(item.Key))+"  "+d.theme.Muted.Render(text.Safe(strings.Join(itemFacts(item), ", "))))
	if title := item.Title(); title != item.Key {
		d.line(0, d.theme.Strong.Render(text.Safe(title)))
	}
	if about := strings.TrimSpace(item.Description()); about != "" {
		d.line(0, "\n"+text.SafeText(about))
	}
	if item.Rejected != "" {
		d.line(0, "\n"+d.theme.Warning.Render("Clients must reject this tool over HTTP: "+text.Safe(item.Rejected)))
	}
	verb, input := inputOf(item)
	d.section("Arguments", input)
	if output := item.Raw.Get("outputSchema"); output.IsObject() {
		d.section("Structured result", output)
	}
	d.example(verb, item.Key, input, targetWords)
	return d.String()
}

// itemFacts returns an item's kind, and what it declares of itself.
func itemFacts(item *session.Item) []string {
	facts := []string{kindName(item.Kind)}
	for _, hint := range [][2]string{
		{"readOnlyHint", "read-only"}, {"destructiveHint", "destructive"}, {"idempotentHint", "idempotent"}, {"openWorldHint", "open world"},
	} {
		if item.Raw.Get("annotations").Get(hint[0]).Bool() {
			facts = append(facts, hint[1])
		}
	}
	if fact := map[string]string{"optional": "may run as a task", "required": "runs as a task"}[item.TaskSupport()]; fact != "" {
		facts = append(facts, fact)
	}
	if mimeType := item.Raw.Get("mimeType").Text(); mimeType != "" {
		facts = append(facts, mimeType)
	}
	return facts
}

// inputOf returns the command that uses an item, and the schema of its arguments.
func inputOf(item *session.Item) (verb string, input protocol.JSON) {
	switch item.Kind {
	case protocol.Tools:
		return "call", item.Raw.Get("inputSchema")
	case protocol.Prompts:
		return "prompt", schema.FromPrompt(item.Raw.Get("arguments"))
	case protocol.Templates:
		return "read", schema.FromTemplate(item.Key)
	default:
		return "read", nil
	}
}

func (d *description) line(indent int, styled string) {
	d.WriteString(d.screen.Paragraph(indent, styled))
}

func (d *description) section(heading string, root protocol.JSON) {
	d.line(0, "\n"+d.theme.Title.Render(heading))
	field, before := schema.Root(root), d.Len()
	d.fields = 0
	if field.Kind == schema.Object || field.Kind == schema.Union || heading == "Arguments" {
		d.below(field, "", 2, nil)
	} else {
		d.field(field, "(the result)", "", 2, nil)
	}
	if d.fields > mostFields {
		d.line(2, d.theme.Warning.Render("and more fields, which --json shows"))
	} else if d.Len() == before {
		d.line(2, d.theme.Muted.Render("none"))
	}
}

// field describes a field and those below it. path is its JSON Pointer, and above the objects that it is within.
func (d *description) field(f *schema.Field, name, path string, indent int, above []*schema.Field) {
	d.fields++
	if d.fields > mostFields {
		return
	}
	head := d.theme.Strong.Render(text.Safe(name)) + "  " + d.theme.Code.Render(text.Safe(f.TypeName()))
	if f.Required && path != "" {
		head += ", " + d.theme.Warning.Render("required")
	}
	if f.Default != nil {
		head += ", default " + text.Safe(string(f.Default.Compact()))
	}
	d.line(indent, head)
	if about := strings.TrimSpace(f.Description); about != "" {
		d.line(indent+2, text.SafeText(about))
	} else if f.Title != "" && !strings.EqualFold(strings.ReplaceAll(f.Title, " ", "_"), f.Name) && f.Title != name {
		d.line(indent+2, text.Safe(f.Title))
	}
	for _, rule := range fieldRules(f) {
		d.line(indent+2, d.theme.Muted.Render(text.Safe(rule)))
	}
	d.below(f, path, indent+2, above)
}

// fieldRules returns lines with a field's choices and its constraints.
func fieldRules(f *schema.Field) (rules []string) {
	var choices []string
	for _, option := range f.Options {
		choice := string(option.Value.Compact())
		if option.Label != option.Value.Display() {
			choice += " (" + option.Label + ")"
		}
		choices = append(choices, choice)
	}
	switch {
	case f.IsConst():
		rules = append(rules, "always "+strings.Join(choices, ", "))
	case f.Kind == schema.Choice:
		rules = append(rules, "one of "+strings.Join(choices, ", "))
	case f.Kind == schema.Checklist:
		rules = append(rules, "any of "+strings.Join(choices, ", "))
	}
	constraints := f.Constraints()
	for i, constraint := range constraints {
		if i == 0 && f.Format != "" {
			constraints[i] = "format " + f.Format
		} else if strings.HasPrefix(constraint, "matches ") {
			constraints[i] = "matches " + f.Keyword("pattern").Display() // whole, where Constraints shortens it
		}
	}
	if len(constraints) > 0 {
		rules = append(rules, strings.Join(constraints, ", "))
	}
	return rules
}

// below describes the members, items or alternatives of a field, each under the key that --arg takes.
func (d *description) below(f *schema.Field, path string, indent int, above []*schema.Field) {
	if slices.ContainsFunc(above, func(outer *schema.Field) bool { return sameShape(outer, f) }) {
		d.line(indent, d.theme.Muted.Render("as above, to any depth"))
		return
	}
	above = append(above, f)
	child := func(field *schema.Field, segment string) {
		path := schema.Pointer(path, segment)
		d.field(field, schema.Key(path), path, indent, above)
	}
	switch f.Kind {
	case schema.Object:
		for _, member := range f.Properties() {
			child(member, member.Name)
		}
		if value := f.Extra(""); f.IsMap() && hasDetail(value) {
			child(value, "NAME")
		} else if f.IsMap() && path == "" {
			d.line(indent, d.theme.Muted.Render("any other name is allowed"))
		}
	case schema.Array:
		for i := range max(f.TupleLength(), 1) {
			item := *f.Item(i)
			item.Required = false
			if f.TupleLength() == 0 && item.Kind == schema.Object && item.Description == "" && len(fieldRules(&item)) == 0 {
				d.below(&item, schema.Pointer(path, "0"), indent, above)
			} else if f.TupleLength() > 0 || hasDetail(&item) {
				child(&item, strconv.Itoa(i))
			}
		}
	case schema.Union:
		d.alternatives(f, path, indent, above)
	}
}

// alternatives describes the branches of a union, unless its type has said all that there is to say of them.
func (d *description) alternatives(union *schema.Field, path string, indent int, above []*schema.Field) {
	var branches []*schema.Field
	for _, branch := range union.Branches() {
		// A branch repeats what its union says.
		own := *branch
		own.Required, own.Default = false, nil
		if own.Description == union.Description {
			own.Description, own.Title = "", ""
		}
		branches = append(branches, &own)
	}
	if !slices.ContainsFunc(branches, hasDetail) {
		return
	}
	lead := "either"
	for _, branch := range branches {
		if !strings.HasPrefix(branch.Name, branch.Kind.String()) {
			lead += " " + branch.Name
		}
		d.field(branch, lead, path, indent, above)
		lead = "or"
	}
}

// hasDetail reports whether there is more to say of a field than its type.
func hasDetail(f *schema.Field) bool {
	return f.Description != "" || len(fieldRules(f)) > 0 || len(f.Properties()) > 0 || f.Kind == schema.Array || f.Kind == schema.Union
}

// sameShape reports whether two fields have what is below them from the same keywords, as in a recursive schema.
func sameShape(a, b *schema.Field) bool {
	nested := false
	for _, keyword := range []string{"properties", "additionalProperties", "items", "prefixItems", "anyOf", "oneOf", "allOf"} {
		if !bytes.Equal(a.Keyword(keyword), b.Keyword(keyword)) {
			return false
		}
		nested = nested || a.Keyword(keyword).IsObject() || a.Keyword(keyword).IsArray()
	}
	return nested && a.Kind == b.Kind
}

func (d *description) example(verb, name string, input protocol.JSON, targetWords []string) {
	if strings.HasPrefix(name, "-") {
		name = "--name=" + name
	}
	arguments := schema.Example(input)
	if !arguments.IsObject() {
		arguments = protocol.Object()
	}
	var line []string
	for _, word := range slices.Concat([]string{"mcploupe", verb, name}, argumentWords(input, arguments), targetWords) {
		line = append(line, transport.QuoteMasked(word))
	}
	d.line(0, "\n"+d.theme.Title.Render("Example"))
	// It stays one line, so that it can be copied.
	d.WriteString("  " + d.theme.Code.Render(text.Safe(strings.Join(line, " "))) + "\n")
	if validator, err := schema.Compile(input); err == nil {
		problems := validator.Validate(arguments)
		for _, problem := range problems[:min(len(problems), mostWarnings)] {
			d.line(2, d.theme.Warning.Render("Change it first: "+text.Safe(problem.String())))
		}
	}
}

// argumentWords writes arguments with --arg if that gives exactly them, and else with --args.
func argumentWords(input, arguments protocol.JSON) (words []string) {
	var pairs []string
	for name, value := range arguments.Members() {
		if value.IsObject() || value.IsArray() {
			return []string{"--args", string(arguments)}
		}
		pair := schema.Key(schema.Pointer("", name)) + "=" + value.Display()
		pairs, words = append(pairs, pair), append(words, "--arg", pair)
	}
	if typed, err := schema.Arguments(input, nil, pairs); len(pairs) > 0 && (err != nil || !bytes.Equal(typed.Compact(), arguments)) {
		return []string{"--args", string(arguments)}
	}
	return words
}
