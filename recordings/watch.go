package recordings

import (
	"context"
	"errors"
	"time"

	"github.com/fsnotify/fsnotify"
)

// tornAfter is how long an unfinished line, with no recorder, may stay so before it counts as torn.
const tornAfter = time.Second

// watcher waits for a file to change, without polling.
type watcher struct {
	*fsnotify.Watcher
	// locate returns the file's path, also after it has been renamed.
	locate func() string
}

func watch(locate func() string) (*watcher, error) {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := notifier.Add(locate()); err != nil {
		return nil, errors.Join(err, notifier.Close())
	}
	return &watcher{notifier, locate}, nil
}

func (w *watcher) close() { _ = w.Close() }

// wait reports whether the file changed. It gives up only on the rest of a partial line.
func (w *watcher) wait(ctx context.Context, partial bool) (bool, error) {
	var timeout <-chan time.Time
	if partial {
		timeout = time.After(tornAfter)
	}
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-timeout:
		return false, nil
	case event := <-w.Events:
		if event.Has(fsnotify.Rename) {
			// A rename ends the watch. A file that has left its folder is followed no further.
			_ = w.Add(w.locate())
		}
	case <-w.Errors: //nolint:errcheck // Lost events also say that the file changed.
	}
	return true, nil
}
