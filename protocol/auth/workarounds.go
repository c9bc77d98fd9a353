package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol/transport"
)

// The faults of a provider that a user can choose to tolerate.
const (
	// PKCEUnlisted is metadata that names no PKCE method. S256 is used all the same.
	PKCEUnlisted = "pkce-unlisted"
	// IssuerMismatch is metadata that names another issuer than the one that was asked for it.
	IssuerMismatch = "issuer-mismatch"
)

// Faults returns all that can be tolerated.
func Faults() []string { return []string{PKCEUnlisted, IssuerMismatch} }

// NoResource, as a Resource, leaves that parameter out.
const NoResource = "none"

// Workarounds are a user's choices for a provider that the specification's way does not suit.
// Those that a stored sign-in used are remembered for its server, while that names the same issuer.
type Workarounds struct {
	// Tolerate holds some of the Faults.
	Tolerate []string `json:"tolerate,omitempty"`
	// Resource replaces the resource that tokens are asked for.
	Resource string `json:"resource,omitempty"`
	// Consent sends prompt=consent, without which an OpenID provider may issue no refresh token.
	Consent bool `json:"consent,omitzero"`
}

// Words returns the flags that make these choices.
func (w Workarounds) Words() (words []string) {
	for _, fault := range w.Tolerate {
		words = append(words, "--tolerate", fault)
	}
	if w.Resource != "" {
		words = append(words, "--resource", w.Resource)
	}
	if w.Consent {
		words = append(words, "--consent")
	}
	return words
}

func (w Workarounds) String() string {
	words := w.Words()
	for i, word := range words {
		words[i] = text.ShellQuote(word)
	}
	return strings.Join(words, " ")
}

func (w Workarounds) tolerates(fault string) bool { return slices.Contains(w.Tolerate, fault) }

func (w Workarounds) with(later Workarounds) Workarounds {
	return Workarounds{Tolerate: union(w.Tolerate, later.Tolerate), Resource: cmp.Or(later.Resource, w.Resource), Consent: w.Consent || later.Consent}
}

func (w Workarounds) check() error {
	for _, fault := range w.Tolerate {
		if !slices.Contains(Faults(), fault) {
			return fmt.Errorf("--tolerate %q is not known: use one of %s", fault, strings.Join(Faults(), ", "))
		}
	}
	if w.Resource != "" && w.Resource != NoResource && !isResource(w.Resource) {
		return errors.New("--resource takes none, or a URI with a scheme and no fragment, such as api://orders")
	}
	return nil
}

// isResource reports whether a name is a URI as RFC 8707 asks, or a GUID, by which Entra also knows an application.
func isResource(name string) bool {
	parsed, err := url.Parse(name)
	isGUID := len(name) == 36 && strings.Trim(strings.ToLower(name), "0123456789abcdef-") == ""
	return err == nil && (parsed.IsAbs() || isGUID) && !strings.ContainsAny(name, "# ")
}

// Obstacle is the error of a sign-in that could go on with some Workarounds. Its texts are untrusted.
type Obstacle struct {
	Reason string
	// Explanation says, in whole sentences, what going on would mean.
	Explanation string
	Needs       Workarounds
	// command signs in with all the workarounds, these included.
	command string
}

func (o *Obstacle) Error() string { return o.Reason }

// Advice returns the hint.
func (o *Obstacle) Advice() string { return o.Explanation + " To go on: " + o.command }

func (f *flow) obstacle(needs Workarounds, reason, explanation string) *Obstacle {
	return &Obstacle{Reason: reason, Explanation: explanation, Needs: needs, command: f.loginCommand(needs)}
}

func (f *flow) loginCommand(more Workarounds) string {
	return strings.TrimSpace(cmp.Or(f.options.Login, "mcploupe login") + " " + f.chosen.with(more).String())
}

// Remembered returns the workarounds that are stored for the server.
func (a *Authorizer) Remembered() Workarounds { return a.storedBinding().Workarounds }

// Chooser asks a person whether to go on past an Obstacle. It must return soon after ctx ends.
type Chooser func(context.Context, *Obstacle) bool

// SetChooser names who is offered workarounds. With none, an Obstacle ends the sign-in.
func (a *Authorizer) SetChooser(chooser Chooser) { a.chooser.Store(&chooser) }

// offer returns the workarounds that a person has accepted for an error, if any.
func (f *flow) offer(ctx context.Context, err error) (Workarounds, bool) {
	obstacle, ok := errors.AsType[*Obstacle](err)
	choose := f.chooser.Load()
	if !ok || choose == nil {
		return Workarounds{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	shown := *obstacle
	shown.Reason = f.journal.Redact(shown.Reason)
	return obstacle.Needs, (*choose)(ctx, &shown)
}

// blamesResource reports whether an issuer's error is about the resource parameter. Entra and
// Cognito also say so with invalid_request, and only the description tells.
func blamesResource(code, description string) bool {
	return code == "invalid_target" || code == "invalid_resource" || code == "invalid_request" &&
		regexp.MustCompile(`(?i)\bresource\W+(request )?(parameter|indicator|binding)|parameter\W+resource\b`).MatchString(description)
}

// resourceRefused is the error for an issuer that does not take a grant's resource parameter.
func (f *flow) resourceRefused(g grant, reason string) error {
	const byName = "If the authorization server knows this server by another name, give that with --resource URI."
	if g.resourceParameter() == "" {
		return &transport.Failure{Reason: reason, Hint: "No resource was sent, and one is wanted. Give it with --resource URI; the server's own is " + g.Resource + "."}
	}
	return f.obstacle(Workarounds{Resource: NoResource}, reason, "The resource "+g.resourceParameter()+" is refused. "+byName+
		" With none, the scope alone decides where the token is good, so check that it is this server's.")
}
