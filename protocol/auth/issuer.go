package auth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// issuerDocument is an authorization server's metadata, and where it was found.
type issuerDocument struct {
	metadata protocol.JSON
	// listed is the issuer that was asked, at address.
	listed, address string
}

// findIssuer returns the first metadata that is the issuer's own, else the first that names another issuer, else nothing.
func (f *flow) findIssuer(ctx context.Context, s *search, issuer string) (found issuerDocument, own bool) {
	parsed, err := secureURL(issuer)
	if err != nil {
		s.miss(issuer, err, true)
		return found, false
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	origin, path := split(parsed)
	for _, address := range union([]string{origin + oauth + path, origin + openID + path, origin + path + openID}) {
		document := f.fetch(ctx, s, address)
		if document.Get("token_endpoint").Exists() {
			document = f.retyped("the server metadata", document)
		}
		switch claimed := document.Get("issuer").Text(); {
		case document == nil:
		case document.Get("token_endpoint").Text() == "":
			s.miss(address, "it names no token_endpoint", claimed != "")
		case sameIssuer(claimed, issuer):
			return issuerDocument{document, issuer, address}, true
		case found.metadata == nil:
			found = issuerDocument{document, issuer, address}
		}
	}
	return found, false
}

// useIssuer completes a discovery with the issuer's own metadata.
func (f *flow) useIssuer(p discovery, found issuerDocument, s *search) discovery {
	p.metadata = found.metadata
	p.Issuer = p.text("issuer")
	if p.Issuer != found.listed {
		f.deviates("the issuer is %q in its metadata but %q elsewhere; strict clients refuse that", p.Issuer, found.listed)
	}
	f.pass(stepServer, "%s", s.found(found.address))
	return p
}

// useMismatched completes a discovery with metadata that names another issuer, if that is tolerated. Credentials go
// by the issuer that was asked, since anyone can claim a name, and would then be sent what is stored under it.
func (f *flow) useMismatched(p discovery, found issuerDocument, s *search) (discovery, error) {
	p.metadata, p.Issuer, p.mismatched = found.metadata, found.listed, true
	claimed := p.text("issuer")
	reason := fmt.Sprintf("the metadata at %s cannot be trusted: its issuer is %q, not %q", found.address, claimed, p.Issuer)
	if bound := f.binding(); !f.chosen.tolerates(IssuerMismatch) && (!p.allowed.tolerates(IssuerMismatch) || bound.Claimed != claimed) {
		needs, explanation := []string{IssuerMismatch}, "Multi-tenant Entra and some gateways do this, but so would a server that poses as another."
		switch methods := p.list(pkceMethods); {
		case f.options.Machine || slices.Contains(methods, "S256"):
		case len(methods) > 0:
			return p, &transport.Failure{Reason: reason, Hint: "Its issuer must be corrected, and it must offer PKCE with S256."}
		case !p.legacy && !p.allowed.tolerates(PKCEUnlisted):
			needs, explanation = append(needs, PKCEUnlisted), explanation+" It lists no PKCE method either. "+pkceExplanation
		}
		return p, f.obstacle(Workarounds{Tolerate: needs}, reason, explanation)
	}
	f.deviates("the metadata of %s names the issuer %q; going on, as --tolerate %s allows", p.Issuer, claimed, IssuerMismatch)
	f.pass(stepServer, "%s", s.found(found.address))
	return p, nil
}

const (
	pkceMethods     = "code_challenge_methods_supported"
	pkceExplanation = "S256 would still be sent, and Entra and Cognito do check it. An issuer that does not would honour a stolen code."
)

// checkPKCE refuses an issuer that may not check the code verifier.
func (f *flow) checkPKCE(p discovery) error {
	switch methods := p.list(pkceMethods); {
	case slices.Contains(methods, "S256"), len(methods) == 0 && p.legacy:
		return nil
	case len(methods) > 0:
		return &transport.Failure{
			Reason: "the authorization server offers PKCE with " + strings.Join(methods, ", ") + ", but not with S256",
			Hint:   `It must support S256, and list that in "` + pkceMethods + `".`,
		}
	case !p.allowed.tolerates(PKCEUnlisted):
		return f.obstacle(Workarounds{Tolerate: []string{PKCEUnlisted}},
			"the authorization server does not say that it supports PKCE: its metadata has no "+pkceMethods, pkceExplanation)
	}
	f.deviates("%s lists no PKCE method; sending S256 all the same, as --tolerate %s allows", p.Issuer, PKCEUnlisted)
	return nil
}

// checkIss applies RFC 9207 to the answer of the authorization endpoint.
func (f *flow) checkIss(ctx context.Context, p discovery, answer url.Values) error {
	const hint = "The answer may come from another authorization server, so it was not used. iss must be exactly the issuer in the metadata."
	iss := strings.Join(answer["iss"], " ")
	switch claimed := p.text("issuer"); {
	case !answer.Has("iss") && p.metadata.Get("authorization_response_iss_parameter_supported").Bool():
		return &transport.Failure{Reason: "the answer has no iss, though the metadata promises one", Hint: hint}
	case !answer.Has("iss"), iss == p.Issuer:
		return nil
	case !p.mismatched || !fitsIssuer(claimed, iss):
		return &transport.Failure{Reason: fmt.Sprintf("the answer's iss is %q, not %q", iss, cmp.Or(claimed, p.Issuer)), Hint: hint}
	case !f.ownsTokenEndpoint(ctx, iss, p.text("token_endpoint")):
		return &transport.Failure{
			Reason: fmt.Sprintf("the code comes from %s, and would go to %s, which is not that issuer's", iss, p.text("token_endpoint")),
			Hint:   "That is how a code is stolen, so no flag allows it. The server must list that issuer itself in authorization_servers.",
		}
	}
	return nil
}

// fitsIssuer reports whether iss is the claimed issuer, with one tenant in place of Entra's {tenantid}.
func fitsIssuer(claimed, iss string) bool {
	before, after, template := strings.Cut(claimed, "/{tenantid}")
	if !template {
		return iss == claimed && iss != ""
	}
	fits, _ := regexp.MatchString("^"+regexp.QuoteMeta(before)+`/[\w.-]+`+regexp.QuoteMeta(after)+"$", iss)
	return fits
}

// ownsTokenEndpoint reports whether an endpoint is at an issuer's origin, or named in the issuer's own metadata.
func (f *flow) ownsTokenEndpoint(ctx context.Context, issuer, endpoint string) bool {
	issuerURL, issuerErr := secureURL(issuer)
	endpointURL, endpointErr := secureURL(endpoint)
	if issuerErr != nil || endpointErr != nil {
		return false
	}
	if transport.OriginOf(issuerURL) == transport.OriginOf(endpointURL) {
		return true
	}
	found, own := f.findIssuer(ctx, &search{}, issuer)
	return own && found.metadata.Get("token_endpoint").Text() == endpoint
}

// sameIssuer overlooks a last slash, which is not part of the well-known URL either.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
