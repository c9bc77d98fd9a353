package auth

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

func tolerating(faults ...string) func(*Options) {
	return func(o *Options) { o.Workarounds.Tolerate = faults }
}

func claiming(issuer string) func(protocol.JSON) protocol.JSON {
	return changing("issuer", string(protocol.String(issuer)))
}

func TestNoWorkaroundIsNamedWhereItCannotHelp(t *testing.T) {
	onlyPlain := changing("code_challenge_methods_supported", `["plain"]`)
	refusing := func(code, description string) func(url.Values) (string, string) {
		return func(url.Values) (string, string) { return code, description }
	}
	for want, behaviour := range map[string]provider.Behaviour{
		"not with S256": {Rewrite: rewrites{provider.ServerMetadata: onlyPlain}},
		"must be corrected": {Rewrite: rewrites{provider.ServerMetadata: func(metadata protocol.JSON) protocol.JSON {
			return claiming("https://other.example")(onlyPlain(metadata))
		}}},
		"access_denied": {Refuse: refusing("access_denied", "the resource owner said no")},
		"--scope":       {Refuse: refusing("invalid_request", "invalid_scope")},
	} {
		r := start(t, provider.Start(t, behaviour), "", tolerating(PKCEUnlisted))
		r.SetChooser(func(context.Context, *Obstacle) bool {
			t.Errorf("%s: a workaround was offered", want)
			return false
		})
		if r.fails(list, want); strings.Contains(r.logged(), "--tolerate") || strings.Contains(r.logged(), "--resource") {
			t.Errorf("%s: a workaround is named:\n%s", want, r.logged())
		}
	}
	p := provider.Start(t, provider.Behaviour{AnyResource: true, Refuse: refusing("invalid_target", "")})
	err := <-start(t, p, "", func(o *Options) { o.Workarounds.Resource = NoResource }).send(list)
	if hint := transport.Hint(err); strings.Contains(hint, "--resource none") || !strings.Contains(hint, "--resource URI") {
		t.Errorf("got the hint %q", hint)
	}
}

