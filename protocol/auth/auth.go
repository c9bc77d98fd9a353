// Package auth signs in to HTTP servers with OAuth. Each stage is logged as a
// protocol.Step, and each exchange through the connection's journal.
package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

// MachineExtension is what a client declares when it signs in with client credentials.
var MachineExtension = protocol.RegisterExtension(protocol.Extension{ID: "io.modelcontextprotocol/oauth-client-credentials"})

// Options say who signs in to which server. Only URL is required.
type Options struct {
	URL string
	// Issuer, if set, is the only authorization server that is used, wherever it is on the network.
	Issuer string
	// ClientID names a client that was registered beforehand, which proves itself with ClientSecret or Key.
	ClientID, ClientSecret string
	Key                    *Key
	// MetadataURL is a client metadata document, used as the id where the authorization server takes those.
	MetadataURL string
	// Machine signs in as the client itself, with the client credentials grant.
	Machine bool
	// Scopes replace those that the server suggests.
	Scopes []string
	// RedirectURI is where the browser is sent back to. Without it, CallbackPort gives
	// http://localhost:PORT/callback, and without that a free port is taken.
	RedirectURI  string
	CallbackPort int
	Workarounds  Workarounds
	// Store keeps credentials between runs. Without one they last as long as the Authorizer.
	Store *Store
	// Version is mcploupe's own.
	Version string
	// Login is the command that a person can sign in with, for advice.
	Login string
}

// Authorizer is the transport.Authorizer for one server. It outlives connections.
type Authorizer struct {
	options Options
	server  *url.URL

	prompter   atomic.Pointer[Prompter]
	chooser    atomic.Pointer[Chooser]
	deviations deviations
	// journal is that of the latest connection, and zone where the server was found, once it has been.
	journal atomic.Pointer[transport.Journal]
	zone    atomic.Pointer[zone]

	held atomic.Pointer[heldGrant]
	// accepted is the latest token that the server has taken.
	accepted atomic.Pointer[string]
	// loading is held while the store is first read.
	loading sync.Mutex
	loaded  bool
	// anew withholds stored tokens until the next sign-in has ended.
	anew atomic.Bool
	// ended is how the latest challenge ended, for the requests that waited behind it.
	ended atomic.Pointer[error]

	// challenges and renewals each run one at a time. A challenge may wait on a renewal, never the reverse.
	challenges, renewals contextLock
}

// New checks the options. It reads and sends nothing.
func New(options Options) (*Authorizer, error) {
	server, err := url.Parse(strings.TrimSpace(options.URL))
	if err != nil {
		return nil, errors.New("the server's URL cannot be read")
	}
	server.User, server.Fragment, server.Host = nil, "", strings.ToLower(server.Host)
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Store == nil {
		options.Store = &Store{}
	}
	return &Authorizer{
		options: options, server: server, challenges: make(contextLock, 1), renewals: make(contextLock, 1),
		deviations: deviations{added: make(chan struct{}, 1)},
	}, nil
}

func (o Options) check() error {
	document, err := url.Parse(o.MetadataURL)
	switch {
	case o.MetadataURL != "" && (err != nil || document.Scheme != "https" || document.Host == "" || len(document.Path) < 2):
		return errors.New("a client metadata URL must be https and have a path, as in https://example.com/client.json")
	case o.ClientSecret != "" && o.Key != nil:
		return errors.New("give the client a secret or a key, not both")
	case o.ClientID == "" && (o.ClientSecret != "" || o.Key != nil && o.MetadataURL == ""):
		return errors.New("a client secret or key needs its client id")
	case o.Machine && o.ClientSecret == "" && o.Key == nil:
		return errors.New("client credentials need a client id, and its secret or key")
	}
	for name, address := range map[string]string{"redirect URI": o.RedirectURI, "issuer": o.Issuer} {
		if _, err := secureURL(address); address != "" && err != nil {
			return fmt.Errorf("the %s: %w", name, err)
		}
	}
	return o.Workarounds.check()
}

// SetPrompter names who is asked to sign in. With none, whatever needs a person fails at once.
func (a *Authorizer) SetPrompter(prompter Prompter) { a.prompter.Store(&prompter) }

