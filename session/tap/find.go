package tap

import (
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"mcploupe/session/breakpoints"
)

// describeTimeout is how long a tap may take to describe itself. One that is suspended never does.
const describeTimeout = 500 * time.Millisecond

// ErrEnded is returned for a tap that is no longer running.
var ErrEnded = errors.New("the tap has ended")

// Live is a running tap.
type Live struct {
	Info
	Origin  Origin
	Started time.Time
	socket  string
}

// dialEntry connects to the tap of an entry. If that is gone, its entry is cleared away.
func dialEntry(entry string) (Live, *jsonConn, error) {
	socket, err := os.ReadFile(entry)
	if err != nil {
		return Live{}, nil, err
	}
	conn, err := net.Dial("unix", string(socket))
	if err != nil {
		if abandoned(err) {
			remove(entry, string(socket))
		}
		return Live{}, nil, err
	}
	return Live{socket: string(socket)}, newJSONConn(conn), nil
}

// readReport takes the next report of a tap.
func (l *Live) readReport(w *jsonConn) error {
	next, err := receive[controlMessage](w)
	if next.Origin != nil {
		l.Origin, l.Started = *next.Origin, next.Started
	}
	if next.Info != nil {
		l.Info = *next.Info
	}
	return err
}

func entries(folder string) []string {
	// A folder that is missing or unreadable has no taps.
	files, _ := os.ReadDir(folder)
	var paths []string
	for _, file := range files {
		if strings.HasSuffix(file.Name(), entrySuffix) {
			paths = append(paths, filepath.Join(folder, file.Name()))
		}
	}
	return paths
}

// Find returns the live tap that records to a file.
func Find(folder, recording string) (Live, bool) {
	wanted, err := os.Stat(recording)
	if err != nil {
		return Live{}, false
	}
	for _, entry := range entries(folder) {
		live, w, err := dialEntry(entry)
		if err != nil {
			continue
		}
		err = errors.Join(w.SetDeadline(time.Now().Add(describeTimeout)), live.readReport(w), w.Close())
		if file, missing := os.Stat(live.Recording); err == nil && missing == nil && os.SameFile(file, wanted) {
			return live, true
		}
	}
	return Live{}, false
}

// Finder knows the live taps, as they come and go. It never polls.
type Finder struct {
	changed chan struct{}

	mu sync.Mutex
	// taps has a nil for an entry that has not described itself yet.
	taps map[string]*Live
}

// Watch finds the taps of a folder until ctx ends. Where the folder cannot be watched, it finds those that run now.
func Watch(ctx context.Context, folder string) *Finder {
	f := &Finder{changed: make(chan struct{}, 1), taps: map[string]*Live{}}
	go func() {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			f.scan(ctx, folder)
			return
		}
		defer watcher.Close()
		err = errors.Join(privateFolder(folder), watcher.Add(folder))
		for f.scan(ctx, folder); err == nil; f.scan(ctx, folder) {
			select {
			case <-watcher.Events:
			case <-watcher.Errors: //nolint:errcheck // Lost events also say that the folder changed.
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

func (f *Finder) scan(ctx context.Context, folder string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, entry := range entries(folder) {
		if _, known := f.taps[entry]; !known {
			f.taps[entry] = nil
			go f.follow(ctx, entry)
		}
	}
}

func (f *Finder) follow(ctx context.Context, entry string) {
	defer f.update(func() { delete(f.taps, entry) })
	live, w, err := dialEntry(entry)
	if err != nil {
		return
	}
	defer w.Close()
	defer context.AfterFunc(ctx, func() { _ = w.Close() })()
	for live.readReport(w) == nil {
		f.update(func() { f.taps[entry] = new(live) })
	}
}

func (f *Finder) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	notify(f.changed)
}

// Changed yields once after any number of changes. It serves one receiver.
func (f *Finder) Changed() <-chan struct{} { return f.changed }

// List returns the live taps, the newest first.
func (f *Finder) List() []Live {
	f.mu.Lock()
	defer f.mu.Unlock()
	var taps []Live
	for live := range maps.Values(f.taps) {
		if live != nil {
			taps = append(taps, *live)
		}
	}
	slices.SortFunc(taps, func(a, b Live) int { return b.Started.Compare(a.Started) })
	return taps
}

// Remote controls a tap's breakpoints. Closing it, or the end of our process, continues all that is held.
type Remote struct {
	conn *jsonConn
	// bodies are those of the latest status.
	bodies map[uint32][]byte
}

// Control connects to the tap. Other inspectors are shut out only from the first command on.
func (l Live) Control() (*Remote, error) {
	conn, err := net.Dial("unix", l.socket)
	if err != nil {
		return nil, ErrEnded
	}
	return &Remote{conn: newJSONConn(conn)}, nil
}

// Apply implements breakpoints.Control. A refusal comes later, from Next.
func (r *Remote) Apply(command breakpoints.Command) error {
	if send(r.conn, command) != nil {
		return ErrEnded
	}
	return nil
}

// Next implements breakpoints.Control. After any error but ErrEnded it can be called again.
func (r *Remote) Next(ctx context.Context) (breakpoints.Status, error) {
	defer context.AfterFunc(ctx, r.Close)()
	for {
		next, err := receive[controlMessage](r.conn)
		switch {
		case err != nil:
			return breakpoints.Status{}, ErrEnded
		case next.Refusal != "":
			return breakpoints.Status{}, errors.New(next.Refusal)
		case next.Status == nil:
			continue
		}
		bodies := map[uint32][]byte{}
		for i := range next.Status.Held {
			message := &next.Status.Held[i]
			if message.Data == nil {
				message.Data = r.bodies[message.Number]
			}
			bodies[message.Number] = message.Data
		}
		r.bodies = bodies
		return *next.Status, nil
	}
}

// Close leaves the tap.
func (r *Remote) Close() { _ = r.conn.Close() }
