package schema

import (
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

func typed(name string, keywords ...protocol.Member) protocol.JSON {
	return protocol.Object(append([]protocol.Member{protocol.M("type", protocol.String(name))}, keywords...)...)
}

func objectSchema(properties []protocol.Member, required []string) protocol.JSON {
	return typed("object",
		protocol.M("properties", protocol.Object(properties...)),
		protocol.M("required", protocol.When(required != nil, protocol.Strings(required...))),
	)
}
