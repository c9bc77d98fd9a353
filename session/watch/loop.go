// Package watch is the edit loop of a server's author: when files change it
// builds, runs the scenario, restarts the server, compares its catalog and makes the pinned calls again.
package watch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/branches"
	"mcploupe/session/client"
	"mcploupe/session/compat"
	"mcploupe/session/scenario"
)

// Stage is how far a cycle has come.
type Stage uint8

// The stages. A cycle ends in one of the last three.
const (
	Waiting Stage = iota
	Building
	// Testing is the run of a scenario.
	Testing
	Restarting
	Rerunning
	// Searching is the search of the pinned tree.
	Searching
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
	// Looping names a file that caused too many cycles in a row, and is now ignored.
	Looping string
	// Written holds the files that changed meanwhile, and were taken for the output of the build or the server.
	Written []string
	Catalog []compat.Change
	Reruns  []Rerun
	// Tree is the search of the pinned tree, once that has ended.
	Tree *branches.Exploration
}

// Busy reports whether the cycle has yet to end.
func (r Report) Busy() bool { return r.Stage != Waiting && r.Stage < Finished }

// Options configure a Loop.
type Options struct {
	Paths []string
	// Skip holds the paths that mcploupe itself writes.
	Skip []string
	// Build is a shell command to run before each start, if any.
	Build string
	// Secrets are masked in the differences of pinned calls.
	Secrets *secrets.Set
	// Scenarios has the scenario to run at each save, once one is chosen. Its file is then watched too.
	Scenarios *scenario.Player
	// PlayFirst also runs it after the first build.
	PlayFirst bool
	// Branches has the tree to search again at each save, once one is pinned.
	Branches *branches.Explorer
}

// Loop keeps one client's server up to date with its files.
type Loop struct {
	client     *client.Client
	files      *Files
	scenarios  *scenario.Player
	explorer   *branches.Explorer
	playFirst  bool
	build      string
	secrets    *secrets.Set
	changed    chan struct{}
	classifier *changeClassifier
	// cyclesInARow counts the cycles that have followed one another with no pause.
	cyclesInARow int
	// lastEnded is when the latest of them ended.
	lastEnded time.Time
	// known is the catalog before the restart, kept until a cycle has finished comparing with it.
	known *compat.Catalog

	mu     sync.Mutex
	report Report
	pins   []*pin
}

// New starts noticing changes. Run acts on them, and must be called.
func New(c *client.Client, options Options) (*Loop, error) {
	files, err := NewFiles(options.Paths, options.Skip)
	if err != nil {
		return nil, err
	}
	l := &Loop{client: c, files: files, build: options.Build, secrets: options.Secrets, changed: make(chan struct{}, 1), classifier: newChangeClassifier()}
	l.scenarios, l.playFirst, l.explorer = options.Scenarios, options.PlayFirst, options.Branches
	l.explorer.Observe(func() func(bool) { return l.classifier.beginSeries(searchStep) })
	l.followScenario(l.scenarios.Path())
	l.scenarios.Observe(l.noteScenario)
	if !l.Builds() {
		l.classifier.beginStart()
	}
	c.Session().Observe(l.classifier.observe)
	return l, nil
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
		l.cycleUntilStable(ctx, nil)
	}
	for ctx.Err() == nil {
		saves, output := l.classifier.classify(l.files.Next(ctx))
		if len(output) > 0 {
			l.client.Session().Remark(protocol.Notice{Text: relative(output)[0] + " changed as it did in the run before, so it is taken for output and not for a save"})
		}
		// What a pinned call, a search or a scenario writes late looks like a save, but comes after every cycle.
		if report := l.Report(); len(report.Reruns) == 0 && report.Tree == nil && l.scenarios.Path() == "" || time.Since(l.lastEnded) > lateWrite || l.classifier.surelySaved(saves) {
			l.cyclesInARow = 0
		}
		saves = l.unlessLooping(saves)
		if saves != nil {
			l.cycleUntilStable(ctx, saves)
		}
	}
	return l.files.Close()
}

// cycleUntilStable runs cycles until one ends with nothing saved since it began.
func (l *Loop) cycleUntilStable(ctx context.Context, saves []Change) {
	for again := true; again && ctx.Err() == nil; again = saves != nil {
		l.cyclesInARow++
		saves = l.cycle(ctx, relative(saves))
	}
	l.lastEnded = time.Now()
}

// savesAmong takes the changes that came during a cycle, and returns those that call for another.
func (l *Loop) savesAmong(changes []Change) []Change {
	saves, output := l.classifier.classify(changes)
	if len(output) > 0 {
		l.update(func(r *Report) {
			r.Written = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Written, relative(output)))))
		})
	}
	return l.unlessLooping(saves)
}

