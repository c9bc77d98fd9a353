package cli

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

// newClient makes a client for a server, with a recorded session of its own. It
// starts nothing and prints nothing. browse, for the inspector, keeps the
// server's lists up to date and asks for its whole log.
func (a *app) newClient(s server, browse bool) (*client.Client, error) {
	options, err := a.clientOptions(s)
	if err != nil {
		return nil, err
	}
	if options.Browse = browse; browse {
		options.LogLevel = cmp.Or(options.LogLevel, protocol.LevelDebug)
		options.Resume.Alike = true
	}
	live, err := a.newSession(s.label)
	if err != nil {
		return nil, err
	}
	return client.New(live, options), nil
}

// newSession starts a live session within the limits of the settings.
func (a *app) newSession(label string) (*session.Session, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	log := recordings.Create(a.recordWithin(settings.RecordingLimit, label))
	return session.NewWithin(log, cmp.Or(a.linter, lint.New()), cmp.Or(settings.FloodLimit, session.DefaultFloodLimit)), nil
}

// recordWithin says where to record, for a given total size of the automatic recordings.
func (a *app) recordWithin(limit int64, label string) recordings.Options {
	return recordings.Options{
		Path: a.flags.record, Dir: a.folders.Recordings(), Off: a.flags.noRecord, Limit: limit,
		Name: a.secrets.MaskText(label), Version: version(), Secrets: a.secrets,
	}
}

func (a *app) dialer(s server) (transport.Dialer, error) {
	if s.URL == "" {
		return a.stdio(s), nil
	}
	remote, err := a.http(s)
	if s.authorizer != nil {
		remote.Authorizer = s.authorizer
	}
	return remote, err
}

func (a *app) stdio(s server) transport.Stdio {
	return transport.Stdio{Command: s.Command, Env: s.Env, Unset: s.Unset, CleanEnv: a.flags.cleanEnv, Dir: s.Dir}
}

func (a *app) http(s server) (transport.HTTP, error) {
	kinds := map[string]transport.Kind{"": transport.Auto, "http": transport.Streamable, "sse": transport.SSE}
	header, err := parseHeaders(s.Headers)
	return transport.HTTP{
		URL: s.URL, Header: header, Kind: kinds[s.Transport],
		CAFile: s.CA, CertFile: s.Cert, KeyFile: s.Key,
		UserAgent: "mcploupe/" + version(), Secrets: a.secrets,
	}, err
}

func (a *app) clientOptions(s server) (options client.Options, err error) {
	options = client.Options{Revision: s.Protocol, Version: version(), Memory: a.history(s), MaxRounds: int(a.flags.maxRounds)}
	if s.URL != "" && s.Transport != "sse" {
		options.Kept, options.Resume = kept.Open(a.folders.Sessions(), s.URL), s.resume
		options.Credentials = fmt.Sprintf("%q %q", s.Headers, s.Cert)
	}
	if options.Timeout, err = a.timeout(s); err != nil {
		return options, err
	}
	if a.flags.maxTime != "" {
		if options.MaxTime, err = config.ParseTimeout(a.flags.maxTime); err != nil {
			return options, fmt.Errorf("--max-time: %w", err)
		}
		options.MaxTime = cmp.Or(options.MaxTime, never)
		options.Timeout = min(options.Timeout, options.MaxTime)
	}
	if options.Meta, err = parseMeta(a.flags.meta); err != nil {
		return options, err
	}
	if options.Preferences, err = a.preferences(s); err != nil {
		return options, err
	}
	options.Dialer, err = a.dialer(s)
	return options, err
}

// timeout takes the flag, else the server's entry, else the settings.
func (a *app) timeout(s server) (time.Duration, error) {
	settings, err := a.settings()
	if err != nil {
		return 0, err
	}
	timeout := cmp.Or(s.Timeout, settings.Timeout)
	if a.flags.timeout != "" {
		if timeout, err = config.ParseTimeout(a.flags.timeout); err != nil {
			return 0, fmt.Errorf("--timeout: %w", err)
		}
	}
	return cmp.Or(timeout, never), nil
}

func (a *app) preferences(s server) (client.Preferences, error) {
	preferences := client.Preferences{Without: slices.Clone(a.flags.without), LogLevel: protocol.ParseLevel(a.flags.logLevel)}
	if a.flags.signIn.machine {
		preferences.Extensions = []string{auth.MachineExtension}
	}
	for _, name := range preferences.Without {
		if err := oneOf("--without", name, client.Capabilities()); err != nil {
			return preferences, err
		}
	}
	if a.flags.logLevel != "" && preferences.LogLevel == 0 {
		return preferences, oneOf("--log-level", a.flags.logLevel, levelNames())
	}
	for _, given := range s.Roots {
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
	return meta, refusePlaceholders("--meta", meta)
}
