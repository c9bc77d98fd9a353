package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
)

func TestEachFaultIsReportedOnceAndItsNearMissIsNot(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.name, func(t *testing.T) {
			got, full := findingsOf(fold(t, framesOf(e.wrong)))
			want := strings.Split(shorthand.Replace(strings.Join(e.want, "\n")), "\n")[:len(e.want)]
			if !slices.Equal(got, want) {
				t.Errorf("want %q, got:%s", want, full)
			}
			t.Log(full)
			if _, full := findingsOf(fold(t, framesOf(e.near))); full != "" {
				t.Errorf("the near miss has findings:%s", full)
			}
		})
	}
}

func TestEveryRuleHasAnExample(t *testing.T) {
	tripped := map[string]bool{}
	for _, e := range examples(t) {
		for _, want := range e.want {
			tripped[strings.Fields(want)[0]] = true
		}
	}
	for _, rule := range Rules() {
		if !tripped[rule.ID] {
			t.Errorf("no example trips %s, or it is listed twice", rule.ID)
		}
		delete(tripped, rule.ID)
	}
	for id := range tripped {
		t.Errorf("%s is in no topic", id)
	}
}

func TestASoundSessionWithFramesMissingHasNoFindings(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			frames := framesOf(e.near)
			for index := 1; index < len(frames); index++ {
				if _, full := findingsOf(fold(t, frames[index:])); full != "" {
					t.Errorf("starting at frame %d:%s", index+1, full)
				}
				hasGap := slices.Clone(frames)
				hasGap[index] = protocol.EventFrame(protocol.Client, protocol.Gap{Frames: 1})
				hasGap[index].Time = frames[index].Time
				if _, full := findingsOf(fold(t, hasGap)); full != "" {
					t.Errorf("with a gap at frame %d:%s", index+1, full)
				}
			}
		})
	}
}

// pointers returns the pointer to each part of a value.
func pointers(value protocol.JSON, path string) []string {
	var all []string
	for name, member := range value.Members() {
		all = append(append(all, schema.Pointer(path, name)), pointers(member, schema.Pointer(path, name))...)
	}
	for index, item := range value.Items() {
		all = append(append(all, fmt.Sprint(path, "/", index)), pointers(item, fmt.Sprint(path, "/", index))...)
	}
	return all
}

