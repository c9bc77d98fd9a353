//go:build interop

package lint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

// official is a revision's published JSON Schema.
type official struct {
	definitions protocol.JSON
	validator   *schema.Validator
}

func readOfficial(t *testing.T, document protocol.JSON) official {
	root, holder := document.Compact(), "$defs"
	if root.Get(holder) == nil {
		holder = "definitions"
	}
	var properties []protocol.Member
	for name := range root.Get(holder).Members() {
		properties = append(properties, protocol.M(name, protocol.Object(protocol.M("$ref", protocol.String("#/"+holder+"/"+name)))))
	}
	validator, err := schema.Compile(root.With("$id", nil).With("properties", protocol.Object(properties...)))
	if err != nil {
		t.Fatal(err)
	}
	return official{root.Get(holder), validator}
}

// sample builds a value with every member that a schema has. turn picks among alternatives.
func (o official) sample(source protocol.JSON, name string, turn int) protocol.JSON {
	pick := func(choices protocol.JSON) protocol.JSON { return choices.List()[turn%len(choices.List())] }
	switch reference := source.Get("$ref").Text(); {
	case strings.HasSuffix(reference, "JSONObject"):
		return protocol.Object()
	case reference != "":
		return o.sample(o.definitions.Get(reference[strings.LastIndex(reference, "/")+1:]), name, turn)
	case source.Get("const") != nil:
		return source.Get("const")
	case source.Get("enum") != nil:
		return source.Get("enum").List()[0]
	case source.Get("anyOf") != nil:
		return o.sample(pick(source.Get("anyOf")), name, turn/len(source.Get("anyOf").List()))
	case source.Get("allOf") != nil:
		merged := protocol.Object()
		for _, part := range source.Get("allOf").Items() {
			merged = merged.Merge(o.sample(part, name, turn))
		}
		return merged
	}
	switch append(source.Get("type").Texts(), "")[0] {
	case "string":
		if strings.HasSuffix(name, "At") {
			return protocol.String("2026-01-01T00:00:00Z")
		}
		return protocol.String(map[string]string{"url": "https://example.com"}[name] + "text")
	case "integer", "number":
		return protocol.Int(1)
	case "boolean":
		return protocol.Bool(true)
	case "array":
		return protocol.Array(o.sample(source.Get("items"), name, turn))
	}
	object := protocol.Object()
	for name, property := range source.Get("properties").Members() {
		object = object.With(name, o.sample(property, name, turn))
	}
	if further := source.Get("additionalProperties"); further.IsObject() && !isEmpty(further) {
		object = object.With("any", o.sample(further, name, turn))
	}
	return object
}

// elsewhere matches the parts that a rule outside the table judges, or in which the table differs on purpose.
var elsewhere = regexp.MustCompile(strings.Join([]string{
	`/resultType$`, `/inputResponses/any`, `subscriptions/listen result /_meta`, `/inputRequests`, `tasks(/get result| params) /(result|error|status)`,
	// The TypeScript schema allows any number in a form.
	`elicitation/create result /content/any$`,
	// The official schema lets a broken choice pass as plain text, and a sampling block as another.
	`requestedSchema/properties/any/(enum|enumNames|items/type)`,
}, "|"))

// byProse are the rules that the text of the specification has, or a "format" of its schemas, which is not asserted.
var byProse = []*session.Rule{rootURI, schemaInvalid, uriInvalid, mimeTypeInvalid, timestampInvalid, extensionIDInvalid, revisionInvalid}

// wholeNumbersOnly matches a mistake in the conformance suite's copies of 2025-06-18 and 2025-11-25. The published schemas allow any number.
var wholeNumbersOnly = regexp.MustCompile(`requestedSchema\.properties\.any\.(minimum|maximum|default) must be an integer$`)

