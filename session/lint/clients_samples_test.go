//go:build interop

package lint

import (
	"strings"

	"mcploupe/protocol"
)

// sampleParts spells out what the sample results repeat.
var sampleParts = strings.NewReplacer(
	"$ICONS", `"icons":[{"src":"https://example.com/a.png","mimeType":"image/png","sizes":["48x48"],"theme":"dark"}]`,
	"$NOTES", `"annotations":{"audience":["user"],"priority":0.5,"lastModified":"2026-01-12T15:00:58Z"}`,
	"$EXTRA", `"_meta":{"com.example/trace":"a"}`,
	"$CAPABILITIES", `"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true},"prompts":{"listChanged":true},`+
		`"logging":{},"completions":{},"experimental":{"beta":{}},"extensions":{"com.example/beta":{}},`+
		`"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`,
)

const (
	sampleServer = `{"name":"shop","version":"1","title":"Shop","description":"Sells.","websiteUrl":"https://example.com",$ICONS}`
	sampleOutput = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","required":["id"],"additionalProperties":false,"properties":{` +
		`"id":{"type":"integer","minimum":1},"code":{"type":"string","pattern":"^\\S+$"},"at":{"type":"string","format":"date-time"},` +
		`"tags":{"type":"array","items":{"$ref":"#/$defs/tag"}}},"$defs":{"tag":{"enum":["new"]}}}`
	// sampleFormats is an output schema that is simple enough to be a shape.
	sampleFormats = `{"type":"object","properties":{"at":{"type":"string","format":"date-time"},"day":{"format":"date"},"email":{"format":"email"},` +
		`"uuid":{"format":"uuid"},"uri":{"format":"uri"},"blob":{"format":"byte"},"count":{"type":"number","format":"int32"}}}`
	sampleText = `{"type":"text","text":"{}"}`
)

// sample is a valid result that has every member which any revision or client knows.
type sample struct {
	// since is the first revision that allows it, and legacy means that 2026-07-28 does not.
	legacy         bool
	since          protocol.Revision
	method, result string
	// output, if set, is the schema with which the tool is listed first. call, if set, is the result of calling the tool afterwards.
	output, call string
}

var samples = []sample{
	{legacy: true, method: protocol.Initialize, result: `{"protocolVersion":"$REVISION",$CAPABILITIES,"serverInfo":` + sampleServer + `,"instructions":"Ask.",$EXTRA}`},
	{since: v260728, method: protocol.Discover, result: `{"supportedVersions":["2026-07-28"],$CAPABILITIES,"instructions":"Ask.","_meta":{"io.modelcontextprotocol/serverInfo":` + sampleServer + `}}`},
	{legacy: true, method: protocol.Ping, result: `{"_meta":{"progressToken":1,"io.modelcontextprotocol/related-task":{"taskId":"t"}}}`},
	{
		method: protocol.ListTools, call: `{"content":[` + sampleText + `],"structuredContent":{"id":1,"code":"a","at":"2026-01-12T15:00:58Z","tags":["new"]}}`,
		result: `{"nextCursor":"2","tools":[{"name":"order","title":"Order","description":"Orders.",$ICONS,$EXTRA,"execution":{"taskSupport":"forbidden"},` +
			`"annotations":{"title":"Order","readOnlyHint":true,"destructiveHint":false,"idempotentHint":true,"openWorldHint":false},"outputSchema":` + sampleOutput + `,` +
			`"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"id":{"type":"string"}},"required":["id"]}}]}`,
	},
	// Version 1 compiles an output schema as soon as it is listed.
	{since: v250618, method: protocol.ListTools, result: `{"tools":[{"name":"order","inputSchema":{"type":"object"},"outputSchema":` + sampleOutput + `}]}`},
	{method: protocol.ListResources, result: `{"nextCursor":"2","resources":[{"name":"a","title":"A","description":"A.","uri":"shop://orders/1","mimeType":"text/plain","size":1,$ICONS,$NOTES,$EXTRA}]}`},
	{method: protocol.ListTemplates, result: `{"nextCursor":"2","resourceTemplates":[{"name":"a","title":"A","description":"A.","uriTemplate":"shop://orders/{id}","mimeType":"text/plain",$ICONS,$NOTES,$EXTRA}]}`},
	{method: protocol.ListPrompts, result: `{"nextCursor":"2","prompts":[{"name":"review","title":"A","description":"A.",$ICONS,$EXTRA,"arguments":[{"name":"tone","title":"Tone","description":"How.","required":true}]}]}`},
	{method: protocol.ReadResource, result: `{"contents":[{"uri":"shop://orders/1","mimeType":"text/plain","text":"a",$EXTRA},{"uri":"shop://orders/1","blob":"AAAA"}]}`},
	{method: protocol.GetPrompt, result: `{"description":"A.","messages":[{"role":"user","content":{"type":"image","mimeType":"image/png","data":"AAAA"}}]}`},
	{since: v251125, legacy: true, method: protocol.GetTask, result: `{"taskId":"t","status":"working","statusMessage":"Busy.","ttl":1,"pollInterval":1,` +
		`"createdAt":"2026-01-12T15:00:58Z","lastUpdatedAt":"2026-01-12T15:00:58Z"}`},
	{method: protocol.Complete, result: `{"completion":{"values":["a"],"total":1,"hasMore":false}}`},
	{method: protocol.CallTool, result: `{"isError":false,"structuredContent":{},"content":[{"type":"text","text":"{}",$NOTES,$EXTRA},{"type":"image","mimeType":"image/png","data":"AAAA",$NOTES,$EXTRA},` +
		`{"type":"resource","resource":{"uri":"shop://orders/1","mimeType":"text/plain","text":"a",$EXTRA},$NOTES,$EXTRA}]}`},
	{since: v250326, method: protocol.CallTool, result: `{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA",$EXTRA}]}`},
	{since: v250618, method: protocol.CallTool, result: `{"content":[{"type":"resource_link","name":"a","title":"A","description":"A.","uri":"shop://orders/1","mimeType":"text/plain","size":1,$ICONS,$NOTES,$EXTRA}]}`},
	{method: protocol.CallTool, output: sampleOutput, result: `{"content":[` + sampleText + `],"structuredContent":{"id":1,"code":"a","at":"2026-01-12T15:00:58Z","tags":["new"]}}`},
	{method: protocol.CallTool, output: sampleOutput, result: `{"isError":true,"content":[` + sampleText + `],"structuredContent":{"id":1}}`},
	{method: protocol.CallTool, output: sampleFormats, result: `{"content":[` + sampleText + `],"structuredContent":{"at":"2026-01-12T15:00:58Z","day":"2026-01-12",` +
		`"email":"a@example.com","uuid":"123e4567-e89b-12d3-a456-426614174000","uri":"shop://orders/1","blob":"AAAA","count":1}}`},
}

