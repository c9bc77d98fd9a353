package config

import (
	"fmt"

	"mcploupe/session"
	"mcploupe/themes"
)

// SettingKey is a top-level key of config.toml, described in Markdown for the manual.
type SettingKey struct{ Name, Default, Meaning string }

// SettingKeys lists the keys that config.toml may have. Any other gives a warning.
func SettingKeys() []SettingKey {
	quoted := func(format string, value any) string { return "`\"" + fmt.Sprintf(format, value) + "\"`" }
	return []SettingKey{
		{"theme", quoted("%s", themes.Auto), "`dark`, `light`, `high-contrast`, or by the terminal's background. `NO_COLOR` turns colour off"},
		{"ascii", "`false`", "draw with ASCII only"},
		{"timeout", quoted("%.0fs", DefaultTimeout.Seconds()), "as `--timeout`; a bare number is seconds"},
		{"recording_limit", quoted("%dGiB", DefaultRecordingLimit>>30), "total size of the automatic [recordings](recordings.md#pruning), with a unit"},
		{"flood_limit", quoted("%dMB", session.DefaultFloodLimit/1_000_000), "how much of a [flood](recordings.md#floods) a live session keeps, with a unit"},
		{"browser_command", "`$BROWSER`, or the system's", "text or a list of words, to which a URL is added; no shell reads it"},
		{"drafting", "none", "a [model](questions.md#drafting-with-a-model) that drafts sampling replies"},
		{"servers", "none", "[your own servers](servers.md#your-own-servers)"},
	}
}

func settingNames() (names []string) {
	for _, key := range SettingKeys() {
		names = append(names, key.Name)
	}
	return names
}
