// Package shrink cuts a session that failed down to the fewest calls, and then the
// smallest arguments, that fail in the same way. Each attempt is a replay on a fresh server.
package shrink

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/replay"
	"mcploupe/session/steps"
)

// Options say how a session is shrunk.
type Options struct {
	// NewClient makes a client that has a linted session of its own, and is not connected.
	NewClient func() (*client.Client, error)
	Values    secrets.Values
	Secrets   *secrets.Set
	MaxRuns   int
	// Started is told of each run. Improved is given each session that fails alike, and is smaller
	// than all before it, until it returns. Its error ends the search.
	Started  func(Progress)
	Improved func(*session.Session) error
}

// Size measures some steps.
type Size struct{ Calls, ArgumentBytes int }

// Progress is how far a search has come.
type Progress struct {
	Runs int
	// From is the size of the steps up to the failure, and Best that of the smallest that failed alike.
	From, Best Size
	// Recurred means that some run failed alike, and Complete that nothing was left to try.
	Recurred, Complete bool
	// Steps name the best steps, with their arguments. They are untrusted, and not masked.
	Steps []string
}

var errOutOfRuns = errors.New("no runs are left")

// Search is the shrinking of one failure.
type Search struct {
	plan    *replay.Plan
	failure *Failure
	// all are the steps up to the failure, with their recorded arguments.
	all []replay.Choice
	// recorded holds what each of those sent, and validators the input schemas that their arguments fit, by index.
	recorded   map[int]replay.Sending
	validators map[int]*schema.Validator
	// fixed holds the steps that are never left out.
	fixed map[int]bool

	Options
	progress Progress
	best     []replay.Choice
	tried    map[[sha256.Size]byte]bool
	err      error
}

// New prepares a search, and starts nothing.
func New(ctx context.Context, recorded *session.Session, failure *Failure) (*Search, error) {
	plan, err := replay.NewPlan(ctx, recorded)
	if err != nil {
		return nil, err
	}
	if plan, err = plan.Until(ctx, failure.last); err != nil {
		return nil, err
	}
	s := &Search{
		plan: plan, failure: failure, recorded: map[int]replay.Sending{}, validators: map[int]*schema.Validator{},
		fixed: map[int]bool{}, tried: map[[sha256.Size]byte]bool{},
	}
	if err := plan.EachSending(func(index int, sending replay.Sending) { s.recorded[index] = sending }); err != nil {
		return nil, err
	}
	for index, step := range plan.Steps {
		s.all = append(s.all, replay.Choice{Index: index, Arguments: s.recorded[index].Params.Get("arguments").Compact()})
		if step.Source == failure.call && failure.Kind != Crash && failure.Kind != Finding {
			s.fix(index)
		}
	}
	if len(s.fixed) == 0 && failure.Kind != Crash && failure.Kind != Finding {
		return nil, fmt.Errorf("%s is part of connecting or of following a task, which cannot be shrunk; choose another call with --call", failure)
	}
	s.findValidators(recorded)
	s.progress.From = size(s.all)
	return s, nil
}

// fix keeps a step, and those that made the ids which it uses. Without them it could fail in the same words for want of the thing.
func (s *Search) fix(index int) {
	if s.fixed[index] {
		return
	}
	s.fixed[index] = true
	for _, link := range s.recorded[index].Links {
		s.fix(link.Maker)
	}
}

// findValidators notes the arguments that fit their tool's schema. They stay so, since a report of invalid ones is of little use.
func (s *Search) findValidators(recorded *session.Session) {
	var tools *session.List
	recorded.Read(func(state *session.State) { tools = state.Catalog[protocol.Tools] })
	compiled := map[*session.Item]*schema.Validator{}
	for _, choice := range s.all {
		call := &s.plan.Steps[choice.Index].Call
		tool := tools.Find(call.Name)
		if tool == nil || call.Method != protocol.CallTool || choice.Arguments == nil {
			continue
		}
		if _, known := compiled[tool]; !known {
			compiled[tool], _ = schema.Compile(tool.Raw.Get("inputSchema")) // A schema that is broken rules nothing out.
		}
		if validator := compiled[tool]; validator != nil && fits(validator, choice.Arguments) {
			s.validators[choice.Index] = validator
		}
	}
}

func fits(validator *schema.Validator, arguments protocol.JSON) bool {
	return len(validator.ValidateMasked(arguments, secrets.Masked[string])) == 0
}

// Plan returns the steps that the search may make.
func (s *Search) Plan() *replay.Plan { return s.plan }

func size(choices []replay.Choice) (total Size) {
	for _, choice := range choices {
		total.Calls++
		total.ArgumentBytes += len(choice.Arguments)
	}
	return total
}

// Run searches until nothing is left to try, the runs are used up or ctx ends. With an error, the progress still holds.
func (s *Search) Run(ctx context.Context, options Options) (Progress, error) {
	s.Options = options
	// A race may need more than one try.
	const firstTries = 3
	for try := 0; try < firstTries && !s.progress.Recurred && s.err == nil; try++ {
		clear(s.tried)
		s.fails(ctx, s.all)
	}
	for before := (Size{-1, 0}); s.progress.Recurred && s.err == nil && before != s.progress.Best; {
		before = s.progress.Best
		s.shrinkCalls(ctx)
		for i := len(s.best) - 1; i >= 0 && s.err == nil; i-- {
			s.shrinkArguments(ctx, i)
		}
	}
	s.progress.Complete = s.err == nil
	for _, choice := range s.best {
		s.progress.Steps = append(s.progress.Steps, s.plan.Steps[choice.Index].Label()+" "+string(choice.Arguments))
	}
	if errors.Is(s.err, errOutOfRuns) {
		return s.progress, nil
	}
	return s.progress, s.err
}

