package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcploupe/session"
)

const ended = `* {"type":"exit","asked":true}`

// judge returns the rules that a transcript breaks, and then the causes of its doubts.
func judge(t *testing.T, lines ...string) string {
	linter := NewThorough()
	state := foldWith(t, linter, framesOf(lines))
	var words []string
	for _, group := range state.Findings {
		if group.Severity > session.Hint {
			words = append(words, group.Rule.ID)
		}
	}
	for _, doubt := range linter.Coverage(state).Doubts {
		words = append(words, string(doubt.Cause))
	}
	return strings.Join(words, " ")
}

// callGiving is a whole session in which a tool's output has the member v, with a schema and a value.
func callGiving(schema, value string) []string {
	return slices.Concat(
		[]string{"stdio 2025-11-25"},
		listing(2, "", "", `{"name":"a",$OBJECT,"outputSchema":{"type":"object","properties":{"v":`+schema+`}}}`),
		[]string{
			`> {"id":3,"method":"tools/call","params":{"name":"a"}}`,
			`< {"id":3,"result":{"content":[{"type":"text","text":"{}"}],"structuredContent":{"v":` + value + `}}}`, ended,
		})
}

func TestAnOutputIsJudgedOrDoubted(t *testing.T) {
	const (
		wrong, hidden, unchecked = "tool-output-mismatch", "value-masked", "schema-unchecked"
		mask                     = `"[secret:KEY]"`
		tagged                   = `{"anyOf":[{"properties":{"k":{"enum":["a","b"]}},"required":["n"]},{"properties":{"k":{"const":"c"}}}]}`
		conditional              = `{"if":{"properties":{"k":{"const":"a"}}},"else":{"required":["n"]}}`
	)
	many := "[" + strings.Repeat("1,", maxValidated)
	for name, c := range map[string]struct{ schema, value, want string }{
		"large and right":               {`{"items":{"multipleOf":1}}`, many + "1]", ""},
		"large and wrong at its end":    {`{"items":{"multipleOf":1}}`, many + "0.5]", wrong},
		"beyond any float":              {`{"type":"number","maximum":9}`, "1e999", wrong},
		"too deep":                      {`{"minItems":1}`, strings.Repeat("[", 300) + strings.Repeat("]", 300), unchecked},
		"an outside reference":          {`{"$ref":"https://example.com/v.json"}`, "1", unchecked + " " + unchecked},
		"a schema with a huge number":   {`{"multipleOf":1e99999}`, "1", unchecked + " " + unchecked},
		"a mask where any text does":    {`{"type":"string"}`, mask, ""},
		"a mask where some text does":   {`{"type":"string","minLength":1}`, mask, ""},
		"a mask against a choice":       {`{"type":"string","enum":["a"]}`, mask, hidden},
		"a mask against a number":       {`{"type":"integer"}`, mask, hidden},
		"a mask against a multiple":     {`{"type":"integer","multipleOf":2}`, mask, hidden},
		"masked text against a number":  {`{"type":"integer"}`, `"my [secret:KEY]"`, wrong},
		"a mask that misses a pattern":  {`{"pattern":"^sk"}`, mask, hidden},
		"a mask that fits by chance":    {`{"maxLength":20}`, mask, hidden},
		"a mask under not":              {`{"not":{"const":"a"}}`, mask, hidden},
		"a mask in too short an array":  {`{"minItems":2}`, "[" + mask + "]", wrong},
		"a mask in a forbidden member":  {`{"additionalProperties":false,"minProperties":0}`, `{"k":` + mask + `}`, wrong},
		"a mask beside a fault":         {`{"items":{"maxLength":20}}`, `[` + mask + `,"` + strings.Repeat("x", 21) + `"]`, wrong},
		"a mask that picks a variant":   {tagged, `{"k":` + mask + `}`, hidden},
		"a mask that steers":            {conditional, `{"k":` + mask + `}`, hidden},
		"a mask that does not steer":    {conditional, `{"k":"b","other":` + mask + `}`, wrong},
		"a mask in a description":       {`{"type":"string","description":` + mask + `}`, "1", wrong},
		"a mask in the schema's choice": {`{"properties":{"description":{"enum":[` + mask + `]}}}`, `{"description":"a"}`, hidden},
	} {
		if got := judge(t, callGiving(c.schema, c.value)...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatALogLacksIsDoubted(t *testing.T) {
	const (
		start   = "stdio 2025-11-25"
		call    = `> {"id":3,"method":"tools/call","params":{"name":"a"}}`
		reply   = `< {"id":3,"result":{"content":[]}}`
		omitted = `* {"type":"gap","frames":2,"omitted":true}`
		changed = `< {"method":"notifications/tools/list_changed"}`
		gaveUp  = `* {"type":"abandoned","id":3,"reason":"%s"}`
	)
	right, wrong := callGiving(`{"type":"string"}`, `"a"`), callGiving(`{"type":"string"}`, `1`)
	endless := []string{start}
	for page := range session.MaxPages {
		cursor := fmt.Sprintf(`"cursor":"%d"`, page)
		endless = append(endless, listing(2+page, cursor[:min(page, 1)*len(cursor)], fmt.Sprintf(`"nextCursor":"%d",`, page+1))...)
	}
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"nothing":                {[]string{start, call, reply, ended}, ""},
		"its end":                {[]string{start, call, reply}, "end-missing"},
		"its end, in a call":     {[]string{start, call}, "reply-missing end-missing"},
		"frames":                 {[]string{start, `* {"type":"gap","frames":2}`, ended}, "frames-missing"},
		"a readable gap":         {[]string{start, `* {"type":"gap","frames":"many"}`, ended}, "frames-missing"},
		"only what was omitted":  {[]string{start, omitted, call, reply}, ""},
		"a reply, in an excerpt": {[]string{start, omitted, call}, "reply-missing"},
		"a large message":        {[]string{start, `* {"type":"oversize","size":999999999}`, ended}, "message-oversize"},
		"a reply, after a crash": {[]string{start, call, `* {"type":"exit","code":1}`}, "reply-missing"},
		"a reply, in time":       {[]string{start, call, fmt.Sprintf(gaveUp, "timeout"), ended}, "reply-missing"},
		"a withdrawn reply":      {[]string{start, call, fmt.Sprintf(gaveUp, "cancelled"), ended}, ""},
		"any message":            {[]string{`* {"type":"start","transport":"stdio"}`, `* {"type":"exit","code":127}`}, "reply-missing"},
		"its start":              {[]string{`< {"id":2,"result":{}}`, call, reply}, "start-missing revision-unknown"},
		"the call behind a task": {[]string{start, `* {"type":"attached","taskId":"t"}`, `> {"id":3,"method":"tasks/result","params":{"taskId":"t"}}`, `< {"id":3,"result":{$RELATED}}`, ended}, "start-missing"},
		"the list of tools":      {slices.Concat(right[:1], right[3:]), "tool-unlisted"},
		"a changed list":         {slices.Insert(wrong, 3, changed), "tool-unlisted"},
		"no fit to the old list": {slices.Insert(right, 3, changed), ""},
		"the end of a list":      {append(endless, ended), "mcploupe-limit"},
		"a readable message":     {[]string{start, `< {"method":"a","params":` + strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001) + `}`, ended}, "mcploupe-limit"},
	} {
		if got := judge(t, c.lines...); got != c.want {
			t.Errorf("a log that lacks %s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestManyHintsHideNoFault(t *testing.T) {
	var properties string
	for n := range 2 * maxFindings {
		properties += fmt.Sprintf(`"p%d":true,`, n)
	}
	tool := `{"name":"a","inputSchema":{"type":"object","properties":{"o":{"properties":{` + properties + `"q":{"type":"text"}}}}}}`
	if got := judge(t, slices.Concat([]string{"stdio 2025-11-25"}, listing(2, "", "", tool), []string{ended})...); got != "schema-invalid" {
		t.Errorf("got %q", got)
	}
}

func TestAThoroughLinterCompilesEverySchema(t *testing.T) {
	var tools []string
	for n := range maxCompilations + 1 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","inputSchema":{"type":"object","multipleOf":%d}}`, n, maxCompilations-n))
	}
	if got := judge(t, slices.Concat([]string{"stdio 2025-11-25"}, listing(2, "", "", tools...), []string{ended})...); got != "schema-invalid" {
		t.Errorf("got %q", got)
	}
}

func TestAMaskedURIIsInDoubtOnlyIfItMayBeBroken(t *testing.T) {
	for uri, want := range map[string]string{"db://u:[secret:KEY]@host/a?key=[secret:KEY]": "", "[secret:URL]": "value-masked"} {
		got := judge(t, "stdio 2025-11-25", `> {"id":2,"method":"resources/list"}`, `< {"id":2,"result":{"resources":[{"name":"a","uri":"`+uri+`"}]}}`, ended)
		if got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
}
