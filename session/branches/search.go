package branches

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// DefaultMaxRuns is how many calls a search makes at most, unless it is told otherwise.
const DefaultMaxRuns = 200

// Options say what a search tries.
type Options struct {
	// Request is the call: of a tool, a prompt or a resource.
	Request client.Request
	// The default answer to a question is taken from Rules, then from Values, which is an object
	// of form values by field name, then from Earlier, and is otherwise made up. Each may be nil.
	Rules   *answers.Rules
	Values  protocol.JSON
	Earlier []answers.Given
	MaxRuns int
	// Secrets are masked in the tree.
	Secrets *secrets.Set
	// Disposable says that the client has just connected and is closed afterwards, which spares two restarts.
	Disposable bool
}

// Search tries the branches of one call.
type Search struct {
	client  *client.Client
	live    *session.Session
	options Options
	// limits are the client's own options.
	limits  client.Options
	latest  atomic.Pointer[Tree]
	changed chan struct{}
	// current is the run that is under way. untidy means that the server must be restarted before the next.
	current atomic.Pointer[run]
	untidy  atomic.Bool
	// forms maps a schema to its *form.
	forms sync.Map

	// The rest belongs to Run.
	loan   *client.Loan
	runner *steps.Runner
	tree   Tree
	// queue holds the work that is left, the shallowest first.
	queue []*work
	// expanded holds the questions whose choices are tried, by revision and shape.
	expanded map[questionKind][]*Question
	setups   map[Setup]bool
	// connected is how the server was last started, and used means that it has had a call since.
	connected    Setup
	used         bool
	findingsSeen map[*session.Rule]int
	groups       groups
}

type questionKind struct {
	revision protocol.Revision
	shape    string
}

// work is the choices that are still to be tried at a question or, with none, one run of a setup along the prefix.
type work struct {
	setup    Setup
	prefix   []Step
	question *Question
	choices  []Choice
	depth    int
	// whole means that the choices are all of the question's, and that none has been tried.
	whole bool
}

// New returns a search that has not started.
func New(c *client.Client, options Options) *Search {
	options.MaxRuns = cmp.Or(options.MaxRuns, DefaultMaxRuns)
	options.Earlier = slices.Clone(options.Earlier)
	for i := range options.Earlier {
		// The rest of an answer whose secret is gone is still of use.
		options.Earlier[i].Withheld = nil
	}
	s := &Search{
		client: c, live: c.Session(), options: options, limits: c.Options(), changed: make(chan struct{}, 1),
		expanded: map[questionKind][]*Question{}, setups: map[Setup]bool{}, findingsSeen: map[*session.Rule]int{},
	}
	name := protocol.Subject(options.Request.Method, options.Request.Params).Text()
	s.tree = Tree{Name: s.oneLine(name), Request: options.Request, MaxRuns: options.MaxRuns}
	s.publish()
	return s
}

// Tree returns the latest state. It may be called anywhere.
func (s *Search) Tree() *Tree { return s.latest.Load() }

// Changed yields once after any number of changes, the last of which makes the tree Done. It serves one receiver.
func (s *Search) Changed() <-chan struct{} { return s.changed }

