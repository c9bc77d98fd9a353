package auth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"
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
	// Indicator is the user's choice of a resource parameter, if any.
	Indicator         string `json:"indicator,omitempty"`
	RefreshNeedsScope bool   `json:"refreshNeedsScope,omitzero"`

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

// resourceParameter returns the resource that tokens are asked for, or "" for none.
func (g *grant) resourceParameter() string {
	if g.Indicator == NoResource {
		return ""
	}
	return cmp.Or(g.Indicator, g.Resource)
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
	if g.Indicator != "" {
		text += ", resource " + g.Indicator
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
	renewed, err := f.redeemRefreshToken(ctx, g)
	if err == nil {
		f.pass(stepRefresh, "issued by %s", renewed.describe())
		return renewed, nil
	}
	err = f.fail(stepRefresh, err)
	refused, ok := errors.AsType[*refusal](err)
	// A mistyped secret is no reason to throw a good refresh token away.
	if !ok || !refused.final() || refused.ofClient() && f.options.ClientID != "" {
		return nil, err
	}
	if refused.ofClient() {
		f.dropRegistration(g.Issuer, g.Client)
	}
	g.AccessToken, g.RefreshToken = "", ""
	return &heldGrant{grant: g}, errSignInAgain
}
