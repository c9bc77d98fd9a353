package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// maxFolders is how many folders can be watched.
	maxFolders = 20_000
	// debounce is how long files must stay unchanged before a save counts as finished.
	debounce = 80 * time.Millisecond
	// longestBurst ends that wait while something keeps writing.
	longestBurst = 2 * time.Second
)

// ChangeKind is what became of a file.
type ChangeKind uint8

// The kinds of change. A file that is put in the place of another is Modified.
const (
	Modified ChangeKind = iota
	Added
	Removed
)

// Change is what happened to one path, between two times.
type Change struct {
	Path        string
	Kind        ChangeKind
	First, Last time.Time
	// created means that it began with the file's creation.
	created bool
}

// Files reports changes to files and to everything below folders.
type Files struct {
	watcher *fsnotify.Watcher
	ignorer ignorer
	// folders are watched with all that they hold. named are the paths that the
	// user gave, which count whatever the rules say.
	folders, named map[string]bool
	changeSeen     chan struct{}
	done           chan struct{}

	mu      sync.Mutex
	changed map[string]Change
	// present holds the files that were there when changes were last asked for.
	present map[string]bool
	// followed counts whatever the rules say, and the paths in written never count.
	followed string
	written  map[string]bool
}

// NewFiles starts watching paths, except for what is at or below those in skip.
func NewFiles(paths, skip []string) (*Files, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	f := &Files{
		watcher: watcher, ignorer: newIgnorer(skip), folders: map[string]bool{}, named: map[string]bool{},
		changeSeen: make(chan struct{}, 1), done: make(chan struct{}), changed: map[string]Change{}, present: map[string]bool{},
		written: map[string]bool{},
	}
	for _, path := range paths {
		if err := f.addNamed(path); err != nil {
			return nil, errors.Join(err, watcher.Close())
		}
	}
	go f.listen()
	return f, nil
}

// Close stops watching.
func (f *Files) Close() error {
	err := f.watcher.Close()
	<-f.done
	return err
}

// Follow watches one more file, in the place of the last that it was given, and leaves out a file that is written for it.
func (f *Files) Follow(path, written string) error {
	path = realPath(path)
	f.mu.Lock()
	f.followed, f.present[path] = path, true
	f.written[realPath(written)], f.written[filepath.Join(realPath(filepath.Dir(written)), filepath.Base(written))] = true, true
	f.mu.Unlock()
	return f.watcher.Add(filepath.Dir(path))
}

func (f *Files) addNamed(given string) error {
	if _, err := os.Stat(given); err != nil {
		return fmt.Errorf("%s: %w", given, errors.Unwrap(err))
	}
	path := realPath(given)
	f.named[path] = true
	// Editors save by putting a new file in the old one's place, and builds do the
	// same to folders, which only the folder above gets to see.
	if err := f.watcher.Add(filepath.Dir(path)); err != nil {
		return fmt.Errorf("%s: %w", filepath.Dir(path), err)
	}
	files, err := f.addTree(path)
	for _, file := range files {
		f.present[file] = true
	}
	return err
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

// addTree watches a folder and those below it, and returns the files that it finds.
func (f *Files) addTree(root string) (files []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // It is unreadable or has gone, and so holds nothing to watch.
		case f.ignores(path, entry.IsDir()) && entry.IsDir():
			return filepath.SkipDir
		case !entry.IsDir():
			if !f.ignores(path, false) {
				files = append(files, path)
			}
			return nil
		case len(f.folders) >= maxFolders:
			return fmt.Errorf("%s holds more than %d folders: name the source folder alone", root, maxFolders)
		}
		f.folders[path] = true
		if err := f.watcher.Add(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%s cannot be watched: %w", path, err)
		}
		return nil
	})
	return files, err
}

func (f *Files) ignores(path string, isFolder bool) bool {
	f.mu.Lock()
	followed, written := path == f.followed, f.written[path]
	f.mu.Unlock()
	return written || !followed && !f.named[path] && (!f.folders[filepath.Dir(path)] || f.ignorer.ignores(path, isFolder))
}

func (f *Files) listen() {
	defer close(f.done)
	for {
		select {
		case event, open := <-f.watcher.Events:
			if !open {
				return
			}
			f.note(event.Has(fsnotify.Create), f.changesIn(event)...)
		case _, open := <-f.watcher.Errors:
			if !open {
				return
			}
			// Events were lost, so anything may have changed.
			f.note(false, slices.Collect(maps.Keys(f.named))...)
		}
	}
}

func (f *Files) changesIn(event fsnotify.Event) []string {
	path := event.Name
	if filepath.Base(path) == ignoreFile {
		f.ignorer.forget()
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		wasFolder := f.folders[path]
		delete(f.folders, path)
		if f.ignores(path, wasFolder) {
			return nil
		}
	case f.ignores(path, info.IsDir()):
		return nil
	case info.IsDir() && event.Has(fsnotify.Create):
		// What cannot be added of a new folder leaves the rest watched.
		files, _ := f.addTree(path)
		return files
	// touch changes only attributes, as indexers and backups do, but it also sets the time.
	case info.IsDir(), event.Op == fsnotify.Chmod && time.Since(info.ModTime()) > time.Second:
		return nil
	}
	return []string{path}
}

func (f *Files) note(created bool, paths ...string) {
	if len(paths) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for _, path := range paths {
		change, known := f.changed[path]
		if !known {
			change = Change{Path: path, First: now, created: created}
		}
		change.Last = now
		f.changed[path] = change
	}
	select {
	case f.changeSeen <- struct{}{}:
	default:
	}
}

// Next waits for a change, and returns what has changed once the files are quiet. It returns none if ctx ends.
func (f *Files) Next(ctx context.Context) []Change {
	for {
		select {
		case <-f.changeSeen:
		case <-ctx.Done():
			return nil
		}
		if changed := f.Pending(); len(changed) > 0 {
			return changed
		}
	}
}

// Pending waits until the files stop changing, and returns what has changed since it was last asked for, in order of path.
func (f *Files) Pending() (changes []Change) {
	for started, changing := time.Now(), true; changing && time.Since(started) < longestBurst; {
		select {
		case <-f.changeSeen:
		case <-time.After(debounce):
			changing = false
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(f.changed)) {
		change := f.changed[path]
		switch _, err := os.Lstat(path); {
		case err != nil && change.created && !f.present[path]:
			continue // A file that came and went was only a step in saving another.
		case err != nil:
			change.Kind = Removed
			delete(f.present, path)
		case !f.present[path]:
			change.Kind = Added
			f.present[path] = true
		}
		changes = append(changes, change)
	}
	clear(f.changed)
	return changes
}
