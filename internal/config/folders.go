// Package config reads what users keep on disk: mcploupe's settings, the server
// lists of MCP hosts, env files and the history. It hands plain values down, and
// runs nothing that it reads.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Folders is where mcploupe keeps its files. A path is empty where the user has no home.
type Folders struct {
	Config, State string
}

// FindFolders follows MCPLOUPE_HOME, then the XDG variables, then the system's custom.
func FindFolders() Folders {
	if home, err := filepath.Abs(os.Getenv("MCPLOUPE_HOME")); err == nil && os.Getenv("MCPLOUPE_HOME") != "" {
		return Folders{Config: home, State: home}
	}
	config, state := under(homeDir(), ".config"), under(homeDir(), ".local", "state")
	if runtime.GOOS == "windows" {
		config, state = os.Getenv("APPDATA"), os.Getenv("LOCALAPPDATA")
	}
	return Folders{
		Config: under(cmp.Or(xdg("XDG_CONFIG_HOME"), config), "mcploupe"),
		State:  under(cmp.Or(xdg("XDG_STATE_HOME"), state), "mcploupe"),
	}
}

// SettingsFile returns the path of config.toml.
func (f Folders) SettingsFile() string { return under(f.Config, "config.toml") }

// Recordings returns the folder of the automatic recordings.
func (f Folders) Recordings() string { return under(f.State, "recordings") }

// Credentials returns the folder in which sign-ins are kept.
func (f Folders) Credentials() string { return under(f.State, "credentials") }

// Sessions returns the folder of the HTTP sessions that are kept open for their tasks.
func (f Folders) Sessions() string { return under(f.State, "sessions") }

// Taps returns the folder in which live taps make themselves known.
func (f Folders) Taps() string { return under(f.State, "taps") }

// CrashFile returns the path of the latest crash report.
func (f Folders) CrashFile() string { return under(f.State, "crash.txt") }

// xdg reads a variable of the XDG base directory specification, which ignores relative paths.
func xdg(name string) string {
	if path := os.Getenv(name); filepath.IsAbs(path) {
		return path
	}
	return ""
}

func homeDir() string {
	home, _ := os.UserHomeDir()
	return home
}

// under joins a path, and keeps an unknown base from turning into the working directory.
func under(base string, parts ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(parts...))
}

func startsAtHome(path string) bool {
	return path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])
}

// absolute resolves a path that a user wrote, which may start with ~, against a folder.
func absolute(path, base string) string {
	if startsAtHome(path) {
		return filepath.Join(homeDir(), path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// ShortPath writes a path from the home folder as ~, and one below the working directory as relative.
func ShortPath(path string) string {
	home := homeDir()
	dir, _ := os.Getwd()
	if rest, ok := strings.CutPrefix(path, dir+string(os.PathSeparator)); ok && dir != home && dir != "" {
		return rest
	}
	if rest, ok := strings.CutPrefix(path, home+string(os.PathSeparator)); ok && home != "" {
		return "~" + string(os.PathSeparator) + rest
	}
	return path
}
