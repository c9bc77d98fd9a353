package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcploupe/protocol"
)

func TestNamesAreRanked(t *testing.T) {
	for want, names := range map[Rank]string{
		Certain: "password PGPASSWORD password2 new_password password_confirmation X-API-Key APIKey apiToken access_token client_secret AWS_SECRET_ACCESS_KEY otp MNEMONIC Password:",
		Likely:  "SHOP_KEY s3_key token --token Authorization SECRET_KEY_BASE GITHUB_PAT DBPASS dbPw db_pw pass pin secret password_hash CACHE_TOKEN PROJECT_SECRET",
		Vague:   "key auth signature FORUM_SESSION",
		Harmless: "AUTH_ENABLED progressToken maxTokens token_type KEYBOARD author PATH PASSWORD_FILE publicKey monkey BYPASS SSH_ASKPASS --no-auth " +
			"authorization_servers token_endpoint_auth_signing_alg_values_supported DBUS_SESSION_BUS_ADDRESS secret_name",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := Judge(name); got != want {
				t.Errorf("%s has rank %d, not %d", name, got, want)
			}
		}
	}
}

func TestThePasswordOfAnyConnectionStringIsFound(t *testing.T) {
	forms := []string{
		"postgres://shop:%s@db/orders", "redis://:%s@cache:6379", "mongodb+srv://shop:%s@a:1,b:2/x?replicaSet=one", "shop:%s@tcp(db:3306)/orders",
		"shop:%s@db:5432", "amqps://shop:%s@[::1]:5671/vhost", "jdbc:oracle:thin:shop/%s@db:1521:orders", "jdbc:mysql://db/x?user=shop&password=%s&ssl=true",
		"Server=db;User Id=shop;Password=%s;Encrypt=true", "Driver={x};Pwd={%s};Uid=shop", "host=db password=%s user=shop", "host=db password='%s'",
		`{"headers":{"Authorization":"Bearer %s"}}`, `"{\"apiKey\": \"%s\"}"`, "team=shop,api-key=%s",
	}
	for _, form := range forms {
		for _, password := range []string{"Tr4^il#Mx", "Tr4/il?Mx", "Tr4@il@Mx", "Tr4@il/Mx", "Tr4%zzMx", "Tr4&il;Mx", "Tr4%23Mx", "Tr4:é+Mx"} {
			known, setting := New(), fmt.Sprintf(form, password)
			known.LearnEnv([]string{"SHOP=" + setting})
			if got := known.MaskText(setting + " refused " + password); strings.Contains(got, "Tr4") || strings.Contains(got, "Mx") {
				t.Errorf("%s became %s", setting, got)
			}
		}
	}
}

func TestOrdinaryValuesAreLeftAlone(t *testing.T) {
	known := New()
	known.LearnEnv([]string{"AUTH_ENABLED=true", "USE_TOKEN=1", "PWD=/home/project", "SSH_AUTH_SOCK=/run/agent", "KEYBOARD=international",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/shop.json", "DB_PASSWORD=password", "SHORT_KEY=abc", "NUMERIC_KEY=12345678", "ESCAPE_KEY=nabcdefgh1",
		"TENANT=Acme-2027-Xk29", "API=https://shop.example:8443/v1?email=sam@shop.example", "AUTH_BASE=https://login.example/common", "TMUX_SESSION=my-project"})
	known.LearnArgs([]string{"npx", "-y", "@shop/server-everything@2026.8.31", "--auth", "--verbose", "--key-file", "server.pem", "node:20@sha256:1234"})
	known.LearnURL("https://shop.example/v1/streamable-http-endpoint-2025/mcp?pageToken=abcdefgh")
	known.MaskHeader(http.Header{"Mcp-Session-Id": {"9876543210"}, "Www-Authenticate": {`Bearer realm="shop"`}, "X-Region": {"eu-west-1a"}})
	data := `{"properties":{"password":{}},"required":["password"],"n":12345678,"on":true,"line":"\nabcdefgh1",` +
		`"text":"true abc /home/project /run/agent international /etc/shop.json server.pem --verbose 9876543210 realm=\"shop\" 123456789",` +
		`"more":"streamable-http-endpoint-2025 abcdefgh @shop/server-everything@2026.8.31 Acme-2027-Xk29 8443/v1?email=sam node:20 eu-west-1a",` +
		`"last":"https://login.example/common my-project sk-learn-tutorial-for-the-2027-course"}`
	known.Learn(protocol.Frame{From: protocol.Server, Data: []byte(data)})
	if got := known.Mask([]byte(data)); string(got) != data {
		t.Errorf("got %s", got)
	}
}

