package protocol

import (
	"bytes"
	oracle "encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestParseTellsMessagesFromOtherOutput(t *testing.T) {
	for want, texts := range map[Type][]string{
		Request:      {`{"jsonrpc":"2.0","id":0,"method":"x"}`, `{"id":"a","method":"tools/list"}`, "\uFEFF" + `{"jsonrpc":"2.0","id":1,"method":"x"}` + "\r"},
		Notification: {`{"jsonrpc":"2.0","method":"x"}`, `{"jsonrpc":"2.0","id":null,"method":"x"}`, `{"jsonrpc":"2.0","\u006dethod":"x"}`},
		Response: {`{"jsonrpc":"2.0","id":1,"result":null}`, `{"jsonrpc":"2.0","error":{}}`, `{"jsonrpc":"2.0","id":1}`, `{"id":1,"error":{"code":1}}`,
			`loading {"a":1} done{"jsonrpc":"2.0","id":1,"result":{}}`},
		Batch: {`[1,{"jsonrpc":"2.0","method":"x"}]`},
		NotRPC: {`{"method":"GET","id":7}`, `{"id":7,"error":"timeout"}`, `{"jsonrpc":"2.0","Method":"x"}`, `{"jsonrpc":"2.0","id":1,"method":5}`,
			`[]`, `[[{"jsonrpc":"2.0","method":"x"}]]`, `42`},
		NotJSON: {``, `ready`, `{"jsonrpc":"2.0"`, `got {"id":1,"result":{}}`},
	} {
		for _, text := range texts {
			if got := Parse([]byte(text)).Type; got != want {
				t.Errorf("%s is of type %d, want %d", text, got, want)
			}
		}
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range awkwardTexts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m := Parse(text)
		if valid := oracle.Valid(text); valid != (m.Type != NotJSON && m.Noise == nil) {
			t.Fatalf("%q is of type %d after the noise %q", text, m.Type, m.Noise)
		}
		if m.Type == NotJSON {
			return
		}
		rest, _ := bytes.CutPrefix(text, m.Noise)
		if !bytes.Equal(bytes.TrimSpace(rest), m.Raw) || !reflect.DeepEqual(Frame{Data: rest, Valid: true}.Message().Raw, m.Raw) {
			t.Fatalf("%q is split into %q and %q", text, m.Noise, m.Raw)
		}
		var want map[string]oracle.RawMessage
		if m.Type == Batch || oracle.Unmarshal(rest, &want) != nil {
			return
		}
		for name, got := range map[string]JSON{"jsonrpc": m.Version, "id": m.ID, "method": m.Method, "params": m.Params, "result": m.Result, "error": m.Error} {
			if !bytes.Equal(got, want[name]) {
				t.Fatalf("the %s of %q is %q, want %q", name, text, got, want[name])
			}
		}
		if id := IDOf(m.ID); id != IDOf(Parse(NewResult(id, Object())).ID) {
			t.Fatalf("the id %s changes in a reply", id)
		}
	})
}

func TestIDsAreEqualByValueAndType(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{`1`, `1.0`}: true, {`100`, `1e2`}: true, {`"a"`, `"\u0061"`}: true, {`null`, ``}: true,
		{`1`, `"1"`}: false, {`9007199254740992`, `9007199254740993`}: false, {`9007199254740992`, `9007199254740993.0`}: false, {`1`, `1.5`}: false,
	} {
		if got := IDOf(JSON(pair[0])) == IDOf(JSON(pair[1])); got != same {
			t.Errorf("%s and %s: the same is %v", pair[0], pair[1], got)
		}
	}
}

func TestAnyErrorIsAFailure(t *testing.T) {
	for member, want := range map[string]string{
		`{"code":-32602,"message":"no","data":[1]}`: `{"code":-32602,"message":"no","data":[1]}`,
		`"boom"`:                         `{"code":0,"message":"boom"}`,
		`{"code":"x","message":{"a":1}}`: `{"code":0,"message":"{\"a\":1}"}`,
	} {
		if got := (&Message{Error: JSON(member)}).Failure().JSON(); string(got) != want {
			t.Errorf("%s gives %s", member, got)
		}
	}
	if (&Message{Error: Null()}).Failure() != nil {
		t.Error("a null error is a failure")
	}
}

