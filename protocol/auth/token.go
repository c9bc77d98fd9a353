package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcploupe/protocol"
)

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
	case blamesScope(r.code, r.description):
		return adviceOnScopes
	}
	return "The request and its response are in the traffic."
}

const adviceOnScopes = "Choose other scopes with --scope."

// blamesScope reports whether an issuer's error is about the scope. Entra and Cognito also say so with invalid_request.
func blamesScope(code, description string) bool {
	return code == "invalid_scope" || code == "invalid_request" && strings.Contains(description, "scope")
}

func (r *refusal) ofClient() bool {
	return r.code == "invalid_client" || r.code == "unauthorized_client"
}

// ofGrant reports whether the issuer got past the client's proof, and refuses what was asked for.
func (r *refusal) ofGrant() bool {
	return r.code == "invalid_grant" || r.code == "unsupported_grant_type" || blamesScope(r.code, r.description) || blamesResource(r.code, r.description)
}

// final reports whether asking again later would get the same answer.
func (r *refusal) final() bool {
	return r.code != "temporarily_unavailable" && r.code != "server_error" &&
		(r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized || r.code != "" && r.status < http.StatusRequestTimeout)
}

// mayLackProof reports whether the issuer may have looked for the client's secret elsewhere than we put it.
// One that validates its form first misses a field, and says so with any of several codes and statuses.
func (r *refusal) mayLackProof() bool {
	return !r.ofGrant() && (r.final() || r.status == http.StatusForbidden || r.status == http.StatusUnprocessableEntity)
}

// requestToken is fetchToken as a step of a sign-in.
func (f *flow) requestToken(ctx context.Context, step string, g grant, form url.Values) (*heldGrant, error) {
	issued, err := f.fetchToken(ctx, g, form)
	if refused, ok := errors.AsType[*refusal](err); ok && blamesResource(refused.code, refused.description) {
		err = f.resourceRefused(g, refused.Error())
	}
	if err != nil {
		return nil, f.fail(step, err)
	}
	f.pass(step, "issued by %s", issued.describe())
	return issued, nil
}

// fetchToken returns the grant with the tokens that a form gets. If the client's secret is
// refused, it is tried once in the other place, and the grant keeps to the one that works.
func (f *flow) fetchToken(ctx context.Context, g grant, form url.Values) (*heldGrant, error) {
	issued, err := f.postForToken(ctx, g, form)
	refused, ok := errors.AsType[*refusal](err)
	if !ok || !refused.mayLackProof() || g.Client.Method == methodKey || f.secretOf(g.Client) == "" {
		return issued, err
	}
	expected := g.Client.Method
	g.Client.Method = methodPost
	if expected == methodPost {
		g.Client.Method = methodBasic
	}
	issued, again := f.postForToken(ctx, g, form)
	if again == nil {
		f.deviates("the token endpoint refused %s (%s), though it should take that; it takes %s",
			expected, describeRefusal(refused.status, refused.code, ""), g.Client.Method)
		f.correctRegistration(g.Issuer, g.Client)
		return issued, nil
	}
	// The first try may have used a code up, and an outage says nothing about the client.
	if second, ok := errors.AsType[*refusal](again); !ok || second.status >= http.StatusInternalServerError ||
		second.ofGrant() && (second.code != "invalid_grant" || !form.Has("code")) {
		return nil, again
	}
	return nil, err
}

// postAsClient posts a form to one of a grant's endpoints, with the client's proof.
func (f *flow) postAsClient(ctx context.Context, g grant, endpoint string, fields url.Values) (reply, error) {
	form, err := f.proof(g)
	if err != nil {
		return reply{}, err
	}
	maps.Copy(form, fields)
	head := http.Request{Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	if g.Client.Method == methodBasic {
		head.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(f.secretOf(g.Client)))
	} else {
		form.Set("client_id", g.Client.ID)
	}
	within := *f
	// The endpoints may be called before the server itself, so its zone is the one that the grant has.
	within.guard = &guard{base: f.guard.base, reach: g.Reach, trusted: g.Trusted}
	return exchange(ctx, within.client(), http.MethodPost, endpoint, head.Header, form.Encode())
}

