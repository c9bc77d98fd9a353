package recordings

import (
	"bytes"
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func TestKnownCredentialsNeverReachTheFile(t *testing.T) {
	start := protocol.Start{
		Command: []string{"shop", "--api-key", "CANARY-1", "--token=CANARY-2", "--header", "Authorization: Bearer CANARY-3",
			"postgres://app:CANARY%2f4@db/shop", "--password", "CNRY", `{"apiKey":"CANARY-5"}`, "sh -c 'DB_PASSWORD=CANARY-6 shop'"},
		Env: []string{`SHOP_KEY=CANARY "7"/é&`, "PIN=CNRY2", "CACHE=redis://:CNRY3@cache", "DB=Server=db;Password=CANARY-8"},
		URL: "https://shop.example/s/CANARYa1b2c3d4e5f6a7b8c9d0/mcp?api_key=CANARY%2b9&page=2",
	}
	request := protocol.HTTPRequest{URL: start.URL, Header: http.Header{
		"X-Shop-Token": {"CANARY-10"}, "X-Shop": {"CANARY-13"}, "Authorization": {"Bearer CNRY4"}, "Cookie": {"a=CANARY-11; b=CANARY-12"},
	}}
	secrets := NewSecrets()
	secrets.LearnArgs(start.Command)
	secrets.LearnEnv(start.Env)
	secrets.LearnURL(start.URL)
	secrets.LearnHeader(request.Header)
	l := create(t, Options{Secrets: secrets, Name: "shop CANARY-1"})
	want := add(l, protocol.EventFrame(protocol.Client, start), protocol.EventFrame(protocol.Client, request),
		protocol.Frame{Channel: protocol.Stderr, Data: []byte(`key CANARY "7"/é& CANARY/4 CANARY+9 ` + "\xE9")},
		protocol.Frame{Channel: protocol.Stderr, Data: []byte(`{"key":"CANARY \"7\"/\u00e9&"}`)},
		wire(`{"text":"{\"key\":\"CANARY \\\"7\\\"/\\u00e9&\"}","go":"CANARY \"7\"/é\u0026","url":"CANARY%20%227%22%2F%C3%A9%26"}`),
		wire(`{"echo":"CANARY-1","literal":"[secret:token]"}`), wire(`{"literal":"[secret:token]"}`), wire(`"CANARY "7"/é&"`))
	for i := range want[:2] {
		want[i].Data = secrets.Mask(want[i].Data) // The events of connecting stay masked.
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

func TestOrdinaryValuesAreLeftAlone(t *testing.T) {
	secrets := NewSecrets()
	secrets.LearnEnv([]string{"AUTH_ENABLED=true", "USE_TOKEN=1", "PWD=/home/project", "SSH_AUTH_SOCK=/run/agent", "KEYBOARD=international",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/shop.json", "DB_PASSWORD=password", "SHORT_KEY=abc", "NUMERIC_KEY=12345678", "ESCAPE_KEY=nabcdefgh"})
	secrets.LearnArgs([]string{"npx", "-y", "@shop/server-everything@2026.8.31", "--auth", "--verbose", "--key-file", "server.pem"})
	secrets.LearnURL("https://shop.example/v1/streamable-http-endpoint-2025/mcp?pageToken=abcdefgh")
	secrets.LearnHeader(http.Header{"Mcp-Session-Id": {"9876543210"}, "Www-Authenticate": {`Bearer realm="shop"`}})
	data := `{"properties":{"password":{}},"required":["password"],"n":12345678,"on":true,"line":"\nabcdefgh",` +
		`"text":"true abc /home/project /run/agent international /etc/shop.json server.pem --verbose 9876543210 realm=\"shop\"",` +
		`"more":"streamable-http-endpoint-2025 abcdefgh @shop/server-everything@2026.8.31"}`
	if got := secrets.Mask([]byte(data)); string(got) != data {
		t.Errorf("got %s", got)
	}
}

func TestLooksSecret(t *testing.T) {
	for name := range strings.FieldsSeq("SHOP_KEY apiToken X-API-Key PGPASSWORD client_secret Authorization --token SECRET_KEY_BASE GITHUB_PAT APIKey password2") {
		if !LooksSecret(name) {
			t.Errorf("%s should look secret", name)
		}
	}
	for name := range strings.FieldsSeq("AUTH_ENABLED progressToken maxTokens token_type KEYBOARD author PATH PASSWORD_FILE publicKey monkey") {
		if LooksSecret(name) {
			t.Errorf("%s should not look secret", name)
		}
	}
}

func TestFormPasswordIsMaskedAtAnyLength(t *testing.T) {
	secrets := NewSecrets()
	secrets.LearnMember("pw", protocol.String(`a"`))
	secrets.LearnMember("pin", protocol.Int(1234))
	data := `{"pw": "a\"","pin":1234,"other":"a\"","n":1234,"echo":"{\"pw\":\"a\\\"\"}","next":{"pin":1234.5}}`
	want := `{"pw": "[secret:pw]","pin":"[secret:pin:number]","other":"a\"","n":1234,"echo":"{\"pw\":\"[secret:pw:json]\"}","next":{"pin":1234.5}}`
	if got := secrets.Mask([]byte(data)); string(got) != want || string(secrets.Restore(got)) != data {
		t.Errorf("masked as %s\nrestored as %s", got, secrets.Restore(got))
	}
}

func TestReopenedFileTakesANewValue(t *testing.T) {
	recorder := NewSecrets()
	recorder.Learn("KEY", "old value/1")
	recorder.Learn("KEY", "second-value")
	data := recorder.Mask([]byte(`["old value/1","old%20value%2F1","second-value"]`))
	if got := Placeholders(data); !slices.Equal(got, []string{"KEY", "KEY.2"}) {
		t.Fatalf("%s names %v", data, got)
	}
	reader := NewSecrets()
	reader.Supply("KEY", "typo")
	reader.Supply("KEY", `a "b"`)
	if got := string(reader.Restore(data)); got != `["a \"b\"","a%20%22b%22","[secret:KEY.2]"]` {
		t.Errorf("got %s", got)
	}
	if got := reader.RestoreText("KEY=" + Placeholder("KEY")); got != `KEY=a "b"` {
		t.Errorf("got %s", got)
	}
}

func TestNilSecretsKnowNothing(t *testing.T) {
	var secrets *Secrets
	secrets.LearnArgs([]string{"--token", "abcdefghij", "Cookie: a=abcdefghij", "https://a:abcdefghij@shop.example"})
	secrets.Supply("a", "b")
	const text = "abcdefghij [secret:a]"
	if got := secrets.Restore(secrets.Mask([]byte(secrets.RestoreText(secrets.MaskText(text))))); string(got) != text {
		t.Errorf("got %s", got)
	}
}

func TestMaskingKeepsJSONAndIsReversible(t *testing.T) {
	letters := rapid.SampledFrom([]rune("un01\"\\/ ,:é😀\n<+%"))
	rapid.Check(t, func(r *rapid.T) {
		secrets := NewSecrets()
		value := "K" + rapid.StringOfN(letters, 7, 12, -1).Draw(r, "value")
		secrets.Learn("one", value)
		secrets.LearnMember("m", protocol.String(rapid.StringOfN(letters, 1, 10, -1).Draw(r, "other")))
		noise := rapid.StringOf(letters).Draw(r, "noise")
		inner := protocol.Object(protocol.M("m", protocol.String(noise+value+noise)), protocol.M("q", protocol.String(url.QueryEscape(value))))
		data := inner.With("nested", protocol.String(string(inner)))
		got := secrets.Mask(data)
		if !protocol.Valid(got) || !bytes.Equal(secrets.Restore(got), data) || bytes.Contains(got, []byte("K")) {
			r.Fatalf("%s\nmasked as %s\nrestored as %s", data, got, secrets.Restore(got))
		}
		if again := secrets.Mask(got); !bytes.Equal(again, got) {
			r.Fatalf("%s\nmasked again as %s", got, again)
		}
	})
}

func TestASecretIsMaskedAnywhereInBase64AndInMarkup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "CANARY-1" + rapid.StringMatching(`[a-z?>~&"é]{0,9}`).Draw(t, "value")
		around := rapid.SliceOfN(rapid.Byte(), 0, 7)
		plain := slices.Concat(around.Draw(t, "before"), []byte(value), around.Draw(t, "after"))
		secrets := NewSecrets()
		secrets.Learn("KEY", value)
		redactor, _ := NewRedactor(RedactOptions{Known: secrets})
		for _, text := range []string{base64.StdEncoding.EncodeToString(plain), base64.RawURLEncoding.EncodeToString(plain), html.EscapeString(value)} {
			data := protocol.Object(protocol.M("blob", protocol.String(text)))
			for _, masked := range [][]byte{secrets.Mask(data), redactor.Mask(protocol.Frame{Data: data}).Data} {
				if len(Placeholders(masked)) != 1 || !bytes.Equal(secrets.Restore(masked), data) {
					t.Fatalf("%s became %s", data, masked)
				}
			}
		}
	})
}

func TestAPINIsMaskedAsANumberToo(t *testing.T) {
	secrets := NewSecrets()
	secrets.LearnEnv([]string{"pin=4829", "led_pin=13"})
	data := []byte(`{"pin":4829,"led_pin":13,"n":4829}`)
	if got := secrets.Mask(data); string(got) != `{"pin":"[secret:pin:number]","led_pin":13,"n":4829}` || !bytes.Equal(secrets.Restore(got), data) {
		t.Errorf("got %s", got)
	}
}

func TestWhatAClientSendsUnderASecretNameNeverReachesTheFile(t *testing.T) {
	l := create(t, Options{Secrets: NewSecrets()})
	const ordinary = `"key":"SHOP-1041","token":"ETH","pin":13,"max_tokens":40960,"object_key":"reports/2027"`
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
