package cli

import (
	"os"
	"sync"
	"sync/atomic"

	"mcploupe/internal/browser"
	"mcploupe/internal/cli/console"
	"mcploupe/internal/config"
	"mcploupe/protocol/secrets"
	"mcploupe/session/lint"
)

// app is what the commands of one run share.
type app struct {
	*console.Console
	secrets *secrets.Set
	folders config.Folders
	flags   sharedFlags
	// recording is the file of the latest session that the inspector has started.
	recording atomic.Value
	// linter, if set, judges the one session of this run in place of a new one.
	linter *lint.Linter
	// settings reads config.toml on first use, and warns of its unknown keys.
	settings func() (config.Settings, error)
}

func newApp() *app {
	known := secrets.New()
	a := &app{Console: console.New(known), secrets: known, folders: config.FindFolders()}
	a.settings = sync.OnceValues(func() (config.Settings, error) {
		settings, err := config.LoadSettings(a.folders)
		for _, warning := range settings.Warnings {
			a.Warn("%v", warning)
		}
		return settings, err
	})
	return a
}

// servers returns the configured servers: those of the named file, or else of every host.
func (a *app) servers(file string) (config.Servers, error) {
	dir, err := os.Getwd()
	if err != nil {
		return config.Servers{}, err
	}
	if file != "" {
		return config.ReadServers(a.folders, file, dir)
	}
	return config.Discover(a.folders, dir), nil
}

// browse opens a page in the user's browser.
func (a *app) browse(url string) error {
	settings, _ := a.settings()
	return browser.Open(settings.BrowserCommand, url)
}
