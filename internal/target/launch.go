package target

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/protocol/auth"
)

// Launch is a server with the flags applied, checked and ready to connect to. It never changes: With makes another.
type Launch struct {
	launcher Launcher
	server   Server
	flags    Flags
	// endpoint is the server's, with the flags laid over it.
	endpoint   config.Endpoint
	authorizer *auth.Authorizer
}

// Launch applies flags to a server, and learns the secrets of both. It starts nothing.
func (r Launcher) Launch(server Server, flags Flags) (Launch, error) {
	server.Endpoint = server.Clone()
	endpoint, err := r.resolve(server.Endpoint, flags)
	if err != nil {
		return Launch{}, err
	}
	launch := Launch{launcher: r, server: server, flags: flags.clone(), endpoint: endpoint}
	launch.authorizer, err = launch.newAuthorizer()
	return launch, err
}

func (r Launcher) resolve(endpoint config.Endpoint, flags Flags) (config.Endpoint, error) {
	endpoint, err := flags.apply(endpoint)
	if err != nil {
		return endpoint, err
	}
	return endpoint, r.learnSecrets(endpoint, flags.Meta)
}

// With returns a launch of the same server with other flags.
func (l Launch) With(flags Flags) (Launch, error) { return l.launcher.Launch(l.server, flags) }

// Flags returns a copy of the flags that the launch was made with.
func (l Launch) Flags() Flags { return l.flags.clone() }

// Endpoint returns a copy of how the server is reached, with the flags applied.
func (l Launch) Endpoint() config.Endpoint { return l.endpoint.Clone() }

// Transport returns the way in which the server is reached.
func (l Launch) Transport() config.Transport { return l.endpoint.Transport }

// Label names the server for people, until it has named itself.
func (l Launch) Label() string {
	if l.server.Label != "" {
		return l.server.Label
	}
	// Masking comes first, since a part of a secret would no longer be recognised.
	masked := l.endpoint
	masked.Command = l.launcher.Secrets.MaskWords(masked.Command)
	return Label(masked)
}

// Warnings says what was skipped or left unexpanded in the server's entry and its env files, and what the flags give up.
func (l Launch) Warnings() []string { return slices.Concat(l.endpoint.Warnings, l.flags.Warnings()) }

// Authorizer returns what signs in to the server, or nil if it cannot be signed in to.
func (l Launch) Authorizer() *auth.Authorizer { return l.authorizer }

// String returns the command or URL, with its secrets masked.
func (l Launch) String() string { return l.launcher.Describe(l.endpoint) }

// History returns what is remembered of the server. Its identity leaves secrets out, so it outlasts a new token.
// Stored files are found by that identity, so its spelling must not change.
func (l Launch) History() *config.History {
	identity, known := l.endpoint.URL, l.launcher.Secrets
	switch {
	case l.server.Demo:
		identity = l.server.Label
	case l.endpoint.Transport == config.Stdio:
		dir, _ := filepath.Abs(l.endpoint.Dir)
		identity = fmt.Sprint(dir, " ", l)
	}
	return config.OpenHistory(l.launcher.Folders, known.MaskText(identity), func(value []byte) []byte {
		// A form's arguments may be kept before their request has been recorded.
		known.LearnArguments(value)
		return known.Mask(value)
	})
}

// Remember puts the server at the head of the recent targets. The demo is always offered, so it is not remembered.
func (l Launch) Remember() error {
	var recent config.Recent
	switch {
	case l.server.Demo:
		return nil
	case l.server.Name != "":
		recent.Server = l.server.Name
		recent.Endpoint.Dir, _ = os.Getwd()
		if l.flags.Config != "" {
			recent.Config, _ = filepath.Abs(l.flags.Config)
		}
	default:
		recent.Endpoint = l.endpoint
		if l.endpoint.Transport == config.Stdio {
			recent.Endpoint.Dir, _ = filepath.Abs(l.endpoint.Dir)
		}
	}
	return config.AddRecent(l.launcher.Folders, recent, l.launcher.Secrets.Mask)
}

// Words returns the flags and target that reach this server again from a command line. They are not masked.
func (l Launch) Words() []string {
	switch flags := l.flagsOfTyped(); {
	case l.server.Name != "":
		return append(l.flags.Words(), "--server", l.server.Name)
	case l.server.Demo:
		return append(flags.Words(), "--", "mcploupe", "demo", "serve")
	case l.endpoint.Transport == config.Stdio:
		return slices.Concat(flags.Words(), []string{"--"}, l.endpoint.Command)
	default:
		return append(flags.Words(), l.endpoint.URL)
	}
}

// flagsOfTyped adds to the flags what a server brought along from the picker or the recent targets.
func (l Launch) flagsOfTyped() Flags {
	flags, server := l.flags, l.server
	if here, _ := os.Getwd(); server.Dir != here {
		flags.Dir = cmp.Or(flags.Dir, server.Dir)
	}
	// The endpoint's lists start with what is left of the server's own.
	own := func(fromServer, applied []string) []string {
		return slices.DeleteFunc(slices.Clone(fromServer), func(item string) bool { return !slices.Contains(applied, item) })
	}
	flags.Env = slices.Concat(own(server.Env, lastOfEach(l.endpoint.Env)), flags.Env)
	flags.Headers = l.endpoint.Headers
	flags.Unset = slices.Concat(own(server.Unset, l.endpoint.Unset), flags.Unset)
	flags.Roots = l.endpoint.Roots
	flags.CA = cmp.Or(flags.CA, l.endpoint.CA)
	flags.Cert = cmp.Or(flags.Cert, l.endpoint.Cert)
	flags.Key = cmp.Or(flags.Key, l.endpoint.Key)
	flags.Protocol = cmp.Or(flags.Protocol, string(server.Protocol))
	if server.Transport == config.StreamableHTTP || server.Transport == config.SSE {
		flags.Transport = cmp.Or(flags.Transport, string(server.Transport))
	}
	return flags
}

// Variables returns the KEY=VALUE pairs that are set for a command, one for each key.
func (l Launch) Variables() []string { return lastOfEach(l.endpoint.Env) }

// lastOfEach drops the KEY=VALUE pairs that a later one overrides.
func lastOfEach(pairs []string) (kept []string) {
	seen := map[string]bool{}
	for _, pair := range slices.Backward(pairs) {
		if key, _, _ := strings.Cut(pair, "="); !seen[key] {
			seen[key] = true
			kept = append(kept, pair)
		}
	}
	slices.Reverse(kept)
	return kept
}
