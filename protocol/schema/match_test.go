package schema

import "testing"

func TestVariablesAreRecoveredFromAURI(t *testing.T) {
	for _, c := range [][3]string{
		{"wiki://{page}.md", "wiki://caf%C3%A9%20a.b.md", `{"page":"café a.b"}`},
		{"a://{x}/b/{y,z}", "a://1/b/2,3", `{"x":"1","y":"2","z":"3"}`},
		{"file:///{+path}{?rev,raw}", "file:///a/b,c.txt?raw=1", `{"path":"a/b,c.txt","raw":"1"}`},
		{"a://h{/x}{/rest*}{#at}", "a://h/1/2/3#top", `{"x":"1","rest":["2","3"],"at":"top"}`},
		{"a://list{?tag*}{&page}", "a://list?tag=a%26b&page=2", `{"tag":["a&b"],"page":"2"}`},
		{"a://list{?q}", "a://list", `{}`},
		{"a://{x}", "a://1/2", ""},
		{"a://list{?q}", "a://list?other=1", ""},
		{"a://{open", "a://x", ""},
	} {
		if got := MatchTemplate(c[0], c[1]); string(got) != c[2] {
			t.Errorf("%s in %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