// unlessLooping returns the saves, or none if too many cycles have followed one another.
func (l *Loop) unlessLooping(saves []Change) []Change {
	const mostInARow = 10
	if l.cyclesInARow < mostInARow || saves == nil {
		return saves
	}
	l.classifier.markLooping(saves)
	l.update(func(r *Report) { r.Looping = relative(saves)[0] })
	return nil
}

// cycle builds, restarts and reruns. It stops short if files are saved meanwhile, and returns them.
func (l *Loop) cycle(ctx context.Context, cause []string) []Change {
	// A call that is pinned from now on has only just been made.
	pins := l.pinned()
	l.update(func(r *Report) {
		// A cycle that is cut short by our own output is still about what the user saved.
		if r.Busy() {
			cause = r.Cause
		}
		*r = Report{Cycle: r.Cycle + 1, At: time.Now(), Cause: cause, Stage: Restarting}
	})
	if l.Builds() {
		l.update(func(r *Report) { r.Stage = Building })
		building := l.classifier.begin(buildStep, time.Now())
		output, err := build(ctx, l.build)
		l.classifier.end(building, time.Now(), err == nil)
		if changed := l.savesAmong(l.files.Pending()); changed != nil || ctx.Err() != nil {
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
		l.testAndRestart(running, pins, len(cause) > 0 || l.playFirst)
	})
	defer restart.Wait()
	defer stop()
	for running.Err() == nil {
		if changed := l.savesAmong(l.files.Next(running)); changed != nil {
			return changed
		}
	}
	return l.savesAmong(l.files.Pending())
}

// testAndRestart gives the scenario a server of its own, so that neither it nor the pinned calls see what the other did.
func (l *Loop) testAndRestart(ctx context.Context, pins []*pin, test bool) {
	if l.known == nil {
		l.known = l.catalog()
	}
	if !test {
		l.restart(ctx, pins)
		return
	}
	if l.scenarios.Path() != "" {
		l.update(func(r *Report) { r.Stage = Testing })
	}
	l.scenarios.PlayThen(ctx, func() { l.restart(ctx, pins) })
}

// noteScenario is told of every run, whether or not a save caused it.
func (l *Loop) noteScenario(path string) (ended func(complete bool)) {
	l.followScenario(path)
	return l.classifier.beginSeries(scenarioStep)
}

// followScenario watches a scenario's file in the place of any other. Its snapshots are our own output.
func (l *Loop) followScenario(path string) {
	if path == "" {
		return
	}
	l.classifier.setEdited(realPath(path))
	if err := l.files.Follow(path, scenario.SnapshotFile(path)); err != nil {
		l.client.Session().Remark(protocol.Notice{Text: path + " cannot be watched: " + err.Error(), Warning: true})
	}
}

func (l *Loop) restart(ctx context.Context, pins []*pin) {
	if ctx.Err() != nil {
		return
	}
	l.update(func(r *Report) { r.Stage = Restarting })
	l.classifier.beginStart()
	err := l.client.Connect(ctx)
	l.classifier.endStart(err == nil)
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
	var changes []compat.Change
	if l.known != nil {
		changes = compat.Compare(l.known, l.catalog())
	}
	l.update(func(r *Report) { r.Stage, r.Catalog = Rerunning, changes })
	l.rerunPins(ctx, pins)
	// The search comes last, since it takes longest.
	if l.explorer.Pinned() != nil && ctx.Err() == nil {
		l.update(func(r *Report) { r.Stage = Searching })
		tree := l.explorer.Rerun(ctx)
		l.update(func(r *Report) { r.Tree = tree })
	}
	if ctx.Err() == nil {
		l.known = nil
		l.update(func(r *Report) { r.Stage = Finished })
	}
}

// catalog returns the lists as the latest connection that listed anything has them.
// catalog returns nil until the server has started once.
func (l *Loop) catalog() (catalog *compat.Catalog) {
	l.client.Session().Read(func(state *session.State) {
		if compat.Connection(state) != nil {
			catalog = compat.CatalogOf(state)
		}
	})
	return catalog
}

func (l *Loop) stderr() string {
	const mostLines = 20
	return strings.Join(l.client.Session().LoadConnectionCauses(nil).Text(mostLines), "\n")
}

// relative returns the changed paths, as seen from the working directory where they are below it.
func relative(changes []Change) (paths []string) {
	here := realPath(".")
	for _, change := range changes {
		path := change.Path
		if from, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(from) {
			path = from
		}
		paths = append(paths, path)
	}
	return paths
}
