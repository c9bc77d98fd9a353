package cli

import (
	"os"
	"sync"
	"sync/atomic"

	"mcploupe/internal/config"
)

// app is what the commands of one run share.
type app struct {
	*console
	folders config.Folders
	flags   sharedFlags
	// recording is the file of the latest session that the inspector has started.
	recording atomic.Value
	// settings reads config.toml on first use, and warns of its unknown keys.
	settings func() (config.Settings, error)
}

func newApp() *app {
	a := &app{console: newConsole(), folders: config.FindFolders()}
	a.settings = sync.OnceValues(func() (config.Settings, error) {
		settings, err := config.LoadSettings(a.folders)
		for _, warning := range settings.Warnings {
			a.warn("%v", warning)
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
