package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	stduritemplate "github.com/std-uritemplate/std-uritemplate/go/v2"

	"mcploupe/protocol"
)

// Servers name variables as in {item-id}, which RFC 6570 and so the library forbid. It is
// given private-use characters in their place, which are left unescaped only in a name.
var (
	inBraces   = regexp.MustCompile(`\{[^{}]*\}`)
	hideInName = strings.NewReplacer("-", "\ue000", "~", "\ue001", "$", "\ue002")
	showInName = strings.NewReplacer("\ue000", "-", "\ue001", "~", "\ue002", "$")
)

// expression is what a URI template has between braces.
type expression struct {
	// operator is empty for plain expansion.
	operator  string
	variables []variable
	// inPath means that it comes before the URI's query and fragment, and is not a suffix or a parameter.
	inPath bool
}

type variable struct {
	name     string
	exploded bool
}

// parseTemplate returns a template's expressions, and the literal text before each and after the last.
func parseTemplate(template string) (literals []string, expressions []expression) {
	pastPath := false
	for {
		literal, opened, _ := strings.Cut(template, "{")
		body, rest, closed := strings.Cut(opened, "}")
		if !closed {
			return append(literals, template), expressions
		}
		var e expression
		if body != "" && strings.ContainsAny(body[:1], "+#./;?&") {
			e.operator, body = body[:1], body[1:]
		}
		pastPath = pastPath || strings.ContainsAny(literal+e.operator, "?#&")
		e.inPath = !pastPath && e.operator != "." && e.operator != ";"
		for spec := range strings.SplitSeq(body, ",") {
			name, exploded := strings.CutSuffix(spec, "*")
			name, _, _ = strings.Cut(name, ":")
			e.variables = append(e.variables, variable{name, exploded})
		}
		literals, expressions, template = append(literals, literal), append(expressions, e), rest
	}
}

// optional reports whether the expression leaves nothing behind when its variables are unset.
func (e expression) optional() bool { return e.operator != "" && e.operator != "+" }

// FromTemplate builds the schema of a URI template's variables (RFC 6570). An exploded variable is an array.
// One in the path must not be empty, and any other whose operator lets it vanish, as in {?q}, is optional.
func FromTemplate(template string) protocol.JSON {
	var (
		properties []protocol.Member
		required   []string
	)
	seen, needed := map[string]bool{"": true}, map[string]bool{"": true}
	_, expressions := parseTemplate(template)
	for _, e := range expressions {
		least := protocol.When(e.inPath, protocol.Int(1))
		for _, v := range e.variables {
			property := typed("string", protocol.M("minLength", least))
			if v.exploded {
				property = typed("array", protocol.M("items", property), protocol.M("minItems", least))
			}
			if !seen[v.name] {
				properties, seen[v.name] = append(properties, protocol.M(v.name, property)), true
			}
			if !needed[v.name] && (e.inPath || !e.optional()) {
				required, needed[v.name] = append(required, v.name), true
			}
		}
	}
	return objectSchema(properties, required)
}

// EmptyPathVariables returns the variables in a template's path for which values has nothing,
// or an empty text. The URI would then name another resource, often the whole collection.
func EmptyPathVariables(template string, values protocol.JSON) []string {
	filled := map[string]bool{"": true}
	for name, value := range values.Members() {
		items := value.List()
		filled[name] = len(items) > 0 && !slices.ContainsFunc(items, func(item protocol.JSON) bool { return item.Is("") || string(item) == "{}" })
	}
	var names []string
	_, expressions := parseTemplate(template)
	for _, e := range expressions {
		for _, v := range e.variables {
			if e.inPath && !filled[v.name] {
				names, filled[v.name] = append(names, v.name), true
			}
		}
	}
	return names
}

// ExpandTemplate fills a URI template with an object's members.
func ExpandTemplate(template string, values protocol.JSON) (string, error) {
	substitutions := stduritemplate.Substitutions{}
	for name, value := range values.Members() {
		name = hideInName.Replace(name)
		switch {
		case value.IsArray():
			var items []string
			for _, item := range value.Items() {
				items = append(items, item.Display())
			}
			substitutions[name] = items
		case value.IsObject():
			members := map[string]string{}
			for key, member := range value.Members() {
				members[key] = member.Display()
			}
			substitutions[name] = members
		case value.Exists():
			substitutions[name] = value.Display()
		}
	}
	uri, err := stduritemplate.Expand(inBraces.ReplaceAllStringFunc(template, hideInName.Replace), substitutions)
	if err != nil {
		return "", fmt.Errorf("cannot expand the template %q: %w", shorten(template), err)
	}
	return showInName.Replace(uri), nil
}