func (s *Search) publish() {
	tree := s.tree
	tree.Branches, tree.Untried = slices.Clip(tree.Branches), slices.Clip(tree.Untried)
	for _, w := range s.queue {
		tree.Waiting += max(len(w.choices), 1)
	}
	s.latest.Store(&tree)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Run searches, once, and returns the final tree. Ending ctx stops it with what it has. An error says
// why it could not go on, as the tree's CutShort does.
//
// It borrows the client, and restarts the server first, last and wherever a branch needs that.
// The client gets its Asker, revision and capabilities back in the end.
func (s *Search) Run(ctx context.Context) (*Tree, error) {
	began := time.Now()
	err := s.borrowAndSearch(ctx)
	reason := "the limit of " + text.Count(s.options.MaxRuns, "run") + " was reached"
	if ctx.Err() != nil {
		reason, err = "the search was stopped", nil
	} else if err != nil {
		reason = s.oneLine(err.Error())
	}
	for _, w := range s.queue {
		if !w.whole || !s.metBefore(w.question) {
			s.leave(w, w.choices, reason)
			s.tree.CutShort = reason
			s.noteExpanded(w)
		}
	}
	if err != nil {
		s.tree.CutShort = reason
	}
	s.queue, s.tree.Done, s.tree.Took = nil, true, time.Since(began)
	s.publish()
	return s.Tree(), err
}

func (s *Search) borrowAndSearch(ctx context.Context) error {
	if s.client.OnLoan() {
		return client.ErrOnLoan
	}
	ctx, s.loan = s.client.Borrow(ctx, client.Terms{
		Revision: s.limits.Revision, Timeout: s.limits.Timeout, LogLevel: s.client.Preferences().LogLevel, AskRoots: true, KeepServer: s.options.Disposable,
	})
	var err error
	if !s.options.Disposable {
		err = s.client.Connect(ctx)
	}
	if err == nil {
		err = s.search(ctx)
	}
	s.loan.Release()
	if s.options.Disposable {
		return err
	}
	// The owner gets a server that no branch has touched, also after a stop.
	return cmp.Or(err, s.client.Connect(context.WithoutCancel(ctx)))
}

func (s *Search) search(ctx context.Context) error {
	s.runner = steps.NewRunner(s.client, steps.Options{Asker: asker{search: s}, Exclusive: true})
	var conn session.Connection
	s.live.Read(func(state *session.State) {
		if current := state.Current(); current != nil {
			conn = *current
		}
		for _, group := range state.Findings {
			if !slices.ContainsFunc(group.Findings, func(f *session.Finding) bool { return f.Recurs && f.Seq >= conn.Opened }) {
				s.findingsSeen[group.Rule] = len(group.Findings)
			}
		}
	})
	if conn.Ready == 0 {
		return client.ErrNotConnected
	}
	s.connected = Setup{Revision: conn.Revision}
	s.addSetup(s.connected, nil, 0)
	// A server that was found to be legacy has turned the modern era down already.
	if conn.Revision.Modern() && s.limits.Revision == "" {
		legacy := slices.DeleteFunc(slices.Clone(conn.Supported), func(name string) bool { return protocol.Revision(name).Modern() })
		s.addSetup(Setup{Revision: cmp.Or(protocol.Newest(legacy), protocol.LatestLegacy)}, nil, 0)
	}
	for len(s.queue) > 0 && ctx.Err() == nil {
		w := s.queue[0]
		// What varies in a question shows only in later runs, so it is compared again now.
		if w.whole && s.metBefore(w.question) {
			s.queue = s.queue[1:]
			continue
		}
		if s.tree.Runs >= s.options.MaxRuns {
			return nil
		}
		s.noteExpanded(w)
		if err := s.try(ctx, w); err != nil || ctx.Err() != nil {
			return err
		}
		if w.choices = w.choices[min(len(w.choices), 1):]; len(w.choices) == 0 {
			s.queue = slices.DeleteFunc(s.queue, func(other *work) bool { return other == w })
		}
		s.publish()
	}
	return nil
}

func (s *Search) enqueue(w *work) {
	at := len(s.queue)
	// The first is under way. Work of one depth is kept together by revision, which spares restarts.
	for at > 1 && cmp.Or(cmp.Compare(s.queue[at-1].depth, w.depth), cmp.Compare(w.setup.Revision, s.queue[at-1].setup.Revision)) > 0 {
		at--
	}
	s.queue = slices.Insert(s.queue, at, w)
}

func (s *Search) addSetup(setup Setup, prefix []Step, depth int) {
	if !s.setups[setup] {
		s.setups[setup] = true
		s.enqueue(&work{setup: setup, prefix: prefix, depth: depth})
	}
}

func (s *Search) noteExpanded(w *work) {
	if w.whole {
		kind := questionKind{w.setup.Revision, w.question.shape}
		s.expanded[kind], w.whole = append(s.expanded[kind], w.question), false
	}
}

// metBefore reports whether a question's choices are tried elsewhere. After something that is wrong
// on purpose the words do not count, since they may only quote it.
func (s *Search) metBefore(q *Question) bool {
	known := s.expanded[questionKind{q.setup.Revision, q.shape}]
	if len(known) > 0 && slices.ContainsFunc(q.prefix, func(step Step) bool { return step.OnPurpose() }) {
		return true
	}
	return slices.ContainsFunc(known, func(other *Question) bool { return other.is(q) })
}

// explore queues the choices at the questions that a branch met after its plan.
func (s *Search) explore(b *Branch, planned int) {
	for at := planned; at < len(b.Steps); at++ {
		step, q := b.Steps[at], b.Steps[at].Question
		q.first = b
		if step.Again {
			continue
		}
		w := &work{setup: b.Setup, prefix: q.prefix, question: q, depth: at + 1}
		if s.metBefore(q) {
			// To say no to everything is a path of its own, though its questions are known.
			if at > 0 && step.Action == Accept && q.asked != nil && q.asked.Method == protocol.Elicit &&
				!slices.ContainsFunc(q.prefix, func(step Step) bool { return step.Action != Decline && step.Asked != nil }) && b.Steps[at-1].Action == Decline {
				w.choices = []Choice{decline}
				s.enqueue(w)
			}
			continue
		}
		if q.obstacle != "" {
			s.leave(w, []Choice{accept}, q.obstacle)
		}
		if w.choices, w.whole = s.otherChoices(q), true; len(w.choices) > 0 {
			s.enqueue(w)
		}
		for _, capability := range q.capabilities() {
			if b.Without == "" && (capability != "tasks" || !b.AsTask) {
				s.addSetup(Setup{Revision: b.Revision, Without: capability}, s.questionsOf(q.prefix, b.Setup), w.depth)
			}
		}
		// A call that loops may ask in ever new words.
		if b.Outcome == steps.Loop && at >= planned+s.limits.MaxRounds {
			break
		}
	}
}

// questionsOf returns the steps by which a setup with fewer capabilities is led to a question.
func (s *Search) questionsOf(prefix []Step, from Setup) []Step {
	if from.AsTask {
		return nil
	}
	return prefix
}

// leave notes choices as untried.
func (s *Search) leave(w *work, choices []Choice, reason string) {
	s.addUntried(w, choices, reason, false)
}

func (s *Search) addUntried(w *work, choices []Choice, reason string, unreachable bool) {
	untried := Untried{Setup: w.setup, Question: w.question, Reason: reason, Unreachable: unreachable}
	if w.question != nil {
		untried.Steps = w.prefix
	}
	for _, choice := range choices {
		untried.Labels = append(untried.Labels, choice.Label)
	}
	s.tree.Untried = append(s.tree.Untried, untried)
}

// try makes the next run of some work, and more if that leaves a doubt.
func (s *Search) try(ctx context.Context, w *work) error {
	plan, next := w.prefix, w.choices[:min(len(w.choices), 1)]
	restart := slices.ContainsFunc(plan, func(step Step) bool { return step.Question.needsRestart })
	if w.question != nil {
		plan, restart = append(slices.Clip(plan), Step{Question: w.question, Choice: next[0]}), restart || w.question.needsRestart
		if reason := s.impossible(next[0]); reason != "" {
			s.addUntried(w, next, reason, true)
			return nil
		}
	}
	if goOn, err := s.prepare(ctx, w, restart); !goOn {
		return err
	}
	wasUsed := s.used
	r, b := s.runOnce(ctx, w.setup, plan)
	doubtful := b.Outcome == steps.Crash && wasUsed || !r.reached() && !b.Failed() && wasUsed || s.hasNewRoots(b, len(r.taken)) && !b.Failed()
	if doubtful && r.err == nil && ctx.Err() == nil && s.tree.Runs < s.options.MaxRuns {
		// What an earlier call left in the server may be the cause.
		first, missed := b, !r.reached()
		if err := s.connect(ctx, w.setup, true); err != nil {
			s.add(first)
			return err
		}
		again, second := s.runOnce(ctx, w.setup, plan)
		if first.Outcome == steps.Crash && second.Outcome != steps.Crash {
			first.Remarks = append(first.Remarks, "no crash on a fresh server, so an earlier branch has a part in it")
		} else {
			r, b = again, second
		}
		if missed && again.reached() && w.question != nil {
			w.question.needsRestart = true
		}
	}
	switch {
	case r.err != nil || ctx.Err() != nil:
		return r.err
	case !r.reached():
		s.leave(w, next, "the server did not ask this again")
		if b.Failed() {
			s.add(b)
		}
		return nil
	}
	s.remark(b, len(r.taken))
	s.add(b)
	s.explore(b, len(r.taken))
	s.notePage(b, len(r.taken))
	return nil
}

func (s *Search) runOnce(ctx context.Context, setup Setup, plan []Step) (*run, *Branch) {
	s.tree.Runs++
	s.used = true
	return s.call(ctx, setup, plan)
}

// hasNewRoots reports whether a branch was the first to be asked for roots. That is the call's doing only if a fresh server asks too.
func (s *Search) hasNewRoots(b *Branch, planned int) (found bool) {
	for _, step := range b.Steps[min(planned, len(b.Steps)):] {
		found = found || step.Question.isPushedRoots() && !s.metBefore(step.Question)
	}
	return found
}

// notePage says, once for each page, that the server waits for it to be completed.
func (s *Search) notePage(b *Branch, planned int) {
	for at := planned; at < len(b.Steps); at++ {
		step := b.Steps[at]
		if step.Question.Kind != "page" || step.Action != Accept || step.Again || s.metBefore(step.Question) {
			continue
		}
		if b.Summary == errAwaitsPage.Error() || askedAgain(b, at) {
			s.addUntried(&work{setup: b.Setup, prefix: step.Question.prefix, question: step.Question}, []Choice{{Label: "complete the page"}}, "no page is ever opened", true)
		}
	}
}

func (s *Search) impossible(choice Choice) (reason string) {
	conn := s.runner.Connection()
	switch {
	case choice.Action == Restart && conn.Start.URL != "":
		return "a server at a URL cannot be restarted"
	case choice.Action == CancelTask && !s.connected.Revision.Modern() && !conn.Server.Has("tasks", "cancel"):
		return "the server does not declare tasks.cancel"
	}
	return ""
}

func (s *Search) add(b *Branch) {
	b.Number = len(s.tree.Branches) + 1
	b.Group = s.groups.place(b)
	s.tree.Branches = append(s.tree.Branches, b)
}

// prepare connects for some work, and reports whether that can be done.
func (s *Search) prepare(ctx context.Context, w *work, restart bool) (goOn bool, err error) {
	opensEra := w.question == nil && w.setup == Setup{Revision: w.setup.Revision}
	otherEra := opensEra && w.setup.Revision != s.connected.Revision
	claimed := otherEra && slices.Contains(s.runner.Connection().Supported, string(w.setup.Revision))
	if err := s.connect(ctx, w.setup, restart); err != nil && otherEra && ctx.Err() == nil {
		if claimed {
			s.leave(w, nil, "the server lists this revision, but: "+s.oneLine(err.Error()))
		}
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("the server could not be started again: %w", err)
	}
	if !opensEra || s.options.Request.Method != protocol.CallTool {
		return true, nil
	}
	name := s.options.Request.Params.Get("name").Text()
	if otherEra && s.runner.Tool(ctx, name) == nil {
		s.addUntried(w, nil, "the server does not list the tool in this revision", true)
		return false, nil
	}
	s.runner.Tool(ctx, name) // The list says whether the tool needs a task.
	var optional bool
	s.live.Read(func(state *session.State) { optional = client.TaskOptional(state, name) })
	if optional && !s.options.Request.AsTask && s.client.Preferences().Declares("tasks") {
		s.addSetup(Setup{Revision: w.setup.Revision, AsTask: true}, nil, 0)
	}
	return true, nil
}

// connect brings the client to a setup, with a restart only where that is needed or asked for.
func (s *Search) connect(ctx context.Context, setup Setup, restart bool) error {
	s.loan.Change(setup.Revision, strings.Fields(setup.Without))
	was := s.connected
	s.connected = setup
	untidy := s.untidy.Swap(false)
	restart = restart && s.used || untidy || s.runner.Connection().Exit != nil
	if !restart && was.Revision == setup.Revision && (setup.Revision.Modern() || was.Without == setup.Without) {
		return nil
	}
	s.used = false
	if err := s.client.Connect(ctx); err != nil {
		return err
	}
	if was.Revision != setup.Revision && s.options.Request.Method == protocol.CallTool {
		// A tool may differ between revisions. A failure is in the log, and leaves the earlier list.
		_, _ = s.client.List(ctx, protocol.Tools)
	}
	return nil
}
