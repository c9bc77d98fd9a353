//go:build interop && unix

package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

// browse follows a page's redirects with its cookies, and returns the last page.
func browse(t *testing.T, address string) string {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must(t, err)
	response, err := (&http.Client{Jar: jar}).Get(address)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s answered %s: %s %v", address, response.Status, page, err)
	}
	return string(page)
}

func TestInteropOIDCProviderSignsInRenewsAndIsTapped(t *testing.T) {
	origin, u := peers.OIDC(t), newUser(t)
	server, opened := origin+"/mcp", withBrowser(t, u)
	logIn := func(flags ...string) outcome {
		login := u.Start(append([]string{"login", server}, flags...)...)
		browse(t, opened())
		return login.Wait().Exits(0).Says("Signed in at " + origin + "/oidc")
	}
	logIn().Says("no refresh token", "--consent")
	if login := logIn("--consent").Says("renewable"); strings.Contains(login.Stderr, "warning") {
		t.Errorf("a sound provider drew a warning:\n%s", login)
	}
	browse(t, origin+"/expire")
	u.Run("call", "echo", "--arg", "message=renewed", server).Exits(0).Prints("renewed")

	// The host is the official client, with no means of signing in.
	tapped := startSigningTap(u, func() {}, server)
	for range 2 {
		browse(t, origin+"/expire")
		host := peers.TypeScriptHost(t, "echo", "http", tapped.URL)
		if output, err := exec.CommandContext(t.Context(), host[0], host[1:]...).CombinedOutput(); err != nil || !strings.Contains(string(output), "héllo") {
			t.Fatalf("the host ended with %v:\n%s\n%s", err, output, tapped.Stderr)
		}
	}
	tapped.stop()
	u.Run("log").Exits(0).Prints("tools/call", "refresh: issued by")

	// The tap has rotated the refresh token, and stored the new one.
	browse(t, origin+"/expire")
	u.Run("list", "tools", server).Exits(0)
	u.Run("logout", server).Exits(0).Says("Signed out")
	u.Env = append(u.Env, "JOB=CANARY job&secret")
	u.Run("list", "tools", server, "--client-credentials", "--client-id", "job", "--client-secret-env", "JOB").Exits(0)
	const want = "authorization_code authorization_code refresh_token refresh_token refresh_token refresh_token client_credentials"
	if got := browse(t, origin+"/grants"); got != want {
		t.Errorf("the provider granted %q", got)
	}
}
