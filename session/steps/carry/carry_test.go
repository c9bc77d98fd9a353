package carry

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session/diff"
)

const (
	uuidA = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"
	uuidB = "6f1c2a9e-3b7d-4c58-9a10-2d4e6f8a0b1c"
	uuidC = "0b8f3c1e-1111-4222-8333-444455556666"
)

var (
	recordedAt = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	replayedAt = time.Date(2027, 1, 5, 9, 30, 0, 0, time.UTC)
)

// call is a recorded call, and what its repetition gets.
type call struct {
	tool, arguments, before, after string
	readOnly                       bool
	// again is the outcome of a second repetition, if one is made.
	again string
}

// replay returns, for each call, the arguments that are sent and the verdict: the reasons that let it pass, or the paths that differ.
func replay(calls []call, ignore ...diff.Pattern) (sent, verdicts []string) {
	c := New()
	request := func(i int) Message {
		arguments := protocol.When(calls[i].arguments != "", protocol.JSON(calls[i].arguments))
		return Message{protocol.Seq(2*i + 1), calls[i].tool, protocol.Object(protocol.M("name", protocol.String(calls[i].tool)), protocol.M("arguments", arguments))}
	}
	for i := range calls {
		c.WillSend(request(i))
	}
	for i, call := range calls {
		sent = append(sent, string(c.Fill(request(i)).Get("arguments")))
		m := c.Compare(Message{protocol.Seq(2*i + 2), call.tool, protocol.JSON(call.before)}, protocol.JSON(call.after), Rules{
			Ignore: ignore, Secrets: secrets.New(), Repeatable: func() bool { return call.readOnly },
			Then: Period{recordedAt, recordedAt.Add(time.Minute)}, Now: Period{replayedAt, replayedAt.Add(time.Minute)},
		})
		if call.again != "" {
			m.Excuse(protocol.JSON(call.after), protocol.JSON(call.again))
		}
		m.Keep()
		var words []string
		for _, pass := range m.Report().Passed {
			words = append(words, string(pass.Reason))
		}
		for _, change := range m.Report().Changes {
			words = append(words, "differs at "+change.Path)
		}
		verdicts = append(verdicts, strings.Join(slices.Compact(words), "; "))
	}
	return sent, verdicts
}

