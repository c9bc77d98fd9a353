package branches

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/check"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// DefaultMaxRuns is how many calls a search makes at most, unless it is told otherwise.
const DefaultMaxRuns = 200

// Risk is the warning to give before a search of a tool, from its definition. It is empty for one that is read-only.
func Risk(tool protocol.JSON) string {
	switch hints := tool.Get("annotations"); {
	case hints.Get("readOnlyHint").Bool():
		return ""
	case hints.Get("destructiveHint").Kind() == protocol.FalseKind:
		return "not read-only: each call, with made-up answers, may change things"
	}
	return "not read-only: each call, with made-up answers, may destroy things"
}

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
	// strays counts the questions that came since the last run.
	strays atomic.Int32
	// forms maps a schema to its *form.
	forms sync.Map

	// The rest belongs to Run.
	loan   *client.Loan
	runner *steps.Runner
	tree   Tree
	// queue holds the work that is left, the shallowest first.
	queue []*work
	// known holds the questions that seemed new when they were met, by revision and shape.
	known  map[questionKind][]*Question
	setups map[Setup]bool
	// connected is how the server was last started, and used means that it has had a call since.
	connected Setup
	used      bool
	// listed is the latest connection on which the tools were listed.
	listed uint32
	// lastRun is that of the latest call, which may not be in the tree.
	lastRun      *Branch
	findingsSeen map[*session.Rule]int
	groups       groups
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
		known: map[questionKind][]*Question{}, setups: map[Setup]bool{}, findingsSeen: map[*session.Rule]int{},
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
		s.narrow(w)
		if w.question == nil || len(w.choices) > 0 {
			s.leave(w, w.choices, reason)
			s.tree.CutShort = reason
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
		judging := check.Options{Secrets: s.options.Secrets}
		earlier := check.Unjudged(s.live, protocol.Notice{Text: "a search of branches starts: " + s.tree.Name, Searching: new(true)}, judging)
		err = s.search(ctx)
		s.noticeLateCrash()
		ended := protocol.Notice{Text: "the search of branches has ended", Searching: new(false)}
		s.tree.Unjudged = slices.DeleteFunc(check.Unjudged(s.live, ended, judging), func(section check.Section) bool {
			return slices.Contains(earlier, section)
		})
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
		s.narrow(w)
		if w.question != nil && len(w.choices) == 0 {
			s.queue = s.queue[1:]
			continue
		}
		if s.tree.Runs >= s.options.MaxRuns {
			return nil
		}
		if err := s.try(ctx, w); err != nil || ctx.Err() != nil {
			return err
		}
		w.choices = w.choices[min(len(w.choices), 1):]
		if len(w.choices) == 0 {
			s.queue = s.queue[1:]
		}
		s.publish()
	}
	return nil
}
