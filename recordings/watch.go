package recordings

import (
	"context"
	"errors"
	"time"

	"github.com/fsnotify/fsnotify"
)

// patience is how long half a line may stand, with no recorder, before it counts as torn.
const patience = time.Second

// watcher waits for a file to change, without polling.
type watcher struct{ *fsnotify.Watcher }

func watch(path string) (*watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := notifier.Add(path); err != nil {
		return nil, errors.Join(err, notifier.Close())
	}
	return &watcher{notifier}, nil
}

func (w *watcher) close() { _ = w.Close() }

// wait reports whether the file changed. It gives up only on the rest of a partial line.
func (w *watcher) wait(ctx context.Context, partial bool) (bool, error) {
	var timeout <-chan time.Time
	if partial {
		timeout = time.After(patience)
	}
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-timeout:
		return false, nil
	case <-w.Events:
	case <-w.Errors: //nolint:errcheck // Lost events also say that the file changed.
	}
	return true, nil
}