func TestAValueThatTheServerMadeIsCarried(t *testing.T) {
	for _, c := range []struct{ maker, result, was, is, user, arguments string }{
		{"plan", `{"planId":"%s"}`, uuidA, uuidB, "apply", `{"plan":"%s"}`},
		{"order", `{"text":"Created order %s."}`, "ord_8f3k2", "ord_qwert", "pay", `{"what":"%s"}`},
		{"order", `{"text":"Done: **%s**"}`, "ord_qwert", "ord_12345", "pay", `{"note":"for %s, thanks"}`},
		{"order", `{"text":"订单%s已创建"}`, "ord_8f3k2", "ord_77abc", "pay", `{"uri":"shop://orders/%s/card"}`},
		{"order", `{"text":"{\n  \"made\": [\"%s\"]\n}"}`, "a8f3k2", "zz91b0", "pay", `{"ids":["%s"]}`},
		{"open", `{"ticket":%s}`, "48213", "9120", "close", `{"n":%s}`},
		{"open", `{"ticket":%s}`, "7", "12", "close", `{"ticket":%s}`},
		{"open", `{"text":"Opened ticket #%s"}`, "7", "12", "close_ticket", `{"id":"%s"}`},
		{"open", `{"text":"The id is %s."}`, "0", "12", "close", `{"id":%s}`},
		{"create_ticket", `{"text":"%s"}`, "7", "12", "close_ticket", `{"id":%s}`},
		{"create_order", `{"id":%s,"quantity":1}`, "1", "101", "add_item", `{"order_id":%s,"quantity":1}`},
		{"start_job", `{"id":%s}`, "1", "2", "get_status", `{"id":%s}`},
		{"create_note", `{"id":%s}`, "3", "4", "", `{"uri":"notes://note/%s"}`},
		{"open", `{"id":%s}`, "9007199254740993", "9007199254740995", "close", `{"id":%s}`},
		{"open", `{"room":"%s"}`, "brave-otter", "calm-fox", "join", `{"room":"%s"}`},
		{"open", `{"handle":"%s"}`, "qzxwv", "pplmk", "join", `{"handle":"%s"}`},
		{"page", `{"next":"%s"}`, "ab+cd/9EF12==", "Zm9vYmFyMQ==", "page", `{"from":"%s"}`},
		{"write", `{"text":"Saved to %s"}`, "/tmp/run-x8f3/out.json", "/tmp/run-77qa/out.json", "cat", `{"path":"%s"}`},
		{"open", `{"id":%s}`, "-2302389741889190289", "6392000929143757291", "close", `{"id":%s}`},
		{"open", `{"text":"Made “%s”…"}`, "4821", "977", "close", `{"id":%s}`},
		{"open", `{"text":"已创建%s。"}`, "bptduFNJ2/qTxtH3Q1GswQ==", "WrQ81M6vGQQTaLJsIqFn+g==", "close", `{"id":"%s"}`},
		{"open", `{"text":"ok vm=%s zone=a"}`, "bptduFNJ2/qTxtH3Q1GswQ==", "WrQ81M6vGQQTaLJsIqFn+g==", "close", `{"vm":"%s"}`},
		{"create_ticket", `{"text":"Created ticket %s."}`, "qotbfk", "jrkrti", "close", `{"ticket":"%s"}`},
		{"hold", `{"lock":"%s"}`, "hwxvud", "zaycx2", "release", `{"lock":"%s"}`},
		{"hold", `{"id":"%s"}`, "XXQO-DJ7F", "MMRB-L1GN", "release", `{"id":"%s"}`},
		{"hold", `{"id":"%s"}`, "jxz_Z8r61O", "VDZiCCaYge", "release", `{"id":"%s"}`},
		{"hold", `{"id":"%s"}`, "brave-otter-23", "calm-fox-1", "release", `{"id":"%s"}`},
		{"save", `{"text":"Saved as note://notes/%s"}`, "a8f3k2", "zz91b0", "", `{"uri":"note://notes/%s"}`},
		{"list_shelves", `[{"id":%s}]`, "7", "12", "ship", `{"shelfId":%s}`},
		{"list_categories", `[{"id":%s}]`, "7", "12", "file", `{"category":%s}`},
		{"list_addresses", `[{"id":%s}]`, "7", "12", "ship", `{"address_id":%s}`},
		{"create_doc", `{"text":"Saved %s"}`, "7", "12", "share", `{"docId":%s}`},
		{"unpack", `{"dir":"%s"}`, "/tmp/tmph0007dzj/out", "/tmp/tmpsw_vc54i/out", "ls", `{"path":"%s"}`},
		{"save", `{"text":"Saved as note://notes/%s"}`, "7", "12", "", `{"uri":"note://notes/%s"}`},
		{"create_order", `{"id":%s}`, "1234", "4001", "add_item", `{"order_id":%s,"user_id":1234,"calories":1234,"note":"pay 1234 now"}`},
		{"create_order", `{"id":%s}`, "1234", "4001", "search", `{"query":"about order %s"}`},
		{"open", `{"id":"%s"}`, "k_8f3k2", "k_99xy1", "set", `{"values":{"%s":1}}`},
	} {
		sent, verdicts := replay([]call{
			{tool: c.maker, before: fmt.Sprintf(c.result, c.was), after: fmt.Sprintf(c.result, c.is)},
			{tool: c.user, arguments: fmt.Sprintf(c.arguments, c.was), before: `{"text":"done with ` + c.was + `"}`, after: `{"text":"done with ` + c.is + `"}`, readOnly: true},
		})
		if want := fmt.Sprintf(c.arguments, c.is); sent[1] != want || verdicts[0] != "carried" || verdicts[1] != "carried" {
			t.Errorf("%s in %s: sent %s, want %s; verdicts %q", c.was, c.result, sent[1], want, verdicts)
		}
	}
}

