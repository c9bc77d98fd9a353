package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/session/check"
	"mcploupe/session/scenario"
	"mcploupe/themes"
)

// testPrinter writes the progress and the text report of mcploupe test.
type testPrinter struct {
	*app
	// silent means that stdout is kept for JSON or XML.
	silent bool
	// listSteps shows the steps that passed too.
	listSteps bool
	updating  bool
	began     time.Time
	total     int

	mu    sync.Mutex
	begun int
	// status is the progress line that is still to be drawn, which a timer does.
	status string
}

func newTestPrinter(a *app, runs []*testRun, flags testFlags) *testPrinter {
	const mostListed = 20
	p := &testPrinter{app: a, silent: a.flags.json || flags.junit == "-", updating: flags.update, began: time.Now()}
	for _, run := range runs {
		p.total += len(run.file.Flat())
	}
	p.listSteps = a.flags.verbose || a.Terminal && p.total <= mostListed
	return p
}

// started shows a step on the progress line, a moment later, so that quick steps cost no drawing.
func (p *testPrinter) started(file string, step *scenario.Step) {
	const redraw = 50 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if step.Action != scenario.Connect {
		p.begun++
	}
	if p.status == "" {
		time.AfterFunc(redraw, p.drawStatus)
	}
	p.status = fmt.Sprintf("[%d/%d] %s: %s", p.begun, p.total, file, step.Title())
}

func (p *testPrinter) drawStatus() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status != "" {
		p.Status(p.status)
	}
	p.status = ""
}

// endProgress takes the progress line away for good. No step may start after it.
func (p *testPrinter) endProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = ""
	p.Status("")
}

func (p *testPrinter) print(styled string) error {
	if p.silent {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Terminal {
		return p.PrintStyled(styled)
	}
	return p.PrintRaw([]byte(styled))
}

func (p *testPrinter) outcome(outcome check.Outcome) string {
	return outcomeStyle(p.Theme(), outcome).Render(string(outcome))
}

// mark is a symbol at a terminal, and a word elsewhere.
func (p *testPrinter) mark(status scenario.Status) string {
	switch theme := p.Theme(); {
	case !p.Terminal:
		return string(status) + ":"
	case status == scenario.Passed:
		return theme.Success.Render(theme.Check)
	case status == scenario.Failed:
		return theme.Failure.Render(theme.Cross)
	case status == scenario.Unfinished:
		return theme.Warning.Render(theme.Alert)
	default:
		return theme.Muted.Render(theme.Ring)
	}
}

func (p *testPrinter) lines(indent int, lines []scenario.Line, expected, got themes.Style) string {
	theme := p.Theme()
	styles := map[scenario.Role]themes.Style{scenario.Quoted: theme.Muted, scenario.Source: theme.Muted, scenario.Expected: expected, scenario.Got: got}
	var out strings.Builder
	for _, line := range lines {
		if line.Role == scenario.Heading {
			out.WriteString(p.Paragraph(indent, theme.Strong.Render(line.Text)))
		} else {
			out.WriteString(strings.Repeat(" ", indent) + styles[line.Role].Render(line.Text) + "\n")
		}
	}
	return out.String()
}

func (p *testPrinter) report(report *scenario.Report) error {
	theme, outcome := p.Theme(), report.Outcome()
	var out strings.Builder
	out.WriteString(p.outcome(outcome) + " " + report.Title() + theme.Muted.Render(": "+scenario.Tally(report)+", "+text.Duration(report.Took)) + "\n")
	for _, step := range report.Steps {
		status := step.Status()
		if !p.listSteps && (status == scenario.Passed || status == scenario.NotRun) {
			continue
		}
		note := text.Duration(step.Took)
		if status == scenario.NotRun {
			note = string(status)
		}
		fmt.Fprintf(&out, "  %s %s", p.mark(status), report.StepTitle(step))
		if p.Terminal {
			out.WriteString("  " + theme.Muted.Render(note))
		}
		out.WriteString("\n")
		if status == scenario.Failed {
			out.WriteString(p.lines(4, report.Explain(step), theme.Success, theme.Failure))
		}
		if status == scenario.Unfinished {
			out.WriteString(p.Paragraph(4, text.SafeText(report.CutShort)))
		}
	}
	for _, section := range report.Unjudged {
		out.WriteString("  " + theme.Warning.Render(section.Label) + " " + section.Title + "\n" + p.Paragraph(4, section.Body))
	}
	if outcome != check.Pass && report.Recording != "" {
		out.WriteString("  " + theme.Accent.Render("mcploupe open "+shellPath(report.Recording)) + "\n")
	}
	if outcome != check.Pass {
		out.WriteString("\n")
	}
	return p.print(out.String())
}

// shellPath returns a short form of a path, to paste at a prompt.
func shellPath(path string) string {
	path = config.ShortPath(path)
	if belowHome, ok := strings.CutPrefix(path, "~/"); ok {
		return "~/" + text.Safe(text.ShellQuote(belowHome))
	}
	return text.Safe(text.ShellQuote(path))
}

// update shows a change where the question about it will be.
func (p *testPrinter) update(update scenario.Update) error {
	if p.Terminal && !p.silent {
		return p.print("\n" + p.lines(0, update.Explain(), p.Theme().Failure, p.Theme().Success))
	}
	for _, line := range update.Explain() {
		p.Explain(line.Text)
	}
	return nil
}

// summary ends the report with the verdict on all runs, unless there was one and it passed.
func (p *testPrinter) summary(reports []*scenario.Report) error {
	outcome, counts, stale := scenario.Outcome(reports), map[check.Outcome]int{}, false
	if len(reports) == 1 && outcome == check.Pass {
		return nil
	}
	for _, report := range reports {
		counts[report.Outcome()]++
		for _, step := range report.Steps {
			stale = stale || slices.ContainsFunc(step.Failures, func(failure scenario.Failure) bool { return failure.Snapshot })
		}
	}
	var advice string
	if stale && !p.updating {
		advice = "To write the snapshots, run this again with --update.\n"
	}
	runs := text.Count(len(reports), "run")
	if outcome != check.Pass && len(reports) > 1 {
		runs = fmt.Sprint(counts[outcome], " of ", runs)
	}
	return p.print(fmt.Sprintf("%s%s %s: %s, %s\n", advice, p.outcome(outcome), runs, scenario.Tally(reports...), text.Duration(time.Since(p.began))))
}
