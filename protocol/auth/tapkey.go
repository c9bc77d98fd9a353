package auth

import (
	"context"
	"crypto/rand"
	"fmt"

	"mcploupe/protocol/secrets"
)

// HasSignIn reports whether a token that suits the options is held or stored, and is still good or can be renewed.
func (a *Authorizer) HasSignIn() bool {
	g := a.held.Load()
	if g == nil {
		g = &heldGrant{}
		// A record that cannot be read is warned of by the connection that follows.
		_, _ = a.options.Store.get(a.storedBinding().name(), &g.grant)
	}
	return g.AccessToken != "" && a.suits(g) && (!g.expired() || g.RefreshToken != "")
}

// TapKey returns the secret that a host must show to a tap that signs in to this server. It is
// stored, so that the host's config keeps working, and outlasts signing out. anew replaces it.
func (a *Authorizer) TapKey(ctx context.Context, anew bool) (string, error) {
	origin, path := split(a.server)
	store, name := a.options.Store, recordName("tap", origin, path, a.server.RawQuery)
	unlock, err := store.lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	var key string
	if !anew {
		if _, err := store.get(name, &key); err != nil {
			return "", fmt.Errorf("cannot read the key of the tap's URL, which --new-url would replace: %w", err)
		}
	}
	if key == "" {
		key = secrets.TapKeyPrefix + rand.Text()
		if _, err := store.put(name, origin, key); err != nil {
			return "", fmt.Errorf("cannot keep the key of the tap's URL: %w", err)
		}
	}
	return key, nil
}
