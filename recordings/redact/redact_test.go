package redact

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

// redacted returns frames as they are shared. One that starts with "! " is stderr.
func redacted(t rapid.TB, options Options, lines ...string) []string {
	r, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	var frames []protocol.Frame
	for _, line := range lines {
		frame := protocol.Frame{Data: []byte(line)}
		if text, ok := strings.CutPrefix(line, "! "); ok {
			frame = protocol.Frame{Channel: protocol.Stderr, Data: []byte(text)}
		}
		frames = append(frames, frame)
		r.Learn(frame)
	}
	out := make([]string, len(frames))
	for i, frame := range frames {
		out[i] = string(r.Mask(frame).Data)
	}
	return out
}

func TestRedactionFindsSecretsByTheirSurroundings(t *testing.T) {
	for given, want := range map[string]string{
		`{"arguments":{"apiKey":"a b\"c","pin":"12","n":"12"}}`:                          `{"arguments":{"apiKey":"[secret:apiKey]","pin":"[secret:pin]","n":"12"}}`,
		`{"credentials":{"user":"reporter","aws":["CANARY-1"]}}`:                         `{"credentials":{"user":"reporter","aws":["[secret:credentials]"]}}`,
		`{"arguments":{"pin": 4829,"cardCvv":123,"led":{"pin":13},"n":4829}}`:            `{"arguments":{"pin": "[secret:pin:number]","cardCvv":"[secret:cardCvv:number]","led":{"pin":13},"n":4829}}`,
		`{"text":"{\"pinCode\":482917}","input_token":482900}`:                           `{"text":"{\"pinCode\":[secret:pinCode]}","input_token":482900}`,
		`{"passwordPolicy":"twelve or more","password_changed_at":1700000000}`:           `{"passwordPolicy":"twelve or more","password_changed_at":1700000000}`,
		`{"secrets":["abc","def"]}`:                                                      `{"secrets":["[secret:secrets]","[secret:secrets.2]"]}`,
		`{"env":[{"name":"SHOP_KEY","value":"letmeinplease"}]}`:                          `{"env":[{"name":"SHOP_KEY","value":"[secret:SHOP_KEY]"}]}`,
		`{"text":"got {\"token\": \"CANARY-1\"} and more"}`:                              `{"text":"got {\"token\": \"[secret:token]\"} and more"}`,
		`{"inputSchema":{"properties":{"api_key":{"default":"CANARY-1"}}}}`:              `{"inputSchema":{"properties":{"api_key":{"default":"[secret:api_key]"}}}}`,
		`{"byToken":1,"seen":{"sk-ant-0123456789abcdefghij":1}}`:                         `{"byToken":1,"seen":{"[secret:token]":1}}`,
		`{"uri":"file:///home/me/a","other":"/home/meg","p":"%2Fhome%2Fme"}`:             `{"uri":"file:///home/[secret:user]/a","other":"/home/meg","p":"%2Fhome%2F[secret:user]"}`,
		`{"a":"[secret:token]","token":"CANARY-1"}`:                                      `{"a":"[secret:token]","token":"[secret:token.2]"}`,
		`! {'db_password': 'two words'} Authorization: Bearer CANARY-1`:                  `{'db_password': '[secret:db_password]'} Authorization: Bearer [secret:Authorization]`,
		`! open postgres://app:hunter22@db/x, GET /?a=1&sig=CANARY-1 --token A1b2c3d4e5`: `open postgres://app:[secret:url-password]@db/x, GET /?a=1&sig=[secret:sig] --token [secret:token]`,
		`! password=hunter2 so hunter2 is in, not hunter3; SHOP_KEY=ab,c&d;efg`:          `password=[secret:password] so [secret:password] is in, not hunter3; SHOP_KEY=[secret:SHOP_KEY]`,
		`! sent eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl.`:                      `sent [secret:token].`,
		"! \x1b[32mAPI_KEY\x1b[0m=\x1b[1mCANARY-1\x1b[0m":                                "\x1b[32mAPI_KEY\x1b[0m=\x1b[1m[secret:API_KEY]\x1b[0m",
	} {
		if got := redacted(t, Options{Home: "/home/me"}, given)[0]; got != want {
			t.Errorf("%s\n became %s\n    not %s", given, got, want)
		}
	}
}

