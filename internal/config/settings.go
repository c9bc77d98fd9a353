package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"mcploupe/themes"
)

// Defaults of the settings.
const (
	DefaultTimeout        = time.Minute
	DefaultRecordingLimit = 1 << 30
)

// Settings is config.toml, less its servers, which Discover reads.
type Settings struct {
	Theme themes.Name
	ASCII bool
	// Timeout is how long a request may go without a reply or progress; 0 means no limit.
	Timeout time.Duration
	// RecordingLimit is the total size of the automatic recordings, in bytes.
	RecordingLimit int64
	// FloodLimit is how many bytes of stderr, notifications and stray output a live session keeps; 0 means the default.
	FloodLimit int64
	// BrowserCommand opens a URL that is added as its last argument; empty means the system's own.
	BrowserCommand []string
	Drafting       Drafting
	// Warnings lists the keys that were ignored.
	Warnings []error
}

// Drafting names an OpenAI-compatible model that drafts answers to sampling requests.
type Drafting struct {
	BaseURL, Model string
	// KeyVariable is the environment variable that holds the API key, if one is needed.
	KeyVariable string
}

// LoadSettings reads config.toml. A missing file gives the defaults; bad values
// give an error with the line of each.
func LoadSettings(folders Folders) (Settings, error) {
	settings := Settings{Theme: themes.Auto, Timeout: DefaultTimeout, RecordingLimit: DefaultRecordingLimit}
	root, err := readDocument(folders.SettingsFile())
	if missing(err) {
		return settings, nil
	}
	if err != nil {
		return settings, err
	}
	var f fields
	if theme := root.get("theme"); theme.Exists() {
		settings.Theme = themes.Name(strings.ToLower(strings.TrimSpace(f.text(theme))))
		if !slices.Contains(themes.Names(), settings.Theme) {
			f.fail(theme, "theme %s is not one of %v", theme.JSON, themes.Names())
		}
	}
	settings.ASCII = f.flag(root.get("ascii"))
	if timeout := root.get("timeout"); timeout.Exists() {
		settings.Timeout = f.duration(timeout, time.Second)
	}
	settings.RecordingLimit = cmp.Or(f.size(root.get("recording_limit")), settings.RecordingLimit)
	settings.FloodLimit = f.size(root.get("flood_limit"))
	settings.BrowserCommand = f.commandLine(root.get("browser_command"))
	drafting := f.table(root.get("drafting"))
	settings.Drafting = f.drafting(drafting)

	settings.Warnings = slices.Concat(
		root.unknownKeys(settingNames()...),
		drafting.unknownKeys("base_url", "model", "api_key_env"))
	servers := f.table(root.get("servers"))
	for name, entry := range servers.Members() {
		settings.Warnings = append(settings.Warnings, servers.child(name, entry).unknownKeys(
			"command", "args", "cwd", "env", "env_file", "url", "transport", "headers", "ca", "cert", "key",
			"protocol", "timeout", "roots", "oauth", "disabled")...)
	}
	return settings, errors.Join(f.problems...)
}

func (f *fields) drafting(table node) Drafting {
	drafting := Drafting{
		BaseURL:     f.text(table.get("base_url")),
		Model:       f.text(table.get("model")),
		KeyVariable: f.text(table.get("api_key_env")),
	}
	switch {
	case drafting == Drafting{}:
	case drafting.BaseURL == "" || drafting.Model == "":
		f.fail(table, "drafting needs both base_url and model")
	case !IsURL(drafting.BaseURL):
		f.fail(table.get("base_url"), "base_url must start with http:// or https://")
	case drafting.KeyVariable != "" && !isVariableName(drafting.KeyVariable):
		f.fail(table.get("api_key_env"), "api_key_env must be the name of an environment variable, not the key itself")
	}
	return drafting
}

// size reads a number of bytes, or gives 0 if there is none.
func (f *fields) size(n node) int64 {
	if !n.Exists() {
		return 0
	}
	size, err := parseSize(n.Display())
	if err != nil {
		f.fail(n, "%s %s: %w", n.name(), n.JSON, err)
	}
	return size
}

// commandLine reads a command as a list of words, or as text that is split as by a shell.
func (f *fields) commandLine(n node) []string {
	if !n.IsString() {
		return f.texts(n)
	}
	words, err := SplitCommand(n.Text())
	if err != nil {
		f.fail(n, "%s: %w", n.name(), err)
	}
	return words
}

// IsURL reports whether text is an HTTP or HTTPS address.
func IsURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

// missing reports whether an error says that there is no such file.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
