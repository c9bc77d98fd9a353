package schema

import (
	"strings"
	"testing"

	"mcploupe/protocol"
)

func TestFieldKinds(t *testing.T) {
	const defs = `"$defs":{"P":{"type":"object","properties":{"name":{"type":"string"}}},"a/b":{"type":"integer"},
		"loop":{"$ref":"#/$defs/loop"},"list":{"type":"array","items":{"$ref":"#/$defs/list"}},"N":{"$anchor":"n","type":"number"},
		"json":{"anyOf":[{"type":"string"},{"type":"array","items":{"$ref":"#/$defs/json"}},{"$ref":"#/$defs/json"}]}}`
	for schema, want := range map[string]string{
		`{"anyOf":[{"type":"string"},{"type":"null"}]}`:                  "string or null",
		`{"anyOf":[{"type":"string","enum":["s"," "]},{"type":"null"}]}`: "choice or null",
		`{"type":["null","integer"]}`:                                    "integer or null",
		`{"type":["string","number"]}`:                                   "string or number",
		`{"type":"string","oneOf":[{"const":"x"},{"const":"y"}]}`:        "choice",
		`{"type":"array","items":{"anyOf":[{"const":"x"}]}}`:             "checklist",
		`{"allOf":[{"type":"number"},{"type":"integer"}]}`:               "integer",
		`{"type":"object","additionalProperties":{"type":"boolean"}}`:    "map of boolean",
		`{"prefixItems":[{"type":"string"}]}`:                            "tuple",
		`{"type":"string","anyOf":[{"format":"uri"},{"maxLength":0}]}`:   "string",
		`{"$ref":"#/$defs/P"}`:                                           "object",
		`{"$ref":"#/$defs/a~1b"}`:                                        "integer",
		`{"$ref":"#n"}`:                                                  "number",
		`{"$ref":"#/$defs/loop"}`:                                        "any JSON",
		`{"$ref":"#/$defs/list"}`:                                        "array of array",
		`{"$ref":"#/$defs/json"}`:                                        "string, array or any JSON",
		`{"$ref":"elsewhere.json"}`:                                      "any JSON",
		`true`:                                                           "any JSON",
		`false`:                                                          "not allowed",
	} {
		if got := Root(protocol.JSON(`{"properties":{"x":` + schema + `},` + defs + `}`)).Property("x").TypeName(); got != want {
			t.Errorf("%s: got %q, want %q", schema, got, want)
		}
	}
}

func TestPropertiesMergeInWireOrder(t *testing.T) {
	root := Root(protocol.JSON(`{"properties":{"z":{"type":"string","description":"first day"},"to":{"$ref":"#/properties/z","description":"last day"}},
		"allOf":[{"properties":{"a":{"type":"integer"},"z":{"minLength":2}},"required":["a"]}]}`))
	var got []string
	for _, field := range root.Properties() {
		got = append(got, strings.Join(append([]string{field.Name, field.TypeName(), field.Description}, field.Constraints()...), "|"))
	}
	if want := "z|string|first day|length at least 2 to|string|last day a|integer|"; strings.Join(got, " ") != want || !root.Property("a").Required {
		t.Errorf("got %q", got)
	}
}

const nestedDefs = `{"properties":{
	"from":{"properties":{"at":{"$ref":"#/$defs/Place"}},"$defs":{"Place":{"properties":{"code":{"type":"string"}}}}},
	"to":{"properties":{"at":{"$ref":"#/$defs/Place"}},"$defs":{"Place":{"properties":{"code":{"type":"integer"}}}}}}}`

