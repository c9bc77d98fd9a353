package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// tokenFetcher signs in by posting a code to a token endpoint.
type tokenFetcher struct{ endpoint, token string }

func (a *tokenFetcher) Authorize(_ context.Context, request *http.Request) error {
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	return nil
}

func (a *tokenFetcher) Accepted(*http.Request) {}

func (a *tokenFetcher) Challenge(ctx context.Context, _ *http.Response) (bool, error) {
	response, err := JournalFrom(ctx).Client().PostForm(a.endpoint, url.Values{"code": {"CANARY-code"}, "scope": {"read"}})
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	a.token = protocol.JSON(body).Get("access_token").Text()
	return true, err
}

func TestSignInIsLoggedWithEveryCredentialMaskedAndLearned(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
		switch {
		case r.URL.Path == "/token" && r.Header.Get("X-Shop-Key") == "":
			w.Header().Set("Location", "/done?code=CANARY-redirect")
			respond(w, 200, protocol.MediaJSON, `{"access_token":"CANARY-token","expires_in":60}`)
		case r.Header.Get("Authorization") == "Bearer CANARY-token" && r.Header.Get("X-Shop-Key") == "CANARY-header":
			answer(w, r, method)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	learned := secrets.New()
	l := dial(t, HTTP{
		URL:        strings.Replace(address, "//", "//user:CANARY-password@", 1),
		Header:     http.Header{"x-shop-key": {"CANARY-header"}},
		Authorizer: &tokenFetcher{endpoint: address + "/token"},
		Secrets:    learned,
	})
	var waits []bool
	must(t, <-l.conn.Send(t.Context(), Outgoing{Data: initialize, SigningIn: func(active bool) { waits = append(waits, active) }}))
	if strings.Contains(l.String(), "CANARY") || fmt.Sprint(waits) != "[true false]" {
		t.Errorf("waits %v, log:\n%s", waits, l)
	}
	wantContains(t, l.String(), `"status":401`, "code=[secret:code]&scope=read", "expires_in", "Bearer [secret:access_token]")
	for _, secret := range []string{"code", "token", "header", "password"} {
		if strings.Contains(learned.MaskText("it was CANARY-"+secret), "CANARY") {
			t.Errorf("the %s was not learned", secret)
		}
	}
}

func TestSignInIsNotTriedForEver(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusForbidden) })
	l := dial(t, HTTP{URL: address, Authorizer: &tokenFetcher{endpoint: address}})
	if status := statusOf(t, l.send("", initialize)); status.Status != http.StatusForbidden || status.Refusal() {
		t.Errorf("got %+v", status)
	}
}

func TestRedirects(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
		if r.Header.Get("X-Shop")+r.Header.Get("Authorization") != "" {
			t.Errorf("another origin got %v", r.Header)
		}
		answer(w, r, method)
	})
	for _, test := range []struct {
		status         int
		location, want string
		requests       int
	}{
		{307, "/mcp/", "<nil>", 2},
		{308, other, "<nil>", 2},
		{301, "/mcp/", "turn the POST into a GET", 1},
		{307, "/mcp", "gave up after 10 redirects", 11},
		{307, "file:///mcp", "not an HTTP URL", 1},
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request, method string) {
			if r.URL.Path == "/mcp" {
				w.Header().Set("Location", test.location)
				w.WriteHeader(test.status)
			} else if method == protocol.Initialize && r.Header.Get("X-Shop") == "1" && r.Header.Get("Authorization") == "Bearer t" {
				answer(w, r, method)
			}
		})
		l := dial(t, HTTP{URL: address + "/mcp", Header: http.Header{"X-Shop": {"1"}}, Authorizer: &tokenFetcher{token: "t"}})
		wantContains(t, fmt.Sprint(l.send("", initialize)), test.want)
		if len(eventsOf[protocol.HTTPRequest](l)) != test.requests || len(eventsOf[protocol.HTTPResponse](l)) != test.requests {
			t.Errorf("want %d hops:\n%s", test.requests, l)
		}
	}
}

