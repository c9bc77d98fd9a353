package recordings

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

func TestKnownCredentialsNeverReachTheFile(t *testing.T) {
	start := protocol.Start{
		Command: []string{"shop", "--api-key", "CANARY-1", "--token=CANARY-2", "--header", "Authorization: Bearer CANARY-3",
			"postgres://app:CANARY%2f4@db/shop", "--password", "CNRY", `{"apiKey":"CANARY-5"}`, "sh -c 'DB_PASSWORD=CANARY-6 shop'"},
		Env: []string{`SHOP_KEY=CANARY "7"/é&`, "PIN=CNRY2", "CACHE=redis://:CNRY3@cache", "DB=Server=db;Password=CANARY-8"},
		URL: "https://shop.example/s/CANARYa1b2c3d4e5f6a7b8c9d0/mcp?api_key=CANARY%2b9&page=2",
	}
	request := protocol.HTTPRequest{URL: start.URL, Header: http.Header{
		"X-Shop-Token": {"CANARY-10"}, "Authorization": {"Bearer CNRY4"}, "Cookie": {"a=CANARY-11; b=CANARY-12"},
	}}
	known := secrets.New()
	known.LearnArgs(start.Command)
	known.LearnEnv(start.Env)
	known.LearnURL(start.URL)
	request.Header = known.MaskHeader(request.Header)
	l := create(t, Options{Secrets: known, Name: "shop CANARY-1"})
	want := add(l, protocol.EventFrame(protocol.Client, start), protocol.EventFrame(protocol.Client, request),
		protocol.Frame{Channel: protocol.Stderr, Data: []byte(`key CANARY "7"/é& CANARY/4 CANARY+9 ` + "\xE9")},
		protocol.Frame{Channel: protocol.Stderr, Data: []byte(`{"key":"CANARY \"7\"/\u00e9&"}`)},
		wire(`{"text":"{\"key\":\"CANARY \\\"7\\\"/\\u00e9&\"}","go":"CANARY \"7\"/é\u0026","url":"CANARY%20%227%22%2F%C3%A9%26"}`),
		wire(`{"echo":"CANARY-1","literal":"[secret:token]"}`), wire(`{"literal":"[secret:token]"}`), wire(`"CANARY "7"/é&"`))
	for i := range want[:2] {
		want[i].Data = known.Mask(want[i].Data) // The events of connecting stay masked.
	}
	holds(t, l, want)
	if found, _ := l.Search(t.Context(), `"canary-1"`, 1, l.Len()); !slices.Equal(found, []protocol.Seq{6}) {
		t.Errorf("the live log finds the value in %v", found)
	}
	l.Flush()
	_, frames := reopen(t, l.Status().Path)
	for _, frame := range frames {
		if bytes.Contains(frame.Data, []byte("CANARY")) || bytes.Contains(frame.Data, []byte("CNRY")) {
			t.Errorf("leaked: %s", frame.Data)
		}
	}
	if strings.Contains(l.Status().Path+contents(t, l.Status().Path), "CANARY") {
		t.Errorf("leaked in the name or header of %s", l.Status().Path)
	}
}

func TestWhatAClientSendsUnderASecretNameNeverReachesTheFile(t *testing.T) {
	l := create(t, Options{Secrets: secrets.New()})
	const ordinary = `"key":"SHOP-1041","token":"ETH","pin":13,"max_tokens":40960,"object_key":"reports/2027",` +
		`"merge_key":"order_number","docKey":"Qw12Er34ty","access":{"token":"Avalanche"},"led":{"pin":"D13"},"pass":"nightly","secret":"billing-db"`
	want := add(l, protocol.Frame{From: protocol.Client, Data: []byte(
		`{"params":{"arguments":{"db":{"password":"CNRY"},"apiKey":"CANARY-1","otp":482917,"to":"postgres://app:CANARY-2@db/x","q":"ghp_CANARY0123456789abcd",` + ordinary + `}}}`)},
		protocol.EventFrame(protocol.Client, protocol.Held{Message: []byte(`{"params":{"arguments":{"password":"CANARY-3"}}}`)}),
		protocol.Frame{From: protocol.Server, Channel: protocol.Stderr, Data: []byte("using CANARY-1")})
	holds(t, l, want)
	l.Flush()
	file := contents(t, l.Status().Path)
	if strings.Contains(file, "CANARY") || strings.Contains(file, "CNRY") || strings.Contains(file, ":482917,") || !strings.Contains(file, ordinary) {
		t.Errorf("the file is %s", file)
	}
}

func TestTheAnswerToAFormsSecretFieldNeverReachesTheFile(t *testing.T) {
	const form = `"method":"elicitation/create","params":{"message":"%s","requestedSchema":{"type":"object","properties":{"value":{}}}}`
	secret, ordinary := fmt.Sprintf(form, "Enter your API key"), fmt.Sprintf(form, "Which colour?")
	server := func(data string) protocol.Frame {
		return protocol.Frame{From: protocol.Server, Conn: 1, Data: []byte(data)}
	}
	l := create(t, Options{Secrets: secrets.New()})
	want := add(l, server(`{"id":1,`+secret+`}`), server(`{"id":2,`+ordinary+`}`),
		wire(`{"id":2,"result":{"action":"accept","content":{"value":"Crimson-2027"}}}`),
		wire(`{"id":1.0,"result":{"action":"accept","content":{"value":"CNRY"}}}`),
		server(`{"id":7,"result":{"resultType":"input_required","inputRequests":{"k":{`+secret+`}}}}`),
		wire(`{"id":8,"method":"tools/call","params":{"inputResponses":{"k":{"action":"accept","content":{"value":90417}}}}}`),
		server(`{"method":"notifications/tasks","params":{"inputRequests":{"t":{`+secret+`}}}}`),
		wire(`{"id":9,"method":"tasks/update","params":{"inputResponses":{"t":{"action":"accept","content":{"value":"CANARY-1"}}}}}`),
		server(`{"id":9,"result":{"said":"linked CANARY-1"}}`))
	holds(t, l, want)
	l.Flush()
	if file := contents(t, l.Status().Path); strings.Contains(file, "CANARY") || strings.Contains(file, "CNRY") || strings.Contains(file, ":90417}") || !strings.Contains(file, "Crimson-2027") {
		t.Errorf("the file is %s", file)
	}
}

func TestALiveLogGivesBackEveryByteAndNoSecretForAPlaceholder(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"CANARY-1", `CAN\"ARY`, `CAN"ARY`, "[secret:one]", "[secret:two]", `"`, `\`, " ", "two=", "abc", "{", "}", ":", "\xE9"})
	rapid.Check(t, func(r *rapid.T) {
		known := secrets.New()
		known.Add("one", "CANARY-1")
		known.Add("two", "abc")
		known.Add("three", `CAN"ARY`)
		l := Create(Options{Off: true, Secrets: known})
		defer l.Close()
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(r, "pieces"), "")
		want := add(l, wire(text), wire(`"`+text+`"`), wire(string(protocol.Object(protocol.M("text", protocol.String(text))))),
			protocol.Frame{Channel: protocol.Stderr, Data: []byte(text)})
		holds(t, l, want)
	})
}
