package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
)

func TestDiscoveryFollowsTheChallengeAndShowsEachURL(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	r := start(t, p, t.TempDir()).works(p, list, firstSignIn)
	r.logs("challenge: 401", "resource metadata: ", "/team/prm", "server metadata: ", metadataPath+", after ",
		"/.well-known/oauth-authorization-server/realms/a (HTTP 401)", "/.well-known/openid-configuration/realms/a (HTTP 401)",
		"client: ", "authorization: sent to", "state and iss match", "token: issued by "+p.Issuer, "stored sign-in: kept in")
	if strings.Contains(r.logged(), provider.Canary) {
		t.Errorf("a credential was logged:\n%s", r.logged())
	}
	r.logs("[secret:client_secret]", "[secret:code]", "[secret:access_token]", "[secret:refresh_token]")
}

func TestBadMetadataStopsTheSignInBeforeAnyoneIsAsked(t *testing.T) {
	resource := func(name, issuer string) protocol.JSON {
		return protocol.Object(protocol.M("resource", protocol.String(name)), protocol.M("authorization_servers", protocol.Strings(issuer)))
	}
	p := provider.Start(t, provider.Behaviour{})
	for _, c := range []struct {
		path     string
		document protocol.JSON
		want     string
	}{
		{"/team/prm", resource(p.Issuer, p.Issuer), "which is not this server"},
		{"/team/prm", resource(strings.TrimSuffix(p.URL, "p"), p.Issuer), "which is not this server"},
		{"/team/prm", resource(p.URL, ""), "lists no authorization_servers"},
		{"/team/prm", resource(p.URL, "file:///realms"), "not an absolute URL"},
		{"/team/prm", protocol.JSON("<html>"), "not a JSON object"},
		{"/team/prm", protocol.String(strings.Repeat("x", maxBody)), "larger than 1 MiB"},
		{metadataPath, p.Metadata().With("issuer", protocol.String(p.Issuer+"b")), `its issuer is "` + p.Issuer + `b"`},
		{metadataPath, p.Metadata().With("code_challenge_methods_supported", nil), "PKCE"},
		{metadataPath, p.Metadata().With("authorization_endpoint", protocol.String("javascript://127.0.0.1/a")), "neither https nor"},
		{metadataPath, p.Metadata().With("registration_endpoint", nil), "--client-id"},
	} {
		at(p, c.path, http.StatusOK, c.document)
		if r := start(t, p, "").fails(list, c.want); r.visits.Load() > 0 || p.Events() != "" {
			t.Errorf("%s: the sign-in went on", c.want)
		}
	}
}

func TestAnAnswerFromAnotherIssuerIsNeitherUsedNorShown(t *testing.T) {
	for want, change := range map[string]func(url.Values){
		"has no iss": func(answer url.Values) { answer.Del("iss") },
		"iss is": func(answer url.Values) {
			answer.Set("iss", answer.Get("iss")+"/")
			answer.Set("error", provider.Canary)
		},
		"access_denied": func(answer url.Values) { answer.Del("code"); answer.Set("error", "access_denied") },
	} {
		p := provider.Start(t, provider.Behaviour{Answer: change})
		start(t, p, "").fails(list, want)
		if p.Events() != "register" {
			t.Errorf("%s: the code was redeemed", want)
		}
	}
}

func TestAServerWithoutOAuthKeepsItsOwnRefusal(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	r := start(t, p, "", func(o *Options) { o.URL += "/keyed" }).fails(list, "HTTP 401", "-H")
	if r.visits.Load() > 0 || strings.Count(r.logged(), "HTTP status failed") != 1 {
		t.Errorf("someone was sent to a page that does not exist, or the refusal is not logged once:\n%s", r.logged())
	}
	r.SetAside()
	r.fails(list, "offers no OAuth", "-H")
}

func TestRequestsThatAreRefusedTogetherShareOneSignIn(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	r := start(t, p, "")
	if errs, events := sendTogether(8, r), p.Events(); errs != nil || events != firstSignIn {
		t.Errorf("%v after %q", errs, events)
	}
}

func TestAStoredTokenIsUsedAndRotated(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	start(t, p, dir).works(p, list, firstSignIn)
	if r := start(t, p, dir).works(p, list, ""); strings.Contains(r.logged(), "challenge") {
		t.Errorf("the first request went without the token:\n%s", r.logged())
	}
	for range 2 {
		p.Expire()
		start(t, p, dir).works(p, list, "refresh_token")
	}
	p.EndSignIns()
	start(t, p, dir).works(p, list, "invalid_grant authorization_code")
}