func TestTheProtocolsStructureIsNeverMasked(t *testing.T) {
	known := New()
	known.LearnEnv([]string{"PGPASSWORD=postgres", "A_PASSWORD=find_order_v2", "B_PASSWORD=tools/list", "C_PASSWORD=customer_id", "D_PASSWORD=arguments"})
	for _, data := range []string{
		`{"method":"tools/list","result":{"tools":[{"name":"postgres_query","description":"Asks postgres"},{"name":"find_order_v2",` +
			`"inputSchema":{"properties":{"customer_id":{"enum":["find_order_v2"]}},"required":["customer_id"]}}]}}`,
		`{"params":{"name":"find_order_v2","arguments":{"customer_id":"postgres"}}}`,
		`{"result":{"prompts":[{"name":"p","arguments":[{"name":"customer_id"}]}]}}`,
	} {
		if got, _ := known.MaskFrame(protocol.Frame{Data: []byte(data)}); string(got) != data {
			t.Errorf("got %s", got)
		}
	}
	got := known.Mask([]byte(`{"PGPASSWORD": "postgres","text":"PGPASSWORD=postgres psql postgres, {\"PGPASSWORD\":\"postgres\"}","name":"find_order_v2"}`))
	if want := `{"PGPASSWORD": "[secret:PGPASSWORD]","text":"PGPASSWORD=[secret:PGPASSWORD] psql postgres, {\"PGPASSWORD\":\"[secret:PGPASSWORD]\"}",` +
		`"name":"[secret:A_PASSWORD]"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAShortSecretIsMaskedUnderItsName(t *testing.T) {
	known := New()
	known.Add("pw", `a"`)
	known.Add("pin", "1234")
	data := `{"pw": "a\"","pin":1234,"other":"a\"","n":1234,"echo":"{\"pw\":\"a\\\"\"}","next":{"pin":1234.5}}`
	want := `{"pw": "[secret:pw]","pin":"[secret:pin:number]","other":"a\"","n":1234,"echo":"{\"pw\":\"[secret:pw:json]\"}","next":{"pin":1234.5}}`
	got := known.Mask([]byte(data))
	if filled := (Values{"pw": `a"`, "pin": "1234"}).Fill(got); string(got) != want || string(filled) != data {
		t.Errorf("masked as %s\nfilled as %s", got, filled)
	}
}

func TestAWellKnownTokenIsMaskedWhoeverSendsIt(t *testing.T) {
	const jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"
	known := New()
	frame := protocol.Frame{From: protocol.Server, Data: []byte(`{"result":{"nextCursor":"` + jwt + `x","text":"new:\nghp_Canary0123456789abcdEF. And ?k%3DAKIAQ2CANARY4EXAMPLE"}}`)}
	known.Learn(frame)
	got, _ := known.MaskFrame(frame)
	if want := `{"result":{"nextCursor":"` + jwt + `x","text":"new:\n[secret:token]. And ?k%3D[secret:token.2]"}}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestValuesFillOnlyTheirOwnPlaceholders(t *testing.T) {
	recorder := New()
	recorder.Add("KEY", "old value/1")
	recorder.Add("KEY", "second-value")
	data := recorder.Mask([]byte(`["old value/1","old%20value%2F1","second-value"]`))
	if got := Placeholders(data); !slices.Equal(got, []string{"KEY", "KEY.2"}) {
		t.Fatalf("%s names %v", data, got)
	}
	given := Values{"KEY": `a "b" [secret:KEY.2]`}
	if got := string(given.Fill(data)); got != `["a \"b\" [secret:KEY.2]","a%20%22b%22%20%5Bsecret%3AKEY.2%5D","[secret:KEY.2]"]` {
		t.Errorf("got %s", got)
	}
	if got := (Values{"K": `é"`}).FillText("[secret:K] [secret:K:ascii2] [secret:K:form.in-php] [secret:K:markup-hex]"); got != `é" é\\\" %C3%A9%22 é&#34;` {
		t.Errorf("got %s", got)
	}
}

