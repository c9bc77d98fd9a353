package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
)

// withBrowser gives the user a browser that writes down its URL, and returns what waits for the next one.
func withBrowser(t *testing.T, u *user) (opened func() string) {
	path := u.WriteFile("browser", "#!/bin/sh\nprintf %s \"$1\" > \"$0.new\" && mv \"$0.new\" \"$0.url\"\n")
	must(t, os.Chmod(path, 0o700))
	u.Env = append(u.Env, "BROWSER="+path)
	return func() string {
		var address []byte
		eventually(t, "the browser to open", func() bool {
			address, _ = os.ReadFile(path + ".url")
			return len(address) > 0
		})
		must(t, os.Remove(path+".url"))
		return string(address)
	}
}

func approved(t *testing.T, address string) string {
	back, err := provider.Approve(address)
	must(t, err)
	return back
}

// logInByPaste runs login as over SSH.
func logInByPaste(t *testing.T, u *user, args ...string) outcome {
	login := u.Start(append([]string{"login", "--no-browser"}, args...)...)
	address := regexp.MustCompile(`http\S+/authorize\S+`).FindString(login.Stderr.WaitFor("paste that page's address"))
	_, err := io.WriteString(login.Stdin, approved(t, address)+"\n")
	must(t, err)
	return login.Wait().Exits(0).Says("Signed in at")
}

// holdsNoCredential checks some output, and every file of the user's but the stored credentials.
func holdsNoCredential(t *testing.T, u *user, outputs ...string) {
	t.Helper()
	recordings := 0
	must(t, filepath.WalkDir(u.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(path)) != "credentials" {
			data, _ := os.ReadFile(path)
			outputs = append(outputs, string(data))
			recordings += strings.Count(path, ".jsonl")
		}
		return err
	}))
	for _, text := range outputs {
		if at := strings.Index(text, provider.Canary); at >= 0 {
			t.Errorf("a credential is in: %q", text[max(at-200, 0):min(at+60, len(text))])
		}
	}
	if recordings == 0 {
		t.Error("nothing was recorded")
	}
}

func TestAScriptIsToldToLogInAndThenNeedsNobody(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	list := []string{"list", "tools", "-v", p.URL}
	refused := u.Start(list...).Wait().Exits(3).Says("mcploupe login "+p.URL, "/team/prm")
	login := logInByPaste(t, u, p.URL)
	p.Expire()
	renewed := u.Run(list...).Exits(0).Prints("get_order")
	log := u.Run("log").Exits(0).Prints("401 Unauthorized", "refresh: issued by "+p.Issuer)
	logout := u.Run("logout", p.URL).Exits(0).Says("Signed out of " + p.Issuer)
	u.Run("log").Exits(0).Prints("/revoke")
	u.Run(list...).Exits(3)
	u.Run("logout", p.URL).Exits(0).Says("no sign-in")
	if events := p.Events(); events != "register authorization_code refresh_token revoke revoke" {
		t.Errorf("the issuer saw %q", events)
	}
	holdsNoCredential(t, u, refused.String(), login.String(), renewed.String(), log.String(), logout.String())
}

func TestATokenThatTheServerQuotesInAnErrorIsShownAsSentButNeitherRecordedNorPrinted(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	logInByPaste(t, u, p.URL)
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get(protocol.HeaderMethod) != "tools/list" {
				return false
			}
			body, _ := io.ReadAll(r.Body)
			nested := fmt.Sprintf(`{"seen":%q}`, r.Header.Get("Authorization"))
			provider.Reply(w, http.StatusOK, `{"jsonrpc":"2.0","id":%s,"error":{"code":1,"message":%q}}`, protocol.JSON(body).Get("id"), nested)
			return true
		}
	})
	s := u.OpenSized(200, 50, p.URL).WaitFor("seen").Press("4", "n").WaitFor("request", "seen", provider.Canary)
	s.Press("q").WaitExit()
	holdsNoCredential(t, u, u.Run("list", "tools", p.URL).Exits(1).Says("seen").String())
}

func TestLoginWithNoBrowserAndNoInputEnds(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	u.Run("login", p.URL).Exits(3).Says("no browser", "--no-browser")
	u.Run("login", "-H", "Authorization: Bearer a", p.URL).Exits(2).Says("Authorization header")
	u.Run("login", "--client-credentials", p.URL).Exits(2).Says("need a client id")
}

func TestLoginSignsInWhereOnlySomeRequestsNeedIt(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{Open: true})
	u.Run("login", p.URL).Exits(3).Says("does not ask for sign-in")
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			r.URL.Path = strings.Replace(r.URL.Path, "/.well-known/oauth-protected-resource/team/mcp", "/team/prm", 1)
			return false
		}
	})
	logInByPaste(t, u, p.URL).Says("scope read")
}

func TestAConfiguredClientAndItsScopesAreUsed(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	const secret = provider.Canary + "-configured"
	p.Register("desk", provider.Client{Secret: secret, RedirectURI: "https://app.example/back"})
	u.Env = append(u.Env, "DESK="+secret)
	file := u.WriteFile("servers.json", `{"mcpServers":{"orders":{"url":"`+p.URL+`","oauth":{
		"clientId":"desk","clientSecret":"${DESK}","scopes":["read","write"],"redirectUri":"https://app.example/back"}}}}`)
	login := logInByPaste(t, u, "orders", "--config", file).Says("scope read write")
	u.Run("list", "tools", "orders", "--config", file).Exits(0)
	holdsNoCredential(t, u, login.String())
}

