package auth

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
)

type rewrites = map[provider.Document]func(protocol.JSON) protocol.JSON

// changing gives a member another value, in which OLD stands for the one that it had.
func changing(name, value string) func(protocol.JSON) protocol.JSON {
	return func(document protocol.JSON) protocol.JSON {
		return document.With(name, protocol.JSON(strings.ReplaceAll(value, "OLD", string(document.Get(name)))))
	}
}

func (r *rig) warnsOnce(want string) *rig {
	r.t.Helper()
	if got := r.Deviations(); len(got) != 1 || !strings.Contains(got[0], want) || strings.Count(r.logged(), `"warning":true`) != 1 {
		r.t.Errorf("got the warnings %q, want one with %q", got, want)
	}
	return r
}

func TestASoundProviderDrawsNoWarning(t *testing.T) {
	for _, kind := range []string{`"Bearer"`, `"bearer"`, `"BEARER"`} {
		p := provider.Start(t, provider.Behaviour{Rewrite: rewrites{provider.Tokens: changing("token_type", kind)}})
		if r := start(t, p, t.TempDir()).works(p, list, firstSignIn); strings.Contains(r.logged(), `"warning":true`) {
			t.Error(r.logged())
		}
	}
}

func TestOddTypesSignInAndRenewWithOneWarning(t *testing.T) {
	for _, c := range []struct {
		in                provider.Document
		name, value, want string
	}{
		{provider.ResourceMetadata, "resource", `["https://other.example/mcp",OLD]`, "resource is a list, not a string"},
		{provider.ResourceMetadata, "scopes_supported", `"read write"`, "scopes_supported is a string, not a list"},
		{provider.ResourceMetadata, "scopes_supported", `[null,"read",{}]`, "other values than strings"},
		{provider.ResourceMetadata, "resource", "", "names no resource"},
		{provider.ResourceMetadata, "jwks_uri", "null", "jwks_uri is null"},
		{provider.ServerMetadata, "issuer", "[OLD]", "issuer is a list"},
		{provider.ServerMetadata, "token_endpoint", "[OLD]", "token_endpoint is a list"},
		{provider.ServerMetadata, "code_challenge_methods_supported", `"plain, S256"`, "is a string"},
		{provider.ServerMetadata, "authorization_response_iss_parameter_supported", `"true"`, "not true or false"},
		{provider.ServerMetadata, "scopes_supported", "{}", "is ignored"},
		{provider.Registration, "client_secret", "[OLD]", "client_secret is a list"},
		{provider.Registration, "client_secret_expires_at", `"0"`, "not a number"},
		{provider.Tokens, "access_token", "[OLD]", "access_token is a list"},
		{provider.Tokens, "expires_in", `"OLD"`, "expires_in is a string"},
		{provider.Tokens, "scope", `["read"]`, "scope is a list"},
		{provider.Tokens, "id_token", "null", "id_token is null"},
		{provider.Tokens, "token_type", `"user"`, "sent as Bearer"},
		{provider.Tokens, "token_type", "", "no token_type"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := provider.Start(t, provider.Behaviour{Rewrite: rewrites{c.in: changing(c.name, c.value)}})
			r := start(t, p, "").works(p, list, firstSignIn)
			r.age()
			if left := time.Until(r.works(p, list, "refresh_token").warnsOnce(c.want).held.Load().Expiry); left < 59*time.Minute {
				t.Errorf("the token lasts %v", left)
			}
		})
	}
}

func TestALoneIssuerAndAByteOrderMarkAreRead(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{Rewrite: rewrites{
		provider.ResourceMetadata: func(metadata protocol.JSON) protocol.JSON {
			return metadata.With("authorization_servers", metadata.Get("authorization_servers").List()[0])
		},
		provider.Tokens: func(tokens protocol.JSON) protocol.JSON { return append(protocol.JSON("\ufeff"), tokens...) },
	}})
	start(t, p, "").works(p, list, firstSignIn).warnsOnce("authorization_servers is a string")
}

