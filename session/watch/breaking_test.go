package watch

import (
	"strings"
	"testing"

	"mcploupe/protocol"
)

func TestWhatBreaksACaller(t *testing.T) {
	input := func(properties, rest string) string {
		return `{"inputSchema":{"type":"object","properties":{` + properties + `}` + rest + `}}`
	}
	output := func(properties, rest string) string {
		return strings.Replace(input(properties, rest), "input", "output", 1)
	}
	const text, required = `"a":{"type":"string"}`, `,"required":["a"]`
	const tree = `{"inputSchema":{"type":"object","properties":{"left":{"$ref":"#"},"right":{"$ref":"#"}}}}`
	for name, test := range map[string]struct{ before, after, want string }{
		"a new optional argument": {input(``, ``), input(text, ``), ""},
		"a new required argument": {input(``, ``), input(text, required), "a is now required"},
		"an argument set free":    {input(text, required), input(text, ``), ""},
		"a dropped argument":      {input(text, ``), input(``, ``), "a is gone"},
		"another type":            {input(text, ``), input(`"a":{"type":"integer"}`, ``), "a no longer takes a string"},
		"a wider type":            {input(`"a":{"type":"integer"}`, ``), input(`"a":{"type":["number","string","null"]}`, ``), ""},
		"no more null":            {input(`"a":{"type":["string","null"]}`, ``), input(text, ``), "a no longer takes null"},
		"fewer options":           {input(`"a":{"enum":["s","m"]}`, ``), input(`"a":{"enum":["s","l"]}`, ``), `a no longer takes "m"`},
		"options become any text": {input(`"a":{"enum":["s","m"]}`, ``), input(text, ``), ""},
		"a tighter limit in an item": {
			input(`"a":{"type":"array","items":{"type":"integer","maximum":9}}`, ``),
			input(`"a":{"type":"array","items":{"type":"integer","maximum":5}}`, ``), "a[] now has maximum 5"},
		"a looser limit":         {input(`"a":{"type":"integer","minimum":1}`, ``), input(`"a":{"type":"integer","minimum":0}`, ``), ""},
		"a schema without end":   {tree, tree, ""},
		"more output":            {output(``, ``), output(text, required), ""},
		"output that may lack":   {output(text, required), output(text, ``), "output.a may now be absent"},
		"output of another type": {output(text, ``), output(`"a":{"type":["string","integer"]}`, ``), "output.a may now be an integer"},
		"a task required":        {`{}`, `{"execution":{"taskSupport":"required"}}`, "it must now be called as a task"},
	} {
		found := breaks(protocol.NewDefinition(protocol.Tools, protocol.JSON(test.before)), protocol.NewDefinition(protocol.Tools, protocol.JSON(test.after)))
		if got := strings.Join(found, "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