// replaced returns a value with another in the place of one of its parts, or with none.
func replaced(value protocol.JSON, path []string, other protocol.JSON) protocol.JSON {
	if len(path) == 0 {
		return other
	}
	if value.IsObject() {
		return value.With(path[0], replaced(value.Get(path[0]), path[1:], other))
	}
	var items []protocol.JSON
	for index, item := range value.Items() {
		if fmt.Sprint(index) == path[0] {
			item = replaced(item, path[1:], other)
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return protocol.Array(items...)
}

var oddValues = []protocol.JSON{nil, protocol.JSON(`1.5`), protocol.JSON(`-7`), protocol.JSON(`"odd"`), protocol.JSON(`true`), protocol.JSON(`[]`), protocol.JSON(`{}`), protocol.JSON(`null`)}

func TestAnyDamagedSessionIsJudgedToItsEnd(t *testing.T) {
	all := examples(t)
	rapid.Check(t, func(r *rapid.T) {
		var frames []protocol.Frame
		for range 10 {
			part := framesOf(all[rapid.IntRange(0, len(all)-1).Draw(r, "example")].wrong)
			for range 3 {
				frame := &part[len(part)-1-rapid.IntRange(0, len(part)-1).Draw(r, "frame")]
				if paths := pointers(frame.Data, ""); protocol.Valid(frame.Data) && len(paths) > 0 {
					path := rapid.SampledFrom(paths).Draw(r, "path")
					frame.Data = replaced(frame.Data, schema.Segments(path), rapid.SampledFrom(oddValues).Draw(r, "value"))
				}
			}
			conn := rapid.Uint32Range(1, 20).Draw(r, "connection")
			for index := range part {
				part[index].Conn = conn
			}
			frames = append(frames, part...)
		}
		state := fold(t, frames)
		if int(state.Last()) != len(frames) {
			r.Fatalf("folded %d of %d frames", state.Last(), len(frames))
		}
		for _, group := range state.Findings {
			for _, finding := range group.Findings {
				if finding.Detail == "" || strings.Contains(finding.Detail, "%!") || finding.Path != "" && finding.Path[0] != '/' {
					r.Fatalf("%s: path %q, detail %q", finding.Rule.ID, finding.Path, finding.Detail)
				}
			}
		}
	})
}

func listing(id int, cursor, next string, tools ...string) []string {
	return []string{
		fmt.Sprintf(`> {"id":%d,"method":"tools/list","params":{%s}}`, id, cursor),
		fmt.Sprintf(`< {"id":%d,"result":{%s"tools":[%s]}}`, id, next, strings.Join(tools, ",")),
	}
}

func TestAFlawedEntryIsMarkedAndReportedAgainOnlyWhenItsListChanges(t *testing.T) {
	pages := func(id int, last string) []string {
		return slices.Concat(listing(id, "", `"nextCursor":"2",`, `{"name":"no schema"}`), listing(id+1, `"cursor":"2"`, "", `{"name":"`+last+`",$OBJECT}`))
	}
	lines := []string{"stdio 2025-11-25"}
	for round, step := range []struct {
		last string
		want int
	}{{"b", 2}, {"b", 2}, {"c", 4}} {
		lines = append(lines, pages(2+2*round, step.last)...)
		state := fold(t, framesOf(lines))
		count, _ := state.FindingCount()
		if item := state.Catalog[protocol.Tools].Find("no schema"); count != step.want || len(item.Findings) != 2 || item.Findings[0].Seq != item.Seq {
			t.Errorf("after listing %d, there are %d findings and the entry has %d", round+1, count, len(item.Findings))
		}
	}
}

func TestFindingsOnOneMessageAreBoundedButEveryEntryGetsItsOwn(t *testing.T) {
	lines := slices.Concat([]string{
		"stdio 2025-06-18", `> {"id":2,"method":"tools/call","params":{"name":"a"}}`,
		`< {"id":2,"result":{"content":[` + strings.Repeat("1,", 999) + `1]}}`,
	}, listing(3, "", "", slices.Repeat([]string{`{"name":"a"}`}, 100)...))
	state := fold(t, framesOf(lines))
	if blocks, entries := len(state.FindingsAt(6)), len(state.FindingsAt(8)); blocks != maxFindings || entries != 100 {
		t.Errorf("the result has %d findings and the list %d", blocks, entries)
	}
}

func TestLiveALargeResultIsCheckedAgainstASimpleSchemaAndSaidNotToBeOtherwise(t *testing.T) {
	for items, want := range map[string]*session.Rule{`{"type":"integer"}`: toolOutputMismatch, `{"multipleOf":1}`: schemaUnchecked} {
		state := fold(t, framesOf(slices.Concat(
			[]string{"stdio 2025-11-25"},
			listing(2, "", "", `{"name":"a",$OBJECT,"outputSchema":{"type":"object","properties":{"n":{"type":"array","items":`+items+`}}}}`),
			[]string{
				`> {"id":3,"method":"tools/call","params":{"name":"a"}}`,
				`< {"id":3,"result":{"content":[{"type":"text","text":"{}"}],"structuredContent":{"n":[` + strings.Repeat("1,", maxValidated) + `0.5]}}}`,
			})))
		if _, full := findingsOf(state); len(state.Findings) != 1 || state.Findings[0].Rule != want {
			t.Errorf("with items %s, want %s, got:%s", items, want.ID, full)
		}
	}
}

func TestADetailNeverHoldsHalfOfALongWord(t *testing.T) {
	const secret = "CANARY-0123456789-0123456789"
	_, full := findingsOf(fold(t, framesOf([]string{"< " + strings.Repeat("word ", 14) + secret})))
	if !strings.Contains(full, "word word") || strings.Contains(full, "CANARY") {
		t.Errorf("got:%s", full)
	}
}

func TestAHostThatIgnoresACursorIsToldWhatItMissedIfTheLogShowsThat(t *testing.T) {
	first := func(id int) []string { return listing(id, "", `"nextCursor":"2",`, `{"name":"a",$OBJECT}`) }
	tapped := slices.Concat([]string{"conn 2", `* {"type":"start","transport":"stdio","tapped":true}`, `> {"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",$HELLO}}`,
		`< {"id":1,"result":{"protocolVersion":"2025-11-25",$WELCOME}}`, `> {"method":"notifications/initialized"}`}, first(2), []string{`* {"type":"exit","asked":true}`})
	whole := slices.Concat([]string{"stdio 2025-11-25"}, first(2), listing(3, `"cursor":"2"`, "", `{"name":"b",$OBJECT}`, `{"name":"c",$OBJECT}`))
	for want, lines := range map[string][]string{"saw only the first 1 tool;": tapped, "never saw 2 of the 3 tools": slices.Concat(whole, tapped)} {
		if _, full := findingsOf(fold(t, framesOf(lines))); !strings.Contains(full, want) {
			t.Errorf("want %q, got:%s", want, full)
		}
	}
}