func TestRedactionLeavesTheProtocolAndProseAlone(t *testing.T) {
	lines := []string{
		`{"params":{"_meta":{"progressToken":"progress-0001"},"cursor":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln","maxTokens":"1000000000"}}`,
		`{"result":{"inputRequests":{"api_key":{"method":"elicitation/create","params":{"message":"Question-0001"}}}}}`,
		`{"result":{"content":[{"type":"image","data":"` + strings.Repeat("A", 64) + `/AKIA0123456789ABCDEFG+"}]}}`,
		`{"result":{"protocolVersion":"2025-11-25","tools":[{"name":"get_customer","inputSchema":{"required":["customer"],"properties":{"customer":{"description":"A customer"}}}}]}}`,
		`{"env":{"PWD":"/srv/orders","OLDPWD":"/srv"}}`,
		`! Invalid token: expired. API key: missing. AUTH_ENABLED=true, Bearer authentication, TOKEN= next`,
		`! **Key Concepts:** and **the token required** here`,
		`! 2027-01-02T12:04:31.120Z JsonWebTokenError: the token of get_user_v2 has expired`,
		`!     at verifyAccessTokenSignature (/app/src/auth.js:120:15) ERR_UNHANDLED_REJECTION`,
	}
	secrets := `{"arguments":{"password":"customer","key_created":"2025-11-25"}}`
	for i, got := range redacted(t, Options{}, append(lines, secrets)...)[:len(lines)] {
		if got != strings.TrimPrefix(lines[i], "! ") {
			t.Errorf("%s\n became %s", lines[i], got)
		}
	}
}

func TestRedactionMasksAPrivateKeyThatComesALineAtATime(t *testing.T) {
	got := redacted(t, Options{}, "! -----BEGIN PRIVATE KEY-----", "! MIIEvQIBADANBgkqhkiG9w0BAQEF", "! -----END PRIVATE KEY-----", "! listening-on-the-usual-port")
	if got[1] != "[secret:private-key]" || got[3] != "listening-on-the-usual-port" {
		t.Errorf("got %q", got)
	}
}

