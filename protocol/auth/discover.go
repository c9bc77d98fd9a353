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

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// maxIssuers is how many of a resource's authorization servers are tried.
const maxIssuers = 4

// discovery is what was found: an authorization server, and the resource that it guards.
type discovery struct {
	grantKey
	// suggested is the resource's scopes_supported.
	suggested []string
	// metadata is the authorization server's document.
	metadata protocol.JSON
	// legacy means that the resource has no metadata, as under 2025-03-26, and guessed that the issuer has none either.
	legacy, guessed bool
	// mismatched means that the metadata names another issuer than Issuer, which is the one that was asked.
	mismatched bool
	// allowed are the user's workarounds, those remembered for this issuer included.
	allowed Workarounds
}

func (p discovery) text(name string) string   { return p.metadata.Get(name).Text() }
func (p discovery) list(name string) []string { return texts(p.metadata.Get(name)) }

// search is the URLs that were tried for a document, and did not have it.
type search struct {
	misses []string
	// doubtful means that a miss was for some other reason than the document's absence.
	doubtful bool
	hint     string
}

func (s *search) miss(address string, why any, doubtful bool) {
	s.misses = append(s.misses, fmt.Sprintf("%s (%v)", address, why))
	s.doubtful = s.doubtful || doubtful
}

func (s *search) String() string { return strings.Join(s.misses, ", ") }

// found describes a hit, with the misses before it.
func (s *search) found(address string) string {
	if len(s.misses) == 0 {
		return address
	}
	return address + ", after " + s.String()
}

// fetch returns the document at an address, or notes why there is none.
func (f *flow) fetch(ctx context.Context, s *search, address string) protocol.JSON {
	header := http.Header{protocol.HeaderRevision: {string(protocol.Latest)}}
	answer, err := exchange(ctx, f.client(), http.MethodGet, address, header, "")
	switch {
	case err != nil:
		s.miss(address, err, true)
		s.hint = cmp.Or(s.hint, transport.Hint(err))
	case !answer.ok() || answer.object == nil:
		s.miss(address, answer, answer.status >= 500 || answer.status == http.StatusTooManyRequests)
	default:
		return answer.object
	}
	return nil
}

func (f *flow) discover(ctx context.Context, asked challenge) (discovery, error) {
	p, issuers, err := f.findResource(ctx, asked)
	if err != nil {
		return p, f.fail(stepResource, err)
	}
	var s search
	var mismatched issuerDocument
	for _, issuer := range issuers[:min(len(issuers), maxIssuers)] {
		found, own := f.findIssuer(ctx, &s, issuer)
		if own {
			return f.useIssuer(p, found, &s), nil
		}
		if mismatched.metadata == nil {
			mismatched = found
		}
	}
	if mismatched.metadata != nil {
		if p, err = f.useMismatched(p, mismatched, &s); err != nil {
			return p, f.fail(stepServer, err)
		}
		return p, nil
	}
	if !p.legacy || s.doubtful || f.options.Issuer != "" {
		return p, f.fail(stepServer, &transport.Failure{
			Reason: "no usable metadata at " + s.String(),
			Hint:   cmp.Or(s.hint, "The authorization server must publish its metadata at one of these."),
		})
	}
	p.Issuer, p.guessed = issuers[0], true
	p.metadata = protocol.Object(
		protocol.M("authorization_endpoint", protocol.String(p.Issuer+"/authorize")),
		protocol.M("token_endpoint", protocol.String(p.Issuer+"/token")),
		protocol.M("registration_endpoint", protocol.String(p.Issuer+"/register")),
	)
	f.pass(stepServer, "none at %v; assuming /authorize, /token and /register, as 2025-03-26 does", &s)
	return p, nil
}