var (
	badURIs = []string{
		"orders", "/tmp/a.txt", "://a", "1a://b", "http://", "https:", "file:///a b", "shop://a b/c", "shop://order:first", "shop://a:99999", "shop://[::1", "shop://a/%zz",
		"shop://a/é", `C:\a.txt`, "shop://a/{id}", "http://300.1.1.1/", "file://a:80/b", "http://a%20b/", "shop://a@", "shop://:80", " shop://a", "javascript:a",
	}
	badTimes = []string{
		"yesterday", "2026-01-12", "2026-01-12T15:00:58", "2026-01-12T15:00Z", "2026-01-12 15:00:58Z", "2026-01-12t15:00:58z", "2026-01-12T15:00:58+0100", "2026-02-30T15:00:58Z",
		"2026-01-12T24:00:00Z", "2026-01-12T5:00:58Z", "2026-01-12T15:00:58,5Z", "2026-01-12T15:00:58+24:00", "2026-12-31T23:59:60Z", "20260112T150058Z", "Mon, 12 Jan 2026 15:00:58 GMT", "1768230058",
	}
	badBase64   = []string{"A", "AAAAA", "AA", "AA=", "AAAA=", "AA===", "====", "AA==AA==", "AA-_", "AA\nAA", "AA AA", "AB", "é", "data:image/png;base64,AAAA"}
	badVersions = []string{"1.0", "latest", "2025-01-01", "2024-10-07", "2025-11-25 ", "2025-13-45"}
)

// badTexts are strings that break, or nearly break, the format of the member of that name.
var badTexts = map[string][]string{
	"uri": badURIs, "src": badURIs[:5], "websiteUrl": badURIs[:5], "lastModified": badTimes, "at": badTimes, "createdAt": badTimes, "data": badBase64, "blob": badBase64,
	"protocolVersion": append([]string{"2026-07-28", "2099-01-01"}, badVersions...), "supportedVersions": badVersions,
	"uriTemplate": {"shop://{id", "shop://id}", "shop://{}", "shop://{a b}", "shop://{{id}}", "shop://{=id}"},
	"mimeType":    {"png", "text/", "text/plain; charset", "a b/c"},
	"$schema":     {"http://json-schema.org/draft-04/schema#", "https://example.com/schema"},
	"$ref":        {"#/$defs/none", "other.json"},
	"pattern":     {"(", `^\_$|a`, `^a\-?$`, "^a{?$", "^a]?$", `^[\w-.]$`, "(?i)a", "(?P<n>a)", `\Aa\z`, "[[:alpha:]]", `\pL`, `(?<n>a)`, `\p{L}`},
	"code":        {"a\u00a0b", "a\vb", "a\ufeffb"},
	"day":         {"2026-02-30", "12/01/2026"}, "email": {"a@", "a b@example.com"}, "uuid": {"123e4567"},
}
