package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcploupe/internal/cli/asker"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/session/scenario"
)

// testRun is one file on one server.
type testRun struct {
	file   *testFile
	launch target.Launch
	// report is set when done is closed.
	report *scenario.Report
	done   chan struct{}
}

func reportsOf(runs []*testRun) []*scenario.Report {
	reports := make([]*scenario.Report, len(runs))
	for i, run := range runs {
		reports[i] = run.report
	}
	return reports
}

// planTestRuns returns a run for each file in each revision, file by file.
func planTestRuns(a *app, launch target.Launch, files []*testFile, protocols []string) (runs []*testRun, err error) {
	for _, file := range files {
		revisions := protocols
		if len(revisions) == 0 {
			revisions = []string{""}
		}
		for i, revision := range revisions {
			if slices.Index(revisions, revision) < i {
				continue
			}
			flags := launch.Flags()
			flags.Protocol = revision
			run := &testRun{file: file, done: make(chan struct{})}
			if run.launch, err = launch.With(flags.ForScenario(file.Scenario)); err != nil {
				return nil, err
			}
			if err := run.launch.CheckClient(); err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	if a.flags.Record != "" && len(runs) > 1 {
		return nil, fmt.Errorf("--record takes one session, and there are %d runs: leave it out, and each is recorded in the state folder", len(runs))
	}
	return runs, nil
}

// runScenarios makes the runs, some side by side, and prints them in order. Every run has a report when it returns.
func runScenarios(ctx context.Context, interrupt context.CancelCauseFunc, a *app, runs []*testRun, flags testFlags, out *testPrinter) error {
	waiting := make(chan *testRun, len(runs))
	for _, run := range runs {
		waiting <- run
	}
	close(waiting)
	asking := asker.New(a.Console, asker.Options{Secrets: a.secrets, Browse: a.launcher.Browse})
	var workers sync.WaitGroup
	for range min(flags.jobs, len(runs)) {
		workers.Go(func() {
			for run := range waiting {
				if authorizer := run.launch.Authorizer(); authorizer != nil && asking.Person() {
					asking.AttendSignIns(authorizer, run.launch.SignInBrowser(), interrupt)
				}
				run.report = runScenario(ctx, a, run, out)
				close(run.done)
			}
		})
	}
	// An update needs all the runs of a file, and changes their verdicts.
	var err error
	for i := 0; i < len(runs) && !flags.update && err == nil; i++ {
		<-runs[i].done
		if err = out.report(runs[i].report); err != nil {
			interrupt(err)
		}
	}
	workers.Wait()
	asking.Finish()
	out.endProgress()
	if !flags.update {
		return err
	}
	err = updateSnapshots(ctx, interrupt, a, runs, flags.yes || !canAsk(), out)
	for _, run := range runs {
		err = cmp.Or(err, out.report(run.report))
	}
	return err
}

func runScenario(ctx context.Context, a *app, run *testRun, out *testPrinter) *scenario.Report {
	if ctx.Err() != nil {
		return run.file.Unstarted(context.Cause(ctx), "interrupted")
	}
	c, err := run.launch.NewClient(target.ClientOptions{Linter: lint.NewThorough()})
	if err != nil {
		return run.file.Unstarted(err, a.secrets.MaskText(err.Error()))
	}
	live := c.Session()
	report := run.file.Run(ctx, c, scenario.Options{
		Snapshots: run.file.snapshots, Secrets: a.secrets,
		Started: func(_ int, step *scenario.Step) { out.started(run.file.File, step) },
	})
	if err := report.Err; err != nil && ctx.Err() == nil {
		report.CutShort = a.classify(&client.NoAnswer{Cause: report.CutShort, Hint: hintOf(err), Err: err}, live).Error()
	}
	report.NoteFailure(live)
	a.closeSession(live)
	report.Recording = live.Log.Status().Path
	return report
}

// updateSnapshots writes the changes that are accepted, and judges the runs again by them.
func updateSnapshots(ctx context.Context, interrupt context.CancelCauseFunc, a *app, runs []*testRun, acceptAll bool, out *testPrinter) error {
	review := snapshotReview{app: a, out: out}
	if acceptAll {
		review.rest = "all"
	}
	for len(runs) > 0 && ctx.Err() == nil {
		file, count := runs[0].file, 1
		for count < len(runs) && runs[count].file == file {
			count++
		}
		reports := reportsOf(runs[:count])
		runs = runs[count:]
		accepted := 0
		for _, update := range file.snapshots.Updates(reports) {
			accept, err := review.accepts(ctx, update)
			if err != nil {
				// What was accepted up to here is still written.
				interrupt(exit.ErrInterrupted)
				break
			}
			if accept {
				file.snapshots.Apply(update)
				accepted++
			}
		}
		if accepted == 0 {
			continue
		}
		if err := config.WriteSnapshots(file.File, file.snapshots); err != nil {
			return err
		}
		a.Note("updated %s in %s", text.Count(accepted, "snapshot"), scenario.SnapshotFile(file.File))
		for _, report := range reports {
			report.Compare(file.snapshots)
		}
	}
	return nil
}

// snapshotReview asks about one update after another.
type snapshotReview struct {
	*app
	out *testPrinter
	// rest is "all" or "quit" once that has been said of the updates that are left.
	rest string
}

func (r *snapshotReview) accepts(ctx context.Context, update scenario.Update) (bool, error) {
	if r.rest != "" {
		return r.rest == "all", nil
	}
	if err := r.out.update(update); err != nil {
		return false, err
	}
	keys := r.Keyboard()
	defer keys.Open()()
	for {
		answer, err := keys.Line(ctx, "Accept? [y]es, [n]o, [a]ll the rest, [q]uit: ", false)
		if err != nil {
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		case "a", "all":
			r.rest = "all"
			return true, nil
		case "q", "quit":
			r.rest = "quit"
			return false, nil
		}
	}
}
