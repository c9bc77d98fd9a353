package schema

import (
	"fmt"
	"slices"

	stduritemplate "github.com/std-uritemplate/std-uritemplate/go/v2"

	"mcploupe/protocol"
)

// FromPrompt builds the schema of a prompt's "arguments" list. Every argument is a string.
func FromPrompt(arguments protocol.JSON) protocol.JSON {
	var (
		properties []protocol.Member
		required   []string
	)
	seen := map[string]bool{"": true}
	for _, argument := range arguments.Items() {
		name := argument.Get("name").Text()
		if seen[name] {
			continue
		}
		seen[name] = true
		properties = append(properties, protocol.M(name, typed("string",
			protocol.M("title", protocol.OptionalString(argument.Get("title").Text())),
			protocol.M("description", protocol.OptionalString(argument.Get("description").Text())),
		)))
		if argument.Get("required").Bool() {
			required = append(required, name)
		}
	}
	return objectSchema(properties, required)
}

// FromTemplate builds the schema of a URI template's variables (RFC 6570). An
// exploded variable is an array, and one whose operator lets it vanish, as in {?q}, is optional.
func FromTemplate(template string) protocol.JSON {
	var (
		properties []protocol.Member
		required   []string
	)
	seen := map[string]bool{"": true}
	_, expressions := parseTemplate(template)
	for _, e := range expressions {
		for _, v := range e.variables {
			name := v.name
			property := typed("string")
			if v.exploded {
				property = typed("array", protocol.M("items", property))
			}
			if !seen[name] {
				properties = append(properties, protocol.M(name, property))
			}
			if seen[name] = true; !e.optional() && name != "" && !slices.Contains(required, name) {
				required = append(required, name)
			}
		}
	}
	return objectSchema(properties, required)
}

func typed(name string, keywords ...protocol.Member) protocol.JSON {
	return protocol.Object(append([]protocol.Member{protocol.M("type", protocol.String(name))}, keywords...)...)
}

func objectSchema(properties []protocol.Member, required []string) protocol.JSON {
	return typed("object",
		protocol.M("properties", protocol.Object(properties...)),
		protocol.M("required", protocol.When(required != nil, protocol.Strings(required...))),
	)
}

// ExpandTemplate fills a URI template with an object's members.
func ExpandTemplate(template string, values protocol.JSON) (string, error) {
	substitutions := stduritemplate.Substitutions{}
	for name, value := range values.Members() {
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
	uri, err := stduritemplate.Expand(template, substitutions)
	if err != nil {
		return "", fmt.Errorf("cannot expand the template %q: %w", shorten(template), err)
	}
	return uri, nil
}
