package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/config"
	"mcploupe/protocol/auth"
)

// signInFlags say who signs in to a server, and how.
type signInFlags struct {
	clientFlags
	scopes    []string
	noBrowser bool
}

// clientFlags are those that take one value each.
type clientFlags struct {
	id, secretVariable, secretFile, keyFile, keyID string
	metadataURL, issuer, redirectURI               string
	callbackPort                                   uint16
	machine                                        bool
}

func (a *app) addSignInFlags(cmd *cobra.Command) {
	f, flags := &a.flags.signIn, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&f.id, "client-id", "", "sign in as the OAuth client that is registered under this `ID`")
	flags.StringVar(&f.secretVariable, "client-secret-env", "", "take the client's secret from the variable of this `NAME`")
	flags.StringVar(&f.secretFile, "client-secret-file", "", "take the client's secret from a `FILE`")
	flags.StringVar(&f.keyFile, "client-key", "", "sign the client's assertions with the private key in this PEM `FILE`")
	flags.StringVar(&f.keyID, "client-key-id", "", "the `ID` (kid) of --client-key")
	flags.StringVar(&f.metadataURL, "client-metadata-url", "", "be the client that the document at this `URL` describes")
	flags.BoolVar(&f.machine, "client-credentials", false, "sign in as the client itself, with no browser")
	flags.StringArrayVar(&f.scopes, "scope", nil, "ask for this `SCOPE`, not for those that the server suggests")
	flags.StringVar(&f.issuer, "issuer", "", "use only the authorization server at this `URL`")
	flags.Uint16Var(&f.callbackPort, "callback-port", 0, "have the browser sent back to http://localhost:`PORT`/callback")
	flags.StringVar(&f.redirectURI, "redirect-uri", "", "have the browser sent back to exactly this `URI`")
	noBrowser := "show the sign-in URL without opening it"
	// They work everywhere, but would swamp the help of the other commands.
	if cmd.Name() != "login" {
		flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
		noBrowser += "; all the flags of 'mcploupe login' work here too"
	}
	flags.BoolVar(&f.noBrowser, "no-browser", false, noBrowser)
	cmd.Flags().AddFlagSet(flags)
	cmd.MarkFlagsMutuallyExclusive("client-secret-env", "client-secret-file", "client-key")
	cmd.MarkFlagsMutuallyExclusive("callback-port", "redirect-uri")
}

// newAuthorizer returns nil for a command, and for a URL that is given its Authorization outright.
func (a *app) newAuthorizer(s server) (*auth.Authorizer, error) {
	f := a.flags.signIn
	header, _ := parseHeaders(s.Headers)
	if address, err := url.Parse(s.URL); s.URL == "" || header["Authorization"] != nil || err == nil && address.User != nil {
		if f.clientFlags != (clientFlags{}) || len(f.scopes) > 0 {
			return nil, errors.New("the flags for signing in are for a URL that has no Authorization header or password of its own")
		}
		return nil, nil
	}
	options := auth.Options{
		URL: s.URL, Issuer: f.issuer, MetadataURL: f.metadataURL, Machine: f.machine, Scopes: s.OAuth.Scopes,
		ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret, RedirectURI: s.OAuth.RedirectURI, CallbackPort: s.OAuth.CallbackPort,
		Store: &auth.Store{Dir: a.folders.Credentials()}, Version: version(), Login: "mcploupe login " + a.loginTarget(s),
	}
	// A home of its own keeps everything to itself.
	if os.Getenv("MCPLOUPE_HOME") == "" {
		options.Store.Keyring = auth.SystemKeyring()
	}
	if f.id != "" && f.id != options.ClientID {
		options.ClientID, options.ClientSecret = f.id, ""
	}
	if f.callbackPort != 0 || f.redirectURI != "" {
		options.CallbackPort, options.RedirectURI = int(f.callbackPort), f.redirectURI
	}
	if len(f.scopes) > 0 {
		options.Scopes = strings.Fields(strings.ReplaceAll(strings.Join(f.scopes, " "), ",", " "))
	}
	if err := f.readProof(&options); err != nil {
		return nil, err
	}
	a.secrets.Add("client_secret", options.ClientSecret)
	return auth.New(options)
}

func (a *app) loginTarget(s server) string {
	words := []string{s.URL}
	if s.name != "" {
		words = []string{s.name}
	}
	f := &a.flags
	for _, flag := range [][2]string{{"--config", f.config}, {"--ca", f.ca}, {"--cert", f.cert}, {"--key", f.key}, {"--client-id", f.signIn.id}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return a.describe(config.Launch{Command: words})
}

// readProof reads the client's secret or key. A secret is never a flag's value, which other users could see.
func (f clientFlags) readProof(options *auth.Options) error {
	switch {
	case f.secretVariable != "":
		// The message leaves the name out, in case it is the secret itself.
		if options.ClientSecret = strings.TrimSpace(os.Getenv(f.secretVariable)); options.ClientSecret == "" {
			return errors.New("--client-secret-env takes the NAME of a variable that is set and not empty")
		}
	case f.secretFile != "":
		text, err := config.ReadText(f.secretFile)
		if err != nil {
			return err
		}
		if options.ClientSecret = strings.TrimSpace(string(text)); options.ClientSecret == "" || strings.ContainsAny(options.ClientSecret, "\r\n") {
			return fmt.Errorf("%s must hold the client's secret alone, on one line", f.secretFile)
		}
	case f.keyFile != "":
		text, err := config.ReadText(f.keyFile)
		if err != nil {
			return err
		}
		options.ClientSecret = ""
		if options.Key, err = auth.ParseKey(text, f.keyID); err != nil {
			return fmt.Errorf("%s: %w", f.keyFile, err)
		}
	}
	return nil
}

// signInBrowser returns what opens a sign-in page, or nil if the user wants nothing opened.
func (a *app) signInBrowser() func(url string) error {
	if a.flags.signIn.noBrowser {
		return nil
	}
	return a.browse
}
