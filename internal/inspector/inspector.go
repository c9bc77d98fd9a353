// Package inspector is the back end of the terminal inspector: it offers the picker its entries, and
// opens a launch or a recording as a source for the screen. It prints nothing, since the screen may be up.
package inspector

import (
	"context"
	"sync/atomic"

	"mcploupe/internal/target"
	"mcploupe/recordings"
	"mcploupe/session/tap"
	"mcploupe/themes"
	"mcploupe/tui"
)

// Inspector opens the sources of one run of the screen.
type Inspector struct {
	launcher target.Launcher
	flags    target.Flags
	// flagsUsed is set once a server has been opened with the flags. Later ones get only the RunFlags.
	flagsUsed atomic.Bool
	// recording is the log of the latest live session, which the picker leaves out.
	recording atomic.Pointer[recordings.Log]
	taps      *tap.Finder
}

// New returns an inspector whose first server gets the flags.
func New(launcher target.Launcher, flags target.Flags) *Inspector {
	return &Inspector{launcher: launcher, flags: flags}
}

// Run shows a source until the user quits or ctx ends. With the zero Source it shows the picker.
func (in *Inspector) Run(ctx context.Context, theme themes.Options, source tui.Source) error {
	in.taps = tap.Watch(ctx, in.launcher.Folders.Taps())
	var warnings []string
	settings, _ := in.launcher.Settings()
	for _, warning := range settings.Warnings {
		warnings = append(warnings, warning.Error())
	}
	return tui.Run(ctx, tui.Options{
		Theme: theme, Source: source, Targets: in, Taps: tui.Taps{Finder: in.taps, Reconnect: in.reconnect},
		Reports:   tui.Reports{Version: in.launcher.Version, Dial: in.dialForReplay},
		CrashFile: in.launcher.Folders.CrashFile(), Warnings: warnings,
	})
}