// findResource returns the resource and its authorization servers.
func (f *flow) findResource(ctx context.Context, asked challenge) (p discovery, issuers []string, err error) {
	origin, path := split(f.server)
	if _, err := secureURL(origin); err != nil {
		return p, nil, fmt.Errorf("%w: %w", errNoOAuth, err)
	}
	root := origin + "/.well-known/oauth-protected-resource"
	var s search
	for _, address := range union([]string{cmp.Or(asked.metadataURL, root+path), root + path, root}) {
		written := f.fetch(ctx, &s, address)
		if written == nil {
			continue
		}
		names := texts(written.Get("resource"))
		if len(names) == 0 && !written.Get("authorization_servers").Exists() {
			s.miss(address, "it names no resource", false)
			continue
		}
		document := f.retyped("the resource metadata", written)
		p.suggested = texts(document.Get("scopes_supported"))
		if issuers, err = f.chooseIssuers(texts(document.Get("authorization_servers"))); err != nil {
			return p, nil, err
		}
		issuers, p.allowed = f.recall(issuers)
		if p.Resource, err = f.chooseResource(address, names, p.allowed); err == nil {
			f.pass(stepResource, "%s", s.found(address))
		}
		return p, issuers, err
	}
	if s.doubtful || asked.metadataURL != "" {
		return p, nil, &transport.Failure{
			Reason: "no resource metadata at " + s.String(),
			Hint:   cmp.Or(s.hint, "The server must answer one of these without credentials."),
		}
	}
	issuer := cmp.Or(f.options.Issuer, origin)
	f.pass(stepResource, "none at %v; taking %s for the authorization server", &s, issuer)
	p.Resource, p.legacy = origin+path, true
	issuers, p.allowed = f.recall([]string{issuer})
	return p, issuers, nil
}

// recall adds the remembered workarounds to the chosen ones, if their issuer is listed. No other issuer is then used.
func (f *flow) recall(listed []string) ([]string, Workarounds) {
	bound := f.binding()
	at := slices.IndexFunc(listed, func(issuer string) bool { return sameIssuer(issuer, bound.Issuer) })
	if at < 0 || bound.Workarounds.Words() == nil {
		return listed, f.chosen
	}
	return listed[at : at+1], bound.Workarounds.with(f.chosen)
}

// chooseResource returns the name under which the server's tokens are kept, given those in its metadata.
// That is never another server's, whose tokens this one would then be sent.
func (f *flow) chooseResource(address string, names []string, allowed Workarounds) (string, error) {
	var closest string
	for _, name := range names {
		if identifies(name, f.server) && len(name) > len(closest) {
			closest = name
		}
	}
	origin, path := split(f.server)
	switch {
	case len(names) == 0:
		f.deviates("the resource metadata names no resource, so the server's URL is used; strict clients refuse that")
		return origin + path, nil
	case closest != "" && cmp.Or(allowed.Resource, closest) == closest:
		return closest, nil
	case closest != "":
		// A token for a resource of the user's choice is not shared with the other servers below closest.
		return origin + path, nil
	}
	reason := fmt.Sprintf("%s describes %s, which is not this server, %s", address, names[0], origin+path)
	if allowed.Resource != "" {
		f.deviates("%s; going on with --resource %s", reason, allowed.Resource)
		return origin + path, nil
	}
	explanation := "A token for that resource would go to this server, so go on only if they are one and the same."
	if strings.HasPrefix(names[0], "http") {
		explanation = "Connect by that URL, or correct the metadata: a server behind a proxy often reports its inner address. " + explanation
	}
	if !isResource(names[0]) {
		return "", f.obstacle(Workarounds{Resource: origin + path}, reason, "That is no URI, but the server's own URL can be asked for.")
	}
	return "", f.obstacle(Workarounds{Resource: names[0]}, reason, explanation)
}

func (f *flow) chooseIssuers(listed []string) ([]string, error) {
	wanted := f.options.Issuer
	switch at := slices.IndexFunc(listed, func(issuer string) bool { return sameIssuer(issuer, wanted) }); {
	case len(listed) == 0:
		return nil, errors.New("the resource metadata lists no authorization_servers")
	case wanted == "":
		return listed, nil
	case at < 0:
		return nil, fmt.Errorf("the server does not list the issuer %s, but %s", wanted, strings.Join(listed, ", "))
	default:
		return listed[at : at+1], nil
	}
}

// split returns a URL's origin in its shortest spelling, and its path without a last slash.
func split(address *url.URL) (origin, path string) {
	usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usual), strings.TrimSuffix(address.EscapedPath(), "/")
}

// identifies reports whether a resource is the server, or a path above it at the same origin.
func identifies(resource string, server *url.URL) bool {
	parsed, err := url.Parse(resource)
	if err != nil {
		return false
	}
	origin, path := split(parsed)
	serverOrigin, serverPath := split(server)
	return origin == serverOrigin && strings.HasPrefix(serverPath+"/", path+"/")
}