func TestACoincidenceIsNeitherCarriedNorLetPass(t *testing.T) {
	for _, c := range []call{
		{"search", `{"limit":2}`, `{"count":2}`, `{"count":3}`, false, ""},
		{"refund", `{"total":7231}`, `{"total":7231}`, `{"total":2731}`, false, ""},
		{"refund", `{"sum":72.5}`, `{"due":72.5}`, `{"due":27.5}`, false, ""},
		{"find", `{"status":"in_progress"}`, `{"status":"in_progress"}`, `{"status":"not_started"}`, false, ""},
		{"paint", `{"shade":"green"}`, `{"shade":"green"}`, `{"shade":"blue"}`, false, ""},
		{"get", `{"key":"color"}`, `{"keys":["color"]}`, `{"keys":["colour"]}`, true, ""},
		{"book", `{"on":"2019-03-01"}`, `{"on":"2019-03-01"}`, `{"on":"2031-12-25"}`, false, ""},
		{"get_order", `{"order_id":1}`, `{"userId":1}`, `{"userId":2}`, true, ""},
		{"get", `{"id":3}`, `{"text":"Found 3 things"}`, `{"text":"Found 4 things"}`, false, ""},
		{"apply", `{"id":"` + uuidA + `"}`, `{"id":"` + uuidA + `"}`, `{"id":"00000000-0000-0000-0000-000000000000"}`, false, ""},
		{"apply", `{"id":"ord_8f3k2"}`, `{"id":"ord_8f3k2"}`, `{"id":"undefined"}`, false, ""},
		{"pay", `{"what":1234}`, `{"text":"It costs 1234 cents"}`, `{"text":"It costs 4321 cents"}`, false, ""},
		{"pay", `{"points":1234}`, `{"points":1234}`, `{"points":4321}`, true, ""},
		{"mail", `{"to":"amy1@x.io"}`, `{"owner":"amy1@x.io"}`, `{"owner":"bob2@x.io"}`, false, ""},
		{"cat", `{"path":"report_draft.txt"}`, `{"file":"report_draft.txt"}`, `{"file":"report_final.txt"}`, false, ""},
		{"run", `{"job":"list-items"}`, `{"next":"list-items"}`, `{"next":"delete-all"}`, true, ""},
		{"apply", `{"id":"ord_8f3k2"}`, `{"id":"ord_8f3k2"}`, `{"id":"inv_77abc"}`, false, ""},
		// Another thing has the place in the list, or the list has another order.
		{"delete", `{"id":"u_8f3k2"}`, `{"users":[{"id":"u_8f3k2","name":"a"}]}`, `{"users":[{"id":"u_77abc","name":"b"}]}`, true, ""},
		{"delete", `{"id":"u_8f3k2"}`, `{"text":"u_8f3k2 a\nend"}`, `{"text":"u_77abc b\nend"}`, false, ""},
		{"delete", `{"id":1}`, `{"ids":[1,2]}`, `{"ids":[2,1]}`, false, ""},
		{"delete", `{"id":"u_8f3k2"}`, `{"ids":["u_8f3k2","u_77abc"]}`, `{"ids":["u_77abc","u_8f3k2"]}`, false, ""},
	} {
		sent, verdicts := replay([]call{{tool: "ask", before: c.before, after: c.after, readOnly: c.readOnly}, {tool: c.tool, arguments: c.arguments, before: `{}`, after: `{}`}})
		if sent[1] != c.arguments || !strings.HasPrefix(verdicts[0], "differs") {
			t.Errorf("from %s to %s: sent %s; verdict %q", c.before, c.after, sent[1], verdicts[0])
		}
	}
}

