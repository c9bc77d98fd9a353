// Package provider is an OAuth authorization server for tests, with the demo server behind it.
// Both are on loopback, at origins of their own. Every credential that it makes starts with Canary.
package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcploupe/internal/demo"
	"mcploupe/protocol"
)

// Canary marks what must never be shown or recorded.
const Canary = "CANARY"

// Behaviour is how a Provider acts. The zero value is a strict and ordinary one.
type Behaviour struct {
	// Lifetime is the expires_in of tokens, an hour if it is zero. Only the client goes by it: see Expire.
	Lifetime  int64
	NoRefresh bool
	// Needs is the scope that a method takes, besides "read".
	Needs map[string]string
	// Withheld is a scope that is never granted.
	Withheld string
	// Open lets requests with no token through, and RefuseAll lets none through.
	Open, RefuseAll bool
	// Answer may change the parameters of the redirect back to the client.
	Answer func(url.Values)
	// AnyResource takes requests for any resource, or none.
	AnyResource bool
	// SecretInBody reads a client's secret from the body alone, though the metadata lists Basic.
	SecretInBody bool
	// ChallengeHeader takes the place of WWW-Authenticate.
	ChallengeHeader string
	// Rewrite changes documents on their way out.
	Rewrite map[Document]func(protocol.JSON) protocol.JSON
	// Refuse may give an error for a request to the authorization or token endpoint.
	Refuse func(url.Values) (code, description string)
	// Intercept gets each request to either origin first, and reports whether it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// Document is a kind of reply.
type Document int

// The documents that a Behaviour can rewrite.
const (
	ResourceMetadata Document = iota
	ServerMetadata
	Registration
	Tokens
)

// Client is a registered client. With no RedirectURI, any will do.
type Client struct {
	Secret, RedirectURI string
	// Verify, if set, must accept the client's assertion.
	Verify func(assertion string) bool
}

// Provider keeps its metadata where only a client that follows the challenge, and then tries each well-known URL, finds it.
type Provider struct {
	// URL is the MCP endpoint.
	URL, Issuer string

	mu        sync.Mutex
	behaviour Behaviour
	clients   map[string]Client
	// codes, access and refresh hold the request that each good credential came from.
	codes, access, refresh map[string]url.Values
	serial                 int
	events                 []string
}

// Start runs a provider until the test ends.
func Start(t testing.TB, behaviour Behaviour) *Provider {
	p := &Provider{behaviour: behaviour, clients: map[string]Client{}}
	p.codes, p.access, p.refresh = map[string]url.Values{}, map[string]url.Values{}, map[string]url.Values{}
	issuer, resource := http.NewServeMux(), http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /realms/a/.well-known/openid-configuration": p.describe,
		"POST /register": p.register, "GET /authorize": p.authorize, "POST /token": p.token, "POST /revoke": p.revoke,
	} {
		issuer.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm()
			p.mu.Lock()
			defer p.mu.Unlock()
			handle(w, r)
		})
	}
	resource.HandleFunc("GET /team/prm", func(w http.ResponseWriter, _ *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.send(w, http.StatusOK, ResourceMetadata, fmt.Appendf(nil, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read"]}`, p.URL, p.Issuer))
	})
	server := demo.Handler(demo.Options{})
	resource.HandleFunc("/team/mcp", func(w http.ResponseWriter, r *http.Request) {
		if p.admit(w, r) {
			r.URL.Path = "/mcp"
			server.ServeHTTP(w, r)
		}
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Issuer, p.URL = p.serve(t, issuer)+"/realms/a", p.serve(t, resource)+"/team/mcp"
	return p
}

func (p *Provider) serve(t testing.TB, mux *http.ServeMux) string {
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var intercept func(http.ResponseWriter, *http.Request) bool
		p.Change(func(b *Behaviour) { intercept = b.Intercept })
		if intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Reply writes a JSON response.
func Reply(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, args...)
}

func (p *Provider) send(w http.ResponseWriter, status int, kind Document, document protocol.JSON) {
	if rewrite := p.behaviour.Rewrite[kind]; rewrite != nil {
		document = rewrite(document)
	}
	Reply(w, status, "%s", document)
}

// Change alters the behaviour from now on.
func (p *Provider) Change(change func(*Behaviour)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.behaviour)
}

// Register adds a client beforehand.
func (p *Provider) Register(id string, client Client) {
	p.Change(func(*Behaviour) { p.clients[id] = client })
}

// Expire ends every access token.
func (p *Provider) Expire() { p.Change(func(*Behaviour) { clear(p.access) }) }

// EndSignIns ends every token.
func (p *Provider) EndSignIns() {
	p.Expire()
	p.Change(func(*Behaviour) { clear(p.refresh) })
}

// ForgetClients drops every registration.
func (p *Provider) ForgetClients() { p.Change(func(*Behaviour) { clear(p.clients) }) }

// Events returns what the authorization server has done since the last call, with spaces between:
// "register", each grant type that it honoured, each error of the token endpoint, and "revoke".
func (p *Provider) Events() (events string) {
	p.Change(func(*Behaviour) { events, p.events = strings.Join(p.events, " "), nil })
	return events
}

func (p *Provider) mint(kind string) string {
	p.serial++
	return fmt.Sprintf("%s-%s-%04d", Canary, kind, p.serial)
}

// admit guards the MCP endpoint. Like careless servers, it quotes the token that it refuses.
func (p *Provider) admit(w http.ResponseWriter, r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	challenge := fmt.Sprintf(`Bearer resource_metadata="http://%s/team/prm"`, r.Host)
	header := cmp.Or(p.behaviour.ChallengeHeader, "WWW-Authenticate")
	needed := cmp.Or(p.behaviour.Needs[r.Header.Get(protocol.HeaderMethod)], "read")
	switch grant := p.access[token]; {
	case token == "" && p.behaviour.Open:
		return true
	case grant == nil || p.behaviour.RefuseAll:
		if token != "" {
			challenge += fmt.Sprintf(`, error="invalid_token", error_description="%s is no good"`, token)
		}
		w.Header().Set(header, challenge)
		http.Error(w, "refused "+token, http.StatusUnauthorized)
	case !slices.Contains(strings.Fields(grant.Get("scope")), needed) || needed == p.behaviour.Withheld:
		w.Header().Set(header, challenge+fmt.Sprintf(`, error="insufficient_scope", scope=%q`, needed))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}