// age makes the token that a rig holds and has stored look as old as its life.
func (r *rig) age() {
	old := *r.held.Load()
	old.Renew, old.Expiry = time.Unix(1, 0), time.Unix(2, 0)
	r.newFlow(r.journal.Load()).save(&old)
	r.held.Store(&old)
}

func TestProcessesTakeTurnsWithARotatingRefreshToken(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	rigs := []*rig{start(t, p, dir).works(p, list, firstSignIn), start(t, p, dir).works(p, list, ""), start(t, p, dir).works(p, list, "")}
	for round := range 6 {
		p.Expire()
		if round%2 == 0 {
			for _, r := range rigs {
				r.age()
			}
		}
		if errs, events := sendTogether(4, rigs...), p.Events(); errs != nil || events != "refresh_token" {
			t.Fatalf("round %d: %v after %q", round, errs, events)
		}
	}
}

func TestAnOutageOfTheIssuerLosesNoRefreshToken(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	r := start(t, p, dir).works(p, list, firstSignIn)
	r.age()
	at(p, "/token", http.StatusServiceUnavailable, nil)
	r.fails(list, "HTTP 503")
	at(p, "/nowhere", 0, nil)
	start(t, p, dir).works(p, list, "refresh_token")
}

func TestAStaleRegistrationIsReplaced(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	r := start(t, p, dir).works(p, list, firstSignIn)

	// Another program has the port: the refresh token needs none, and a sign-in takes another.
	back, _ := url.Parse(r.held.Load().Client.RedirectURI)
	squatter, err := net.Listen("tcp", back.Host)
	if err != nil {
		t.Skipf("the port was taken meanwhile: %v", err)
	}
	defer squatter.Close()
	p.Expire()
	start(t, p, dir).works(p, list, "refresh_token")
	p.EndSignIns()
	start(t, p, dir).works(p, list, "invalid_grant "+firstSignIn)

	p.Expire()
	p.ForgetClients()
	p.Change(func(b *provider.Behaviour) { b.NoRefresh = true })
	start(t, p, dir).works(p, list, "invalid_client invalid_client "+firstSignIn)

	// With no refresh token to be refused, only the browser would have been told.
	p.Expire()
	p.ForgetClients()
	start(t, p, dir).works(p, list, firstSignIn).logs("no longer takes")
}

func TestARegistrationThatIsRejectedLateIsReplacedOnce(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{NoRefresh: true}), t.TempDir()
	start(t, p, dir).works(p, list, firstSignIn)
	p.Expire()
	at(p, "/token", http.StatusUnauthorized, protocol.JSON(`{"error":"invalid_client"}`))
	if r := start(t, p, dir).fails(list, "invalid_client"); r.visits.Load() != 2 || p.Events() != "register" {
		t.Errorf("%d visits", r.visits.Load())
	}
}

func TestStepUpKeepsEarlierScopesAndEnds(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{Needs: map[string]string{prompts: "write"}}), t.TempDir()
	start(t, p, dir).works(p, list, firstSignIn)
	alone := start(t, p, dir)
	alone.SetPrompter(nil)
	alone.fails(prompts, "mcploupe login --scope 'read write'").works(p, list, "")

	r := start(t, p, dir).works(p, prompts, firstSignIn).works(p, list, "")
	p.Change(func(b *provider.Behaviour) { b.Needs[prompts], b.Withheld = "admin", "admin" })
	r.fails(prompts, "still wants more scope").fails(prompts, "admin")
	if r.visits.Load() != 2 {
		t.Errorf("%d visits", r.visits.Load())
	}
}

func TestAServerThatRefusesEveryTokenGetsOneVisit(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{RefuseAll: true})
	r := start(t, p, "")
	if errs := sendTogether(4, r); len(errs) != 4 || r.visits.Load() != 1 || !strings.Contains(errors.Join(errs...).Error(), "just issued") {
		t.Errorf("%d visits: %v", r.visits.Load(), errs)
	}
}

func TestAPastedAddressMustBelongToTheVisit(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	r := start(t, p, "")
	r.SetPrompter(func(visit *Visit) {
		back, err := provider.Approve(visit.URL)
		for _, wrong := range []string{"", visit.URL, strings.Replace(back, "state=", "state=x", 1)} {
			if visit.Paste(wrong) == nil {
				t.Errorf("%q was taken", wrong)
			}
		}
		if response, err := http.Get(visit.RedirectURI + "?code=a&state=b"); err != nil || response.Body.Close() != nil || response.StatusCode != 400 {
			t.Errorf("the callback took a wrong state: %v", err)
		}
		if err = errors.Join(err, visit.Paste(" '"+back[:50]+"\r\n"+back[50:]+"#_=_'\n")); err != nil {
			t.Error(err)
			visit.Cancel()
		}
	})
	r.works(p, list, firstSignIn)
}

