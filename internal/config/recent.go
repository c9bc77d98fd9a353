package config

import (
	"cmp"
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
	// Endpoint is a typed command or URL. Its Dir is set for a configured server too.
	Endpoint Endpoint  `json:"launch"`
	Used     time.Time `json:"used"`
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
	key := fmt.Sprintf("%q", append([]string{target.Config, target.Endpoint.URL, target.Endpoint.Dir}, target.Endpoint.Command...))
	return store.write(store.path(target.Server, key), value)
}

// Recents returns the recent targets, newest first.
func Recents(folders Folders) []Recent {
	store := recentStore(folders, nil)
	var targets []Recent
	for _, file := range store.files() {
		var target Recent
		if err := json.Unmarshal(readStored(filepath.Join(store.dir, file.Name())), &target); err != nil {
			continue
		}
		// Release 0.1.0 stored a transport only if the user had chosen one.
		if len(target.Endpoint.Command) > 0 {
			target.Endpoint.Transport = Stdio
		}
		target.Endpoint.Transport = cmp.Or(target.Endpoint.Transport, AnyHTTP)
		targets = append(targets, target)
	}
	slices.SortStableFunc(targets, func(a, b Recent) int { return b.Used.Compare(a.Used) })
	return targets
}
