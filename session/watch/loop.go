// Package watch is the edit loop of a server's author: when files change it
// builds, restarts the server, compares its catalog and makes the pinned calls again.
package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
)

// Stage is how far a cycle has come.
type Stage uint8

// The stages. A cycle ends in one of the last three.
const (
	Waiting Stage = iota
	Building
	Restarting
	Rerunning
	Finished
	BuildFailed
	StartFailed
)

// Report is the state of the latest cycle. Its slices are never changed, and its text is untrusted.
type Report struct {
	// Cycle counts the cycles, from 1.
	Cycle int
	At    time.Time
	Stage Stage
	// Cause holds the files that changed, relative to the working directory. It is empty at the first start.
	Cause []string
	// Problem says why it failed, and Output is what the build or the server printed.
	Problem, Output string
	// Restless names a file that changed again and again, and had to be overlooked.
	Restless string
	Catalog  []ItemChange
	Reruns   []Rerun
}

// Options configure a Loop.
type Options struct {
	Paths []string
	// Skip holds the paths that mcploupe itself writes.
	Skip []string
	// Build is a shell command to run before each start, if any.
	Build string
}

// Loop keeps one client's server up to date with its files.
type Loop struct {
	client  *client.Client
	secrets *recordings.Secrets
	files   *Files
	build   string
	changed chan struct{}
	// edited holds the paths that have changed while we were idle, and busy those that changed while we were not.
	edited, busy map[string]bool
	// known is the catalog before the restart, kept until a cycle has finished comparing with it.
	known []*session.List

	mu     sync.Mutex
	report Report
	pins   []*pin
}

// New starts noticing changes. Run acts on them, and must be called.
func New(c *client.Client, secrets *recordings.Secrets, options Options) (*Loop, error) {
	files, err := NewFiles(options.Paths, options.Skip)
	if err != nil {
		return nil, err
	}
	return &Loop{
		client: c, secrets: secrets, files: files, build: options.Build,
		changed: make(chan struct{}, 1), edited: map[string]bool{}, busy: map[string]bool{},
	}, nil
}

// Builds reports whether there is a build, in which case Run also makes the first connection.
func (l *Loop) Builds() bool { return l.build != "" }

// Changed yields once after any number of changes to the Report.
func (l *Loop) Changed() <-chan struct{} { return l.changed }

// Report returns the state of the latest cycle.
func (l *Loop) Report() Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.report
}

func (l *Loop) update(change func(*Report)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.report)
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// Run goes on until ctx ends.
func (l *Loop) Run(ctx context.Context) error {
	if l.Builds() {
		l.settle(ctx, nil)
	}
	for ctx.Err() == nil {
		if changed := l.files.Next(ctx); changed != nil {
			for _, path := range changed {
				l.edited[path] = true
			}
			l.settle(ctx, changed)
		}
	}
	return l.files.Close()
}

// settle runs cycles until one ends with nothing changed since it began.
func (l *Loop) settle(ctx context.Context, changed []string) {
	const mostInARow = 10
	for streak := 1; ctx.Err() == nil; streak++ {
		heed := l.notOurs
		if streak == mostInARow {
			heed = func(paths []string) []string {
				if paths = l.notOurs(paths); len(paths) > 0 {
					l.update(func(r *Report) { r.Restless = relative(paths)[0] })
				}
				return nil
			}
		}
		if changed = l.cycle(ctx, changed, heed); changed == nil {
			return
		}
	}
}

// notOurs takes changes that came during a cycle, and leaves out what the build or
// the server seems to have written: files that did so before, and never while we were idle.
func (l *Loop) notOurs(paths []string) (others []string) {
	for _, path := range paths {
		if _, err := os.Lstat(path); l.edited[path] || !l.busy[path] && err == nil {
			others = append(others, path)
		}
		l.busy[path] = true
	}
	return others
}

// cycle builds, restarts and reruns. It stops short if heed finds changes meanwhile, and returns them.
func (l *Loop) cycle(ctx context.Context, cause []string, heed func([]string) []string) []string {
	cause = relative(cause)
	l.update(func(r *Report) {
		// A cycle that is cut short by our own output is still about what the user saved.
		if r.Stage != Waiting && r.Stage < Finished {
			cause = r.Cause
		}
		*r = Report{Cycle: r.Cycle + 1, At: time.Now(), Cause: cause, Stage: Restarting}
	})
	if l.Builds() {
		l.update(func(r *Report) { r.Stage = Building })
		output, err := build(ctx, l.build)
		if changed := heed(l.files.Pending()); changed != nil || ctx.Err() != nil {
			return changed
		}
		if err != nil {
			l.client.Session().Remark(protocol.Notice{Text: err.Error(), Warning: true})
			l.update(func(r *Report) { r.Stage, r.Problem, r.Output = BuildFailed, err.Error(), output })
			return nil
		}
	}
	if len(cause) > 0 {
		l.client.Session().Remark(protocol.Notice{Text: fmt.Sprintf("%s changed; restarting the server", cause[0])})
	}

	running, stop := context.WithCancel(ctx)
	var restart sync.WaitGroup
	restart.Go(func() {
		defer stop()
		l.restart(running)
	})
	defer restart.Wait()
	defer stop()
	for running.Err() == nil {
		if changed := heed(l.files.Next(running)); changed != nil {
			return changed
		}
	}
	return heed(l.files.Pending())
}

func (l *Loop) restart(ctx context.Context) {
	l.update(func(r *Report) { r.Stage = Restarting })
	if l.known == nil {
		l.known = l.catalog()
	}
	err := l.client.Connect(ctx)
	if err == nil {
		err = l.client.AwaitCatalog(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		output := l.stderr()
		l.update(func(r *Report) { r.Stage, r.Problem, r.Output = StartFailed, err.Error(), output })
		return
	}
	var changes []ItemChange
	for kind, now := range l.catalog() {
		if before := l.known[kind]; before != nil {
			changes = append(changes, compareLists(before, now)...)
		}
	}
	l.update(func(r *Report) { r.Stage, r.Catalog = Rerunning, changes })
	if l.rerunPins(ctx); ctx.Err() == nil {
		l.known = nil
		l.update(func(r *Report) { r.Stage = Finished })
	}
}

// catalog returns the lists as the latest connection that listed anything has them.
func (l *Loop) catalog() (lists []*session.List) {
	l.client.Session().Read(func(state *session.State) {
		lists = slices.Clone(state.Catalog[:])
		for kind, list := range lists {
			if conn := state.Current(); list != nil && conn.Live() && !conn.Server.Has(list.Kind.Capability()) {
				lists[kind] = nil
			}
		}
	})
	return lists
}

func (l *Loop) stderr() (output string) {
	l.client.Session().Read(func(state *session.State) {
		if conn := state.Current(); conn != nil {
			output = strings.Join(conn.StderrTail, "\n")
		}
	})
	return output
}

func relative(paths []string) []string {
	here := realPath(".")
	short := slices.Clone(paths)
	for i, path := range paths {
		if from, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(from) {
			short[i] = from
		}
	}
	return short
}
