package protocol

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHeaderValuesAreWrappedOnlyWhereNeeded(t *testing.T) {
	for text, want := range map[string]string{
		"us-west1":           "us-west1",
		"two words":          "two words",
		"":                   "",
		"=?BASE64?x?=":       "=?BASE64?x?=",
		"Hello, 世界":          "=?base64?SGVsbG8sIOS4lueVjA==?=",
		" padded ":           "=?base64?IHBhZGRlZCA=?=",
		"line1\nline2":       "=?base64?bGluZTEKbGluZTI=?=",
		"=?base64?literal?=": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
	} {
		if got := EncodeHeaderValue(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", wrapOpen}).Draw(t, "open") + rapid.String().Draw(t, "text") + rapid.SampledFrom([]string{"", wrapClose}).Draw(t, "close")
		if got, ok := DecodeHeaderValue(EncodeHeaderValue(text)); !ok || got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}

func TestMessageHeadersFollowTheRevision(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	for _, test := range []struct {
		method, params string
		inForce        Revision
		want           http.Header
	}{
		{CallTool, `{"name":"é",` + meta + `}`, "", http.Header{HeaderRevision: {"2026-07-28"}, HeaderMethod: {CallTool}, HeaderName: {"=?base64?w6k=?="}}},
		{GetTask, `{"taskId":"t1",` + meta + `}`, "", http.Header{HeaderRevision: {"2026-07-28"}, HeaderMethod: {GetTask}, HeaderName: {"t1"}}},
		{CallTool, `{"name":"a"}`, Rev20250618, http.Header{HeaderRevision: {"2025-06-18"}}},
		{CallTool, `{"name":"a"}`, Rev20250326, http.Header{}},
		{Initialize, `{}`, Rev20251125, http.Header{}},
	} {
		got := http.Header{}
		SetMessageHeaders(got, Parse(NewRequest("1", test.method, JSON(test.params))), test.inForce)
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s %s in %q: %v, want %v", test.method, test.params, test.inForce, got, test.want)
		}
	}
}

func TestMarkedArgumentsBecomeHeaders(t *testing.T) {
	marks, err := HeaderMarks(JSON(`{"type":"object","default":{"x-mcp-header":"data"},"properties":{
		"x-mcp-header":{"type":"string"},
		"region":{"type":"string","x-mcp-header":"Region"},
		"gone":{"type":["string","null"],"x-mcp-header":"Gone"},
		"unset":{"type":"string","x-mcp-header":"Unset"},
		"deep":{"properties":{"n":{"type":"integer","x-mcp-header":"N"},"on":{"type":"boolean","x-mcp-header":"On"}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := ParamHeaders(marks, JSON(`{"region":"","gone":null,"deep":{"n":4.2e1,"on":false}}`))
	want := http.Header{"Mcp-Param-Region": {""}, "Mcp-Param-N": {"42"}, "Mcp-Param-On": {"false"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInvalidMarksAreRejectedWithTheReason(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for schema, want := range map[string]string{
		`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`:                     "not a valid HTTP header name",
		`{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`:                  "not a valid HTTP header name",
		`{"properties":{"a":{"type":"string","x-mcp-header":7}}}`:                      "not a valid HTTP header name",
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:                    `of type "number"`,
		`{"properties":{"a":{"type":"null","x-mcp-header":"A"}}}`:                      "must declare the type",
		`{"properties":{"a":` + marked + `,"b":{"type":"string","x-mcp-header":"a"}}}`: `both "a" and "b"`,
		`{"properties":{"a":{"items":` + marked + `}}}`:                                `under "items"`,
		`{"oneOf":[{"properties":{"a":` + marked + `}}]}`:                              `under "oneOf"`,
		`{"$defs":{"A":` + marked + `}}`:                                               `under "$defs"`,
		marked:                                                                         "root",
		strings.Repeat(`{"properties":{"a":`, 99) + marked + strings.Repeat("}}", 99):  "nested",
	} {
		if _, err := HeaderMarks(JSON(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", schema, err, want)
		}
	}
}
