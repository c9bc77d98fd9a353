package auth

import (
	"context"
	"errors"
	"net/url"
	"time"

	"mcploupe/protocol/transport"
)

// SignOut removes what is stored for the server, its client registration and workarounds included, and has the
// tokens revoked where the issuer offers that. It returns the issuer, or "" if there was no sign-in.
// journal is used only if there has been no connection.
func (a *Authorizer) SignOut(ctx context.Context, journal *transport.Journal) (issuer string, err error) {
	if latest := a.journal.Load(); latest != nil {
		journal = latest
	} else if journal == nil {
		return "", errors.New("no connection has been tried; use mcploupe logout")
	}
	f, store := a.newFlow(journal), a.options.Store
	if err := a.renewals.take(ctx); err != nil {
		return "", err
	}
	defer a.renewals.release()
	defer a.held.Store(nil)
	key, last := f.binding().grantKey, a.held.Load()
	if last != nil {
		key = last.grantKey
	}
	if key.Issuer == "" {
		return "", nil
	}
	unlock, err := store.lock(ctx, key.name())
	if err != nil {
		return "", f.fail(stepSignOut, err)
	}
	defer unlock()
	if stored := f.stored(key); stored != nil {
		last = stored
	}
	if err := errors.Join(store.remove(key.name()), store.remove(registrationName(key.Issuer))); err != nil {
		return "", f.fail(stepSignOut, err)
	}
	if err := store.remove(a.bindingName()); err != nil {
		return "", f.fail(stepSignOut, err)
	}
	if last != nil {
		if err := errors.Join(f.revoke(ctx, last.grant, "refresh_token", last.RefreshToken), f.revoke(ctx, last.grant, "access_token", last.AccessToken)); err != nil {
			f.warn("the tokens are removed here, but %s may still honour them: %v", key.Issuer, err)
		}
	}
	f.pass(stepSignOut, "removed the credentials of %s", key.Issuer)
	return key.Issuer, nil
}

func (f *flow) revoke(ctx context.Context, g grant, kind, token string) error {
	if g.RevocationURL == "" || token == "" {
		return nil
	}
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := f.postAsClient(ctx, g, g.RevocationURL, url.Values{"token": {token}, "token_type_hint": {kind}})
	if err == nil && !answer.ok() && answer.object.Get("error").Text() != "unsupported_token_type" {
		return errors.New(answer.String())
	}
	return err
}
