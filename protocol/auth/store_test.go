package auth

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zalando/go-keyring"

	"mcploupe/internal/e2e/provider"
)

// smallKeyring has the size limit of Windows. hold, if set, keeps it from answering.
type smallKeyring struct {
	entries map[string]string
	hold    chan struct{}
}

func (k *smallKeyring) Get(_, account string) (string, error) {
	if secret, found := k.entries[account]; found {
		return secret, nil
	}
	return "", keyring.ErrNotFound
}

func (k *smallKeyring) Set(_, account, secret string) error {
	if k.hold != nil {
		<-k.hold
	}
	if len(secret) > 2560 || k.entries == nil {
		return errors.New("refused")
	}
	k.entries[account] = secret
	return nil
}

func (k *smallKeyring) Delete(_, account string) error {
	delete(k.entries, account)
	return nil
}

func TestLongTokensGoToTheKeyringAndNotTheFile(t *testing.T) {
	ring := &smallKeyring{entries: map[string]string{}}
	store := &Store{Dir: t.TempDir(), Keyring: ring}
	for _, token := range []string{strings.Repeat("é-token", 2000), "short-token"} {
		var got grant
		place, err := store.put("a", "", grant{AccessToken: token})
		file, _ := os.ReadFile(store.path("a"))
		if _, readErr := store.get("a", &got); errors.Join(err, readErr) != nil || got.AccessToken != token || strings.Contains(string(file), "-token") {
			t.Fatalf("%v, %v, in %s: %s", err, readErr, place, file)
		}
	}
	if len(ring.entries) != 1 || store.remove("a") != nil || len(ring.entries) != 0 {
		t.Errorf("%d entries are left", len(ring.entries))
	}
}

func TestAKeyringThatNeverAnswersIsWaitedForOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ring := &smallKeyring{hold: make(chan struct{})}
		defer close(ring.hold)
		store, began := &Store{Dir: filepath.Join(t.TempDir(), "new"), Keyring: ring}, time.Now()
		for range 2 {
			if place, err := store.put("a", "", grant{AccessToken: "kept"}); err != nil || !strings.Contains(place, "did not answer") {
				t.Fatal(place, err)
			}
		}
		var got grant
		if _, err := store.get("a", &got); err != nil || got.AccessToken != "kept" || time.Since(began) != keyringPatience {
			t.Errorf("%v after %v", err, time.Since(began))
		}
		if info, _ := os.Stat(store.path("a")); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file's mode is %v", info.Mode())
		}
	})
}

func TestADamagedRecordIsReplacedAndANewerOneIsLeft(t *testing.T) {
	for content, replaced := range map[string]bool{`{"version":1,"rec`: true, `{"version":2}`: false} {
		p, dir := provider.Start(t, provider.Behaviour{}), t.TempDir()
		store := &Store{Dir: dir}
		path := store.path(start(t, p, dir).works(p, list, firstSignIn).held.Load().name())
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		r := start(t, p, dir).works(p, list, "authorization_code")
		p.Expire()
		r.works(p, list, "refresh_token").logs("stored credentials are not used: " + path)
		if now, _ := os.ReadFile(path); replaced == (string(now) == content) {
			t.Errorf("%s became %s", content, now)
		}
	}
}

func TestAReleasedSignInIsRead(t *testing.T) {
	store := &Store{Dir: t.TempDir()}
	if err := os.CopyFS(store.Dir, os.DirFS("testdata/release-0.1.0")); err != nil {
		t.Fatal(err)
	}
	authorizer, err := New(Options{URL: "http://127.0.0.1:43945/team/mcp", Store: store})
	if err != nil {
		t.Fatal(err)
	}
	var (
		bound      binding
		held       grant
		registered client
	)
	_, bindingErr := store.get(authorizer.bindingName(), &bound)
	_, grantErr := store.get(bound.name(), &held)
	_, clientErr := store.get(registrationName(bound.Issuer), &registered)
	if err := errors.Join(bindingErr, grantErr, clientErr); err != nil ||
		held.AccessToken != "CANARY-access-0003" || held.RefreshToken != "CANARY-refresh-0004" || registered.Secret != "CANARY-secret-0001" {
		t.Errorf("got %+v and %+v, %v", held, registered, err)
	}
}