func (o official) compare(t *testing.T, revision protocol.Revision, label, definition string, member string, expected *Shape) {
	whole := func(turn int) protocol.JSON { return o.sample(o.definitions.Get(definition), "", turn) }
	seen := map[string]bool{}
	agree := func(message protocol.JSON, path string) {
		value := message
		if member != "" {
			value = message.Get(member)
		}
		if seen[string(value)] || elsewhere.MatchString(label+" "+strings.TrimPrefix(path, "/params")) {
			return
		}
		seen[string(value)] = true
		l := bareLinter(revision)
		l.walkAt("/value", expected, value)
		if kind, isList := protocol.ListKindOf(strings.TrimSuffix(label, " result")); isList {
			for index, entry := range value.Get(kind.Member()).Items() {
				checkEntry(l, kind, index, entry)
			}
		}
		ours := slices.DeleteFunc(slices.Clone(l.Update.Findings()), func(f *session.Finding) bool {
			return f.Severity < session.Must || slices.Contains(byProse, f.Rule) || strings.Contains(f.Detail, `"odd"`) && strings.Contains(f.Detail, "ISO") ||
				strings.Contains(f.Detail, "absolute URL") || strings.Contains(f.Detail, "not base64")
		})
		if theirs := o.validator.Validate(protocol.Object(protocol.M(definition, message))); len(ours) > 0 && theirs == nil {
			t.Fatalf("%s %s: only we refuse it: %s", label, path, ours[0].Detail)
		} else if len(ours) == 0 && theirs != nil && !wholeNumbersOnly.MatchString(theirs[0].String()) {
			t.Fatalf("%s %s: only the schema refuses it: %v", label, path, theirs[0])
		}
	}
	for turn := range 36 {
		message := whole(turn)
		if seen["whole"+string(message)] {
			continue
		}
		seen["whole"+string(message)] = true
		agree(message, "")
		for _, path := range pointers(message, "") {
			// A part is tried once for each value that its parent has.
			context := path + string(resolve(message, path[:strings.LastIndex(path, "/")]))
			if seen[context] || member != "" && !strings.HasPrefix(path, "/"+member+"/") {
				continue
			}
			seen[context] = true
			for _, odd := range oddValues {
				agree(replaced(message, schema.Segments(path), odd), path)
			}
		}
	}
}

func TestInteropTheGrammarAgreesWithTheOfficialSchemas(t *testing.T) {
	for file, document := range peers.Schemas(t) {
		t.Run(file, func(t *testing.T) {
			name := protocol.Revision(file)
			t.Parallel()
			o, revision := readOfficial(t, document), min(name, protocol.Latest)
			g, defined := grammarOf(revision), map[string]bool{}
			for definition := range o.definitions.Members() {
				name := o.sample(o.definitions.Get(definition), "", 0).Get("method").Text()
				if !strings.HasSuffix(definition, "Request") && !strings.HasSuffix(definition, "Notification") || name == "text" || name == "" ||
					o.definitions.Get(definition, "anyOf") != nil {
					continue
				}
				defined[name] = true
				m, params := g.method(name), g.method(name).params
				switch {
				case g.answers[name] != nil && revision.Modern():
					o.compare(t, revision, name, definition, "", g.question)
				case m == g.custom || m.senders == 0:
					t.Errorf("the grammar lacks %s", name)
				case !revision.Modern() || !strings.HasPrefix(name, "tasks/"):
					// The extension's schema leaves the _meta of requests to the core.
					o.compare(t, revision, name+" params", definition, "params", params)
				}
				if result := strings.TrimSuffix(definition, "Request") + "Result"; o.definitions.Get(result) != nil && name != protocol.TaskResult {
					o.compare(t, revision, name+" result", result, "", m.result)
				}
			}
			if o.definitions.Get("CreateTaskResult") != nil {
				o.compare(t, revision, "task", "CreateTaskResult", "", g.createdTask)
			}
			for method, m := range g.methods {
				inExtension := revision.Modern() && strings.Contains(method, "tasks")
				if m.senders != 0 && !defined[method] && inExtension == (name != revision) {
					t.Errorf("the schema lacks %s", method)
				}
			}
		})
	}
}

// resolve follows a JSON Pointer.
func resolve(value protocol.JSON, pointer string) protocol.JSON {
	for _, name := range schema.Segments(pointer) {
		index, err := strconv.Atoi(name)
		if err != nil || !value.IsArray() {
			value = value.Get(name)
			continue
		}
		array := value
		value = nil
		for i, item := range array.Items() {
			if i == index {
				value = item
				break
			}
		}
	}
	return value
}
