package branches

import (
	"context"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol"
	"mcploupe/session/client"
)

// Subject is a call that is searched again and again.
type Subject struct {
	Options Options
	// baseline is the latest search of it that has branches and was not stopped. The explorer's mutex guards it.
	baseline *Tree
}

// Exploration is a state of one search of a Subject. It never changes.
type Exploration struct {
	Subject *Subject
	Began   time.Time
	Tree    *Tree
	// Without holds the capabilities that the user had left out.
	Without []string
	// Compared means that the search has ended and had one before it, from which Changes are the differences.
	Compared bool
	Changes  []Change
}

// Turns runs work in the place of any other that borrows the client, once that has ended.
type Turns func(ctx context.Context, work func(ctx context.Context))

// Explorer runs searches on a client that has other uses in between.
// Only Explore, Rerun and TakeOver wait; the rest may be called anywhere.
type Explorer struct {
	client  *client.Client
	inTurn  Turns
	changed chan struct{}

	mu     sync.Mutex
	latest *Exploration
	pinned *Subject
	// stop is set while the explorer has the client.
	stop     context.CancelFunc
	observer func() (ended func(complete bool))
	// spans holds the first and last frame of each search.
	spans [][2]protocol.Seq
}

// NewExplorer returns an explorer that has searched nothing yet.
func NewExplorer(c *client.Client, inTurn Turns) *Explorer {
	return &Explorer{client: c, inTurn: inTurn, changed: make(chan struct{}, 1), observer: func() func(bool) { return func(bool) {} }}
}

// Observe sets the one observer, which is told that a search starts and returns what to call at its end.
func (e *Explorer) Observe(observer func() (ended func(complete bool))) {
	e.update(func() { e.observer = observer })
}

// Changed yields once after any number of changes to Latest or Busy.
func (e *Explorer) Changed() <-chan struct{} { return e.changed }

func (e *Explorer) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// Latest returns the newest state of the newest search, or nil.
func (e *Explorer) Latest() *Exploration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.latest
}

// Busy reports whether the explorer has the client.
func (e *Explorer) Busy() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stop != nil
}

// Stop ends whatever makes it Busy. A search keeps what it has.
func (e *Explorer) Stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stop != nil {
		e.stop()
	}
}

// Pin chooses the one subject that Rerun searches. It may be nil.
func (e *Explorer) Pin(subject *Subject) { e.update(func() { e.pinned = subject }) }

// Pinned returns the pinned subject, or nil.
func (e *Explorer) Pinned() *Subject {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.pinned
}

// Made reports whether a frame is of a search that has ended.
func (e *Explorer) Made(seq protocol.Seq) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(e.spans, func(span [2]protocol.Seq) bool { return span[0] <= seq && seq <= span[1] })
}

// Explore searches a subject in its turn.
func (e *Explorer) Explore(ctx context.Context, subject *Subject) {
	e.inTurn(ctx, func(ctx context.Context) { e.search(ctx, subject) })
}

// Rerun searches the pinned subject, for a caller that has the turn. It returns nil if none is pinned.
func (e *Explorer) Rerun(ctx context.Context) *Exploration {
	if subject := e.Pinned(); subject != nil {
		return e.search(ctx, subject)
	}
	return nil
}

// occupy makes the explorer Busy until the function is called.
func (e *Explorer) occupy(ctx context.Context) (_ context.Context, release func()) {
	ctx, stop := context.WithCancel(ctx)
	e.update(func() { e.stop = stop })
	return ctx, func() {
		stop()
		e.update(func() { e.stop = nil })
	}
}

func (e *Explorer) search(ctx context.Context, subject *Subject) *Exploration {
	if ctx.Err() != nil {
		return nil
	}
	ctx, release := e.occupy(ctx)
	defer release()
	search := New(e.client, subject.Options)
	state := Exploration{Subject: subject, Began: time.Now(), Tree: search.Tree(), Without: e.client.Preferences().Without}
	e.mu.Lock()
	observer, baseline := e.observer, subject.baseline
	e.mu.Unlock()

	var relay sync.WaitGroup
	over := make(chan struct{})
	relay.Go(func() { e.relay(search, state, over) })
	ended, first := observer(), search.lastFrame()+1
	tree, _ := search.Run(ctx) // The tree's CutShort has the error.
	close(over)
	relay.Wait()
	whole, last := ctx.Err() == nil && len(tree.Branches) > 0, search.lastFrame()
	ended(whole)

	state.Tree, state.Compared = tree, baseline != nil && len(tree.Branches) > 0
	if state.Compared {
		state.Changes = Compare(baseline, tree)
	}
	e.update(func() {
		e.latest, e.spans = &state, append(e.spans, [2]protocol.Seq{first, last})
		if whole {
			subject.baseline = tree
		}
	})
	return &state
}

// relay publishes the states of a search but the last, which comes with its changes.
func (e *Explorer) relay(search *Search, state Exploration, over <-chan struct{}) {
	for {
		if state.Tree = search.Tree(); !state.Tree.Done {
			e.update(func() { e.latest = new(state) })
		}
		select {
		case <-search.Changed():
		case <-over:
			return
		}
	}
}
