package provider

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcploupe/protocol"
)

// The client that is registered with an Entra or a Cognito, which take no dynamic registration.
const (
	VendorClient = "desk"
	VendorSecret = Canary + "-desk"
)

// EntraResource is the one resource that an Entra takes.
const EntraResource = "api://orders"

// Entra acts as users report of multi-tenant Microsoft Entra ID. Its issuer is a template, it lists no PKCE
// method, and it refuses the server's URL as a resource, prompt=consent, and a request with no scope.
func Entra(t testing.TB) *Provider {
	p := Start(t, Behaviour{AnyResource: true})
	p.Register(VendorClient, Client{})
	tenant := func(name string) string { return strings.TrimSuffix(p.Issuer, "a") + name }
	p.Change(func(b *Behaviour) {
		b.Rewrite = map[Document]func(protocol.JSON) protocol.JSON{
			ServerMetadata: func(metadata protocol.JSON) protocol.JSON {
				return asVendor(metadata, "openid", "profile", "email", "offline_access").With("issuer", protocol.String(tenant("{tenantid}")))
			},
		}
		b.Answer = func(answer url.Values) { answer.Set("iss", tenant("72f988bf-0000-41af-91ab-2d7cd011db47")) }
		b.Refuse = func(form url.Values) (code, description string) {
			switch {
			case form.Has("resource") && form.Get("resource") != EntraResource:
				return "invalid_target", "AADSTS9010010: The resource parameter provided in the request doesn't match with the requested scopes."
			case form.Get("prompt") == "consent":
				return "access_denied", "AADSTS90094: The grant requires admin permission."
			case form.Has("response_type") && !form.Has("scope"):
				return "invalid_request", "AADSTS900144: The request body must contain the following parameter: 'scope'."
			case form.Has("refresh_token") && !form.Has("scope"):
				return "invalid_request", "AADSTS90009: Application 'desk' is requesting a token for itself. " +
					"This scenario is supported only if resource is specified using the GUID based App Identifier."
			}
			return "", ""
		}
	})
	return p
}

// Cognito acts as users report of Amazon Cognito behind API Gateway. The challenge is renamed, no PKCE method is
// listed, and it refuses a resource that the scopes are not assigned to, and the pool's scopes that the client lacks.
func Cognito(t testing.TB) *Provider {
	p := Start(t, Behaviour{
		AnyResource: true, ChallengeHeader: "x-amzn-Remapped-www-authenticate",
		Rewrite: map[Document]func(protocol.JSON) protocol.JSON{
			ServerMetadata: func(metadata protocol.JSON) protocol.JSON {
				return asVendor(metadata, "openid", "email", "phone", "profile")
			},
		},
		Answer: func(answer url.Values) { answer.Del("iss") },
		Refuse: func(form url.Values) (code, description string) {
			switch {
			case form.Has("resource"):
				return "invalid_request", "custom scopes requested for resource-binding must be assigned to the resource being requested"
			case form.Has("response_type") && form.Get("scope") != "read":
				return "invalid_request", "invalid_scope"
			}
			return "", ""
		},
		Intercept: func(w http.ResponseWriter, r *http.Request) bool {
			missing := strings.HasPrefix(r.URL.Path, "/.well-known/")
			if missing {
				Reply(w, http.StatusBadRequest, `{"code":"BadRequest","message":"The server did not understand the operation that was requested."}`)
			}
			return missing
		},
	})
	p.Register(VendorClient, Client{Secret: VendorSecret})
	return p
}

func asVendor(metadata protocol.JSON, scopes ...string) protocol.JSON {
	return metadata.Without("registration_endpoint", "code_challenge_methods_supported", "authorization_response_iss_parameter_supported").
		With("scopes_supported", protocol.Strings(scopes...)).
		With("token_endpoint_auth_methods_supported", protocol.Strings("client_secret_post", "client_secret_basic"))
}
