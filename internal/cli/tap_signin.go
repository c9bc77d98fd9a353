package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"mcploupe/internal/atomicfile"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/session/client"
	"mcploupe/session/tap"
)

// tapSignIn holds the flags that have a tap sign in itself.
type tapSignIn struct{ wanted, newURL bool }

// check refuses the flags for signing in where the tap would ignore them.
func (t tapSignIn) check(cmd *cobra.Command, flags target.SignInFlags, listens bool) error {
	switch {
	case t.wanted && !listens:
		return usageError(cmd, "--sign-in goes with --listen and a URL")
	case !t.wanted && (t.newURL || flags.Given()):
		return usageError(cmd, "the flags for signing in need --sign-in")
	}
	return nil
}

// signingLaunch returns the launch through which a tap signs in.
func signingLaunch(a *app, endpoint config.Endpoint) (target.Launch, error) {
	flags := a.flags.Flags
	// That file is for the host's session.
	flags.Record = ""
	launch, err := a.launcher.Launch(target.Typed(endpoint), flags)
	if err == nil && launch.Authorizer() == nil {
		err = launch.WhyNoSignIn()
	}
	return launch, err
}

// prepare signs in now unless that has been done, since a host would not wait for a person.
// Later sign-ins are shown on stderr too, and interrupt is called for a ctrl+c during one.
func (t tapSignIn) prepare(cmd *cobra.Command, a *app, url string, interrupt context.CancelCauseFunc) (tap.SignIn, error) {
	launch, err := signingLaunch(a, config.URLEndpoint(url))
	if err != nil {
		return tap.SignIn{}, err
	}
	authorizer := launch.Authorizer()
	if !authorizer.HasSignIn() {
		err := a.headless(cmd, server{Launch: launch, loggingIn: true}, func(context.Context, *client.Client) error { return nil })
		// A server that fails after the sign-in is worth tapping.
		if err != nil && !authorizer.HasSignIn() {
			return tap.SignIn{}, err
		}
	}
	asking, err := a.newAsker()
	if err != nil {
		return tap.SignIn{}, err
	}
	asking.AttendSignIns(authorizer, launch.SignInBrowser(), interrupt)
	key, err := authorizer.TapKey(cmd.Context(), t.newURL)
	return tap.SignIn{Authorizer: authorizer, Key: key}, err
}

// announceSecretURL tells the user the URL of a tap that signs in. Where stderr is a file that
// other users may read, the URL goes to a private one, which the returned function removes.
func announceSecretURL(a *app, intro, url string, address net.Addr) (remove func(), err error) {
	tcp, _ := address.(*net.TCPAddr)
	if !tcp.IP.IsLoopback() {
		a.Warn("the tap is not on loopback, so its secret URL crosses the network unencrypted")
	}
	// Windows has no such modes.
	if info, err := os.Stderr.Stat(); err != nil || runtime.GOOS == "windows" || !info.Mode().IsRegular() || info.Mode().Perm()&0o044 == 0 {
		a.NoteUnmasked(intro + url)
		return func() {}, nil
	}
	path := filepath.Join(a.launcher.Folders.Credentials(), fmt.Sprintf("tap-%d.url", tcp.Port))
	if err := atomicfile.WriteBytes(path, []byte(url+"\n"), atomicfile.Options{Private: true}); err != nil {
		return nil, err
	}
	a.Note("%sthe URL in %s; it is not shown here, since other users may read this file", intro, path)
	return func() { _ = os.Remove(path) }, nil
}