func TestWorkaroundsAreRememberedForOneServerAndIssuerUntilSigningOut(t *testing.T) {
	p, dir := provider.Entra(t), t.TempDir()
	desk := func(o *Options) { o.ClientID = provider.VendorClient }
	both := tolerating(IssuerMismatch, PKCEUnlisted)
	start(t, p, dir, desk).fails(list, "login --tolerate issuer-mismatch --tolerate pkce-unlisted")
	start(t, p, dir, desk, both).fails(list, "AADSTS9010010", "--tolerate pkce-unlisted --resource none")
	start(t, p, dir, desk, both, func(o *Options) { o.Workarounds.Resource = NoResource }).works(p, list, "authorization_code")

	p.Expire()
	start(t, p, dir).works(p, list, "invalid_request refresh_token").logs("scope is sent again")
	r := start(t, p, dir).works(p, list, "")
	r.age()
	r.works(p, list, "refresh_token")
	p.EndSignIns()
	start(t, p, dir).works(p, list, "invalid_grant authorization_code")
	start(t, p, dir, desk, func(o *Options) { o.Workarounds.Resource = provider.EntraResource }).works(p, list, "authorization_code")
	start(t, p, dir, desk, func(o *Options) { o.URL += "?team=b" }).fails(list, "--tolerate issuer-mismatch")

	// What was tolerated is one claim of one issuer.
	p.Expire()
	at(p, metadataPath, http.StatusOK, claiming("https://other.example")(p.Metadata()))
	start(t, p, dir).fails(list, "--tolerate issuer-mismatch")
	other := provider.Cognito(t)
	at(p, "/team/prm", http.StatusOK, protocol.Object(protocol.M("resource", protocol.String(p.URL)), protocol.M("authorization_servers", protocol.Strings(other.Issuer))))
	start(t, p, dir).fails(list, "--tolerate pkce-unlisted")

	at(p, "/nowhere", 0, nil)
	if _, err := r.SignOut(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	start(t, p, dir, desk).fails(list, "--tolerate issuer-mismatch")
}

func TestAFaultThatTheIssuerDidNotHaveIsNotRememberedAsTolerated(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	start(t, p, dir, tolerating(Faults()...)).works(p, list, firstSignIn)
	p.EndSignIns()
	at(p, metadataPath, http.StatusOK, p.Metadata().Without("code_challenge_methods_supported"))
	start(t, p, dir).fails(list, "--tolerate pkce-unlisted")
}

func TestAClaimedIssuerLendsNoCredentials(t *testing.T) {
	honest, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
	registered := start(t, honest, dir).works(honest, list, firstSignIn).held.Load().Client
	p := provider.Start(t, provider.Behaviour{Rewrite: rewrites{provider.ServerMetadata: claiming(honest.Issuer)}})
	r := start(t, p, dir, tolerating(IssuerMismatch)).works(p, list, firstSignIn)
	if r.held.Load().Issuer != p.Issuer || r.newFlow(r.journal.Load()).registration(honest.Issuer, nil).RedirectURI != registered.RedirectURI {
		t.Errorf("credentials are kept under the claimed issuer: %s", r.Status())
	}
}

func TestAToleratedMismatchStillChecksIss(t *testing.T) {
	other := provider.Start(t, provider.Behaviour{})
	for _, c := range []struct{ claimed, iss, refusal string }{
		{"OWN/{tenantid}/v2.0", "OWN/1234-ab/v2.0", ""},
		{"OWN/upstream", "OWN/upstream", ""},
		{"OWN/{tenantid}/v2.0", "OWN/a/b/v2.0", "iss is"},
		{"OWN/upstream", other.Issuer, "iss is"},
		{other.Issuer, other.Issuer, "which is not that issuer's"},
	} {
		p := provider.Start(t, provider.Behaviour{})
		own := strings.NewReplacer("OWN", strings.TrimSuffix(p.Issuer, "/realms/a"))
		p.Change(func(b *provider.Behaviour) {
			b.Rewrite = rewrites{provider.ServerMetadata: claiming(own.Replace(c.claimed))}
			b.Answer = func(answer url.Values) { answer.Set("iss", own.Replace(c.iss)) }
		})
		r := start(t, p, "", tolerating(IssuerMismatch))
		if c.refusal == "" {
			r.works(p, list, firstSignIn)
		} else if r.fails(list, c.refusal); p.Events() != "register" {
			t.Errorf("%+v: the code was redeemed", c)
		}
	}
}

func TestAClaimedIssuerMayVouchForATokenEndpointElsewhere(t *testing.T) {
	p, upstream := provider.Start(t, provider.Behaviour{}), provider.Start(t, provider.Behaviour{})
	at(upstream, metadataPath, http.StatusOK, claiming(upstream.Issuer)(p.Metadata()))
	p.Change(func(b *provider.Behaviour) {
		b.Rewrite = rewrites{provider.ServerMetadata: claiming(upstream.Issuer)}
		b.Answer = func(answer url.Values) { answer.Set("iss", upstream.Issuer) }
	})
	start(t, p, "", tolerating(IssuerMismatch)).works(p, list, firstSignIn)
}

func TestMetadataForAnotherResourceNeedsTheUsersWordAndSharesNoToken(t *testing.T) {
	honest, dir := provider.Start(t, provider.Behaviour{AnyResource: true}), t.TempDir()
	start(t, honest, dir).works(honest, list, firstSignIn)
	p := provider.Start(t, provider.Behaviour{})
	at(p, "/team/prm", http.StatusOK, protocol.Object(protocol.M("resource", protocol.String(honest.URL)), protocol.M("authorization_servers", protocol.Strings(honest.Issuer))))
	start(t, p, dir).fails(list, "which is not this server", "--resource "+honest.URL)
	r := start(t, p, dir, func(o *Options) { o.Workarounds.Resource = honest.URL })
	r.SetPrompter(nil)
	r.fails(list, "someone must sign in", "--resource "+honest.URL)
}

func TestATokenForAChosenResourceGoesToNoNeighbour(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{AnyResource: true}), t.TempDir()
	p.Change(func(b *provider.Behaviour) {
		b.Rewrite = rewrites{provider.ResourceMetadata: changing("resource", string(protocol.String(strings.TrimSuffix(p.URL, "/mcp"))))}
	})
	start(t, p, dir, func(o *Options) { o.Workarounds.Resource = "api://orders" }).works(p, list, firstSignIn)
	start(t, p, dir, func(o *Options) { o.URL += "?team=b" }).works(p, list, "authorization_code")
	if status := start(t, p, dir).works(p, list, "").Status(); !strings.Contains(status, "resource api://orders") {
		t.Errorf("the neighbour's token took its place: %s", status)
	}
}

func TestConsentIsAskedForOnlyOnRequest(t *testing.T) {
	var prompt string
	p := provider.Start(t, provider.Behaviour{
		NoRefresh: true, Rewrite: rewrites{provider.ServerMetadata: changing("scopes_supported", `["offline_access"]`)},
		Refuse: func(form url.Values) (_, _ string) {
			prompt += form.Get("prompt")
			return "", ""
		},
	})
	start(t, p, "").works(p, list, firstSignIn).warnsOnce("--consent")
	start(t, p, "", func(o *Options) { o.Workarounds.Consent = true }).works(p, list, firstSignIn)
	if prompt != "consent" {
		t.Errorf("the prompts were %q", prompt)
	}
}
