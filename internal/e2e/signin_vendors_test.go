package e2e

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"mcploupe/internal/e2e/provider"
	"mcploupe/protocol"
)

// refusedAtPage runs a login that the sign-in page refuses, and returns the arguments of the command that it advises.
func refusedAtPage(t *testing.T, u *user, reason string, args ...string) []string {
	login := u.Start(args...)
	address := regexp.MustCompile(`http\S+/authorize\S+`).FindString(login.Stderr.WaitFor("paste that page's address"))
	_, err := io.WriteString(login.Stdin, approved(t, address)+"\n")
	must(t, err)
	return advised(login.Wait().Exits(3).Says(reason))
}

func advised(refused outcome) []string {
	_, command, _ := strings.Cut(refused.Says("To go on: mcploupe login ").Stderr, "To go on: mcploupe ")
	return strings.Fields(command)
}

func TestFollowingTheAdviceSignsInAtEntra(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Entra(t)
	next := advised(u.Run("login", p.URL, "--client-id", provider.VendorClient, "--no-browser").Exits(3))
	next = refusedAtPage(t, u, "AADSTS9010010", next...)
	login := logInByPaste(t, u, next[1:]...).Says("warning: the metadata of", "lists no PKCE method", "renewable", "keeps --tolerate issuer-mismatch")
	p.Expire()
	renewed := u.Run("list", "tools", p.URL).Exits(0).Prints("get_order").Says("warning: the token endpoint renews")
	u.Run("logout", p.URL).Exits(0)
	u.Run("list", "tools", p.URL).Exits(3).Says("--tolerate issuer-mismatch")
	holdsNoCredential(t, u, login.String(), renewed.String())
}

func TestFollowingTheAdviceSignsInAtCognito(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Cognito(t)
	u.Env = append(u.Env, "DESK="+provider.VendorSecret)
	next := advised(u.Run("list", "tools", p.URL, "--client-id", provider.VendorClient, "--client-secret-env", "DESK", "--no-browser").Exits(3))
	next = refusedAtPage(t, u, "resource-binding", next...)
	login := logInByPaste(t, u, next[1:]...).Says("warning: the challenge is in x-amzn-remapped-www-authenticate")
	p.Expire()
	holdsNoCredential(t, u, login.String(), u.Run("list", "tools", p.URL).Exits(0).Prints("get_order").String())
}

func TestWorkaroundsThatMakeNoSenseAreBadUsage(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Start(t, provider.Behaviour{})
	u.Run("login", p.URL, "--tolerate", "anything").Exits(2).Says("pkce-unlisted, issuer-mismatch")
	u.Run("login", p.URL, "--resource", "orders").Exits(2).Says("--resource takes none")
	u.Run(on(u.Demo(), "list", "tools", "--resource", "none")...).Exits(2).Says("is for a URL")
}

func TestTheInspectorOffersEachWorkaroundAndShowsTheWarnings(t *testing.T) {
	t.Parallel()
	u, p := newUser(t), provider.Entra(t)
	p.Change(func(b *provider.Behaviour) {
		b.Rewrite[provider.Tokens] = func(tokens protocol.JSON) protocol.JSON { return tokens.With("expires_in", protocol.String("3599")) }
	})
	opened := withBrowser(t, u)
	s := u.OpenSized(80, 24, p.URL, "--client-id", provider.VendorClient).WaitFor("The sign-in has stopped", "issuer-mismatch").Press("esc")
	s.WaitGone("The sign-in has stopped").WaitFor("server metadata failed").Press("R").WaitFor("The sign-in has stopped").Press("ctrl+s")
	s.WaitFor("wants you to sign in").Press("enter")
	must(t, provider.Browse(opened()))
	s.WaitFor("The sign-in has stopped", "AADSTS9010010").Press("tab", "enter").WaitFor("wants you to sign in").Press("enter")
	must(t, provider.Browse(opened()))
	s.WaitFor("get_order").Resize(200, 90).Press("7").WaitFor("Signed in at", "lists no PKCE method", "expires_in is a string").Press("q").WaitExit()
	p.EndSignIns()
	logInByPaste(t, u, p.URL).Says("resource none")
}
