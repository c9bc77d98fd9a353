package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

const maxRecent = 30

// Recent is a target that the inspector was started on. Its secrets are placeholders.
type Recent struct {
	// Server is the name of a configured server, and Config the file that --config named.
	Server string `json:"server,omitempty"`
	Config string `json:"config,omitempty"`
	// Launch is a typed command or URL. Its Dir is set for a configured server too.
	Launch Launch    `json:"launch"`
	Used   time.Time `json:"used"`
}

func recentStore(folders Folders, mask Mask) store {
	return store{under(folders.State, "recent"), maxRecent, mask}
}

// AddRecent puts a target at the head of the recent ones.
func AddRecent(folders Folders, target Recent, mask Mask) error {
	target.Used = time.Now()
	value, err := json.Marshal(target)
	if err != nil {
		return err
	}
	store := recentStore(folders, mask)
	key := fmt.Sprintf("%q", append([]string{target.Config, target.Launch.URL, target.Launch.Dir}, target.Launch.Command...))
	return store.write(store.path(target.Server, key), value)
}

// Recents returns the recent targets, newest first.
func Recents(folders Folders) []Recent {
	store := recentStore(folders, nil)
	var targets []Recent
	for _, file := range store.files() {
		var target Recent
		if json.Unmarshal(readStored(filepath.Join(store.dir, file.Name())), &target) == nil {
			targets = append(targets, target)
		}
	}
	slices.SortStableFunc(targets, func(a, b Recent) int { return b.Used.Compare(a.Used) })
	return targets
}
