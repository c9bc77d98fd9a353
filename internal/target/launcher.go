// Package target turns the server that a user chose, and the flags given with it, into a Launch:
// an immutable value from which clients and their recorded sessions are made. It prints nothing.
package target

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"mcploupe/internal/browser"
	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings"
)

// Launcher holds what all the launches of one run share.
type Launcher struct {
	Folders config.Folders
	// Secrets learns the credentials of each launch.
	Secrets *secrets.Set
	// Settings returns config.toml. It is called often, so it should cache.
	Settings func() (config.Settings, error)
	// Version is what servers and recordings are told of this program.
	Version string
}

// Servers returns the configured servers: those of the named file, or else of every host.
func (r Launcher) Servers(file string) (config.Servers, error) {
	dir, err := os.Getwd()
	if err != nil {
		return config.Servers{}, err
	}
	if file != "" {
		return config.ReadServers(r.Folders, file, dir)
	}
	return config.Discover(r.Folders, dir), nil
}

// Browse opens a page in the user's browser.
func (r Launcher) Browse(url string) error {
	settings, _ := r.Settings()
	return browser.Open(settings.BrowserCommand, url)
}

// Recording says where a session is recorded. The automatic recordings are pruned to limit bytes, unless it is 0.
func (r Launcher) Recording(flags RunFlags, label string, limit int64) recordings.Options {
	return recordings.Options{
		Path: flags.Record, Dir: r.Folders.Recordings(), Off: flags.NoRecord, Limit: limit,
		Name: r.Secrets.MaskText(label), Version: r.Version, Secrets: r.Secrets,
	}
}

// Describe returns an endpoint's command or URL, with the known secrets masked.
func (r Launcher) Describe(endpoint config.Endpoint) string {
	// An entry that is broken has no transport, and may have either.
	if endpoint.URL != "" {
		return r.Secrets.MaskText(endpoint.URL)
	}
	return text.ShellLine(r.Secrets.MaskWords(endpoint.Command)...)
}

// LearnWritten learns the secrets that a config entry spells out. A reference to a variable is not one.
func (r Launcher) LearnWritten(endpoint config.Endpoint) {
	var words []string
	for _, word := range endpoint.Command {
		words = append(words, config.WithoutVariables(word))
	}
	r.Secrets.LearnArgs(words)
	r.Secrets.LearnURL(config.WithoutVariables(endpoint.URL))
}

// learnSecrets must be called before a server's first frame is recorded.
func (r Launcher) learnSecrets(endpoint config.Endpoint, meta []string) error {
	all := slices.Concat(endpoint.Command, endpoint.Env, endpoint.Headers, []string{endpoint.URL})
	if err := RefusePlaceholders("the target", []byte(strings.Join(all, "\n"))); err != nil {
		return err
	}
	if _, err := parseHeaders(endpoint.Headers); err != nil {
		return err
	}
	for name, value := range endpoint.Secrets {
		r.Secrets.Add(name, value)
	}
	r.Secrets.LearnEnv(endpoint.Env)
	r.Secrets.LearnEnv(os.Environ())
	r.Secrets.LearnArgs(endpoint.Command)
	for _, line := range endpoint.Headers {
		// A short value is masked only after its name, which the recent targets keep as it was typed.
		name, value, _ := strings.Cut(line, ":")
		r.Secrets.LearnHeader(strings.TrimSpace(name), value)
	}
	r.Secrets.LearnURL(endpoint.URL)
	r.Secrets.LearnEnv(meta)
	r.Secrets.Keep()
	return nil
}

// RefusePlaceholders keeps text that was copied from a recording from going out as if it were the secret.
func RefusePlaceholders(what string, data []byte) error {
	if names := secrets.Placeholders(data); len(names) > 0 {
		return fmt.Errorf("%s holds %s, which stands for a masked secret: put the real value in its place",
			what, secrets.Placeholder(names[0]))
	}
	return nil
}
