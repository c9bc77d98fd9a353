package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcploupe/internal/cli/console"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
)

// narrator tells stderr, briefly, what happens while a headless command waits.
type narrator struct {
	*console.Console
	secrets *secrets.Set
	verbose bool
	// reported holds the rules that have been shown: each is shown once.
	reported     map[*session.Rule]bool
	lastProgress time.Time
	// focus, if set, is the one request whose findings are shown. withheld has the first of each rule among the others.
	focus    *focus
	withheld []*session.Finding
}

// focus is the request that a command is there to make.
type focus struct {
	// name is that of its tool or prompt.
	name string
	// after is the last frame before the request, or zero until that is known.
	after atomic.Int64
}

// begin marks the end of what leads up to the request.
func (f *focus) begin(live *session.Session) {
	live.Read(func(state *session.State) { f.after.Store(int64(state.Last())) })
}

// covers reports whether a finding is about the request, its definition, or a fault that its messages have too.
func (f *focus) covers(finding *session.Finding) bool {
	after := f.after.Load()
	return after != 0 && int64(finding.Seq) > after || finding.Item != nil && finding.Item.Key == f.name || finding.Recurs
}

func (n *narrator) observe(update *session.Update) {
	switch params := update.Params; {
	case update.Entry.IsProbeLog() && n.verbose:
		if update.State.TraceAt(update.Frame.Seq).Lines == 1 {
			n.brief("stderr: " + session.ProbeLogSummary + "; mcploupe log --unfold has it")
		}
	case update.Frame.Channel == protocol.Stderr && n.verbose:
		n.brief("stderr: " + string(update.Frame.Data))
	case update.Frame.From != protocol.Server:
	case update.Method == protocol.LogMessage:
		n.brief(strings.TrimSpace(params.Get("level").Display()+" "+params.Get("logger").Display()) + ": " + params.Get("data").Display())
	case update.Method == protocol.Progress && update.Call != nil:
		n.progress(update.Call.Root().Progress(), update.Frame.Time)
	}
	n.transitions(update)
	if notice, ok := update.Event.(protocol.Notice); ok && notice.Warning {
		n.brief("warning: " + notice.Text)
	}
	for _, finding := range update.Findings() {
		switch {
		case n.focus == nil || n.verbose || n.focus.covers(finding):
			n.showFinding(finding)
		case finding.Item == nil && !slices.ContainsFunc(n.withheld, func(other *session.Finding) bool { return other.Rule == finding.Rule }):
			n.withheld = append(n.withheld, finding)
		}
	}
}

func (n *narrator) showFinding(finding *session.Finding) {
	if !n.reported[finding.Rule] && (finding.Severity > session.Hint || n.verbose) {
		n.reported[finding.Rule] = true
		n.brief("finding " + describeFinding(finding))
	}
}

// showWithheld is for a request that got no answer, of which an earlier fault may be the cause. The fold must be idle.
func (n *narrator) showWithheld() {
	for _, finding := range n.withheld {
		n.showFinding(finding)
	}
}

func describeFinding(finding *session.Finding) string {
	line := fmt.Sprintf("%s (%s): %s", finding.Rule.ID, finding.Severity, cmp.Or(finding.Detail, finding.Rule.Summary))
	if finding.Path != "" {
		line += " (at " + finding.Path + ")"
	}
	return line
}

// brief notes a line, cut short if it is long. It masks first, so that no part of a secret is left.
func (n *narrator) brief(content string) {
	const longest = 1000
	n.Note("%s", text.Clip(n.secrets.MaskText(content), longest))
}

// progress rewrites one line of a terminal, and elsewhere adds a line a second at most.
func (n *narrator) progress(report *session.Progress, now time.Time) {
	const redraw = 30 * time.Millisecond
	since := now.Sub(n.lastProgress)
	if report == nil || since < redraw {
		return
	}
	line := fmt.Sprintf("progress: %g %s", report.Done, report.Message)
	if fraction, known := report.Fraction(); known {
		line = fmt.Sprintf("progress: %.0f%% %s", 100*fraction, report.Message)
	}
	shown := n.Status(line)
	if shown {
		n.lastProgress = now
	} else if since >= time.Second {
		n.lastProgress = now
		n.brief(strings.TrimSpace(line))
	}
}

// transitions tells of each change in the status of a task that is waited for or hosted.
func (n *narrator) transitions(update *session.Update) {
	for _, report := range update.Reports {
		task := report.Task
		if len(task.Transitions) == 0 || report.Before == "" && task.Call == nil && report.Source != session.Notified {
			continue
		}
		subject := "task " + task.ID
		if task.Host == protocol.Client {
			subject = "our " + subject
		}
		last := task.Latest()
		switch line := subject + ": " + string(last.Status); {
		case last.Seq != update.Frame.Seq:
			if task.Message != "" && task.Status == session.TaskWorking && len(update.State.OpenQuestions) == 0 && (task.Call == nil || task.Call.Progress() == nil) {
				n.Status(subject + ": " + task.Message)
			}
		case last.Illegal:
			n.brief(line + ", which is ignored: it was already " + string(task.Status))
		case last.Message != "":
			n.brief(line + " (" + last.Message + ")")
		default:
			n.brief(line)
		}
	}
}