func (f *flow) postForToken(ctx context.Context, g grant, form url.Values) (*heldGrant, error) {
	if resource := g.resourceParameter(); resource != "" {
		form.Set("resource", resource)
	}
	answer, err := f.postAsClient(ctx, g, g.TokenURL, form)
	if err != nil {
		return nil, fmt.Errorf("no token from %s: %w", g.TokenURL, err)
	}
	document := answer.object
	if document == nil {
		document = formAsObject(answer.body)
	}
	if code := document.Get("error"); !answer.ok() || code.Exists() && !document.Get("access_token").Exists() {
		return nil, &refusal{answer.status, code.Display(), document.Get("error_description").Text()}
	}
	if document == nil {
		return nil, fmt.Errorf("no token from %s: the reply is %v", g.TokenURL, answer)
	}
	if answer.object == nil {
		f.deviates("the token reply is a form, not JSON; strict clients refuse that")
	}
	return f.readTokens(g, f.retyped("the token reply", document))
}

// formAsObject reads a token reply or error that is form-encoded. It returns nil for any other body.
func formAsObject(body []byte) protocol.JSON {
	form, _ := url.ParseQuery(strings.TrimSpace(string(body)))
	if !form.Has("access_token") && !form.Has("error") {
		return nil
	}
	var members []protocol.Member
	for _, name := range slices.Sorted(maps.Keys(form)) {
		value := protocol.String(form.Get(name))
		if typeOfMember(name) == aNumber {
			value = aNumber.convert(value)
		}
		members = append(members, protocol.M(name, value))
	}
	return protocol.Object(members...)
}

// readTokens returns the grant with the tokens of a reply.
func (f *flow) readTokens(g grant, tokens protocol.JSON) (*heldGrant, error) {
	g.AccessToken, g.RefreshToken = tokens.Get("access_token").Text(), cmp.Or(tokens.Get("refresh_token").Text(), g.RefreshToken)
	f.learn(g)
	switch kind := tokens.Get("token_type").Text(); {
	case g.AccessToken == "":
		return nil, fmt.Errorf("no token from %s: the reply has no access_token", g.TokenURL)
	case !httpguts.ValidHeaderFieldValue(g.AccessToken):
		return nil, errors.New("the access token holds characters that no header can carry")
	case strings.EqualFold(kind, "DPoP"):
		return nil, errors.New("the token is a DPoP token, and only Bearer tokens are supported")
	case strings.EqualFold(kind, "Bearer"):
	case kind == "":
		f.deviates("the token reply has no token_type, so Bearer is assumed; strict clients refuse that")
	default:
		f.deviates("the token_type is %.40q, but the token is sent as Bearer", kind)
	}
	g.Expiry, g.Renew = time.Time{}, time.Time{}
	if seconds, _ := tokens.Get("expires_in").Float(); seconds > 0 {
		life := time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
		g.Expiry = time.Now().Add(life).Round(0)
		g.Renew = g.Expiry.Add(-min(renewalMargin, life/4))
	}
	g.Granted = cmp.Or(tokens.Get("scope").Text(), g.Granted, strings.Join(g.Scopes, " "))
	return &heldGrant{grant: g}, nil
}

// redeemRefreshToken renews a grant. Some issuers refuse a scope here, and Entra refuses its absence,
// so one is sent only after a refusal, and from then on.
func (f *flow) redeemRefreshToken(ctx context.Context, g grant) (*heldGrant, error) {
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}}
	if g.RefreshNeedsScope {
		form.Set("scope", strings.Join(g.Scopes, " "))
	}
	renewed, err := f.fetchToken(ctx, g, form)
	refused, ok := errors.AsType[*refusal](err)
	if !ok || g.RefreshNeedsScope || len(g.Scopes) == 0 || refused.code != "invalid_request" && refused.code != "invalid_scope" {
		return renewed, err
	}
	g.RefreshNeedsScope = true
	if renewed, err = f.redeemRefreshToken(ctx, g); err == nil {
		f.deviates("the token endpoint renews a token only if the scope is sent again, which most clients leave out")
	}
	return renewed, err
}