func TestAServerThatIsNotSignedInToIsNotAdvisedToLogIn(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	file := u.WriteFile("opencode.json", `{"mcp":{"orders":{"type":"remote","url":"`+p.URL+`","oauth":false}}}`)
	u.Run("list", "tools", "orders", "--config", file).Exits(3).Says("OAuth is turned off")
	u.Run("login", "orders", "--config", file).Exits(2).Says(`"oauth": false`)
	u.Run("list", "tools", "-H", "Authorization: Bearer made-up-1", p.URL).Exits(3).Says("leave it out to sign in")
}

func TestClientCredentialsNeedNoLoginAndKeepNothing(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	const secret = provider.Canary + "-machine"
	p.Register("job", provider.Client{Secret: secret})
	list := []string{"list", "tools", p.URL, "--client-credentials", "--client-id", "job", "--client-secret-file"}
	good := u.Run(append(list, u.WriteFile("good", "\ufeff"+secret+"\r\n"), "--record", "out.jsonl")...).Exits(0).Prints("get_order")
	bad := u.Run(append(list, u.WriteFile("bad", secret+"x"))...).Exits(3).Says("invalid_client", "Check the client's id")
	recorded, _ := os.ReadFile(filepath.Join(u.Dir, "out.jsonl"))
	if _, err := os.Stat(filepath.Join(u.State, "credentials")); err == nil || !strings.Contains(string(recorded), "oauth-client-credentials") {
		t.Errorf("credentials were kept, or the extension was not declared:\n%s", recorded)
	}
	holdsNoCredential(t, u, good.String(), bad.String(), string(recorded))
}

func TestACommandOnATerminalSignsInOutsideItsTimeout(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	opened := withBrowser(t, u)
	if code := u.Open("list", "tools", p.URL).WaitFor("Address (not shown)").Press("ctrl+c").WaitExit(); code != 130 {
		t.Errorf("ctrl+c gave exit code %d", code)
	}
	opened()
	const timeout = 3 * time.Second
	s := u.Open("list", "tools", "--timeout", timeout.String(), p.URL)
	address := opened()
	time.Sleep(timeout) // the person is slower than the timeout
	must(t, provider.Browse(address))
	if code := s.WaitFor("get_order").WaitExit(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	holdsNoCredential(t, u, s.Output())
}

func TestAChallengeToANotificationIsMetByPasteOutsideTheTimeout(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{Open: true})
	opened := withBrowser(t, u)
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost && r.Header.Get(protocol.HeaderSession) != "" {
				p.Change(func(b *provider.Behaviour) { b.Open = false })
			}
			return false
		}
	})
	const timeout = 3 * time.Second
	s := u.Open("list", "tools", "--protocol", "2025-11-25", "--timeout", timeout.String(), p.URL)
	address := opened()
	time.Sleep(timeout) // the person is slower than the timeout
	s.WaitFor("Address (not shown)").Type(approved(t, address)).Press("enter").WaitFor("get_order").WaitExit()
	holdsNoCredential(t, u, s.Output())
}

func TestTheInspectorSignsInAndOut(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	opened := withBrowser(t, u)
	s := u.OpenSized(80, 24, p.URL).WaitFor("wants you to sign in", "Scope: read").Press("ctrl+x")
	s.WaitFor("the sign-in was cancelled").Press("i").WaitFor("wants you to sign in").Press("esc").WaitGone("wants you to sign in")
	s.Resize(160, 70).WaitFor("Waiting for you to sign in").Press("i").WaitFor("wants you to sign in").Press("enter")
	must(t, provider.Browse(opened()))
	s.WaitGone("wants you to sign in").WaitFor("Signed in at", "resource metadata", "a code came back", "state and iss")
	s.Press("4").WaitFor("tools/list").Press("7", "o").WaitFor("revokes the tokens").Press("y").WaitFor("Not signed in")

	s.Press("R").WaitFor("wants you to sign in").Press("ctrl+y")
	back := approved(t, s.WaitClipboard("/authorize"))
	s.Paste("nonsense").Press("enter").WaitFor("that has no code").Paste(back).Press("enter").WaitGone("wants you to sign in").WaitFor("Signed in at")
	s.Press("q").WaitExit()
	holdsNoCredential(t, u, s.Output())
}

func TestATokenIsRenewedOutsideTheTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	u, p := newUser(t), provider.Start(t, provider.Behaviour{Lifetime: 1})
	logInByPaste(t, u, p.URL)
	var slow sync.Once
	p.Change(func(b *provider.Behaviour) {
		b.Lifetime, b.Intercept = 0, func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/token") {
				slow.Do(func() { time.Sleep(timeout + timeout/4) })
			}
			return false
		}
	})
	time.Sleep(time.Second) // the token's life
	u.Run("list", "tools", "--timeout", timeout.String(), p.URL).Exits(0).Prints("get_order")
}

func TestACertificateFileThatCannotBeReadIsBadUsage(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{Open: true})
	for _, flag := range []string{"--ca", "--cert"} {
		u.Run("list", "tools", flag, u.WriteFile("not.pem", "text"), p.URL).Exits(2).Says("must be PEM")
	}
}
