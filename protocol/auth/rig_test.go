package auth

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
)

// rig is one run of the program: an Authorizer on a connection, with a person who approves everything.
type rig struct {
	*Authorizer
	t      *testing.T
	conn   transport.Conn
	visits atomic.Int32

	mu      sync.Mutex
	log     strings.Builder
	secrets *secrets.Set
}

func start(t *testing.T, p *provider.Provider, dir string, changes ...func(*Options)) *rig {
	t.Helper()
	options := Options{URL: p.URL, Store: &Store{Dir: dir}}
	for _, change := range changes {
		change(&options)
	}
	authorizer, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Authorizer: authorizer, t: t, secrets: secrets.New()}
	r.SetPrompter(func(visit *Visit) {
		r.visits.Add(1)
		if err := provider.Browse(visit.URL); err != nil {
			t.Error(err)
			visit.Cancel()
		}
	})
	remote := transport.HTTP{URL: options.URL, Authorizer: authorizer, Secrets: r.secrets}
	if r.conn, err = remote.Dial(t.Context(), func(frame protocol.Frame) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if frame.Channel == protocol.Meta {
			r.log.WriteString(frame.Event().Summary() + " " + string(frame.Data) + "\n")
		}
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.conn.Close()
		if strings.Contains(r.logged(), provider.Canary) {
			t.Errorf("a credential is in the events:\n%s", r.logged())
		}
	})
	return r
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) send(method string) <-chan error {
	exchange := r.conn.NextExchange()
	meta := protocol.Object(protocol.M(protocol.MetaRevision, protocol.String(string(protocol.Latest))), protocol.M(protocol.MetaCapabilities, protocol.Object()))
	data := protocol.NewRequest(protocol.IDOf(protocol.Int(int64(exchange))), method, protocol.Object(protocol.M("_meta", meta)))
	return r.conn.Send(r.t.Context(), transport.Outgoing{Data: data, Exchange: exchange, Revision: protocol.Latest})
}

// works checks that a request is answered, and what the authorization server did for that.
func (r *rig) works(p *provider.Provider, method, events string) *rig {
	r.t.Helper()
	err := <-r.send(method)
	if got := p.Events(); err != nil || got != events {
		r.t.Fatalf("got %v after %q, want success after %q\n%s", err, got, events, r.logged())
	}
	return r
}

// fails checks that a request fails, with texts in the error or its hint.
func (r *rig) fails(method string, texts ...string) *rig {
	r.t.Helper()
	err := <-r.send(method)
	if err == nil {
		r.t.Fatalf("it succeeded\n%s", r.logged())
	}
	said := err.Error() + " " + transport.Hint(err)
	for _, text := range texts {
		if !strings.Contains(said, text) || strings.Contains(said, provider.Canary) {
			r.t.Fatalf("got %q, want %q in it and no credential", said, text)
		}
	}
	return r
}

func (r *rig) logs(texts ...string) {
	r.t.Helper()
	rest := r.logged()
	for _, text := range texts {
		var found bool
		_, rest, found = strings.Cut(rest, text)
		if !found {
			r.t.Fatalf("%q is not in its place in the log:\n%s", text, r.logged())
		}
	}
}

// at has one path answered with a document.
func at(p *provider.Provider, path string, status int, document protocol.JSON) {
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == path {
				provider.Reply(w, status, "%s", document)
			}
			return r.URL.Path == path
		}
	})
}

const (
	list, prompts = "tools/list", "prompts/list"
	firstSignIn   = "register authorization_code"
	metadataPath  = "/realms/a/.well-known/openid-configuration"
)

// sendTogether returns the errors of requests that are all under way at once.
func sendTogether(each int, rigs ...*rig) (errs []error) {
	var sent []<-chan error
	for range each {
		for _, r := range rigs {
			sent = append(sent, r.send(list))
		}
	}
	for _, result := range sent {
		if err := <-result; err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}