func (s *Search) shrinkCalls(ctx context.Context) {
	var fixed, free []replay.Choice
	for _, choice := range s.best {
		if s.fixed[choice.Index] {
			fixed = append(fixed, choice)
		} else {
			free = append(free, choice)
		}
	}
	fails := func(some []replay.Choice) bool {
		if s.err != nil {
			return false
		}
		all := slices.Concat(fixed, some)
		slices.SortFunc(all, func(a, b replay.Choice) int { return a.Index - b.Index })
		return s.fails(ctx, all)
	}
	const singlyUpTo = 200
	withoutPairs(fewest(free, singlyUpTo, fails), fails)
}

func (s *Search) shrinkArguments(ctx context.Context, at int) {
	index, arguments := s.best[at].Index, s.best[at].Arguments
	if arguments == nil {
		return
	}
	links := s.recorded[index].Links
	holds := func(value protocol.JSON, link replay.Link) bool { return bytes.Contains(value, []byte(link.Value)) }
	shrinker := valueShrinker{whole: func(leaf protocol.JSON) bool {
		return secrets.Masked(leaf) || slices.ContainsFunc(links, func(link replay.Link) bool { return holds(leaf, link) })
	}}
	shrinker.smallest(arguments, 0, func(other protocol.JSON) bool {
		lost := func(link replay.Link) bool { return holds(arguments, link) && !holds(other, link) }
		if validator := s.validators[index]; s.err != nil || validator != nil && !fits(validator, other) || s.fixed[index] && slices.ContainsFunc(links, lost) {
			return false
		}
		return s.fails(ctx, replaced(s.best, at, replay.Choice{Index: index, Arguments: other}))
	})
}

// fails makes some steps, unless they have been tried, and takes them as the best if they fail alike.
func (s *Search) fails(ctx context.Context, choices []replay.Choice) bool {
	hash := sha256.New()
	for _, choice := range choices {
		fmt.Fprintf(hash, "%d %s\n", choice.Index, choice.Arguments)
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	if s.err != nil || s.tried[key] {
		return false
	}
	if s.progress.Runs == s.MaxRuns {
		s.err = errOutOfRuns
		return false
	}
	s.tried[key] = true
	s.progress.Runs++
	s.Started(s.progress)
	c, err := s.NewClient()
	if err != nil {
		s.err = err
		return false
	}
	defer c.Session().Close()
	results, err := s.attempt(ctx, c, choices)
	if s.err = err; err != nil || !s.failure.recurred(c.Session(), results, s.quoted(choices, results)) {
		return false
	}
	s.best, s.progress.Best, s.progress.Recurred = choices, size(choices), true
	s.err = s.Improved(c.Session())
	return true
}

var errOver = errors.New("the attempt has its answer")

// attempt makes some steps on a fresh server, and ends that.
func (s *Search) attempt(ctx context.Context, c *client.Client, choices []replay.Choice) (results []replay.Result, err error) {
	defer c.Session().Sync()
	defer c.Close()
	if err := c.Connect(ctx); err != nil {
		return nil, &client.NoAnswer{Cause: fmt.Sprintf("run %d could not connect: %v", s.progress.Runs, err), Err: err}
	}
	options := replay.Options{Values: s.Values, Secrets: s.Secrets, Exclusive: true, Once: s.failure.Kind != Result}
	err = s.plan.Variant(choices).Run(ctx, c, options, func(result replay.Result) error {
		results = append(results, result)
		// A crash that the recording got past is not the one that is sought.
		expected := result.Step.Ending == steps.Crash && result.Step.Call.Conn != s.plan.Steps[len(s.all)-1].Call.Conn
		if result.Ending == steps.Crash && !expected {
			return errOver
		}
		return nil
	})
	if errors.Is(err, errOver) {
		return results, nil
	}
	if err == nil && s.failure.linger > 0 {
		awaitExit(ctx, c.Session(), s.failure.linger)
	}
	return results, errors.Join(err, context.Cause(ctx))
}

// awaitExit gives a server some time to crash after its last call, as it did in the recording.
func awaitExit(ctx context.Context, live *session.Session, recorded time.Duration) {
	const least, most = 200 * time.Millisecond, 5 * time.Second
	ctx, ended := context.WithTimeout(ctx, min(2*recorded+least, most))
	defer ended()
	defer live.Observe(func(update *session.Update) {
		if _, exited := update.Event.(protocol.Exit); exited {
			ended()
		}
	})()
	live.Read(func(state *session.State) {
		if state.Current().Exit != nil {
			ended()
		}
	})
	<-ctx.Done()
}

// quoted returns the words of the arguments that were changed and of the ids that are new, before and after, since an error may quote them.
func (s *Search) quoted(choices []replay.Choice, results []replay.Result) map[string]bool {
	words := map[string]bool{}
	for _, result := range results {
		for _, pass := range result.Passed {
			addWords(words, protocol.Strings(pass.Before, pass.After))
		}
	}
	for _, choice := range choices {
		if recorded := s.recorded[choice.Index].Params.Get("arguments"); !bytes.Equal(recorded.Compact(), choice.Arguments) {
			addWords(words, recorded)
			addWords(words, choice.Arguments)
		}
	}
	return words
}