func TestBuiltMessagesHaveNoEmptyMembers(t *testing.T) {
	for want, got := range map[string]JSON{
		`{"jsonrpc":"2.0","id":"a","method":"ping"}`:           NewRequest(`"a"`, Ping, nil),
		`{"jsonrpc":"2.0","method":"x","params":{}}`:           NewNotification("x", Object()),
		`{"jsonrpc":"2.0","id":0,"result":{}}`:                 NewResult("0", Object()),
		`{"jsonrpc":"2.0","error":{"code":-1,"message":"no"}}`: NewError("", &Error{Code: CodeRefused, Message: "no"}),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEventsSurviveTheLog(t *testing.T) {
	at := time.Date(2027, 1, 2, 3, 4, 5, 6, time.UTC)
	for _, event := range []Event{
		Start{Transport: "stdio", Command: []string{"a b", "名"}, Env: []string{"A=1"}, PID: 7, Tapped: true},
		Exit{Code: new(0)}, Exit{Signal: "SIGKILL", Asked: true}, Oversize{Size: 1 << 40, Replies: JSON(`9223372036854775807`)},
		Gap{Frames: 3, Reason: "slow disk"}, Abandoned{ID: JSON(`"7"`), Reason: AbandonTimeout}, Answered{Asked: at, Key: "k", Outcome: "accepted"},
		Attached{TaskID: "t"}, Notice{Text: "\x1b\n", Warning: true}, Note{On: at, Text: "here"},
	} {
		if got := EventFrame(Client, event).Event(); !reflect.DeepEqual(got, event) || got.Summary() == "" {
			t.Errorf("%#v came back as %#v", event, got)
		}
	}
	for text, want := range map[string]string{`{"type":"later","x":1}`: "later", `{"type":"exit","code":"x"}`: "exit", `nonsense`: ""} {
		if got := (Frame{Data: []byte(text)}).Event(); got != (UnknownEvent{Type: want}) {
			t.Errorf("%s gives %#v", text, got)
		}
	}
}

func TestIconsAreDescribedWithoutBeingLoaded(t *testing.T) {
	for owner, want := range map[string]struct {
		format string
		safe   bool
	}{
		`{"icons":[{"src":"https://example.com/a.PNG?v=2"}]}`:                 {"png", true},
		`{"icons":[{"src":"HTTPS://example.com/a","mimeType":"image/jpeg"}]}`: {"jpg", true},
		`{"icons":[{"src":"data:image/svg+xml;base64,AAAA"}]}`:                {"svg", true},
		`{"icons":[{"src":"data:image/svg+xml;utf8,<svg/>"}]}`:                {"svg", true},
		`{"icons":{"src":"https://example.com/a","mimeType":"image/x-icon"}}`: {"ico", true},
		`{"icons":[{"src":"https://example.com/icon"}]}`:                      {"", true},
		`{"icon":"http://example.com/a.webp"}`:                                {"webp", false},
		`{"icon":"javascript:run()"}`:                                         {"", false},
	} {
		if icons := IconsOf(JSON(owner)); len(icons) != 1 || icons[0].Format() != want.format || icons[0].Safe() != want.safe {
			t.Errorf("%s: %+v has the format %q", owner, icons, icons[0].Format())
		}
	}
}

func TestATitleFallsBackInTheSpecifiedOrder(t *testing.T) {
	for raw, want := range map[string]string{
		`{"name":"n","title":"t","annotations":{"title":"a"}}`: "t", `{"name":"n","annotations":{"title":"a"}}`: "a", `{"name":"n","title":7}`: "n", `null`: "",
	} {
		if got := NewDefinition(Tools, JSON(raw)).Title(); got != want {
			t.Errorf("%s is titled %q", raw, got)
		}
	}
}
