package watch

import (
	"crypto/sha256"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/session"
)

// lateWrite is how long after a run ends a write may still be that run's.
const lateWrite = 2 * time.Second

// step is something that runs again and again, and may write files: the build, the server's start, a scenario, a search, or a call.
type step struct {
	method, name string
	arguments    [sha256.Size]byte
}

var buildStep, startStep, scenarioStep, searchStep = step{name: "build"}, step{name: "start"}, step{name: "scenario"}, step{name: "search"}

// effect is what a run did to the files: it changed one path, or it added or
// removed some file with an extension, since such names may differ in each run.
type effect struct {
	kind ChangeKind
	name string
	// late means that it came after the run had ended.
	late bool
}

type effects map[effect]bool

func effectsOf(change Change, late bool) []effect {
	found := []effect{{Modified, change.Path, late}}
	if change.Kind != Modified {
		found = append(found, effect{change.Kind, filepath.Ext(change.Path), late})
	}
	return found
}

// run is one time that a step ran.
type run struct {
	// ended is zero while it runs.
	began, ended time.Time
	effects      effects
	// before is what the step had done until then.
	before history
	step   step
	// failed is set for a start that did not succeed, which leaves no process to write late.
	failed bool
}

// history holds the effects of a step's first run, of its latest, and of the latest that was not cut short.
type history struct{ first, latest, complete effects }

func (r *run) covers(at time.Time, after time.Duration) bool {
	if r.failed {
		after = 0
	}
	return !at.Before(r.began) && (r.ended.IsZero() || at.Sub(r.ended) <= after)
}

// changeClassifier tells the user's saves from what the build and the server write. The
// system does not say who wrote a file, so a change is a step's output only if
// it came while the step ran and the step's run before made it too.
type changeClassifier struct {
	// calls holds the runs of the open calls, and belongs to the fold's goroutine.
	calls map[*session.Call]*run
	// start is the run of the start under way, if any.
	start atomic.Pointer[run]
	// inSeries means that the calls are a scenario's or a search's, which count as one step.
	inSeries atomic.Bool

	mu        sync.Mutex
	histories map[step]history
	// runs are the recent ones, to which a change may still be attributed.
	runs []*run
	// saved holds the paths that have changed while nothing ran: true if nothing had run for lateWrite either.
	saved map[string]bool
	// causes are the latest saves.
	causes []Change
	// looping holds the paths that kept cycles going, and are output whenever they change around a run.
	looping map[string]bool
	// edited is a path that only the user writes.
	edited string
}

func newChangeClassifier() *changeClassifier {
	return &changeClassifier{histories: map[step]history{}, calls: map[*session.Call]*run{}, saved: map[string]bool{}, looping: map[string]bool{}}
}

// begin notes that a step runs from now on.
func (c *changeClassifier) begin(s step, now time.Time) *run {
	const remembered = time.Minute
	c.mu.Lock()
	defer c.mu.Unlock()
	past := c.histories[s]
	r := &run{began: now, effects: effects{}, before: past, step: s}
	past.latest = r.effects
	if past.first == nil {
		past.first, past.complete = r.effects, r.effects
	}
	c.histories[s] = past
	c.runs = append(slices.DeleteFunc(c.runs, func(old *run) bool { return !old.ended.IsZero() && now.Sub(old.ended) > remembered }), r)
	return r
}

// end notes the end of a run. A run that was cut short is not kept as the step's complete one, since it may not have written all its files.
func (c *changeClassifier) end(r *run, now time.Time, complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.ended, r.failed = now, r.step == startStep && !complete
	if past := c.histories[r.step]; complete {
		past.complete = r.effects
		c.histories[r.step] = past
	}
}

// beginStart notes that the server is being started, unless that is known.
func (c *changeClassifier) beginStart() {
	if c.start.Load() == nil {
		c.start.Store(c.begin(startStep, time.Now()))
	}
}

// endStart notes that the server has started, or will not.
func (c *changeClassifier) endStart(started bool) {
	if r := c.start.Swap(nil); r != nil {
		c.end(r, time.Now(), started)
	}
}

