package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"mcploupe/protocol/transport"
)

// errStaleClient is wrapped in the error of a stored registration that was rejected, and has been dropped.
var errStaleClient = errors.New("registering again")

// askPerson runs the authorization code grant. c has no ID if the client is ours to register.
func (f *flow) askPerson(ctx context.Context, p discovery, g grant, c client) (*heldGrant, error) {
	if err := f.guard.check(p.text("authorization_endpoint")); err != nil {
		return nil, f.fail(stepServer, fmt.Errorf("authorization_endpoint: %w", err))
	}
	if c.ID == "" {
		c = f.registration(p.Issuer, g.Scopes)
	}
	back, err := f.openCallback(c)
	if err != nil {
		return nil, f.fail(stepApproval, err)
	}
	defer back.close()
	g.Client = c
	g.Client.RedirectURI = back.uri
	reused := c.Dynamic && c.RedirectURI == back.uri && f.recognised(ctx, p, g)
	if c.ID == "" || c.Dynamic && !reused {
		if g.Client, err = f.register(ctx, p, back.uri, g.Scopes); err != nil {
			return nil, f.fail(stepClient, err)
		}
	}
	f.pass(stepClient, "%v", g.Client)

	issued, err := f.approve(ctx, p, g, back)
	if err == nil || !reused {
		return issued, err
	}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.ofClient() || errors.Is(err, errClientDenied) {
		f.dropRegistration(p.Issuer, c)
		return nil, fmt.Errorf("%w: %w", errStaleClient, err)
	}
	// A person who gives up may have been looking at a page about an unknown client.
	if errors.Is(err, ErrCancelled) || errors.Is(err, errUnanswered) || ctx.Err() != nil {
		f.dropRegistration(p.Issuer, c)
	}
	return nil, err
}

// recognised asks whether the issuer still knows a stored client. If not, it would
// tell only the browser, and leave us waiting for a redirect that never comes.
func (f *flow) recognised(ctx context.Context, p discovery, g grant) bool {
	client := f.client()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	answer, err := exchange(ctx, client, http.MethodGet, authorizationURL(p, g, rand.Text(), oauth2.GenerateVerifier()), nil, "")
	if err != nil || !slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound}, answer.status) {
		return true
	}
	f.pass(stepClient, "the issuer no longer takes %s (%v), so it is replaced", g.Client.ID, answer)
	return false
}

// authorizationURL needs an endpoint that has been checked. Our parameters replace any of the same name in it.
func authorizationURL(p discovery, g grant, state, verifier string) string {
	page, _ := url.Parse(p.text("authorization_endpoint"))
	query := page.Query()
	for name, value := range map[string]string{
		"response_type": "code", "client_id": g.Client.ID, "redirect_uri": g.Client.RedirectURI, "state": state,
		"scope": strings.Join(g.Scopes, " "), "resource": g.resourceParameter(),
		"code_challenge": oauth2.S256ChallengeFromVerifier(verifier), "code_challenge_method": "S256",
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	// Entra answers this with a demand for an administrator wherever users may not consent.
	if p.allowed.Consent {
		query.Set("prompt", "consent")
	}
	page.RawQuery = query.Encode()
	return page.String()
}

func (f *flow) approve(ctx context.Context, p discovery, g grant, back *callback) (*heldGrant, error) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	f.journal.LearnSecret("code_verifier", verifier)
	visit := &Visit{
		URL: authorizationURL(p, g, state, verifier), Issuer: p.Issuer, Scopes: g.Scopes, RedirectURI: back.uri,
		state: state, answer: make(chan url.Values, 1), done: make(chan struct{}),
	}
	back.serve(visit)
	f.pass(stepApproval, "sent to %s", visit.URL)
	answer, err := visit.wait(ctx, *f.prompter.Load())
	f.journal.LearnSecret("code", answer.Get("code"))
	if err == nil {
		err = f.checkAnswer(ctx, p, g, answer)
	}
	if err != nil {
		return nil, f.fail(stepApproval, err)
	}
	checked := "state matches"
	if answer.Has("iss") {
		checked = "state and iss match"
	}
	f.pass(stepApproval, "a code came back to %s; %s", back.uri, checked)
	issued, err := f.requestToken(ctx, stepToken, g, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.uri},
	})
	if err == nil && issued.RefreshToken == "" && slices.Contains(g.Scopes, offlineAccess) && !p.allowed.Consent {
		f.deviates("offline_access brought no refresh token; an OpenID provider may want to ask for consent first: %s", f.loginCommand(Workarounds{Consent: true}))
	}
	return issued, err
}

var errClientDenied = errors.New("the authorization server rejected the client")

// checkAnswer applies RFC 9207 first: nothing in an answer from another issuer is believed or shown.
func (f *flow) checkAnswer(ctx context.Context, p discovery, g grant, answer url.Values) error {
	if err := f.checkIss(ctx, p, answer); err != nil {
		return err
	}
	code, description := answer.Get("error"), answer.Get("error_description")
	problem := strings.TrimSuffix(code+": "+description, ": ")
	reason := "the authorization server answered " + cmp.Or(problem, "with no code")
	switch {
	case code == "invalid_client", code == "unauthorized_client":
		return fmt.Errorf("%w: %s", errClientDenied, problem)
	case blamesResource(code, description):
		return f.resourceRefused(g, reason)
	case blamesScope(code, description):
		return &transport.Failure{Reason: reason, Hint: adviceOnScopes}
	case code != "" || answer.Get("code") == "":
		return errors.New(reason)
	}
	return nil
}