func TestWithoutLeavesNoMaskedField(t *testing.T) {
	for given, want := range map[string]string{
		`{"a":"[secret:a]","b":1,"c":"x [secret:c]"}`:            `{"b":1}`,
		`{"a":{"b":"[secret:b]", "c":"[secret:c]"},"d":[true]}`:  `{"a":{},"d":[true]}`,
		`{"list":["[secret:a]",{"k":"[secret:k:number]"},"ok"]}`: `{"list":["",{},"ok"]}`,
	} {
		if got := Without(protocol.JSON(given)); string(got) != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestANilSetKnowsNothing(t *testing.T) {
	var known *Set
	known.LearnArgs([]string{"--token", "abcdefghij", "Cookie: a=abcdefghij", "https://a:abcdefghij@shop.example"})
	known.Learn(protocol.Frame{Data: []byte(`{"password":"abcdefghij"}`)})
	if got := known.MaskText("abcdefghij"); got != "abcdefghij" {
		t.Errorf("got %s", got)
	}
}

// encoders quote text as JSON, each in the manner of some language's library.
var encoders = []func(string) string{
	func(text string) string { return string(protocol.String(text)) },
	func(text string) string { quoted, _ := json.Marshal(text); return string(quoted) },
	func(text string) string { return strings.ReplaceAll(string(protocol.String(text)), "/", `\/`) },
	func(text string) string { return escapeSome(text, `\u%04x`, "") },
	func(text string) string { return escapeSome(text, `\u%04X`, "<>&'\"+`") },
}

func escapeSome(text, format, also string) string {
	out := `"`
	for _, char := range text {
		if char <= '~' && !strings.ContainsRune(also, char) {
			out += escape(string(char))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			out += fmt.Sprintf(format, unit)
		}
	}
	return out + `"`
}

var awkward = rapid.SampledFrom([]rune("un01\"\\/ ,:é😀\n<&'+%"))

func TestASecretIsMaskedUnderAnyEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(awkward, 0, 6, -1).Draw(t, "start") + "Q" + rapid.StringOfN(awkward, 0, 6, -1).Draw(t, "middle") + "7Z-=-=-Q"
		known := New()
		known.Add("one", value)
		outer := []func(string) string{func(text string) string { return text }, url.QueryEscape, url.PathEscape, html.EscapeString}
		noise := rapid.StringOf(awkward)
		text := noise.Draw(t, "before") + rapid.SampledFrom(outer).Draw(t, "outer")(value) + noise.Draw(t, "after")
		for range rapid.IntRange(1, 7).Draw(t, "depth") {
			text = `{"in":` + rapid.SampledFrom(encoders).Draw(t, "encoder")(text) + "}"
		}
		got, cuts := known.MaskFrame(protocol.Frame{Data: []byte(text)})
		if !protocol.Valid(got) || string(cuts.Restore(got)) != text || bytes.Contains(got, []byte("Q")) {
			t.Fatalf("%s\nmasked as %s", text, got)
		}
		if again := known.Mask(got); !bytes.Equal(again, got) {
			t.Fatalf("%s\nmasked again as %s", got, again)
		}
	})
}

func TestASecretIsMaskedAnywhereInBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "CANARY-1" + rapid.StringMatching(`[a-z?>~&"é]{0,9}`).Draw(t, "value")
		around := rapid.SliceOfN(rapid.Byte(), 0, 7)
		plain := slices.Concat(around.Draw(t, "before"), []byte(value), around.Draw(t, "after"))
		known := New()
		known.Add("KEY", value)
		for _, text := range []string{base64.StdEncoding.EncodeToString(plain), base64.RawURLEncoding.EncodeToString(plain), html.EscapeString(value)} {
			data := protocol.Object(protocol.M("blob", protocol.String(text)))
			if masked := known.Mask(data); len(Placeholders(masked)) != 1 || !bytes.Equal((Values{"KEY": value}).Fill(masked), data) {
				t.Fatalf("%s became %s", data, masked)
			}
		}
	})
}

func TestOnlySecretsFromTrafficAreEverForgotten(t *testing.T) {
	known := New()
	known.Add("SHOP_KEY", "CANARY-launch")
	known.Keep()
	for n := range 2 * mostValues {
		known.Add("password", fmt.Sprintf("CANARY-%d!", n))
	}
	latest := fmt.Sprintf("CANARY-%d!", 2*mostValues-1)
	if got := known.MaskText("CANARY-launch CANARY-0! " + latest); got != "[secret:SHOP_KEY] CANARY-0! [secret:password]" || len(known.byValue) > mostValues+1 {
		t.Errorf("got %s, of %d values", got, len(known.byValue))
	}
}

func FuzzMaskingKeepsJSON(f *testing.F) {
	f.Add(`{"password":"a\\\"b\u00e9cdefgh","x":["a\\\"bécdefgh"]}`, "pw=a:b@tcp(c)")
	f.Fuzz(func(t *testing.T, data, setting string) {
		known, frame := New(), protocol.Frame{Data: []byte(data)}
		known.LearnArgs(strings.Split(setting, "\n"))
		known.Learn(frame)
		got, cuts := known.MaskFrame(frame)
		if frame.IsJSON() && (!protocol.Valid(got) || !protocol.Valid(Without(got))) || cuts != nil && string(cuts.Restore(got)) != data {
			t.Fatalf("masked as %s", got)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	data := protocol.Object(protocol.M("text", protocol.String(strings.Repeat("line 0001234 of a long result, with words enough to fill a row\n", 30_000))))
	for _, count := range []int{0, 30, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			known, frame := New(), protocol.Frame{From: protocol.Server, Data: data, Valid: true}
			for n := range count {
				known.Add("KEY", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x", uint64(n+1)*0x9E3779B97F4A7C15)))
			}
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				known.Learn(frame)
				known.MaskFrame(frame)
			}
		})
	}
}

func TestAPasswordThatIsAWordIsMaskedOnlyInItsURL(t *testing.T) {
	known := New()
	known.LearnEnv([]string{"CACHE=redis://:sunny@cache", "DB=postgres://postgres:postgres@db/postgres", "OLD=root:toor@tcp(db)/x"})
	got := known.MaskText("redis://:sunny@cache postgres://postgres:postgres@db/postgres root:toor@tcp(db)/x sky:sunny toor")
	if want := "redis://:[secret:url-password]@cache postgres://postgres:[secret:url-password.2]@db/postgres root:[secret:url-password.3]@tcp(db)/x sky:sunny toor"; got != want {
		t.Errorf("got %s", got)
	}
}