// serveTLS returns a server's URL and a file that holds its certificate and key.
func serveTLS(t *testing.T, clients tls.ClientAuthType, h handler) (address, pemFile string) {
	server := httptest.NewUnstartedServer(h)
	server.TLS, server.EnableHTTP2 = &tls.Config{ClientAuth: clients}, true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	content := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	content = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")
	return server.URL, writeFile(t, filepath.Join(t.TempDir(), "both.pem"), content, 0o600)
}

func TestPrivateAuthorityAndClientCertificate(t *testing.T) {
	address, file := serveTLS(t, tls.RequireAnyClientCert, answer)
	l := dial(t, HTTP{URL: address, CAFile: file, CertFile: file})
	must(t, l.send("", initialize))
	var names []string
	for _, step := range eventsOf[protocol.Step](l) {
		names = append(names, step.Name)
	}
	wantLines(t, names, stepConnect, stepTLS, stepStatus)
	if dial(t, HTTP{URL: address, CAFile: file}).send("", initialize) == nil {
		t.Error("the server should have wanted a certificate")
	}
}

func TestFailedStepIsNamedWithAdvice(t *testing.T) {
	plain := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusBadGateway) })
	secure, file := serveTLS(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request, _ string) {
		http.Redirect(w, r, plain, http.StatusTemporaryRedirect)
	})
	stopped := httptest.NewServer(nil)
	stopped.Close()
	for _, test := range []struct {
		target     HTTP
		step, hint string
	}{
		{HTTP{URL: stopped.URL}, stepConnect, "Nothing is listening"},
		{HTTP{URL: secure}, stepTLS, "--ca"},
		{HTTP{URL: strings.Replace(plain, "http", "https", 1)}, stepTLS, "Try http://"},
		{HTTP{URL: secure, CAFile: file}, stepStatus, "X-Forwarded-Proto"},
		{HTTP{URL: plain}, stepStatus, "gateway"},
	} {
		l := dial(t, test.target)
		wantContains(t, Hint(l.send("", initialize)), test.hint)
		steps := eventsOf[protocol.Step](l)
		if last := steps[len(steps)-1]; last.Name != test.step || !last.Failed || !strings.Contains(last.Hint, test.hint) {
			t.Errorf("%s: got %+v", test.target.URL, steps)
		}
	}
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	target := serve(t, func(http.ResponseWriter, *http.Request, string) { t.Error("the proxy was passed by") })
	proxy, err := url.Parse(serve(t, answer))
	must(t, err)
	l := dial(t, HTTP{URL: target})
	// The proxy variables never apply to loopback.
	l.conn.(*HTTPConn).journal.base.Proxy = http.ProxyURL(proxy)
	must(t, l.send("", initialize))
	wantContains(t, l.String(), "through the proxy "+proxy.Host)
}

func TestBadSettingsAreRefusedBeforeSending(t *testing.T) {
	const address = "http://localhost/mcp"
	junk := writeFile(t, filepath.Join(t.TempDir(), "junk"), "junk", 0o600)
	for want, target := range map[string]HTTP{
		"needs http://":           {URL: "ws://localhost/mcp"},
		"cannot be read":          {URL: "http://localhost:port/"},
		"not a valid header name": {URL: address, Header: http.Header{"A B": {"c"}}},
		"line break":              {URL: address, Header: http.Header{"A": {"b\r\nC: d"}}},
		"cannot read the CA file": {URL: address, CAFile: junk + "s"},
		"holds no certificate":    {URL: address, CAFile: junk},
		"client certificate":      {URL: address, CertFile: junk},
	} {
		l := &testLog{t: t}
		if _, err := target.Dial(t.Context(), l.sink); err == nil {
			t.Fatalf("%+v was accepted", target)
		}
		wantContains(t, l.frames[1].Event().(protocol.Exit).Error, want)
	}
}