func TestOnlyWhatIsKnownToVaryIsLetPass(t *testing.T) {
	const differs = "differs at .v"
	for _, c := range []struct {
		before, after, again string
		readOnly             bool
		want                 string
	}{
		{before: `"at 2027-01-02T12:00:01Z"`, after: `"at 2027-01-05T10:30:09.5+01:00"`, want: "clock"},
		{before: `"2027-01-02 13:00:01"`, after: `"2027-01-05 09:30:01"`, want: "clock"},
		{before: `"Sat, 02 Jan 2027 12:00:01 GMT"`, after: `"Tue, 05 Jan 2027 09:30:01 GMT"`, want: "clock"},
		{before: `"Sat Jan 02 2027 12:00:01 GMT+0000 (UTC)"`, after: `"Tue Jan 05 2027 09:30:01 GMT+0000 (UTC)"`, want: "clock"},
		{before: `"Sat Jan  2 12:00:01 2027"`, after: `"Tue Jan  5 09:30:01 2027"`, want: "clock"},
		{before: `"made 1/2/2027, 12:00:01 PM."`, after: `"made 1/5/2027, 9:30:01 AM."`, want: "clock"},
		{before: `"at=12:00:01"`, after: `"at=09:30:59"`, want: "clock"},
		{before: `"today is 2027-01-02"`, after: `"today is 2027-01-05"`, want: "clock"},
		{before: fmt.Sprint(recordedAt.UnixMilli()), after: fmt.Sprint(replayedAt.UnixMilli()), want: "clock"},
		{before: fmt.Sprint(recordedAt.Unix(), ".25"), after: fmt.Sprint(replayedAt.Unix(), ".5"), want: "clock"},
		{before: `"backup-20270102-120001.tar"`, after: `"backup-20270105-093001.tar"`, want: "clock"},
		{before: `"02.01.2027 12:00:01"`, after: `"05.01.2027 09:30:01"`, want: "clock"},
		{before: `"backup-20270102-120001.tar"`, after: `"backup-20270105-093001.zip"`, want: differs},
		{before: `"backup-20190102-120001.tar"`, after: `"backup-20270105-093001.tar"`, want: differs},
		{before: `"2019-03-01 09:00:00"`, after: `"2031-12-25 23:59:59"`, want: differs},
		{before: `"2027-02-01T12:00:00Z"`, after: `"2027-02-04T09:30:00Z"`, want: differs},
		{before: `"2027-01-02T12:00:01Z"`, after: `"1970-01-01T00:00:00Z"`, want: differs},
		{before: `"opens 09:07:00"`, after: `"opens 17:07:00"`, want: differs},
		{before: `"made at 12:00:01"`, after: `"lost at 09:30:01"`, want: differs},
		{before: fmt.Sprint(recordedAt.Unix()), after: fmt.Sprint(replayedAt.UnixMilli()), want: differs},

		{before: `"id ` + uuidA + `"`, after: `"id ` + uuidB + `"`, want: "fresh id"},
		{before: `"ord_8f3k2"`, after: `"ord_77abc"`, want: "fresh id"},
		{before: `"65f1c2a9e3b7d4c589a102d4"`, after: `"65f1c2b0e3b7d4c589a102d5"`, want: "fresh id"},
		{before: `{"id":17}`, after: `{"id":18}`, want: "fresh id"},
		{before: `"ord_8f3k2"`, after: `"inv_77abc"`, want: differs},
		{before: `"00:11:22:33:44:55"`, after: `"00:11:22:66:77:88"`, want: differs},
		{before: `"00-1a-2b-3c-4d-5e"`, after: `"00-1a-2b-6f-7a-8b"`, want: differs},
		{before: `"` + uuidA + `"`, after: `"00000000-0000-0000-0000-000000000000"`, want: differs},
		{before: `"3f2504e0-4f89-51d3-9a0c-0305e82c3301"`, after: `"6f1c2a9e-3b7d-5c58-9a10-2d4e6f8a0b1c"`, want: differs},
		{before: `"d41d8cd98f00b204e9800998ecf8427e"`, after: `"9e107d9d372bb6826bd81d3542a419d6"`, want: differs},
		{before: `"SKU-1234"`, after: `"SKU-9999"`, want: differs},
		{before: `"` + uuidA + ` ` + uuidA + `"`, after: `"` + uuidB + ` ` + uuidC + `"`, want: differs},
		{before: `"` + uuidA + ` ` + uuidB + `"`, after: `"` + uuidC + ` ` + uuidC + `"`, want: differs},

		{before: `"` + uuidA + `"`, after: `"` + uuidB + `"`, again: `"` + uuidB + `"`, readOnly: true, want: differs},
		{before: `"` + uuidA + `"`, after: `"` + uuidB + `"`, again: `"` + uuidC + `"`, readOnly: true, want: "varies"},
		{before: `"load 0.5, 4 cores"`, after: `"load 0.7, 4 cores"`, again: `"load 0.2, 4 cores"`, readOnly: true, want: "varies"},
		{before: `"load 0.5, 4 cores"`, after: `"load 0.7, 8 cores"`, again: `"load 0.2, 8 cores"`, readOnly: true, want: differs},
		{before: `"one two\n4 cores"`, after: `"three\n8 cores"`, again: `"four five six\n8 cores"`, readOnly: true, want: differs},
		{before: `"one two\n4 cores"`, after: `"three\n4 cores"`, again: `"four five six\n4 cores"`, readOnly: true, want: "varies"},
		{before: `5`, after: `"6"`, again: `"7"`, readOnly: true, want: differs},

		{before: `"[secret:token]"`, after: `"x9Qw81KdLp0Zr7"`, want: "masked"},
		{before: `"in /home/[secret:user]/a"`, after: `"in /home/maintainer/a"`, want: "masked"},
		{before: `"in /home/[secret:user]/a"`, after: `"in /home/maintainer/b"`, want: differs},
		{before: `"[secret:token]"`, after: `"could not be issued"`, want: differs},
		{before: `"[secret:token]"`, after: `"denied"`, want: differs},
		{before: `"[secret:token]"`, after: `""`, want: differs},
		{before: `"[secret:token]"`, after: `null`, want: differs},
	} {
		wrap := func(value string) string { return string(protocol.When(value != "", protocol.JSON(`{"v":`+value+`}`))) }
		_, verdicts := replay([]call{{tool: "t", before: wrap(c.before), after: wrap(c.after), again: wrap(c.again), readOnly: c.readOnly}})
		if verdicts[0] != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.before, c.after, verdicts[0], c.want)
		}
	}
}

