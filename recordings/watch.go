package recordings

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"
)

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

// wait reports whether the file changed before the timeout.
func (w *watcher) wait(ctx context.Context, timeout <-chan time.Time) (bool, error) {
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-timeout:
		return false, nil
	case <-w.Events:
	case <-w.Errors:
		// Events were lost, which also says that the file changed.
	}
	return true, nil
}

// growingReader reads a file from start to end and, given a watcher, waits there for more.
type growingReader struct {
	file *os.File
	// onRead is told of each read, and its error ends the reading.
	onRead func(size int) error
	// wait, if set, returns when there may be more to read.
	wait func() error
}

func (r *growingReader) Read(out []byte) (int, error) {
	for {
		n, err := r.file.Read(out)
		if err == nil {
			return n, r.onRead(n)
		}
		if r.wait == nil || !errors.Is(err, io.EOF) {
			return n, err
		}
		if err := r.wait(); err != nil {
			return 0, err
		}
	}
}
