package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// binding leads from a server's URL to its grant, so that the first request can carry a token.
type binding struct {
	grantKey
	ClientID string `json:"clientId"`
	// Workarounds are those that the sign-in used. Claimed is the issuer that mismatched metadata named.
	Workarounds Workarounds `json:"workarounds,omitzero"`
	Claimed     string      `json:"claimed,omitempty"`
}

// recordName hashes its key, since a URL may be long or hold a secret.
func recordName(kind string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\n")))
	return fmt.Sprintf("%s-%x", kind, sum[:16])
}

func (k grantKey) name() string             { return recordName("token", k.Issuer, k.Resource) }
func registrationName(issuer string) string { return recordName("client", issuer) }

func (a *Authorizer) bindingName() string {
	origin, path := split(a.server)
	return recordName("server", origin, path, a.server.RawQuery)
}

// load reports whether there is a record. One that cannot be read is warned of, and counts as absent.
func (f *flow) load(name string, record any) bool {
	found, err := f.options.Store.get(name, record)
	if err != nil {
		f.warn("stored credentials are not used: %v", err)
	}
	return found && err == nil
}

func (f *flow) binding() (b binding) {
	if !f.load(f.bindingName(), &b) || !identifies(b.Resource, f.server) {
		return binding{}
	}
	return b
}

// storedBinding is binding outside a flow. A record that cannot be read is warned of by each connection.
func (a *Authorizer) storedBinding() (b binding) {
	_, _ = a.options.Store.get(a.bindingName(), &b)
	return b
}

// bind leads the server's URL to a grant. A fault is remembered as tolerated only if the issuer has it.
func (f *flow) bind(g *heldGrant, p discovery) {
	b := binding{grantKey: g.grantKey, ClientID: g.Client.ID, Workarounds: Workarounds{Resource: p.allowed.Resource, Consent: p.allowed.Consent}}
	if p.mismatched {
		b.Workarounds.Tolerate, b.Claimed = []string{IssuerMismatch}, p.text("issuer")
	}
	if p.allowed.tolerates(PKCEUnlisted) && len(p.list(pkceMethods)) == 0 {
		b.Workarounds.Tolerate = append(b.Workarounds.Tolerate, PKCEUnlisted)
	}
	if flags := b.Workarounds.String(); flags != "" {
		f.pass(stepStored, "%s holds for this server until you sign out", flags)
	}
	if err := f.options.Store.putPlain(f.bindingName(), b); err != nil {
		f.warn("the sign-in is not kept: %v", err)
	}
}

// stored returns the grant that the store has, or nil.
func (f *flow) stored(key grantKey) *heldGrant {
	held := &heldGrant{stored: true}
	if key.Issuer == "" || !f.load(key.name(), &held.grant) || held.grantKey != key {
		return nil
	}
	f.learn(held.grant)
	return held
}

// save stores a grant that is not yet shared, under its lock. It returns where, or "" if it could not.
func (f *flow) save(g *heldGrant) string {
	place, err := f.options.Store.put(g.name(), g.Resource, g.grant)
	g.stored = place != ""
	if err != nil {
		f.warn("the sign-in lasts only until mcploupe ends: %v", err)
	}
	return place
}

// keep stores the grant of a new sign-in.
func (f *flow) keep(ctx context.Context, g *heldGrant, p discovery) {
	// Whatever keeps the lock from being taken will be reported by saving, if it matters.
	if unlock, err := f.options.Store.lock(ctx, g.name()); err == nil {
		defer unlock()
	}
	if place := f.save(g); place != "" {
		f.bind(g, p)
		f.pass(stepStored, "kept in %s", place)
	}
}