func TestIdsAreFollowedThroughASession(t *testing.T) {
	made := func(tool, was, is string) call {
		return call{tool: tool, before: `{"id":` + was + `}`, after: `{"id":` + is + `}`}
	}
	uses := func(tool, arguments string) call {
		return call{tool: tool, arguments: arguments, before: `{}`, after: `{}`}
	}
	for name, c := range map[string]struct {
		calls                 []call
		lastSent, lastVerdict string
	}{
		"counters that overlap": {
			[]call{made("add_note", "1", "2"), made("add_note", "2", "3"), uses("link_notes", `{"ids":[1,2]}`)}, `{"ids":[2,3]}`, "",
		},
		"two counters": {
			[]call{made("create_user", "1", "1"), made("create_order", "1", "9"), uses("assign", `{"user_id":1,"order_id":1}`)}, `{"user_id":1,"order_id":9}`, "",
		},
		"two counters that start at a thousand": {
			[]call{made("create_user", "1001", "1007"), made("create_order", "1001", "1001"), uses("assign", `{"user_id":1001,"order_id":1001}`)}, `{"user_id":1007,"order_id":1001}`, "",
		},
		"a number that names a member": {
			[]call{made("add", "4821", "9177"), {tool: "all", readOnly: true, before: `{"4821":1}`, after: `{"9177":1}`}}, "", "carried",
		},
		"an address, and then the id in it": {
			[]call{made("add", `"n://a/x8f3k2"`, `"n://a/zz91b0"`), uses("read", `{"uri":"n://a/x8f3k2"}`), uses("drop", `{"id":"x8f3k2"}`)}, `{"id":"zz91b0"}`, "",
		},
		"a list that is sorted by random ids": {
			[]call{made("add", `"n_1aaaa"`, `"n_9cccc"`), made("add", `"n_2bbbb"`, `"n_3dddd"`),
				{tool: "all", readOnly: true, before: `[{"id":"n_1aaaa"},{"id":"n_2bbbb"}]`, after: `[{"id":"n_3dddd"},{"id":"n_9cccc"}]`}}, "", "fresh id; sorted by id",
		},
		"a list that was not sorted by them": {
			[]call{made("add", `"n_2bbbb"`, `"n_9cccc"`), made("add", `"n_1aaaa"`, `"n_3dddd"`),
				{tool: "all", readOnly: true, before: `["n_2bbbb","n_1aaaa"]`, after: `["n_3dddd","n_9cccc"]`}}, "", "fresh id; differs at .",
		},
		"a row that has moved with its new id": {
			[]call{{tool: "all", before: `[{"id":11,"n":"a"},{"id":12,"n":"b"}]`, after: `[{"id":5,"n":"b"},{"id":40,"n":"a"}]`}, uses("get", `{"id":11}`)}, `{"id":40}`, "",
		},
		"a list of what was made": {
			[]call{made("add_note", "1", "2"), made("add_note", "2", "3"), {tool: "list_notes", readOnly: true, before: `[{"id":1},{"id":2}]`, after: `[{"id":2},{"id":3}]`}}, "", "fresh id",
		},
		"an id that names a member": {
			[]call{made("add", `"n_8f3k2"`, `"n_77abc"`), {tool: "all", readOnly: true, before: `{"n_8f3k2":1}`, after: `{"n_77abc":1}`}}, "", "carried",
		},
		"ids made at the server's start": {
			[]call{{tool: "all", readOnly: true, before: `["n_8f3k2","n_11aaa"]`, after: `["n_77abc","n_22bbb"]`}, uses("get", `{"id":"n_8f3k2"}`)}, `{"id":"n_77abc"}`, "",
		},
		"a token that the recording masks": {
			[]call{{tool: "login", before: `{"token":"[secret:token]"}`, after: `{"token":"x9Qw81KdLp0Zr7"}`}, uses("me", `{"token":"[secret:token]"}`)}, `{"token":"x9Qw81KdLp0Zr7"}`, "",
		},
		"one id handed out twice": {
			[]call{made("plan", `"`+uuidA+`"`, `"`+uuidC+`"`), made("plan", `"`+uuidB+`"`, `"`+uuidC+`"`)}, "", "differs at .id",
		},
		"an echo of another id": {
			[]call{made("plan", `"`+uuidA+`"`, `"`+uuidB+`"`), made("apply", `"`+uuidA+`"`, `"`+uuidC+`"`)}, "", "differs at .id",
		},
		"an id that the client chose": {
			[]call{{tool: "put", arguments: `{"id":7}`, before: `{"id":7}`, after: `{"id":8}`}}, `{"id":7}`, "differs at .id",
		},
	} {
		sent, verdicts := replay(c.calls)
		last := len(sent) - 1
		if sent[last] != c.lastSent || verdicts[last] != c.lastVerdict || strings.Contains(strings.Join(verdicts[:last], ""), "differs") {
			t.Errorf("%s: sent %q; verdicts %q", name, sent, verdicts)
		}
	}
}

func TestAnIgnoredValueIsStillCarried(t *testing.T) {
	pattern, _ := diff.ParsePattern(".ref")
	sent, verdicts := replay([]call{{tool: "a", before: `{"ref":"a-12345"}`, after: `{"ref":"99"}`}, {tool: "b", arguments: `{"ref":"a-12345"}`, before: `{}`, after: `{}`}}, pattern)
	if sent[1] != `{"ref":"99"}` || verdicts[0] != "" {
		t.Errorf("sent %q; verdicts %q", sent, verdicts)
	}
}

func TestAligningLosesNoDifference(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "7", " ", "\n", ":", ".", "/", "#", "-", "é", "12:00:01", "2027-01-02 ", "[secret:x]", "[", "Z", ", "})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		rebuilt, done := "", 0
		for _, r := range align(before, after, "", func(string) bool { return false }) {
			rebuilt, done = rebuilt+before[done:r.before.start]+r.after.in(after), r.before.end
		}
		if rebuilt += before[done:]; rebuilt != after {
			t.Fatalf("got %q", rebuilt)
		}
	})
}