func TestArgumentsAreTypedByTheSchema(t *testing.T) {
	const schema = `{"properties":{"s":{"type":"string"},"n":{"type":["integer","null"]},"b":{"type":"boolean"},"a.b":{"type":"number"},
		"tags":{"type":"array","items":{"type":"string"}},"size":{"enum":["s","m"],"enumNames":["Small","Medium"]},
		"pick":{"type":"array","items":{"enum":["x","y"]}},"id":{"type":["string","integer"]},
		"labels":{"additionalProperties":{"type":"string"}},
		"rows":{"type":"array","items":{"properties":{"sku":{"type":"string"},"qty":{"type":"integer"}}}}}}`
	for _, c := range []struct{ schema, base, pairs, want string }{
		{schema, ``, `s=123 n=9223372036854775807 b=Yes a.b=.50`, `{"s":"123","n":9223372036854775807,"b":true,"a.b":0.50}`},
		{schema, ``, `s=null n=null size=medium`, `{"s":"null","n":null,"size":"m"}`},
		{schema, `{"tags":["old"],"z":1}`, `tags=1 tags=a=b`, `{"tags":["1","a=b"],"z":1}`},
		{schema, ``, `tags=a,b pick=x,y`, `{"tags":["a,b"],"pick":["x","y"]}`},
		{schema, ``, `tags=["a"] pick=y pick=x`, `{"tags":["a"],"pick":["y","x"]}`},
		{schema, ``, `rows.0.sku=7 rows.0.qty=7 rows.1={"qty":1}`, `{"rows":[{"sku":"7","qty":7},{"qty":1}]}`},
		{schema, ``, `labels.app.name=1 id=007`, `{"labels":{"app.name":"1"},"id":"007"}`},
		{schema, ``, `id=7`, `{"id":7}`},
		{``, ``, `x.y=1 x.z=word r=1 r=2`, `{"x":{"y":1,"z":"word"},"r":[1,2]}`},
		{rootUnion, ``, `slug=5 by=2`, `{"slug":"5","by":2}`},
		{schema, ``, `n=1.5 size=xl s=a s=b`, `{"n":1.5,"size":"xl","s":["a","b"]}`},
		{schema, ``, `rows.0.qty=1.5`, `rows.0.qty must be an integer`},
		{schema, ``, `rows.0.sku=a rows.0.sku=b`, `rows.0.sku is given 2 times, but must be a string`},
		{``, ``, `or.0.age=3 or.1.tags.0=x or.1.tags.1=y`, `{"or":[{"age":3},{"tags":["x","y"]}]}`},
		{``, ``, `0=a by.\0=b by.7=c zip.007=d`, `{"0":"a","by":{"0":"b","7":"c"},"zip":{"007":"d"}}`},
		{`{"properties":{"sort":{"type":"object"}}}`, ``, `sort.0=a`, `{"sort":{"0":"a"}}`},
		{``, `{"ids":[1,2]}`, `ids.1=5 ids.2=6`, `{"ids":[1,5,6]}`},
		{``, ``, `find.to\.city=Oslo a\=b=c=d dir\\.x=1 C:\tmp=2`, `{"find":{"to.city":"Oslo"},"a=b":"c=d","dir\\":{"x":1},"C:\\tmp":2}`},
		{schema, ``, `a\.b=.5`, `{"a.b":0.5}`},
		{``, ``, `by.2024=x`, `by.2024 skips an item: the next index is 0; for a member named 2024, write \2024`},
		{``, ``, `a=1 a.b=2`, `a.b leads into a, which is already given as a plain value`},
		{``, ``, `a.b=2 a=1`, `a would replace a.b`},
		{schema, ``, `a.b=1 a\.b=2`, `a\.b would replace a.b`},
		{``, ``, `a.0=1 a.b=2`, `a.b needs an index, as in 0.b, to lead into an array`},
		{nestedDefs, ``, `from.at.code=1 to.at.code=2`, `{"from":{"at":{"code":"1"}},"to":{"at":{"code":2}}}`},
		{schema, ``, `s.x=1`, `s.x leads into a field that must be a string`},
		{schema, ``, `rows.3.qty=1`, `rows.3.qty skips an item: the next index is 0`},
		{schema, ``, `tags=["a"`, `tags is not valid JSON: line 1, column 5: the JSON ends too early`},
		{schema, ``, `s`, `"s" is not KEY=VALUE`},
	} {
		value, err := Arguments(protocol.JSON(c.schema), protocol.JSON(c.base), strings.Fields(c.pairs))
		got := string(value)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.pairs, got, c.want)
		}
	}
}

func TestPromptArgumentsBecomeStrings(t *testing.T) {
	got := FromPrompt(protocol.JSON(`[{"name":"city","required":true,"description":"Where"},7,{"name":"day"}]`))
	const want = `{"type":"object","properties":{"city":{"type":"string","description":"Where"},"day":{"type":"string"}},"required":["city"]}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestTemplateVariablesExpand(t *testing.T) {
	const template = "files://{+dir}/{name:9}{?tag*,q}"
	schema := FromTemplate(template)
	if got := string(schema.Get("required")); got != `["dir","name"]` {
		t.Errorf("required %s", got)
	}
	values, err := Arguments(schema, nil, []string{"dir=a/b", "name=café 1", "tag=x", "tag=2"})
	if err != nil {
		t.Fatal(err)
	}
	if uri, err := ExpandTemplate(template, values); uri != "files://a/b/caf%C3%A9%201?tag=x&tag=2" {
		t.Errorf("got %q, %v", uri, err)
	}
	if _, err := ExpandTemplate("x://{open", nil); err == nil {
		t.Error("a broken template expanded")
	}
}