func TestACancelledSignInKeepsTheEarlierOne(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	start(t, p, dir).works(p, list, firstSignIn)
	r := start(t, p, dir)
	r.SetPrompter((*Visit).Cancel)
	r.SetAside()
	if err := r.Complete(t.Context(), <-r.send(list)); !errors.Is(err, ErrCancelled) {
		t.Fatal(err)
	}
	r.works(p, list, "")
}

func TestAClientThatWasRegisteredBeforehandIsRememberedForItsIssuerAlone(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	const secret = provider.Canary + " s&cret:+"
	p.Register("desk", provider.Client{Secret: secret})
	known := func(o *Options) { o.ClientID, o.ClientSecret = "desk", secret }
	start(t, p, dir, known).works(p, list, "authorization_code")
	p.Expire()
	start(t, p, dir, known, func(o *Options) { o.ClientSecret = "mistyped" }).fails(list, "invalid_client")
	start(t, p, dir).works(p, list, "invalid_client invalid_client refresh_token")
	p.EndSignIns()
	start(t, p, dir).works(p, list, "invalid_grant authorization_code")

	other := provider.Start(t, provider.Behaviour{})
	p.Expire()
	at(p, "/team/prm", http.StatusOK, protocol.Object(protocol.M("resource", protocol.String(p.URL)), protocol.M("authorization_servers", protocol.Strings(other.Issuer))))
	start(t, p, dir, known).fails(list, "belongs to "+p.Issuer)
	if other.Events() != "" {
		t.Error("the secret went to the new issuer")
	}
}

func TestClientCredentialsWithEachKindOfKey(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	curveKey, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	for _, private := range []crypto.Signer{rsaKey, curveKey, edKey} {
		der, _ := x509.MarshalPKCS8PrivateKey(private)
		text := append(pem.EncodeToMemory(&pem.Block{Type: "EC PARAMETERS", Bytes: []byte{1}}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
		key, err := ParseKey(text, "first")
		if err != nil {
			t.Fatal(err)
		}
		p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
		p.Register("job", provider.Client{Verify: func(assertion string) bool {
			token, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return private.Public(), nil },
				jwt.WithAudience(p.Issuer), jwt.WithIssuer("job"), jwt.WithSubject("job"), jwt.WithExpirationRequired())
			return err == nil && token.Header["kid"] == "first"
		}})
		r := start(t, p, dir, func(o *Options) { o.ClientID, o.Key, o.Machine = "job", key, true }).works(p, list, "client_credentials")
		p.Expire()
		r.works(p, list, "client_credentials")
		if files, _ := os.ReadDir(dir); len(files) > 0 || r.visits.Load() > 0 || strings.Contains(r.logged(), "eyJ") {
			t.Errorf("%d files were kept, %d visits were made, or an assertion was logged", len(files), r.visits.Load())
		}
	}
}

func TestSigningOutRevokesAndRemovesEverything(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	r := start(t, p, dir).works(p, list, firstSignIn)
	other := start(t, p, dir).works(p, list, "")
	issuer, err := r.SignOut(t.Context(), nil)
	if left, _ := filepath.Glob(filepath.Join(dir, "*.json")); err != nil || issuer != p.Issuer || p.Events() != "revoke revoke" || left != nil || r.Status() != "" {
		t.Fatalf("%q, %v, leaving %v", issuer, err, left)
	}
	other.works(p, list, firstSignIn)
}

func TestATokenGoesToNoOtherOrigin(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{})
	r := start(t, p, "").works(p, list, firstSignIn)
	arrived := make(chan string, 8)
	other := provider.Start(t, provider.Behaviour{Intercept: func(_ http.ResponseWriter, request *http.Request) bool {
		_ = request.ParseForm()
		arrived <- request.Header.Get("Authorization") + request.Form.Encode()
		return false
	}})
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
			http.Redirect(w, request, other.URL, http.StatusTemporaryRedirect)
			return true
		}
	})
	r.fails(list, "HTTP 401").age()
	r.fails(list, "HTTP 307")
	if len(arrived) != 1 || <-arrived != "" {
		t.Error("a credential followed a redirect")
	}
}
