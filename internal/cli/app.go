package cli

import (
	"sync"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol/secrets"
	"mcploupe/themes"
)

// app is what the commands of one run share. What only one command does is a function in its file, not a method.
type app struct {
	*console.Console
	secrets  *secrets.Set
	launcher target.Launcher
	flags    sharedFlags
	// gaps counts those that an opened recording has shown.
	gaps int
}

func newApp() *app {
	a, folders := &app{secrets: secrets.New()}, config.FindFolders()
	// config.toml is read on first use, so that a broken one stops only the commands that need it.
	settings := sync.OnceValues(func() (config.Settings, error) {
		settings, err := config.LoadSettings(folders)
		for _, warning := range settings.Warnings {
			a.Warn("%v", warning)
		}
		return settings, err
	})
	a.launcher = target.Launcher{Folders: folders, Secrets: a.secrets, Settings: settings, Version: version()}
	a.Console = console.New(a.secrets, func() themes.Options {
		options, _ := a.themeOptions()
		return options
	})
	return a
}
