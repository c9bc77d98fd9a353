package cli

import (
	"sync"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol/secrets"
)

// app is what the commands of one run share.
type app struct {
	*console.Console
	secrets  *secrets.Set
	launcher target.Launcher
	flags    sharedFlags
}

func newApp() *app {
	known, folders := secrets.New(), config.FindFolders()
	out := console.New(known)
	// config.toml is read on first use, so that a broken one stops only the commands that need it.
	settings := sync.OnceValues(func() (config.Settings, error) {
		settings, err := config.LoadSettings(folders)
		for _, warning := range settings.Warnings {
			out.Warn("%v", warning)
		}
		return settings, err
	})
	return &app{Console: out, secrets: known, launcher: target.Launcher{Folders: folders, Secrets: known, Settings: settings, Version: version()}}
}
