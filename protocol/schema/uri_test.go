package schema

import (
	"testing"

	"pgregory.net/rapid"
)

func TestURIFlaws(t *testing.T) {
	for want, uris := range map[Flaw][]string{
		NoFlaw:     {"a:", "urn:isbn:1", "file:///C:/a%20b", "shop://1/a?b=c#d", "https://u:p@[::1]:80/", "HTTP://10.0.0.1:/", "data:text/plain;base64,AA=="},
		Unportable: {"http://", "shop://:80", "shop://a:65536", "file://a:80/b", "https://300.1.1.1"},
		Loose:      {"file:///a b", "shop://é", "a:%zz", "a:b#c#d", `C:\a`, "a://b/[c]"},
		Broken:     {"", "a", "/a:b", "1a:b", "shop://a:b", "shop://a b", "shop://[::1", "shop://[a]"},
	} {
		for _, uri := range uris {
			if got, problem := URIFlaw([]byte(uri)); got != want {
				t.Errorf("%q: got %d (%s), want %d", uri, got, problem, want)
			}
		}
	}
}

func TestTemplateFlaws(t *testing.T) {
	for want, templates := range map[Flaw][]string{
		NoFlaw: {"a://b", "{+base}/é{/path*}{?q,n:30}{#a.b}"},
		Loose:  {"a://{item-id}", "a://b c/{d}", "a://{path:path}"},
		Broken: {"a://{b", "a://b}", "a://{}", "a://{?a,}", "a://{{b}}", "a://{=b}", "a://b c/{"},
	} {
		for _, template := range templates {
			if got, problem := TemplateFlaw([]byte(template)); got != want {
				t.Errorf("%q: got %d (%s), want %d", template, got, problem, want)
			}
		}
	}
}

func TestEveryFlawIsExplained(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(`a1:/@[]{}%#?\-^(<>,*é`))).Draw(r, "text")
		uri, uriProblem := URIFlaw([]byte("a://" + text))
		template, templateProblem := TemplateFlaw([]byte(text))
		pattern, part := PatternFlaw(text)
		if (uri == NoFlaw) != (uriProblem == "") || (template == NoFlaw) != (templateProblem == "") || (pattern == NoFlaw) != (part == "") {
			r.Fatalf("%d %q, %d %q, %d %q", uri, uriProblem, template, templateProblem, pattern, part)
		}
	})
}
