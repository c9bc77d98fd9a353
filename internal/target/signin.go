package target

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/protocol/auth"
)

// newAuthorizer returns nil for a command, for a URL that is given its Authorization outright, and where the entry turns OAuth off.
func (l Launch) newAuthorizer() (*auth.Authorizer, error) {
	f, endpoint := l.flags.SignIn, l.endpoint
	header, _ := parseHeaders(endpoint.Headers)
	address, err := url.Parse(endpoint.URL)
	if endpoint.Transport == config.Stdio || endpoint.OAuth.Off || header["Authorization"] != nil || err == nil && address.User != nil {
		if f.Given() {
			return nil, l.WhyNoSignIn()
		}
		return nil, nil
	}
	options := auth.Options{
		URL: endpoint.URL, Issuer: f.Issuer, MetadataURL: f.MetadataURL, Machine: f.Machine, Scopes: endpoint.OAuth.Scopes, Workarounds: f.Workarounds,
		ClientID: endpoint.OAuth.ClientID, ClientSecret: endpoint.OAuth.ClientSecret, RedirectURI: endpoint.OAuth.RedirectURI, CallbackPort: endpoint.OAuth.CallbackPort,
		Store: &auth.Store{Dir: l.launcher.Folders.Credentials()}, Version: l.launcher.Version, Login: "mcploupe login " + l.loginTarget(),
	}
	options.Workarounds.Resource = cmp.Or(f.Workarounds.Resource, endpoint.OAuth.Resource)
	// A home of its own keeps everything to itself.
	if os.Getenv("MCPLOUPE_HOME") == "" {
		options.Store.Keyring = auth.SystemKeyring()
	}
	if f.ID != "" && f.ID != options.ClientID {
		options.ClientID, options.ClientSecret = f.ID, ""
	}
	if f.CallbackPort != 0 || f.RedirectURI != "" {
		options.CallbackPort, options.RedirectURI = int(f.CallbackPort), f.RedirectURI
	}
	if len(f.Scopes) > 0 {
		options.Scopes = strings.Fields(strings.ReplaceAll(strings.Join(f.Scopes, " "), ",", " "))
	}
	if err := f.readProof(&options); err != nil {
		return nil, err
	}
	l.launcher.Secrets.Add("client_secret", options.ClientSecret)
	return auth.New(options)
}

// WhyNoSignIn explains why a launch has no Authorizer.
func (l Launch) WhyNoSignIn() error {
	switch {
	case l.endpoint.Transport == config.Stdio:
		return errors.New("signing in is for a URL; a command takes its credentials from -e KEY=VALUE")
	case l.endpoint.OAuth.Off:
		return errors.New(`the server's entry has "oauth": false; to sign in, remove that or give the URL itself`)
	}
	return errors.New("signing in is for a URL that has no Authorization header or password of its own")
}

// loginTarget returns the target and flags of the login command that signs in to this server.
func (l Launch) loginTarget() string {
	words := []string{l.endpoint.URL}
	if l.server.Name != "" {
		words = []string{l.server.Name}
	}
	f := l.flags
	// The Authorizer adds the workarounds.
	f.SignIn.Workarounds = auth.Workarounds{}
	words = append(words, Flags{RunFlags: RunFlags{Config: f.Config}, CA: f.CA, Cert: f.Cert, Key: f.Key, Insecure: f.Insecure, SignIn: f.SignIn}.Words()...)
	return l.launcher.Describe(config.CommandEndpoint(words...))
}

// readProof reads the client's secret or key. A secret is never a flag's value, which other users could see.
func (f OAuthClient) readProof(options *auth.Options) error {
	switch {
	case f.SecretVariable != "":
		// The message leaves the name out, in case it is the secret itself.
		options.ClientSecret = strings.TrimSpace(os.Getenv(f.SecretVariable))
		if options.ClientSecret == "" {
			return errors.New("--client-secret-env takes the NAME of a variable that is set and not empty")
		}
	case f.SecretFile != "":
		text, err := config.ReadText(f.SecretFile)
		if err != nil {
			return err
		}
		options.ClientSecret = strings.TrimSpace(string(text))
		if options.ClientSecret == "" || strings.ContainsAny(options.ClientSecret, "\r\n") {
			return fmt.Errorf("%s must hold the client's secret alone, on one line", f.SecretFile)
		}
	case f.KeyFile != "":
		text, err := config.ReadText(f.KeyFile)
		if err != nil {
			return err
		}
		options.ClientSecret = ""
		if options.Key, err = auth.ParseKey(text, f.KeyID); err != nil {
			return fmt.Errorf("%s: %w", f.KeyFile, err)
		}
	}
	return nil
}

// SignInBrowser returns what opens a sign-in page, or nil if the user wants nothing opened.
func (l Launch) SignInBrowser() func(url string) error {
	if l.flags.SignIn.NoBrowser {
		return nil
	}
	return l.launcher.Browse
}
