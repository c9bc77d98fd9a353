package target

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/auth"
	"mcploupe/session/client"
)

// RunFlags apply to every server that a run connects to.
type RunFlags struct {
	Config                     string
	Timeout, MaxTime, LogLevel string
	MaxRounds                  uint16
	Record                     string
	NoRecord                   bool
}

// Flags are the command line's settings for a launch, as they were typed. All but the
// RunFlags were given for one server, and must not go to another: they hold its credentials.
type Flags struct {
	RunFlags

	// For a command.
	Dir           string
	Env, EnvFiles []string
	CleanEnv      bool

	// For a URL.
	Headers       []string
	CA, Cert, Key string
	// Insecure is no part of an endpoint, so that no recent target remembers it.
	Insecure bool
	SignIn   SignInFlags

	// Unset names the variables of a command, or the headers of a URL, to leave out.
	Unset               []string
	Transport, Protocol string
	Inputs              []string
	Roots               []string
	Without, Meta       []string
	Answers             string

	// For the inspector's edit loop.
	Watch []string
	Build string

	// Scenario is the file that the inspector runs, and Vars are for any scenario.
	Scenario string
	Vars     []string
}

// SignInFlags say who signs in to a server, and how.
type SignInFlags struct {
	OAuthClient
	Scopes      []string
	NoBrowser   bool
	Workarounds auth.Workarounds
}

// Given reports whether any flag is set that says who signs in, or for what.
func (f SignInFlags) Given() bool {
	return f.OAuthClient != OAuthClient{} || len(f.Scopes) > 0 || f.Workarounds.Words() != nil
}

// OAuthClient holds the flags that identify the client that signs in.
type OAuthClient struct {
	ID, SecretVariable, SecretFile, KeyFile, KeyID string
	MetadataURL, Issuer, RedirectURI               string
	CallbackPort                                   uint16
	Machine                                        bool
}

func (f Flags) clone() Flags {
	for _, list := range []*[]string{&f.Env, &f.EnvFiles, &f.Headers, &f.SignIn.Scopes, &f.SignIn.Workarounds.Tolerate, &f.Unset, &f.Inputs, &f.Roots, &f.Without, &f.Meta, &f.Watch, &f.Vars} {
		*list = slices.Clone(*list)
	}
	return f
}

// Like returns flags that connect as a recorded client did, except where these say otherwise.
func (f Flags) Like(recorded client.Likeness) Flags {
	f.Protocol = cmp.Or(f.Protocol, string(recorded.Revision))
	f.Without = slices.Concat(f.Without, recorded.Without)
	if len(f.Roots) == 0 {
		f.Roots = recorded.Roots
	}
	return f
}

// Words writes the flags as a headless command takes them. It leaves out --record, whose
// file is taken, and the edit loop and scenarios, which few commands have.
func (f Flags) Words() (words []string) {
	add := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+name, value)
			}
		}
	}
	addSwitch := func(name string, on bool) {
		if on {
			words = append(words, "--"+name)
		}
	}
	addNumber := func(name string, number, usual uint16) {
		if number != 0 && number != usual {
			add(name, strconv.Itoa(int(number)))
		}
	}
	add("answers", f.Answers)
	add("ca", f.CA)
	addNumber("callback-port", f.SignIn.CallbackPort, 0)
	add("cert", f.Cert)
	addSwitch("clean-env", f.CleanEnv)
	addSwitch("client-credentials", f.SignIn.Machine)
	add("client-id", f.SignIn.ID)
	add("client-key", f.SignIn.KeyFile)
	add("client-key-id", f.SignIn.KeyID)
	add("client-metadata-url", f.SignIn.MetadataURL)
	add("client-secret-env", f.SignIn.SecretVariable)
	add("client-secret-file", f.SignIn.SecretFile)
	add("config", f.Config)
	add("cwd", f.Dir)
	add("env", f.Env...)
	add("env-file", f.EnvFiles...)
	add("header", f.Headers...)
	add("input", f.Inputs...)
	addSwitch("insecure", f.Insecure)
	add("issuer", f.SignIn.Issuer)
	add("key", f.Key)
	add("log-level", f.LogLevel)
	addNumber("max-rounds", f.MaxRounds, client.DefaultMaxRounds)
	add("max-time", f.MaxTime)
	add("meta", f.Meta...)
	addSwitch("no-browser", f.SignIn.NoBrowser)
	addSwitch("no-record", f.NoRecord)
	add("protocol", f.Protocol)
	add("redirect-uri", f.SignIn.RedirectURI)
	add("root", f.Roots...)
	add("scope", f.SignIn.Scopes...)
	add("timeout", f.Timeout)
	add("transport", f.Transport)
	add("unset", f.Unset...)
	add("without", f.Without...)
	return append(words, f.SignIn.Workarounds.Words()...)
}

// Warnings says which of the flags give up some safety.
func (f Flags) Warnings() []string {
	if !f.Insecure {
		return nil
	}
	return []string{"--insecure: certificates are not checked, so anyone on the way can read and change the traffic and its credentials"}
}

// LevelNames returns the values of --log-level, the most verbose first.
func LevelNames() []string {
	var names []string
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		names = append(names, level.String())
	}
	return names
}

// RevisionNames returns the values of --protocol: auto, and then the newest first.
func RevisionNames() []string {
	names := []string{"auto"}
	for _, revision := range slices.Backward(protocol.Revisions()) {
		names = append(names, string(revision))
	}
	return names
}

// OneOf checks that a value is among the choices.
func OneOf(what, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not known: use one of %s", what, value, strings.Join(choices, ", "))
}
