package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/protocol/auth"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/kept"
	"mcploupe/session/lint"
)

// never is the time limit that a user writes as 0.
const never = 100 * 365 * 24 * time.Hour

// ClientOptions say what a client is wanted for.
type ClientOptions struct {
	// Browse, for the inspector, keeps the server's lists up to date and asks for its whole log.
	Browse bool
	// Resume says which session, of those kept open for their tasks, to go on in.
	Resume client.Resume
	// Linter judges the session. Nil means an ordinary one.
	Linter *lint.Linter
}

// NewClient makes a client with a recorded session of its own. It does not connect.
func (l Launch) NewClient(use ClientOptions) (*client.Client, error) {
	options, err := l.clientOptions()
	if err != nil {
		return nil, err
	}
	options.Browse, options.Resume = use.Browse, use.Resume
	if use.Browse {
		options.LogLevel = cmp.Or(options.LogLevel, protocol.LevelDebug)
		options.Resume.Alike = true
	}
	live, err := l.NewSession(cmp.Or(use.Linter, lint.New()))
	if err != nil {
		return nil, err
	}
	return client.New(live, options), nil
}

// CheckClient returns the error that a bad flag or setting would give NewClient, without starting a recording.
func (l Launch) CheckClient() error {
	_, err := l.clientOptions()
	return err
}

// NewSession starts a recorded session within the limits of the settings.
func (l Launch) NewSession(linter *lint.Linter) (*session.Session, error) {
	settings, err := l.launcher.Settings()
	if err != nil {
		return nil, err
	}
	recording := l.launcher.Recording(l.flags.RunFlags, l.Label(), settings.RecordingLimit)
	recording.Provisional = l.server.Label == ""
	live := session.NewWithin(recordings.Create(recording), linter, cmp.Or(settings.FloodLimit, session.DefaultFloodLimit))
	if recording.Provisional {
		live.Observe(relabelOnHandshake(live.Log, l.launcher.Secrets))
	}
	return live, nil
}

func (l Launch) dialer() (transport.Dialer, error) {
	if endpoint := l.endpoint; endpoint.Transport == config.Stdio {
		return transport.Stdio{Command: endpoint.Command, Env: endpoint.Env, Unset: endpoint.Unset, CleanEnv: l.flags.CleanEnv, Dir: endpoint.Dir}, nil
	}
	remote, err := l.HTTP()
	if l.authorizer != nil {
		remote.Authorizer = l.authorizer
	}
	return remote, err
}

// HTTP returns the transport of a launch that has a URL. It does not sign in.
func (l Launch) HTTP() (transport.HTTP, error) { return l.launcher.http(l.endpoint, l.flags) }

// Upstream returns the transport to which a tap forwards. It does not sign in.
func (r Launcher) Upstream(url string, flags Flags) (transport.HTTP, error) {
	endpoint, err := r.resolve(config.URLEndpoint(url), flags)
	if err != nil {
		return transport.HTTP{}, err
	}
	return r.http(endpoint, flags)
}

func (r Launcher) http(endpoint config.Endpoint, flags Flags) (transport.HTTP, error) {
	kinds := map[config.Transport]transport.Kind{config.AnyHTTP: transport.Auto, config.StreamableHTTP: transport.Streamable, config.SSE: transport.SSE}
	header, err := parseHeaders(endpoint.Headers)
	return transport.HTTP{
		URL: endpoint.URL, Header: header, Kind: kinds[endpoint.Transport],
		CAFile: endpoint.CA, CertFile: endpoint.Cert, KeyFile: endpoint.Key, Insecure: flags.Insecure,
		UserAgent: "mcploupe/" + r.Version, Secrets: r.Secrets,
	}, err
}

func (l Launch) clientOptions() (options client.Options, err error) {
	options = client.Options{Revision: l.endpoint.Protocol, Version: l.launcher.Version, Memory: l.History(), MaxRounds: int(l.flags.MaxRounds)}
	if kind := l.endpoint.Transport; kind == config.AnyHTTP || kind == config.StreamableHTTP {
		options.Kept = kept.Open(l.launcher.Folders.Sessions(), l.endpoint.URL)
		options.Credentials = fmt.Sprintf("%q %q", l.endpoint.Headers, l.endpoint.Cert)
	}
	if options.Timeout, options.StartTimeout, err = l.timeouts(); err != nil {
		return options, err
	}
	if l.flags.MaxTime != "" {
		if options.MaxTime, err = config.ParseTimeout(l.flags.MaxTime); err != nil {
			return options, fmt.Errorf("--max-time: %w", err)
		}
		options.MaxTime = cmp.Or(options.MaxTime, never)
		options.Timeout, options.StartTimeout = min(options.Timeout, options.MaxTime), min(options.StartTimeout, options.MaxTime)
	}
	if options.Meta, err = parseMeta(l.flags.Meta); err != nil {
		return options, err
	}
	if options.Preferences, err = l.preferences(); err != nil {
		return options, err
	}
	options.Dialer, err = l.dialer()
	return options, err
}

// timeouts takes the flag, else the server's entry, else the settings. The start has 0 unless the entry tells it from calls.
func (l Launch) timeouts() (call, start time.Duration, err error) {
	settings, err := l.launcher.Settings()
	if err != nil {
		return 0, 0, err
	}
	if l.flags.Timeout != "" {
		if call, err = config.ParseTimeout(l.flags.Timeout); err != nil {
			return 0, 0, fmt.Errorf("--timeout: %w", err)
		}
		return cmp.Or(call, never), 0, nil
	}
	entry := l.endpoint
	usual := cmp.Or(entry.Timeout, settings.Timeout, never)
	if entry.StartTimeout == 0 && entry.CallTimeout == 0 {
		return usual, 0, nil
	}
	return cmp.Or(entry.CallTimeout, usual), cmp.Or(entry.StartTimeout, usual), nil
}

func (l Launch) preferences() (client.Preferences, error) {
	preferences := client.Preferences{Without: slices.Clone(l.flags.Without), LogLevel: protocol.ParseLevel(l.flags.LogLevel)}
	if l.flags.SignIn.Machine {
		preferences.Extensions = []*protocol.Extension{auth.MachineExtension}
	}
	for _, name := range preferences.Without {
		if err := OneOf("--without", name, client.Capabilities()); err != nil {
			return preferences, err
		}
	}
	if l.flags.LogLevel != "" && preferences.LogLevel == 0 {
		return preferences, OneOf("--log-level", l.flags.LogLevel, LevelNames())
	}
	for _, given := range l.endpoint.Roots {
		if strings.Contains(given, "://") && !strings.HasPrefix(given, "file://") {
			return preferences, fmt.Errorf("the root %q must be a folder or a file:// URI", given)
		}
		root, err := client.NewRoot(given)
		if err != nil {
			return preferences, err
		}
		preferences.Roots = append(preferences.Roots, root)
	}
	return preferences, nil
}

// parseMeta reads KEY=VALUE pairs, in which a value is JSON if it can be and else text.
func parseMeta(pairs []string) (protocol.JSON, error) {
	var meta protocol.JSON
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, errors.New("--meta takes KEY=VALUE")
		}
		value, err := protocol.Check([]byte(text))
		if err != nil {
			value = protocol.String(text)
		}
		meta = meta.With(key, value.Compact())
	}
	return meta, RefusePlaceholders("--meta", meta)
}