// Authorize implements transport.Authorizer. It renews a token that is about to expire.
func (a *Authorizer) Authorize(ctx context.Context, request *http.Request) error {
	journal := transport.JournalFrom(ctx)
	if a.journal.Swap(journal) != journal {
		// Another process may have signed in since the last connection.
		a.reload()
	}
	if a.zone.Load() == nil {
		*request = *request.WithContext(a.locate(request, journal))
	}
	if a.anew.Load() {
		return nil
	}
	held := a.current(journal)
	if held != nil && held.due() {
		defer transport.OutsideTimeout(ctx)()
		f := a.newFlow(journal)
		renewed, err := f.renew(ctx, held)
		switch {
		case err == nil:
			held = renewed
		case errors.Is(err, errSignInAgain):
			held = nil
		case held.expired():
			return err
		}
	}
	if held != nil && held.AccessToken != "" {
		request.Header.Set("Authorization", "Bearer "+held.AccessToken)
	}
	return nil
}

// Accepted implements transport.Authorizer.
func (a *Authorizer) Accepted(request *http.Request) { a.accepted.Store(new(tokenOf(request))) }

func tokenOf(request *http.Request) string {
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
}

// current returns the grant in use, which at first is the one that was stored for the server.
func (a *Authorizer) current(journal *transport.Journal) *heldGrant {
	a.loading.Lock()
	defer a.loading.Unlock()
	if !a.loaded && a.held.Load() == nil {
		f := a.newFlow(journal)
		if stored := f.stored(f.binding().grantKey); stored != nil && a.suits(stored) && stored.AccessToken != "" {
			a.held.Store(stored)
			f.pass(stepStored, "using the token of %s", stored.describe())
		}
	}
	a.loaded = true
	return a.held.Load()
}

// reload has the next request look in the store again, if no grant is held.
func (a *Authorizer) reload() {
	a.loading.Lock()
	defer a.loading.Unlock()
	a.loaded = false
}

// suits reports whether a stored grant is for the client, scopes and resource that the options ask for.
func (a *Authorizer) suits(g *heldGrant) bool {
	o := a.options
	return (o.ClientID == "" || o.ClientID == g.Client.ID) && (o.Issuer == "" || sameIssuer(o.Issuer, g.Issuer)) &&
		(g.Machine || !o.Machine) && covers(g.Scopes, o.Scopes) &&
		(o.Workarounds.Resource == "" || o.Workarounds.Resource == cmp.Or(g.Indicator, g.Resource))
}

// Challenge implements transport.Authorizer. Requests that are refused together share one sign-in.
func (a *Authorizer) Challenge(ctx context.Context, response *http.Response) (retry bool, err error) {
	asked, ok := parseChallenge(response)
	if !ok {
		return false, nil
	}
	before, wanted := a.ended.Load(), a.anew.Load() || asked.metadataURL != ""
	if err := a.challenges.take(ctx); err != nil {
		return false, err
	}
	defer a.challenges.release()

	if ended := a.ended.Load(); ended != before && *ended != nil {
		err = *ended
	} else if held := a.held.Load(); held == nil || held.AccessToken == asked.refused || held.AccessToken == "" || a.anew.Load() {
		err = a.newFlow(transport.JournalFrom(ctx)).answerChallenge(ctx, asked)
		if outcome := err; ctx.Err() == nil {
			a.ended.Store(&outcome)
		}
	}
	if errors.Is(err, errNoOAuth) && !wanted {
		return false, nil
	}
	return err == nil, err
}

// SetAside withholds any token, so that the next connection signs in anew. Follow
// that connection with Complete. Stored tokens stay until new ones replace them.
func (a *Authorizer) SetAside() { a.anew.Store(true) }

// Complete ends what SetAside began, given how connecting went. It signs in if the
// server let us connect without asking for that.
func (a *Authorizer) Complete(ctx context.Context, connected error) error {
	defer a.anew.Store(false)
	if connected != nil || !a.anew.Load() {
		return connected
	}
	if err := a.challenges.take(ctx); err != nil {
		return err
	}
	defer a.challenges.release()
	if !a.anew.Load() {
		return nil
	}
	return a.newFlow(a.journal.Load()).answerChallenge(ctx, challenge{})
}

// Status describes the sign-in in a line, or is empty if there is none. It does no I/O.
func (a *Authorizer) Status() string {
	if held := a.held.Load(); held != nil && held.AccessToken != "" {
		return held.describe()
	}
	return ""
}

// contextLock is a lock whose wait can be given up.
type contextLock chan struct{}

func (t contextLock) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t contextLock) release() { <-t }