func TestRedactionFollowsTheUsersRules(t *testing.T) {
	got := redacted(t, Options{Extra: []string{"acme", "email", "key:Phone", `re:\d{4}-\d{4}`}},
		`{"params":{"name":"acme_find","arguments":{"email":"a@b.c","phone":{"home":"555"},"card":"is 1234-5678"}}}`)[0]
	want := `{"params":{"name":"[secret:redacted]_find","arguments":{"email":"[secret:value]","phone":{"home":"[secret:phone]"},"card":"is [secret:redacted.2]"}}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRedactionLooksInsideWrappedHeaders(t *testing.T) {
	r, _ := New(Options{Extra: []string{"clé secrète"}})
	frame := protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Header: http.Header{"Mcp-Param-Q": {protocol.EncodeHeaderValue("clé secrète")}}})
	if got := r.Mask(frame).Event().(protocol.HTTPRequest).Header.Get("Mcp-Param-Q"); got != "[secret:redacted]" {
		t.Errorf("got %s", got)
	}
}

func TestRedactionForgetsNoSecretHoweverMany(t *testing.T) {
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprintf("! next is CANARY-%d!", i), fmt.Sprintf(`{"token":"CANARY-%d"}`, i))
	}
	if all := strings.Join(redacted(t, Options{}, lines...), "\n"); strings.Contains(all, "CANARY") {
		t.Error("a secret is left")
	}
}

func TestRedactionKeepsJSONValidAndLeavesNoSecret(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, `\`, "=", ":", " ", "\n", "token", "://", "@", "[", "{", "}", "'", "é", "x", "/", "Bearer ", "]", "\x1b["})
	text := rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), "") })
	rapid.Check(t, func(t *rapid.T) {
		secret := "CANARY-1" + text.Draw(t, "secret") + "z"
		echo := text.Draw(t, "before") + " " + secret + text.Draw(t, "after")
		held := protocol.Object(protocol.M("said", protocol.String(echo)))
		lines := []string{
			"! " + echo, string(protocol.Object(protocol.M("text", protocol.String(string(held))))),
			string(protocol.Object(protocol.M("password", protocol.String(secret)))),
		}
		for i, got := range redacted(t, Options{}, lines...) {
			if strings.Contains(got, "CANARY") || i > 0 && !protocol.Valid([]byte(got)) {
				t.Fatalf("%s became %s", lines[i], got)
			}
		}
	})
}

func TestRedactionMasksATargetsKeysUnderAnyName(t *testing.T) {
	r, _ := New(Options{})
	const ordinary = "@shop/mcp-s3@2.0.1 us-east-1 gpt-4o-mini Server2.dll 2024-10-01"
	r.Learn(protocol.EventFrame(protocol.Client, protocol.Start{
		Command: append([]string{"shop", "CANARY-1", "-p", "CANARY-2", "--team=CANARY-3", "https://a.example/?t=CANARY-4"}, strings.Fields(ordinary)...),
		Env:     []string{"SHOP=CANARY-6", "REGION=us-east-1"},
		URL:     "https://shop.example/mcp?api-version=2024-10-01&tenant=CANARY-5",
	}))
	got := r.Secrets().MaskText("CANARY-1 CANARY-2 CANARY-3 CANARY-4 CANARY-5 CANARY-6 " + ordinary)
	if strings.Contains(got, "CANARY") || !strings.HasSuffix(got, ordinary) {
		t.Errorf("got %s", got)
	}
}

func TestRedactionReadsWhatOnlyATapSees(t *testing.T) {
	r, _ := New(Options{})
	const id = "9F2C41D7-0B6A-4E55-8C3D-2A7E6B1F0C99"
	r.Learn(protocol.EventFrame(protocol.Client, protocol.HTTPRequest{Header: http.Header{"X-Shop": {"CANARY-1"}, "X-Request-Id": {id}, "Mcp-Name": {"GetOrder2"}}}))
	r.Learn(protocol.EventFrame(protocol.Server, protocol.Held{Message: []byte(`{"result":{"password":"CANARY-2"}}`)}))
	if got := r.Secrets().MaskText("CANARY-1 CANARY-2 GetOrder2 " + id); got != "[secret:X-Shop] [secret:password] GetOrder2 "+id {
		t.Errorf("got %s", got)
	}
}

func TestASecretNameGivesAwayItsValueInAnySyntax(t *testing.T) {
	forms := []string{
		"password=%s", "password = %s", "export SHOP_TOKEN='%s'", "db:\n  passwd: %s\n  port: 1", "api_key: >-\n  %s\nnext: 1", "- name: SHOP_SECRET\n  value: %s",
		"- value: %s\n  name: SHOP_SECRET", `<add key="ApiKey" value="%s"/>`, "<password>%s</password>", "* **API key**: `%s`", "ALTER ROLE a PASSWORD '%s';",
		"CREATE USER a IDENTIFIED BY '%s'", "curl --user sam:%s https://a.example", "shop --token %s --quiet", ":secret => \"%s\"", "{User:sam Password:%s}",
		"map[X-Api-Key:[%s]]", "[{'name': 'password', 'value': '%s'}]", "Authorization: Basic %s",
		`log {\"client_secret\":\"%s\"} done`,
		"SHOP_KEY := \"%s\"", "GET /a?x=1&access_token=%s&y=2", "mcp-session-id: %s", "sam:%s@tcp(db)/x", "Password: %s and three words",
		`{"value":"%s","name":"SHOP_PASSWORD"}`, `{"Value":"%s","Tier":1,"Key":"/prod/db/password"}`, `{"element":"Password box","ref":"e4","text":"%s"}`,
		`{"passwords":["other","%s"]}`, `["--api-key","%s"]`,
	}
	doubtful := []string{"the password is %s.", "Using API key %s", "bearer %s", "(b'x-auth-token', b'%s')", "password%%3D%s", "posted to https://hooks.example/team/%s", `[["X-Api-Key","%s"]]`, "mysql -p%s",
		"user,password,role\nkim,,x\nlee,,x\nsam,%s,admin\n", "| user | api key |\n|---|---|\n| sam | %s |", " user | password\n------+------\n sam  | %s",
		"%s is the password", "Token (for an hour): %s", "<key>password</key><string>%s</string>", "credentials:\n  a: 1\n  b: 2\n  - %s",
		`{"columns":["user","password"],"rows":[["sam","%s"]]}`, `{"auth":{"v":"%s"}}`, "key=%s"}
	try := func(form, secret string) {
		text := fmt.Sprintf(form, secret)
		lines := []string{string(protocol.Object(protocol.M("text", protocol.String(text))))}
		for _, given := range [][]string{lines, strings.Split("! "+strings.ReplaceAll(text, "\n", "\n! "), "\n")} {
			if got := strings.Join(redacted(t, Options{}, given...), "\n"); strings.Contains(got, secret[len(secret)-4:]) {
				t.Errorf("%q became %s", text, got)
			}
		}
	}
	for _, secret := range []string{"Tr4ilMx92kQ", "purplemonkeydishwasher", "Tr4&il!Mx92", "Xk2Pw9Lq4Zt", "kqWZRnbLTTvaXPmoHd"} {
		for _, form := range slices.Concat(forms, doubtful) {
			try(form, secret)
		}
	}
	for _, form := range forms {
		if !strings.Contains(form, ">-") {
			try(form, "sunshine")
		}
	}
}

