package scenario

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
)

// Store is where a Player's scenarios come from. Its methods may be slow.
type Store interface {
	// Find lists the scenarios to offer. partial means that it stopped looking at a limit.
	Find() (paths []string, partial bool)
	Read(path string) (*Scenario, *Snapshots, error)
	// Update changes the stored snapshots of a scenario, and returns them.
	Update(path string, updates []Update) (*Snapshots, error)
	// Terms returns those on which a scenario borrows the client.
	Terms(s *Scenario) (client.Terms, error)
}

// Player runs the chosen scenario again and again, on a client that has other uses in between.
// Only Play, PlayThen, InTurn, Accept and Find wait; the rest may be called anywhere.
type Player struct {
	client  *client.Client
	store   Store
	secrets *secrets.Set
	changed chan struct{}
	// turn is held by the one Play, PlayThen or InTurn that may use the client.
	turn sync.Mutex
	// accepting keeps changes to the snapshots in order.
	accepting sync.Mutex

	mu       sync.Mutex
	path     string
	latest   *Play
	observer Observer
	// cancel ends the latest turn.
	cancel context.CancelFunc
}

// Observer is told that a scenario's steps are about to be made, and returns what to call after the last.
type Observer func(path string) (ended func(complete bool))

// NewPlayer returns a player that has no scenario yet. The secrets are masked in its reports.
func NewPlayer(c *client.Client, store Store, known *secrets.Set) *Player {
	return &Player{
		client: c, store: store, secrets: known, changed: make(chan struct{}, 1), cancel: func() {},
		observer: func(string) func(bool) { return func(bool) {} },
	}
}

// Observe sets the one observer.
func (p *Player) Observe(observer Observer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observer = observer
}

// Find lists the scenarios to choose from.
func (p *Player) Find() (paths []string, partial bool) { return p.store.Find() }

// Choose sets the file that is read anew for each run.
func (p *Player) Choose(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.path = path
}

// Path returns the chosen file, or "".
func (p *Player) Path() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.path
}

// Latest returns the newest run, or nil.
func (p *Player) Latest() *Play {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}

// Changed yields once after any number of changes to the Latest run.
func (p *Player) Changed() <-chan struct{} { return p.changed }

func (p *Player) notify() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Play restarts the server and runs the scenario, in the place of any run under way. A file with a mistake
// restarts nothing. The server is left as the steps left it, if its connection can be the owner's.
func (p *Player) Play(ctx context.Context) {
	ctx, endTurn := p.takeTurn(ctx)
	defer endTurn()
	p.play(ctx, func(loan *client.Loan, report *Report) (reconnect bool) {
		if p.leftWork(report) {
			// Otherwise the server could put a step's question to the owner.
			loan.Release()
			return true
		}
		neverStarted := report.Err != nil && !errors.Is(report.Err, context.Canceled) && report.Scenario.Protocol == ""
		connected := loan.Return(ctx)
		return !connected && !neverStarted
	})
}

// PlayThen is Play that leaves the server ended, for then to start. It calls then whether or not a
// scenario is chosen, and no other run starts until that has returned.
func (p *Player) PlayThen(ctx context.Context, then func()) {
	ctx, endTurn := p.takeTurn(ctx)
	defer endTurn()
	p.play(ctx, func(loan *client.Loan, _ *Report) bool {
		loan.Release()
		return false
	})
	then()
}

// InTurn runs other work that borrows the client, in the place of any run under way. A later run ends its context.
func (p *Player) InTurn(ctx context.Context, work func(ctx context.Context)) {
	ctx, endTurn := p.takeTurn(ctx)
	defer endTurn()
	work(ctx)
}

// takeTurn ends the turn under way, and waits for it.
func (p *Player) takeTurn(ctx context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	p.mu.Lock()
	p.cancel()
	p.cancel = cancel
	p.mu.Unlock()
	p.turn.Lock()
	return ctx, func() {
		cancel()
		p.turn.Unlock()
	}
}

func (p *Player) play(ctx context.Context, giveBack func(*client.Loan, *Report) (reconnect bool)) {
	stoppable, stop := context.WithCancel(ctx)
	defer stop()
	play := &Play{Path: p.Path(), Began: time.Now(), Stop: stop, notify: p.notify, progress: Progress{Running: true, FirstFailed: -1}}
	if play.Path == "" || ctx.Err() != nil {
		return
	}
	p.mu.Lock()
	p.latest = play
	observer := p.observer
	p.mu.Unlock()
	p.notify()

	ended := observer(play.Path)
	s, snapshots, err := p.store.Read(play.Path)
	var terms client.Terms
	if err == nil {
		terms, err = p.store.Terms(s)
	}
	if err != nil {
		ended(false)
		play.refuse(p.secrets.MaskText(err.Error()))
		return
	}
	play.begin(s.newReport(p.secrets))
	borrowed, loan := p.client.Borrow(stoppable, terms)
	report := s.Run(borrowed, p.client, Options{Snapshots: snapshots, Secrets: p.secrets, KeepOpen: true, Started: play.started, Ended: play.ended})
	ended(report.Complete)
	reconnect := giveBack(loan, report)
	play.finish(report, snapshots)
	if reconnect {
		_ = p.client.Connect(ctx) // A failure is in the log, like that of any start.
	}
}

// leftWork reports whether the server may still be working on a step.
func (p *Player) leftWork(report *Report) (left bool) {
	p.client.Session().Read(func(*session.State) {
		left = slices.ContainsFunc(report.Steps, func(step StepResult) bool {
			call := step.Call
			return call != nil && (call.Status.Open() || call.Status == session.Cancelled || call.Status == session.TimedOut)
		})
	})
	return left
}

// Accept writes updates that the latest run proposes, and judges that run again by them.
func (p *Player) Accept(play *Play, updates []Update) error {
	p.accepting.Lock()
	defer p.accepting.Unlock()
	if play != p.Latest() {
		return errors.New("nothing was written, since the scenario has run again: review that run's snapshots")
	}
	snapshots, err := p.store.Update(play.Path, updates)
	if err != nil {
		return err
	}
	report := *play.Progress().Report
	report.Steps = slices.Clone(report.Steps)
	report.Compare(snapshots)
	play.finish(&report, snapshots)
	return nil
}