func TestAPromiseOfIssHoldsWhenItIsAString(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{
		Rewrite: rewrites{provider.ServerMetadata: changing("authorization_response_iss_parameter_supported", `"true"`)},
		Answer:  func(answer url.Values) { answer.Del("iss") },
	})
	start(t, p, "").fails(list, "has no iss")
}

func TestAConvertedValueHasTheWantedType(t *testing.T) {
	scalars := rapid.OneOf(
		rapid.Map(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"NaN", "-Inf", "1e400", " 12.5 ", "TRUE", ","})), protocol.String),
		rapid.Map(rapid.Int64(), protocol.Int), rapid.SampledFrom([]protocol.JSON{protocol.Null(), protocol.Bool(true), protocol.Object()}))
	values := rapid.OneOf(scalars, rapid.Map(rapid.SliceOf(scalars), func(items []protocol.JSON) protocol.JSON { return protocol.Array(items...) }))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SampledFrom([]memberType{aString, aScope, aList, aNumber, aBoolean}).Draw(t, "type")
		if got := want.convert(values.Draw(t, "value")); got != nil && (!want.holds(got) || !protocol.Valid(got)) {
			t.Errorf("%s is not %s", got, want)
		}
	})
}

func TestATokenReplyMayBeAFormUnderAnyMediaType(t *testing.T) {
	p := provider.Start(t, provider.Behaviour{Rewrite: rewrites{provider.Tokens: func(tokens protocol.JSON) protocol.JSON {
		form := url.Values{}
		for name, value := range tokens.Members() {
			form.Set(name, value.Display())
		}
		return protocol.JSON(form.Encode() + "\n")
	}}})
	r := start(t, p, "").works(p, list, firstSignIn)
	r.age()
	r.works(p, list, "refresh_token").warnsOnce("a form, not JSON").age()
	at(p, "/token", http.StatusOK, protocol.JSON("error=slow_down&error_description=too+soon"))
	r.fails(list, "slow_down: too soon")
}

func TestASecretThatIsReadOnlyFromTheBodyGoesThereFromThenOn(t *testing.T) {
	p, dir := provider.Start(t, provider.Behaviour{SecretInBody: true}), t.TempDir()
	start(t, p, dir).works(p, list, "register invalid_client authorization_code").warnsOnce("it takes client_secret_post")
	p.Expire()
	start(t, p, dir).works(p, list, "refresh_token")
	p.EndSignIns()
	r := start(t, p, dir).works(p, list, "invalid_grant authorization_code")

	// The issuer changes its ways between two renewals.
	p.Change(func(b *provider.Behaviour) { b.SecretInBody = false })
	r.age()
	r.works(p, list, "invalid_client refresh_token").warnsOnce("it takes client_secret_basic")

	p.Change(func(b *provider.Behaviour) { b.SecretInBody = true })
	p.Register("job", provider.Client{Secret: provider.Canary + "-job"})
	machine := start(t, p, "", func(o *Options) { o.ClientID, o.ClientSecret, o.Machine = "job", provider.Canary+"-job", true })
	machine.works(p, list, "invalid_client client_credentials").age()
	machine.works(p, list, "client_credentials").warnsOnce("client_secret_post")
}

func TestARenamedChallengeIsFollowedAndLoggedAsItCame(t *testing.T) {
	for _, own := range []string{"", "Bearer", `Basic realm="gateway"`} {
		p := provider.Start(t, provider.Behaviour{
			ChallengeHeader: "X-Amzn-Remapped-WWW-Authenticate", Needs: map[string]string{prompts: "write"},
			Intercept: func(w http.ResponseWriter, _ *http.Request) bool {
				w.Header().Set("WWW-Authenticate", own)
				return false
			},
		})
		r := start(t, p, "").works(p, list, firstSignIn).works(p, prompts, firstSignIn).warnsOnce("x-amzn-remapped-www-authenticate")
		r.logs(`Remapped-Www-Authenticate":["Bearer resource_metadata=`)
	}
}
