package compat

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// served is a server's capabilities, and then each list's method and the reply to it.
type served []string

func (s served) catalog(t testing.TB, revision string) (catalog *Catalog) {
	transcript := fmt.Sprintf(`> {"id":0,"method":"initialize","params":{"protocolVersion":%[1]q,"capabilities":{}}}
		< {"id":0,"result":{"protocolVersion":%[1]q,"capabilities":%s}}`, revision, s[0])
	for i := 1; i < len(s); i += 2 {
		transcript += fmt.Sprintf("\n> {\"id\":%[1]d,\"method\":%[2]q}\n< {\"id\":%[1]d,%[3]s}", i, s[i], s[i+1])
	}
	live := sessiontest.New(t, nil)
	sessiontest.Play(t, live, transcript)
	live.Read(func(state *session.State) { catalog = CatalogOf(state) })
	return catalog
}

func tools(entries string) served {
	return served{`{"tools":{}}`, protocol.ListTools, `"result":{"tools":[` + entries + `]}`}
}

func summary(changes []Change) string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, change.Label()+" "+change.Title()+": "+said(change.Notes))
	}
	return strings.Join(lines, " | ")
}

func TestWhatBreaksACatalog(t *testing.T) {
	const a, b, refused = `{"name":"a"}`, `{"name":"b"}`, `"error":{"code":-32601,"message":"no"}`
	resources := func(entries, templates string) served {
		return served{`{"resources":{}}`, protocol.ListResources, `"result":{"resources":[` + entries + `]}`, protocol.ListTemplates, templates}
	}
	prompt := func(arguments string) served {
		return served{`{"prompts":{}}`, protocol.ListPrompts, `"result":{"prompts":[{"name":"p","arguments":[` + arguments + `]}]}`}
	}
	firstPage := served{`{"tools":{}}`, protocol.ListTools, `"result":{"tools":[` + a + `],"nextCursor":"2"}`}
	for name, test := range map[string]struct {
		before, after served
		want          string
	}{
		"another order":     {tools(a + "," + b), tools(b + "," + a), ""},
		"a renamed tool":    {tools(a), tools(b), "BREAKING tool a: it is gone | added tool b: "},
		"a description":     {tools(a), tools(`{"name":"a","description":"x"}`), "changed tool a: "},
		"a name used again": {tools(a), tools(a + `,{"name":"a","title":"x"}`), "UNJUDGED tool a: ?it is listed again, with another definition"},
		"a task required":   {tools(a), tools(`{"name":"a","execution":{"taskSupport":"required"}}`), "BREAKING tool a: it must now be called as a task"},
		"no more output":    {tools(`{"name":"a","outputSchema":{}}`), tools(a), "BREAKING tool a: it no longer promises structured output"},
		"a prompt's need":   {prompt(a), prompt(`{"name":"a","required":true}`), "BREAKING prompt p: a is now required"},
		"a prompt's loss":   {prompt(a), prompt(``), "BREAKING prompt p: a is gone"},
		"a resource's type": {resources(`{"uri":"r","mimeType":"a/b"}`, refused), resources(`{"uri":"r","mimeType":"a/c"}`, refused), "BREAKING resource r: its type is now a/c, in place of a/b"},
		"no more templates": {resources(``, `"result":{"resourceTemplates":[{"uriTemplate":"t/{x}"}]}`), resources(``, refused), "BREAKING template t/{x}: it is gone"},
		"no more tools":     {tools(a), served{`{}`}, "BREAKING capability tools: it is no longer declared | BREAKING tool a: it is gone"},
		"lost capabilities": {
			served{`{"logging":{"x":true},"extensions":{"e/f":{}}}`}, served{`{"logging":{"x":false}}`},
			"BREAKING capability logging.x: it is no longer declared | BREAKING capability extensions.e/f: it is no longer declared"},
		"an old list unasked": {served{`{"tools":{}}`}, tools(a), "UNJUDGED the list of tools: ?the old one was never asked for"},
		"a new list in part":  {tools(a + "," + b), firstPage, "UNJUDGED the list of tools: ?the new one lacks its last pages"},
		"a new list refused":  {tools(a), served{`{"tools":{}}`, protocol.ListTools, `"error":{"code":1,"message":"no"}`}, "UNJUDGED the list of tools: ?the new one is not whole: no (error 1)"},
		"nothing to lose":     {tools(``), served{`{"tools":{}}`}, ""},
	} {
		if got := summary(Compare(test.before.catalog(t, "2025-11-25"), test.after.catalog(t, "2025-11-25"))); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
	if changes := Compare(served{`{"tasks":{}}`}.catalog(t, "2025-11-25"), served{`{}`}.catalog(t, "2025-06-18")); len(changes) != 1 || changes[0].Effect() != Unjudged {
		t.Errorf("across revisions: %s", summary(changes))
	}
}

func BenchmarkFiveThousandChangedTools(b *testing.B) {
	catalog := func(required string) *Catalog {
		input := union("oneOf", branch("move", `,"to":`+aString, required), branch("stop", `,"at":`+anInteger, ``))
		return tools(repeated(5000, `{"name":"t#0","inputSchema":`+input+`}`)).catalog(b, "2025-11-25")
	}
	before, after := catalog(``), catalog(`,"to"`)
	for b.Loop() {
		if changes := Compare(before, after); len(changes) != 5000 {
			b.Fatal(len(changes))
		}
	}
}
