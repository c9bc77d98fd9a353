package watch

import (
	"fmt"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/diff"
)

// ItemChange is how one tool, resource, template or prompt differs after a restart.
type ItemChange struct {
	Kind   protocol.ListKind
	Key    string
	Change session.Change
	// Breaks says how the change would break a caller that worked before. It holds untrusted text.
	Breaks []string
	// Paths are the places in the definition that differ.
	Paths []string
}

// compareLists lists the changes from one state of a list to another, the breaking ones first. after may be nil.
func compareLists(before, after *session.List) []ItemChange {
	var changes []ItemChange
	for _, old := range before.Items[:before.Len()] {
		change := ItemChange{Kind: old.Kind, Key: old.Key, Change: session.Changed}
		if now := after.Find(old.Key); now == nil {
			change.Change, change.Breaks = session.Removed, []string{"it is gone"}
		} else {
			for _, difference := range diff.Compare(old.Raw, now.Raw) {
				change.Paths = append(change.Paths, difference.Path)
			}
			if change.Paths == nil {
				continue
			}
			change.Breaks = breaks(old.Definition, now.Definition)
		}
		changes = append(changes, change)
	}
	if after != nil {
		for _, item := range after.Items[:after.Len()] {
			if before.Find(item.Key) == nil {
				changes = append(changes, ItemChange{Kind: item.Kind, Key: item.Key, Change: session.Added})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b ItemChange) int { return min(len(b.Breaks), 1) - min(len(a.Breaks), 1) })
	return changes
}

func breaks(before, after protocol.Definition) []string {
	c := comparison{budget: 2000}
	switch before.Kind {
	case protocol.Tools:
		c.input("", schema.Root(before.Raw.Get("inputSchema")), schema.Root(after.Raw.Get("inputSchema")))
		if was, now := before.Raw.Get("outputSchema"), after.Raw.Get("outputSchema"); was.Exists() && !now.Exists() {
			c.report("it no longer promises structured output")
		} else if was.Exists() {
			c.output("output", schema.Root(was), schema.Root(now))
		}
		if was, now := before.TaskSupport(), after.TaskSupport(); now != was && now == "required" {
			c.report("it must now be called as a task")
		} else if now != was && now == "" {
			c.report("it can no longer be called as a task")
		}
	case protocol.Prompts:
		c.input("", schema.Root(schema.FromPrompt(before.Raw.Get("arguments"))), schema.Root(schema.FromPrompt(after.Raw.Get("arguments"))))
	default:
		if was, now := before.Raw.Get("mimeType").Text(), after.Raw.Get("mimeType").Text(); was != "" && was != now {
			c.report("its type is no longer %s", was)
		}
	}
	return c.found
}

// comparison walks two field trees side by side.
type comparison struct {
	found []string
	// budget and depth bound the walk, since a recursive schema is an endless tree.
	budget, depth int
}

func (c *comparison) report(format string, values ...any) {
	c.found = append(c.found, fmt.Sprintf(format, values...))
}

// within runs a step one level down, unless the walk has gone far enough.
func (c *comparison) within(step func()) {
	const deepest = 6
	c.budget--
	if c.budget < 0 || c.depth == deepest {
		return
	}
	c.depth++
	step()
	c.depth--
}

func member(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// input reports what the earlier schema accepted and the later does not.
func (c *comparison) input(path string, was, now *schema.Field) {
	if !c.covers(path, was, now, "no longer takes") {
		return
	}
	c.limits(path, was, now)
	for _, field := range now.Properties() {
		if old := was.Property(field.Name); field.Required && (old == nil || !old.Required) {
			c.report("%s is now required", member(path, field.Name))
		}
	}
	c.descend(path, was, now, c.input)
}

// output reports what a caller could count on getting, and no longer can.
func (c *comparison) output(path string, was, now *schema.Field) {
	if !c.covers(path, now, was, "may now be") {
		return
	}
	for _, old := range was.Properties() {
		if field := now.Property(old.Name); field != nil && old.Required && !field.Required {
			c.report("%s may now be absent", member(path, old.Name))
		}
	}
	c.descend(path, was, now, c.output)
}

func (c *comparison) descend(path string, was, now *schema.Field, compare func(path string, was, now *schema.Field)) {
	for _, old := range was.Properties() {
		if field := now.Property(old.Name); field == nil {
			c.report("%s is gone", member(path, old.Name))
		} else {
			c.within(func() { compare(member(path, old.Name), old, field) })
		}
	}
	if was.Keyword("items") != nil && now.Keyword("items") != nil {
		c.within(func() { compare(path+"[]", was.Item(0), now.Item(0)) })
	}
}

// covers reports the kinds of value that narrow has and wide lacks. It returns false if there is no point in looking deeper.
func (c *comparison) covers(path string, narrow, wide *schema.Field, verb string) bool {
	if wide.Kind == schema.Any {
		return false
	}
	if narrow.Nullable && !wide.Nullable {
		c.report("%s %s null", path, verb)
	}
	alike := true
	for _, branch := range branchesOf(narrow) {
		for _, option := range branch.Options {
			takes := func(other *schema.Field) bool {
				return other.OptionIndex(option.Value) >= 0 || len(other.Options) == 0 && other.Holds(option.Value)
			}
			if !slices.ContainsFunc(branchesOf(wide), takes) {
				c.report("%s %s %s", path, verb, option.Value)
			}
		}
		takes := func(other *schema.Field) bool {
			return other.Kind == branch.Kind || other.Kind == schema.Number && branch.Kind == schema.Integer
		}
		if len(branch.Options) == 0 && !slices.ContainsFunc(branchesOf(wide), takes) {
			c.report("%s %s %s", path, verb, branch.Takes())
			alike = false
		}
	}
	return alike
}

func branchesOf(field *schema.Field) []*schema.Field {
	if field.Kind == schema.Union {
		return field.Branches()
	}
	return []*schema.Field{field}
}

// limits reports constraints that are new or tighter.
func (c *comparison) limits(path string, was, now *schema.Field) {
	bound := func(sign float64, keywords ...string) {
		for _, keyword := range keywords {
			old, had := was.Keyword(keyword).Float()
			if limit, has := now.Keyword(keyword).Float(); has && (!had || sign*limit > sign*old) {
				c.report("%s now has %s %s", path, keyword, now.Keyword(keyword))
			}
		}
	}
	bound(1, "minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
	bound(-1, "maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
	for _, keyword := range []string{"pattern", "format", "multipleOf"} {
		if rule := now.Keyword(keyword); rule != nil && string(rule) != string(was.Keyword(keyword)) {
			c.report("%s now has %s %s", path, keyword, rule)
		}
	}
}