func TestALaunchIsMaskedUnlessItIsPlainlyHarmless(t *testing.T) {
	start := protocol.Start{
		Command: []string{"npx", "-y", "@shop/mcp-server-orders@1.2.0", "-p", "canarypw", "-pCanary1x", "--seed", "canary words in some row", "-u", "sam:canaryup",
			"--port", "8080", "/srv/orders", "sh", "-c", "cd app && ROLE=canary7x node index.js", "https://sam2canary9@a.example/hooks/canarycanarycanary?page=2&t=Canary%2F8x"},
		Env: []string{"LOG_LEVEL=debug", "WALLET=canary legal winner thank year", `EXTRA={"a":"[secret:a]","b":"Canary77x"}`, "BASE=https://shop.example/v1", "N=12"},
	}
	r, _ := New(Options{})
	frames := []protocol.Frame{
		protocol.EventFrame(protocol.Client, start),
		protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Status: 200, Header: http.Header{protocol.HeaderSession: {"canary"}}}),
		protocol.EventFrame(protocol.Server, protocol.StreamEvent{Name: "endpoint", Data: "/messages?sessionId=canary0f3a9c"}),
		protocol.EventFrame(protocol.Server, protocol.HTTPResponse{Status: 200, Body: `{"authorization_servers":["https://login.example/t1"],"issuer":"https://login.example/t1"}`}),
		protocol.EventFrame(protocol.Client, protocol.Step{Name: "token", Detail: "issued by https://login.example/t1"}),
	}
	var got string
	for _, frame := range frames {
		r.Learn(frame)
	}
	for _, frame := range frames {
		got += string(r.Mask(frame).Data)
	}
	if strings.Contains(strings.ToLower(got), "canary") || strings.Count(got, "https://login.example/t1") != 3 {
		t.Errorf("got %s", got)
	}
	for _, kept := range []string{"@shop/mcp-server-orders@1.2.0", "8080", "/srv/orders", "node index.js", "a.example/hooks/", "page=2", "LOG_LEVEL=debug", "https://shop.example/v1", "N=12"} {
		if !strings.Contains(got, kept) {
			t.Errorf("%s is gone from %s", kept, got)
		}
	}
}

func TestWhatIsLeftAndLooksRandomIsListed(t *testing.T) {
	const uuid = "9f2c41d7-0b6a-4e55-8c3d-2a7e6b1f0c99"
	r, _ := New(Options{})
	frames := []protocol.Frame{
		{Data: []byte(`{"id":"a1b2c3d4e5f6","result":{"order":"` + uuid + `","password":"Tr4ilMx92kQ","ref":"see Xk29fLq7Zt41 by getCustomerById at 2027-01-02T12:04:31Z"}}`)},
		{Channel: protocol.Stderr, Data: []byte("Xk29fLq7Zt41")},
		{Data: []byte(`{"id":2,"result":{"tools":[{"icons":[{"src":"data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAABAAAAAQBAMAAADt3eJS"}]}]}}`)},
	}
	for _, frame := range frames {
		r.Learn(frame)
	}
	var got []string
	for _, frame := range frames {
		r.Mask(frame)
	}
	for _, suspect := range r.TakeTally().Suspects() {
		got = append(got, fmt.Sprint(suspect.Text, " ", suspect.Where, " ", suspect.Count))
	}
	if want := []string{"Xk29fLq7Zt41 ref 2", uuid + " order 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzRedactionKeepsJSON(f *testing.F) {
	f.Add(`{"text":"a,password\nb,c\\\"d token: |\n x -u a:b"}`, "-p\nx://a:b@c/d?e=f")
	f.Fuzz(func(t *testing.T, data, command string) {
		r, _ := New(Options{Home: "/home/me", Extra: []string{"key:a"}})
		r.LearnLaunch(strings.Split(command, "\n"), nil, command)
		frame := protocol.Frame{Data: []byte(data)}
		if r.Learn(frame); !protocol.Valid(r.Mask(frame).Data) && frame.IsJSON() {
			t.Fatalf("masked as %s", r.Mask(frame).Data)
		}
	})
}
