package auth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// renewalMargin is how long before it expires a token is renewed, if it lives for several times that.
	renewalMargin = 30 * time.Second
	// renewalGrace lets a renewal finish after its request is given up, since its reply may hold the only good refresh token.
	renewalGrace = 3 * time.Second
)

type grantKey struct {
	Issuer   string `json:"issuer"`
	Resource string `json:"resource"`
}

// grant is the tokens of a sign-in, with all that it takes to renew and revoke them.
type grant struct {
	grantKey
	Client  client `json:"client"`
	Machine bool   `json:"machine,omitzero"`
	// Scopes are those that were asked for.
	Scopes []string `json:"scopes,omitempty"`

	TokenURL      string `json:"tokenUrl"`
	RevocationURL string `json:"revocationUrl,omitempty"`
	// Reach and Trusted are those of the guard at the time of signing in.
	Reach   zone   `json:"reach"`
	Trusted string `json:"trusted,omitempty"`

	// AccessToken is empty once the sign-in has ended. The rest still tells how to sign in again.
	AccessToken  string    `json:"accessToken,omitempty"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Granted      string    `json:"granted,omitempty"`
	Renew        time.Time `json:"renew,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

// heldGrant is a grant in memory. It never changes once it is shared.
type heldGrant struct {
	grant
	// stored means that the store has it, where other processes may renew or remove it.
	stored   bool
	obtained obtained
}

// obtained is how this process came by a token, which keeps a server that refuses them all from causing a loop.
type obtained struct {
	at       time.Time
	signedIn bool
}

func (g *grant) expired() bool { return !g.Expiry.IsZero() && time.Now().After(g.Expiry) }

func (g *grant) due() bool {
	renewable := g.RefreshToken != "" || g.Machine
	return g.AccessToken != "" && (g.expired() || renewable && !g.Renew.IsZero() && time.Now().After(g.Renew))
}

func (g *grant) describe() string {
	text := g.Issuer
	if g.Granted != "" {
		text += ", scope " + g.Granted
	}
	if !g.Expiry.IsZero() {
		text += ", until " + g.Expiry.Local().Format(time.DateTime)
	}
	if g.RefreshToken != "" {
		text += ", renewable"
	}
	return text
}

func (g *grant) machineForm() url.Values {
	form := url.Values{"grant_type": {"client_credentials"}}
	if len(g.Scopes) > 0 {
		form.Set("scope", strings.Join(g.Scopes, " "))
	}
	return form
}

// refusal is an error response of the token endpoint.
type refusal struct {
	status            int
	code, description string
}

func (r *refusal) Error() string {
	return "the token endpoint answered " + describeRefusal(r.status, r.code, r.description)
}

func (r *refusal) Advice() string {
	switch {
	case r.ofClient():
		return "Check the client's id, its secret or key, and the grants that it is allowed."
	case r.code == "invalid_scope":
		return "Choose other scopes with --scope."
	case r.code == "invalid_target":
		return "The authorization server does not know this server as a resource."
	}
	return "The request and its response are in the traffic."
}

func (r *refusal) ofClient() bool {
	return r.code == "invalid_client" || r.code == "unauthorized_client"
}

// final reports whether asking again later would get the same answer.
func (r *refusal) final() bool {
	return r.code != "temporarily_unavailable" && r.code != "server_error" &&
		(r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized || r.code != "" && r.status < http.StatusRequestTimeout)
}

// requestToken posts a form to the token endpoint, and returns the grant with the tokens that came.
func (f *flow) requestToken(ctx context.Context, step string, g grant, form url.Values) (*heldGrant, error) {
	proof, err := f.proof(g)
	if err != nil {
		return nil, f.fail(step, err)
	}
	maps.Copy(form, proof)
	form.Set("resource", g.Resource)
	// This is the one client in x/oauth2 that takes any grant with any parameters.
	config := clientcredentials.Config{ClientID: g.Client.ID, TokenURL: g.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if g.Client.Method == methodBasic {
		config.ClientSecret, config.AuthStyle = f.secretOf(g.Client), oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, f.clientFor(g)))
	switch refused, ok := errors.AsType[*oauth2.RetrieveError](err); {
	case ok:
		err = &refusal{refused.Response.StatusCode, refused.ErrorCode, refused.ErrorDescription}
	case err != nil:
		err = fmt.Errorf("no token from %s: %w", g.TokenURL, withoutURL(err))
	case !httpguts.ValidHeaderFieldValue(token.AccessToken):
		err = errors.New("the access token holds characters that no header can carry")
	case strings.EqualFold(token.TokenType, "DPoP"):
		err = errors.New("the token is a DPoP token, and only Bearer tokens are supported")
	}
	if err != nil {
		return nil, f.fail(step, err)
	}
	g.AccessToken, g.RefreshToken, g.Expiry, g.Renew = token.AccessToken, token.RefreshToken, token.Expiry.Round(0), time.Time{}
	if !g.Expiry.IsZero() {
		g.Renew = g.Expiry.Add(-min(renewalMargin, time.Until(g.Expiry)/4))
	}
	if granted, ok := token.Extra("scope").(string); ok && granted != "" {
		g.Granted = granted
	} else if g.Granted == "" {
		g.Granted = strings.Join(g.Scopes, " ")
	}
	f.learn(g)
	f.pass(step, "issued by %s", g.describe())
	return &heldGrant{grant: g}, nil
}

// clientFor returns the client for a grant's endpoints, which may be called before the server itself.
func (f *flow) clientFor(g grant) *http.Client {
	within := *f
	within.guard = &guard{base: f.guard.base, reach: g.Reach, trusted: g.Trusted}
	return within.client()
}

func (f *flow) learn(g grant) {
	f.journal.LearnSecret("access_token", g.AccessToken)
	f.journal.LearnSecret("refresh_token", g.RefreshToken)
	f.journal.LearnSecret("client_secret", g.Client.Secret)
}

// renew replaces a grant's token without a person, or returns errSignInAgain. A refresh
// token may be good for one use only, so processes take turns and use each other's results.
func (f *flow) renew(ctx context.Context, stale *heldGrant) (*heldGrant, error) {
	if err := f.renewals.take(ctx); err != nil {
		return nil, err
	}
	defer f.renewals.release()
	latest := stale
	if held := f.held.Load(); held != nil && held.grantKey == stale.grantKey {
		latest = held
	}
	if latest.stored {
		unlock, err := f.options.Store.lock(ctx, stale.name())
		if err != nil {
			return nil, f.fail(stepRefresh, err)
		}
		defer unlock()
		latest = f.stored(stale.grantKey)
	}
	switch {
	case latest == nil || latest.AccessToken == "" || !f.suits(latest):
		f.held.Store(nil)
		return nil, errSignInAgain
	case (latest.AccessToken != stale.AccessToken || !latest.Expiry.Equal(stale.Expiry)) && !latest.due():
		if held := f.held.Swap(latest); held == nil || held.AccessToken != latest.AccessToken {
			f.pass(stepRefresh, "another process has renewed the token of %s", latest.describe())
		}
		return latest, nil
	}
	finishing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(renewalGrace, cancel) })()
	renewed, err := f.refresh(finishing, latest.grant)
	if renewed == nil {
		return nil, err
	}
	renewed.stored = latest.stored
	if renewed.stored {
		f.save(renewed)
	}
	f.held.Store(renewed)
	return renewed, err
}

// refresh returns the grant with new tokens, or with none and errSignInAgain. It returns nil where nothing has changed.
func (f *flow) refresh(ctx context.Context, g grant) (*heldGrant, error) {
	if g.Machine && f.options.Machine {
		return f.requestToken(ctx, stepRefresh, g, g.machineForm())
	}
	if g.RefreshToken == "" {
		return nil, errSignInAgain
	}
	renewed, err := f.requestToken(ctx, stepRefresh, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
	refused, ok := errors.AsType[*refusal](err)
	// A mistyped secret is no reason to throw a good refresh token away.
	if !ok || !refused.final() || refused.ofClient() && f.options.ClientID != "" {
		return renewed, err
	}
	if refused.ofClient() {
		f.dropRegistration(g.Issuer, g.Client)
	}
	g.AccessToken, g.RefreshToken = "", ""
	return &heldGrant{grant: g}, errSignInAgain
}
