package branches

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/steps"
)

// try makes the next run of some work, and more if that leaves a doubt.
func (s *Search) try(ctx context.Context, w *work) error {
	plan, next := w.prefix, w.choices[:min(len(w.choices), 1)]
	restart := slices.ContainsFunc(plan, func(step Step) bool { return step.Question.needsRestart })
	if w.question != nil {
		plan, restart = append(slices.Clip(plan), Step{Question: w.question, Choice: next[0]}), restart || w.question.needsRestart
	}
	if goOn, err := s.prepare(ctx, w, restart); !goOn {
		return err
	}
	if reason := s.impossible(next); reason != "" {
		s.addUntried(w, next, reason, true)
		return nil
	}
	r, b, err := s.runSurely(ctx, w, plan)
	if err != nil {
		return err
	}
	switch {
	case r.err != nil || ctx.Err() != nil:
		return r.err
	case !r.reached():
		s.addUntried(w, next, "the server did not ask this again", w.question.isPushedRoots())
		if b.Failed() && !slices.ContainsFunc(s.tree.Branches, func(other *Branch) bool { return other.Failed() && other.Key() == b.Key() }) {
			s.add(b)
		}
		return nil
	}
	s.remark(b, len(r.taken))
	s.add(b)
	s.explore(b, len(r.taken))
	return nil
}

// runSurely makes a run, and makes it again on a fresh server if what earlier calls left there may have had a part in it.
func (s *Search) runSurely(ctx context.Context, w *work, plan []Step) (*run, *Branch, error) {
	r, b := s.runOnce(ctx, w.setup, plan)
	doubtful := !r.fresh && (b.Outcome == steps.Crash || !r.reached() && !b.Failed()) || !b.Failed() && s.hasNewRoots(b, len(r.taken))
	// A server at a URL that has crashed stays down.
	gone := b.Outcome == steps.Crash && s.runner.Connection().Start.URL != ""
	if !doubtful || gone || r.err != nil || ctx.Err() != nil || s.tree.Runs >= s.options.MaxRuns {
		return r, b, nil
	}
	if err := s.connect(ctx, w.setup, true); err != nil {
		if b.Failed() {
			s.add(b)
		}
		return r, b, fmt.Errorf("the server could not be started again: %w", err)
	}
	again, second := s.runOnce(ctx, w.setup, plan)
	if b.Outcome == steps.Crash && second.Outcome != steps.Crash {
		b.Remarks = append(b.Remarks, "no crash on a fresh server, so an earlier branch may be the cause")
		return r, b, nil
	}
	if !r.reached() && again.reached() && !again.sawVariation && w.question != nil {
		w.question.needsRestart = true
	}
	return again, second, nil
}

func (s *Search) runOnce(ctx context.Context, setup Setup, plan []Step) (*run, *Branch) {
	s.tree.Runs++
	r, b := s.call(ctx, setup, plan)
	s.used, s.lastRun = true, b
	return r, b
}

// hasNewRoots reports whether a branch was the first to be asked for roots. That is the call's doing only if a fresh server asks too.
func (s *Search) hasNewRoots(b *Branch, planned int) (found bool) {
	for _, step := range b.Steps[min(planned, len(b.Steps)):] {
		found = found || step.Question.isPushedRoots() && !s.metBefore(step.Question)
	}
	return found
}

// impossible says why a choice, if there is one, cannot be made on this connection.
func (s *Search) impossible(next []Choice) (reason string) {
	conn := s.runner.Connection()
	switch {
	case len(next) == 0:
	case next[0].Action == Restart && conn.Start.URL != "":
		return "a server at a URL cannot be restarted"
	case next[0].Action == CancelTask && !s.connected.Revision.Modern() && !conn.Server.Has("tasks", "cancel"):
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
	err = s.connect(ctx, w.setup, restart)
	_, refused := errors.AsType[*protocol.Error](err)
	switch {
	case err == nil:
	case ctx.Err() != nil || otherEra && !claimed:
		return false, nil
	case otherEra || w.setup.Without != "":
		s.addUntried(w, w.choices[:min(len(w.choices), 1)], s.oneLine(err.Error()), refused && !otherEra)
		return false, nil
	default:
		return false, fmt.Errorf("the server could not be started again: %w", err)
	}
	if otherEra {
		// The server may have answered with an older revision.
		w.setup.Revision = s.runner.Connection().Revision
		s.connected = w.setup
	}
	if !opensEra || s.options.Request.Method != protocol.CallTool {
		return true, nil
	}
	name := s.options.Request.Params.Get("name").Text()
	if otherEra && s.runner.Tool(ctx, name) == nil {
		s.addUntried(w, nil, "the server does not list the tool in this revision", true)
		return false, nil
	}
	var optional bool
	s.live.Read(func(state *session.State) { optional = client.TaskOptional(state, name) })
	if optional && !s.options.Request.AsTask && s.client.Preferences().Declares("tasks") {
		s.addSetup(Setup{Revision: w.setup.Revision, AsTask: true}, nil, 0)
	}
	return true, nil
}

// connect brings the client to a setup, with a restart only where that is needed or asked for.
func (s *Search) connect(ctx context.Context, setup Setup, restart bool) error {
	s.noticeLateCrash()
	s.loan.Change(setup.Revision, strings.Fields(setup.Without))
	was := s.connected
	s.connected = setup
	untidy := s.untidy.Swap(false)
	restart = restart && s.used || untidy || s.runner.Connection().Exit != nil
	if restart || was.Revision != setup.Revision || !setup.Revision.Modern() && was.Without != setup.Without {
		s.used = false
		if err := s.client.Connect(ctx); err != nil {
			return err
		}
	}
	if number := s.runner.Connection().Number; number != s.listed && s.options.Request.Method == protocol.CallTool {
		// The list says whether the tool needs a task, and what its result is held to. A failure is in the log.
		_, _ = s.client.List(ctx, protocol.Tools)
		s.listed = number
	}
	return nil
}

// noticeLateCrash blames the latest branch for a crash that came after the server had last answered.
func (s *Search) noticeLateCrash() {
	count := len(s.tree.Branches)
	conn := s.runner.Connection()
	if count == 0 || s.tree.Branches[count-1] != s.lastRun || conn.Exit == nil || conn.Exit.Asked {
		return
	}
	last := *s.tree.Branches[count-1]
	if !last.Responsive || last.To < conn.Opened {
		return
	}
	last.Outcome, last.Summary, last.Responsive, last.To = steps.Crash, s.oneLine(conn.Exit.Summary()+", after its reply"), false, conn.Closed
	last.document.body = endingDocument(last.Summary)
	s.takeStderr(&last)
	s.groups.forget(s.tree.Branches[count-1])
	// Published trees share the array.
	s.tree.Branches = slices.Clip(s.tree.Branches[:count-1])
	s.add(&last)
}
