package cli

import (
	"runtime/debug"
	"strings"
	"sync"
)

// Release is the version of this source. It stands here so that a build knows it without git.
const Release = "0.1.0"

// stamp is what the go command recorded of the clone that it built from, if anything.
type stamp struct {
	tag, commit string
	modified    bool
}

var built = sync.OnceValue(func() (s stamp) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return s
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			s.commit = setting.Value[:min(len(setting.Value), 7)]
		case "vcs.modified":
			s.modified = setting.Value == "true"
		}
	}
	// A commit without a tag gets a made-up version that holds its name.
	if tag, versioned := strings.CutPrefix(info.Main.Version, "v"); versioned && !strings.Contains(tag, "-"+s.commit) {
		s.tag = strings.TrimSuffix(tag, "+dirty")
	}
	return s
})

// version is what servers and recordings are told.
func version() string {
	if tag := built().tag; tag != "" {
		return tag
	}
	return Release
}

// fullVersion adds the commit, for a bug report.
func fullVersion() string {
	switch s := built(); {
	case s.commit == "":
		return version()
	case s.modified:
		return version() + " (" + s.commit + ", modified)"
	default:
		return version() + " (" + s.commit + ")"
	}
}
