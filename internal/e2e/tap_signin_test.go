//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol/secrets"
)

// startSigningTap starts a tap that signs in, calls meanwhile, and then waits for its URL.
func startSigningTap(u *user, meanwhile func(), args ...string) proxyTap {
	p := u.Start(append([]string{"tap", "--listen", "0", "--sign-in"}, args...)...)
	meanwhile()
	var found []string
	eventually(u.t, "the tap's URL", func() bool {
		found = regexp.MustCompile(`Give the host (\S+)\n`).FindStringSubmatch(p.Stderr.String())
		return found != nil
	})
	return proxyTap{p, u, found[1]}
}

func (p proxyTap) key() string { return strings.Split(p.URL, "/")[3] }

func (p proxyTap) stop() outcome {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

func TestATapSignsInForItsHostAndKeepsTheSignInGoing(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{Needs: map[string]string{"prompts/list": "write"}})
	opened := withBrowser(t, u)
	tapped, host := startSigningTap(u, func() { must(t, provider.Browse(opened())) }, p.URL), newUser(t)
	host.Run("list", "tools", tapped.URL, "-H", "Authorization: Bearer stale").Exits(0).Prints("get_order")
	p.Expire()
	host.Run("list", "tools", tapped.URL, "--protocol", "2025-11-25").Exits(0).Prints("get_order")
	if events := p.Events(); events != "register authorization_code refresh_token" {
		t.Errorf("the issuer saw %q", events)
	}

	// The host gives up before the person has granted more scope.
	impatient := host.Start("list", "prompts", tapped.URL)
	address := opened()
	impatient.Signal(syscall.SIGTERM)
	impatient.Wait()
	must(t, provider.Browse(address))
	host.Run("list", "prompts", tapped.URL).Exits(0)

	p.Change(func(b *provider.Behaviour) { b.Needs["prompts/list"], b.Withheld = "write", "write" })
	host.Run("list", "prompts", tapped.URL).Exits(3).Says("502", "cannot sign in")
	ended := tapped.stop().Says("mcploupe tap: cannot sign in")
	log := u.Run("log").Exits(0).Prints("401 Unauthorized", "refresh: issued by")
	holdsNoCredential(t, u, ended.String(), log.String())
}

func TestATapThatSignsInServesOnlyUnderItsKeyWhichLastsAndIsNotRecorded(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	logInByPaste(t, u, p.URL)
	p.Change(func(b *provider.Behaviour) {
		b.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Referer() != "" {
				t.Error("the server was told the tap's URL")
			}
			switch r.URL.Path {
			case "/team/old":
				http.Redirect(w, r, "/team/mcp", http.StatusTemporaryRedirect)
			case "/team/sse":
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.WriteString(w, "event: endpoint\ndata: /messages?session=1\n\n")
			default:
				return false
			}
			return true
		}
	})
	tapped := startSigningTap(u, func() {}, p.URL, "--record", "tap.jsonl")
	key := tapped.key()
	for _, wrong := range []string{"", "/" + key[1:], "/" + key + "x", "/" + strings.ToLower(key), "/" + key + "%2F.."} {
		if status, _, _ := tapped.request(strings.Replace(tapped.URL, "/"+key, wrong, 1), "{}"); status != http.StatusNotFound {
			t.Errorf("%q in place of the key got HTTP %d", wrong, status)
		}
	}
	base := strings.TrimSuffix(tapped.URL, "mcp")
	newUser(t).Run("call", "search_orders", "--arg", "query="+tapped.URL, base+"old", "-H", "Referer: "+tapped.URL)
	host := newUser(t)
	host.Run("list", "tools", base+"old").Exits(0).Prints("get_order")
	if strings.Contains(host.Run("log", "--json").Exits(0).Stdout, key) {
		t.Error("the key is in the recording of a client of the tap")
	}
	_, stream, _ := tapped.request(base+"sse", "")
	if events, _ := io.ReadAll(stream); !strings.Contains(string(events), key+"/messages?session=1") {
		t.Errorf("the endpoint does not lead back to the tap: %s", events)
	}
	tapped.stop()
	if log := u.Run("log", "tap.jsonl", "--json").Exits(0).Prints("[secret:tap-key]"); strings.Contains(log.Stdout, key) {
		t.Error("the key is in the recording")
	}

	u.Run("logout", p.URL).Exits(0)
	logInByPaste(t, u, p.URL)
	again := startSigningTap(u, func() {}, p.URL)
	replaced := startSigningTap(u, func() {}, p.URL, "--new-url")
	if again.key() != key || replaced.key() == key {
		t.Errorf("the keys were %s, then %s, and anew %s", key, again.key(), replaced.key())
	}
	again.stop()
	replaced.stop()
	server, _ := url.Parse(p.URL)
	file := u.WriteFile("servers.json", `{"mcpServers":{"orders":{"url":"`+p.URL+`"}}}`)
	u.Run("servers", "--config", file, "--tap", "orders", "--sign-in").Exits(0).Prints(replaced.key() + server.Path).Says("--sign-in " + p.URL)
}

func TestATapThatSignsInKeepsItsURLOutOfALogThatOthersCanRead(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	logInByPaste(t, u, p.URL)
	log, err := os.Create(filepath.Join(u.Dir, "tap.log"))
	must(t, err)
	defer log.Close()
	must(t, log.Chmod(0o644))
	cmd := u.Command("tap", "--listen", "0", "--sign-in", p.URL)
	cmd.Stderr = log
	must(t, cmd.Start())
	var found [][]byte
	eventually(t, "the name of the file", func() bool {
		said, _ := os.ReadFile(log.Name())
		found = regexp.MustCompile(`the URL in (.+); it`).FindSubmatch(said)
		return found != nil
	})
	address, err := os.ReadFile(string(found[1]))
	must(t, err)
	newUser(t).Run("list", "tools", strings.TrimSpace(string(address))).Exits(0).Prints("get_order")
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait() // it ends by that signal
	said, _ := os.ReadFile(log.Name())
	if _, err := os.Stat(string(found[1])); err == nil || strings.Contains(string(said), secrets.TapKeyPrefix) {
		t.Errorf("the URL is left in its file, or is in the log:\n%s", said)
	}
}

func TestATapSignsInOnlyOnRequest(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	logInByPaste(t, u, p.URL)
	tapped := startProxyTap(u, p.URL)
	if status, _, _ := tapped.request(tapped.URL, "{}"); status != http.StatusUnauthorized {
		t.Errorf("got HTTP %d", status)
	}
	tapped.Stderr.WaitFor("with --sign-in")
	tapped.stop()
	u.Run("tap", "--listen", "0", "--resource", "none", p.URL).Exits(2).Says("need --sign-in")
	u.Run("tap", "--listen", "0", "--sign-in", "-H", "Authorization: Bearer a", p.URL).Exits(2).Says("Authorization header")
	u.Run("tap", "--sign-in", "--", "true").Exits(2).Says("goes with --listen")
}