// beginSeries notes that a scenario or a search runs until the function is called. Its calls may differ in
// each run, by the ids that they carry, so they could not be told from one run to the next.
func (c *changeClassifier) beginSeries(s step) (end func(complete bool)) {
	r := c.begin(s, time.Now())
	c.inSeries.Store(true)
	return func(complete bool) {
		c.inSeries.Store(false)
		c.end(r, time.Now(), complete)
	}
}

func (c *changeClassifier) setEdited(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.edited, c.saved[path] = path, true
}

// observe follows the server's starts and our calls, pinned or not.
func (c *changeClassifier) observe(update *session.Update) {
	switch event := update.Event.(type) {
	case protocol.Start:
		c.beginStart()
	case protocol.Exit:
		// The end of a server that was running is part of its restart.
		if !event.Asked || update.Conn.Ready == 0 {
			c.endStart(false)
		}
	}
	if update.Conn.Ready == update.Frame.Seq {
		c.endStart(true)
	}
	call := update.Call
	if call != nil && update.Message.Type == protocol.Request && call.From == protocol.Client && call.Role == session.Operation && !isAutomatic(call.Method) && !c.inSeries.Load() {
		c.calls[call] = c.begin(step{call.Method, call.Name, sha256.Sum256(update.Params.Get("arguments").Compact())}, update.Frame.Time)
	}
	for _, ended := range update.Ended {
		if r := c.calls[ended]; r != nil {
			delete(c.calls, ended)
			c.end(r, update.Frame.Time, ended.Outcome != 0)
		}
	}
}

// isAutomatic reports whether a request is one that the client makes by itself.
func isAutomatic(method string) bool {
	_, lists := protocol.ListKindOf(method)
	return lists || slices.Contains([]string{protocol.Initialize, protocol.Discover, protocol.Listen, protocol.SetLogLevel, protocol.Complete}, method)
}

// classify divides changes into saves and output, and learns from them.
func (c *changeClassifier) classify(changes []Change) (saves, output []Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range changes {
		// A save may follow a step's own write to the same file, or precede it.
		first, last := c.isOutput(change, change.First), c.isOutput(change, change.Last)
		if first && last && change.Path != c.edited {
			output = append(output, change)
		} else {
			saves = append(saves, change)
		}
	}
	if saves != nil {
		c.causes = saves
	}
	return saves, output
}

// isOutput reports whether a change at a given time is a step's output. If the user may have edited
// the file, or it changed after the run ended, the step's first run must have written it too.
func (c *changeClassifier) isOutput(change Change, at time.Time) bool {
	surelySaved, saved := c.saved[change.Path]
	// A quick second save of one file also comes soon after each run.
	mayBeLate := !surelySaved && !slices.ContainsFunc(c.causes, func(cause Change) bool { return cause.Path == change.Path })
	var during, soonAfter, expected bool
	// A change counts for only the latest run of a step, or it would look like a repeat of itself.
	counted := map[step]bool{}
	for _, r := range slices.Backward(c.runs) {
		if !r.covers(at, lateWrite) || counted[r.step] {
			continue
		}
		counted[r.step] = true
		late := !r.covers(at, debounce)
		during, soonAfter = during || !late, true
		for _, e := range effectsOf(change, late) {
			r.effects[e] = true
			switch repeated := r.before.latest[e] || r.before.complete[e]; {
			case late:
				expected = expected || repeated && r.before.first[e] && mayBeLate
			case saved:
				expected = expected || repeated && r.before.first[e]
			default:
				expected = expected || repeated
			}
		}
	}
	if c.looping[change.Path] && soonAfter {
		return true
	}
	if !during {
		c.saved[change.Path] = c.saved[change.Path] || !soonAfter
		delete(c.looping, change.Path)
	}
	return expected
}

// surelySaved reports whether any of the changes is to a file that has changed well apart from every run.
func (c *changeClassifier) surelySaved(changes []Change) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(changes, func(change Change) bool { return c.saved[change.Path] })
}

// markLooping treats files that keep causing cycles as output from now on, unless they are surely the user's.
func (c *changeClassifier) markLooping(changes []Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range changes {
		c.looping[change.Path] = !c.saved[change.Path]
	}
}
