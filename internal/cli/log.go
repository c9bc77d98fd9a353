package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/cli/exit"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/filter"
)

func logCommand(a *app) *cobra.Command {
	var expression string
	var follow, unfold bool
	cmd := &cobra.Command{
		Use:   "log [flags] [FILE]",
		Short: "Print a recording as lines; the newest by default",
		Example: `  mcploupe log
  mcploupe log --filter 'tool:get_order took>100ms' session.jsonl
  mcploupe log --follow --json | jq .msg`,
		Args:              atMost(1),
		ValidArgsFunction: a.completeRecordings,
		RunE: func(cmd *cobra.Command, args []string) error {
			wanted, err := filter.Parse(expression)
			if err != nil {
				return fmt.Errorf("--filter: %w", err)
			}
			path, err := a.recordingPath(args)
			if err != nil {
				return err
			}
			recorded, err := openSession(path)
			if err != nil {
				return err
			}
			defer recorded.Close()
			printer := logPrinter{app: a, session: recorded, filter: wanted, folds: !unfold && !follow && !a.flags.json}
			ctx := exit.UntilSignal(cmd.Context())
			err = printer.run(ctx, follow)
			return cmp.Or(context.Cause(ctx), err)
		},
	}
	cmd.Flags().StringVar(&expression, "filter", "", "print only the frames that match this `EXPR`, as in the Traffic pane")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing as the recording grows")
	cmd.Flags().BoolVar(&unfold, "unfold", false, "print every line of a stack trace, as --follow and --json do")
	cmd.Flags().BoolVar(&a.flags.json, "json", false, "print each frame whole, as a line of the recording format")
	_ = cmd.RegisterFlagCompletionFunc("filter", cobra.FixedCompletions(
		[]string{"method:", "tool:", "id:", "from:client", "from:server", "status:", "level:", "task:"},
		cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace))
	return cmd
}

// logPrinter prints a recording's frames once they are folded, since a filter may ask how their call ended.
type logPrinter struct {
	*app
	session *session.Session
	filter  *filter.Filter
	// folds means that a stack trace is printed as its error line alone.
	folds bool
	// printed is the last frame that has been dealt with.
	printed protocol.Seq
}

func (p *logPrinter) run(ctx context.Context, follow bool) error {
	ctx, stop := context.WithCancel(ctx)
	var failure error
	folded := make(chan struct{})
	go func() {
		defer close(folded)
		failure = p.session.Fold(ctx, follow)
	}()
	defer func() { stop(); <-folded }()

	var grown <-chan struct{}
	if follow {
		grown = p.session.Changed()
	}
	for {
		select {
		case <-folded:
			return cmp.Or(p.printNew(ctx), failure)
		case <-grown:
			if err := p.printNew(ctx); err != nil {
				return err
			}
		}
	}
}

func (p *logPrinter) printNew(ctx context.Context) error {
	const flushAt = 64 << 10
	from := p.printed + 1
	p.session.Read(func(state *session.State) { p.printed = state.Last() })
	matches, err := p.filter.Select(ctx, p.session, from, p.printed)
	if err != nil {
		return err
	}
	if p.folds {
		p.session.Read(func(state *session.State) { matches = foldTraces(state, matches) })
	}
	var out []byte
	var writeErr error
	err = p.session.Log.Scan(ctx, from, p.printed, func(frame protocol.Frame) bool {
		_, wanted := slices.BinarySearch(matches, frame.Seq)
		if wanted {
			out = p.appendCause(p.appendFrame(out, frame), frame.Seq, matches)
		}
		if frame.Channel == protocol.Meta && (!wanted || p.flags.json) {
			p.warnOfGap(frame.Event())
		}
		if len(out) >= flushAt {
			writeErr, out = p.Print(out), out[:0]
		}
		return writeErr == nil
	})
	if writeErr != nil {
		return writeErr
	}
	return cmp.Or(p.Print(out), err)
}

// foldTraces gives each stack trace among some frames its error line. The other lines
// stay only where the error line was not among them, since a filter then asked for those.
func foldTraces(state *session.State, frames []protocol.Seq) []protocol.Seq {
	folded := make([]protocol.Seq, 0, len(frames))
	for _, seq := range frames {
		trace := state.TraceAt(seq)
		if trace == nil || trace.Lead == seq {
			folded = append(folded, seq)
		} else if _, hasLead := slices.BinarySearch(frames, trace.Lead); !hasLead {
			folded = append(folded, trace.Lead, seq)
		}
	}
	slices.Sort(folded)
	return slices.Compact(folded)
}

// appendCause follows the frame that ended a failed call with the error that the server wrote meanwhile, if a filter hides that.
func (p *logPrinter) appendCause(out []byte, seq protocol.Seq, shown []protocol.Seq) []byte {
	if p.filter == nil || p.flags.json {
		return out
	}
	var span session.Span
	p.session.Read(func(state *session.State) {
		// A call that got no reply has only its request to stand for it.
		if call := state.Entry(seq).Call; call != nil && call.Status.Failure() && seq == cmp.Or(call.Outcome, call.Request) {
			span = state.CallSpan(call)
		}
	})
	said := p.session.LoadCauses(span, nil)
	headline, found := said.Headline()
	if _, printed := slices.BinarySearch(shown, headline.Seq); !found || printed {
		return out
	}
	out = p.appendLine(out, "             .. "+headline.Label()+" "+headline.Text)
	if doubt := said.Doubt(); doubt != "" {
		out = p.appendLine(out, "             .. "+doubt)
	}
	return out
}

func (p *logPrinter) appendLine(out []byte, line string) []byte {
	return append(append(out, console.Fit(text.Safe(line), p.Width())...), '\n')
}

func (p *logPrinter) appendFrame(out []byte, frame protocol.Frame) []byte {
	if p.flags.json {
		return recordings.AppendLine(out, frame)
	}
	direction := "->"
	switch {
	case frame.Channel != protocol.Wire:
		direction = "--"
	case frame.From == protocol.Server:
		direction = "<-"
	}
	gist := filter.Gist(frame)
	p.session.Read(func(state *session.State) {
		line := filter.Describe(state.Entry(frame.Seq), gist)
		if trace := state.TraceAt(frame.Seq); p.folds && trace != nil && trace.Lead == frame.Seq && trace.Lines > 1 {
			if trace.OfProbe {
				gist = session.ProbeLogSummary
			}
			line.Text = strings.TrimSpace(gist) + " [+" + text.Count(int(trace.Lines)-1, "line") + ": --unfold]"
		}
		out = p.appendLine(out, text.Clock(frame.Time)+" "+direction+" "+line.String())
		for _, finding := range state.FindingsAt(frame.Seq) {
			out = p.appendLine(out, "             !! "+describeFinding(finding))
		}
	})
	return out
}
