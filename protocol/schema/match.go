package schema

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"mcploupe/protocol"
)

// pattern matches the expression's expansion, as one group.
func (e expression) pattern() string {
	switch e.operator {
	case "":
		return `([^/?#]*?)`
	case "+":
		return `(.*?)`
	case "/", ".":
		count := fmt.Sprintf("{0,%d}", len(e.variables))
		if e.variables[len(e.variables)-1].exploded {
			count = "*"
		}
		return `((?:[` + e.operator + `][^/?#]*?)` + count + `)`
	}
	return `((?:[` + e.operator + `].*?)?)`
}

// read sorts the parts of an expansion by variable.
func (e expression) read(text string, values map[string][]string) {
	if e.optional() {
		if text == "" {
			return
		}
		text = text[1:]
	}
	separator, named := ",", false
	switch e.operator {
	case "/", ".":
		separator = e.operator
	case ";":
		separator, named = ";", true
	case "?", "&":
		separator, named = "&", true
	}
	most := len(e.variables)
	if named || e.variables[most-1].exploded {
		most = -1
	}
	for i, part := range strings.SplitN(text, separator, most) {
		name := e.variables[min(i, len(e.variables)-1)].name
		if named {
			name, part, _ = strings.Cut(part, "=")
		}
		// These two operators let escapes through, so what they hold is already the value.
		if plain, err := url.PathUnescape(part); err == nil && e.operator != "+" && e.operator != "#" {
			part = plain
		}
		values[name] = append(values[name], part)
	}
}

// MatchTemplate returns values that ExpandTemplate turns into exactly this URI, or nil if it finds none.
func MatchTemplate(template, uri string) protocol.JSON {
	literals, expressions := parseTemplate(template)
	var pattern strings.Builder
	for i, e := range expressions {
		pattern.WriteString(regexp.QuoteMeta(literals[i]) + e.pattern())
	}
	matcher, err := regexp.Compile("^" + pattern.String() + regexp.QuoteMeta(literals[len(expressions)]) + "$")
	if err != nil || !matcher.MatchString(uri) {
		return nil
	}
	values, found := map[string][]string{}, protocol.Object()
	for i, text := range matcher.FindStringSubmatch(uri)[1:] {
		expressions[i].read(text, values)
		for _, v := range expressions[i].variables {
			if parts := values[v.name]; v.exploded && parts != nil {
				found = found.With(v.name, protocol.Strings(parts...))
			} else if parts != nil {
				found = found.With(v.name, protocol.String(parts[len(parts)-1]))
			}
		}
	}
	again, err := ExpandTemplate(template, found)
	return protocol.When(err == nil && again == uri, found)
}
