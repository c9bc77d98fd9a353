package lint

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/session"
	"mcploupe/session/sessiontest"
)

// BenchmarkLiveSession shows what the rules add to the wait behind a message.
func BenchmarkLiveSession(b *testing.B) {
	var tools []string
	for n := range 5000 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","description":"Looks things up.","inputSchema":{"type":"object","required":["q%[1]d"],`+
			`"properties":{"q%[1]d":{"type":"string","minLength":1},"limit":{"anyOf":[{"type":"integer"},{"type":"null"}],"default":null}}}}`, n))
	}
	const call = `> {"id":2,"method":"tools/call","params":{"name":"a"}}` + "\n" + `< {"id":2,"result":{"content":[%s]}}`
	for _, c := range []struct{ name, transcript string }{
		{"call", fmt.Sprintf(call, "")},
		{"5000 tools", strings.Join(listing(2, "", "", tools...), "\n")},
		{"20 MB image", fmt.Sprintf(call, `{"type":"image","mimeType":"image/png","data":"`+strings.Repeat("AAAA", 5<<20)+`"}`)},
	} {
		for _, rules := range []string{"off", "on"} {
			b.Run(c.name+"/rules "+rules, func(b *testing.B) {
				for b.Loop() {
					var linter session.Linter
					grammars.Clear()
					if rules == "on" {
						linter = New()
					}
					sessiontest.Play(b, sessiontest.New(b, linter), sessiontest.Legacy+c.transcript)
				}
			})
		}
	}
}
