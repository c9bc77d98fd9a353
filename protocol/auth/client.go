package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// The ways in which a client proves itself to the token endpoint.
const (
	methodNone  = "none"
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
	methodKey   = "private_key_jwt"
)

const adviceOnClients = "Register a client with the authorization server, and give its id with --client-id."

// client is who we are to an authorization server.
type client struct {
	ID          string `json:"id"`
	Secret      string `json:"secret,omitempty"`
	Method      string `json:"method"`
	RedirectURI string `json:"redirectUri,omitempty"`
	// Dynamic means that we registered it, for these Scopes, and can do so again.
	Dynamic bool      `json:"dynamic,omitzero"`
	Scopes  []string  `json:"scopes,omitempty"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

func (c client) String() string {
	kind := "registered beforehand"
	if c.Dynamic {
		kind = "registered dynamically"
	} else if strings.HasPrefix(c.ID, "https://") {
		kind = "a metadata document"
	}
	return fmt.Sprintf("%s, %s, authentication %s", c.ID, kind, c.Method)
}

// secretMethod returns how a secret is sent. Basic is the default of RFC 8414.
func (p discovery) secretMethod() string {
	if methods := p.list("token_endpoint_auth_methods_supported"); !slices.Contains(methods, methodBasic) && slices.Contains(methods, methodPost) {
		return methodPost
	}
	return methodBasic
}

// knownClient returns the client that the user has named, now or for an earlier grant. Its ID is empty if there is none.
func (f *flow) knownClient(p discovery, earlier *heldGrant) (client, error) {
	o := f.options
	c := client{ID: o.ClientID, Method: methodNone}
	if c.ID == "" && p.metadata.Get("client_id_metadata_document_supported").Bool() {
		c.ID = o.MetadataURL
	}
	switch bound := f.binding(); {
	case o.ClientID != "" && o.Issuer == "" && bound.ClientID == c.ID && bound.Issuer != p.Issuer:
		return c, &transport.Failure{
			Reason: fmt.Sprintf("the client %s belongs to %s, but the server now names %s", c.ID, bound.Issuer, p.Issuer),
			Hint:   "If the client is registered there too, say so with --issuer, or run mcploupe logout first.",
		}
	case o.Key != nil:
		c.Method = methodKey
	case o.ClientSecret != "":
		c.Method = p.secretMethod()
		if earlier != nil && earlier.Client.ID == c.ID && (earlier.Client.Method == methodBasic || earlier.Client.Method == methodPost) {
			c.Method = earlier.Client.Method
		}
		// A machine's secret is enough to sign in, so it is never copied to the store.
		if !o.Machine {
			c.Secret = o.ClientSecret
		}
	case earlier != nil && !earlier.Client.Dynamic && !earlier.Machine && (c.ID == "" || c.ID == earlier.Client.ID):
		c = earlier.Client
	}
	return c, nil
}

func (f *flow) secretOf(c client) string {
	if c.ID == f.options.ClientID {
		return cmp.Or(f.options.ClientSecret, c.Secret)
	}
	return c.Secret
}

// proof returns the form fields with which a grant's client proves itself. Basic takes a header instead.
func (f *flow) proof(g grant) (url.Values, error) {
	f.journal.LearnSecret("client_secret", f.secretOf(g.Client))
	switch g.Client.Method {
	case methodPost:
		return url.Values{"client_secret": {f.secretOf(g.Client)}}, nil
	case methodKey:
		if f.options.Key == nil {
			return nil, &transport.Failure{Reason: "the client " + g.Client.ID + " proves itself with a key", Hint: "Give that with --client-id and --client-key."}
		}
		assertion, err := f.options.Key.assert(g.Client.ID, g.Issuer)
		return url.Values{"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {assertion}}, err
	}
	return url.Values{}, nil
}

// registration returns the client that we registered with the issuer, if it will do for these scopes.
func (f *flow) registration(issuer string, scopes []string) (c client) {
	if !f.load(registrationName(issuer), &c) || !covers(c.Scopes, scopes) || !c.Expiry.IsZero() && time.Now().After(c.Expiry) {
		return client{}
	}
	f.journal.LearnSecret("client_secret", c.Secret)
	return c
}

// dropRegistration forgets a client of ours that the issuer no longer knows, unless it has been replaced.
func (f *flow) dropRegistration(issuer string, stale client) {
	var c client
	if stale.Dynamic && f.load(registrationName(issuer), &c) && c.ID == stale.ID {
		if err := f.options.Store.remove(registrationName(issuer)); err != nil {
			f.warn("cannot remove the old client registration: %v", err)
		}
	}
}

// correctRegistration notes how a client of ours has turned out to prove itself, unless it has been replaced.
func (f *flow) correctRegistration(issuer string, used client) {
	var c client
	if used.Dynamic && f.load(registrationName(issuer), &c) && c.ID == used.ID {
		c.Method = used.Method
		f.saveRegistration(issuer, c)
	}
}

func (f *flow) saveRegistration(issuer string, c client) {
	if _, err := f.options.Store.put(registrationName(issuer), issuer, c); err != nil {
		f.warn("the client registration is not kept: %v", err)
	}
}

func (f *flow) register(ctx context.Context, p discovery, redirectURI string, scopes []string) (client, error) {
	endpoint := p.text("registration_endpoint")
	if endpoint == "" {
		failure := &transport.Failure{Reason: p.Issuer + " offers no dynamic registration", Hint: adviceOnClients}
		if p.metadata.Get("client_id_metadata_document_supported").Bool() {
			failure.Hint += " Or give the URL of a client metadata document with --client-metadata-url."
		}
		return client{}, failure
	}
	method := methodNone
	if methods := p.list("token_endpoint_auth_methods_supported"); len(methods) > 0 && !slices.Contains(methods, methodNone) {
		method = p.secretMethod()
	}
	body := protocol.Object(
		protocol.M("client_name", protocol.String("mcploupe")),
		protocol.M("software_version", protocol.OptionalString(f.options.Version)),
		protocol.M("application_type", protocol.String("native")),
		protocol.M("redirect_uris", protocol.Strings(redirectURI)),
		protocol.M("grant_types", protocol.Strings("authorization_code", "refresh_token")),
		protocol.M("response_types", protocol.Strings("code")),
		protocol.M("token_endpoint_auth_method", protocol.String(method)),
		protocol.M("scope", protocol.OptionalString(strings.Join(scopes, " "))),
	)
	answer, err := exchange(ctx, f.client(), http.MethodPost, endpoint, http.Header{"Content-Type": {"application/json"}}, string(body))
	if answer.ok() {
		answer.object = f.retyped("the registration", answer.object)
	}
	c := client{
		ID: answer.object.Get("client_id").Text(), Secret: answer.object.Get("client_secret").Text(),
		Method: answer.object.Get("token_endpoint_auth_method").Text(), RedirectURI: redirectURI, Dynamic: true, Scopes: scopes,
	}
	f.journal.LearnSecret("client_secret", c.Secret)
	switch {
	case err != nil:
		return c, fmt.Errorf("cannot register at %s: %w", endpoint, err)
	case p.guessed && (!answer.ok() || c.ID == ""):
		return c, fmt.Errorf("%w: %w", errNoOAuth, &transport.Failure{
			Reason: fmt.Sprintf("%s answered %v", endpoint, answer),
			Hint:   "If the server takes a key or a token of its own, pass that with -H 'Authorization: Bearer TOKEN'.",
		})
	case !answer.ok():
		return c, &transport.Failure{Reason: fmt.Sprintf("%s refused to register a client: %v", endpoint, answer), Hint: adviceOnClients}
	case c.ID == "":
		return c, errors.New(endpoint + " answered with no client_id")
	case c.Secret == "":
		c.Method = methodNone
	case c.Method != methodNone && c.Method != methodBasic && c.Method != methodPost:
		c.Method = p.secretMethod()
	}
	if expiry, _ := answer.object.Get("client_secret_expires_at").Int(); expiry > 0 && expiry < 1<<35 {
		c.Expiry = time.Unix(expiry, 0)
	}
	f.saveRegistration(p.Issuer, c)
	return c, nil
}
