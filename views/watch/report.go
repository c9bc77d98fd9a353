package watch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcploupe/internal/text"
	"mcploupe/session"
	"mcploupe/session/compat"
	"mcploupe/session/watch"
	"mcploupe/views"
	"mcploupe/views/branches"
	"mcploupe/views/jsonview"
	"mcploupe/views/result"
)

func (p *Panel) title() string {
	theme, cause := p.ws.Theme, p.report.Cause
	what := "first build"
	if len(cause) > 0 {
		what = nameFiles(cause)
	}
	return views.Join(theme, "Watch", what, theme.Muted.Render(p.report.At.Format("15:04:05")))
}

// nameFiles names the first of some files, and counts the rest.
func nameFiles(paths []string) string {
	names := text.Preview(paths[0], 60)
	if len(paths) > 1 {
		names += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return names
}

// draw lays the report out with what matters most first, since the panel shows only its start.
func (p *Panel) draw(width int) []string {
	theme, report := p.ws.Theme, p.report
	switch report.Stage {
	case watch.Waiting, watch.Building:
		return []string{theme.Info.Render(theme.Wait + " building" + theme.Ellipsis)}
	case watch.Testing:
		return nil
	case watch.Restarting:
		return []string{theme.Info.Render(theme.Wait + " starting the server" + theme.Ellipsis)}
	case watch.BuildFailed, watch.StartFailed:
		lines := views.Wrap(theme.Failure, theme.Cross+" "+text.Safe(p.ws.Secrets.MaskText(report.Problem)), width)
		// A compiler's own colours are noise here, not something to inspect.
		if output := strings.TrimSpace(ansi.Strip(p.ws.Secrets.MaskText(report.Output))); output != "" {
			lines = append(lines, views.Wrap(views.Style{}, text.SafeText(output), width)...)
		}
		return lines
	case watch.Rerunning, watch.Searching, watch.Finished:
	}

	var breaking, harmless, changed, same []string
	for _, change := range report.Catalog {
		if change.Effect() != compat.Safe {
			breaking = append(breaking, p.drawItemChange(change, width)...)
		} else {
			harmless = append(harmless, p.drawItemChange(change, width)...)
		}
	}
	for _, rerun := range report.Reruns {
		if lines := p.drawRerun(rerun, width); len(lines) > 1 {
			changed = append(changed, lines...)
		} else {
			same = append(same, lines...)
		}
	}
	if report.Stage == watch.Searching {
		same = append(same, theme.Info.Render(theme.Wait+" searching the pinned tree"+theme.Ellipsis))
	} else if report.Tree != nil {
		lines := branches.Summary(theme, report.Tree, width)
		if p.briefTree {
			lines = lines[:1]
		}
		changed = append(changed, lines...)
	}
	return slices.Concat(breaking, changed, harmless, same, p.remarks(width))
}

func (p *Panel) remarks(width int) []string {
	theme, report := p.ws.Theme, p.report
	var lines, notes []string
	if report.Looping != "" {
		lines = views.Wrap(theme.Warning, theme.Alert+" "+text.Safe(report.Looping)+" changed in ten cycles in a row, so its last change was not acted on. Add it to .gitignore, or save it again.", width)
	}
	if len(report.Catalog) == 0 {
		notes = append(notes, "The catalog is unchanged.")
	}
	if len(report.Written) > 0 {
		notes = append(notes, "Taken for output, not for a save: "+nameFiles(report.Written)+".")
	}
	if len(report.Reruns) == 0 && report.Tree == nil && p.ws.Scenarios.Path() == "" && report.Stage == watch.Finished {
		notes = append(notes, "p pins a call, to run it again at each save.")
	}
	if notes == nil {
		return lines
	}
	return append(lines, views.Wrap(theme.Muted, strings.Join(notes, " "), width)...)
}

func (p *Panel) drawItemChange(change compat.Change, width int) []string {
	const mostPaths = 4
	theme := p.ws.Theme
	name := theme.Strong.Render(text.Preview(change.Title(), width))
	switch effect := change.Effect(); {
	case effect != compat.Safe:
		style := theme.Failure
		if effect == compat.Unjudged {
			style = theme.Warning
		}
		return views.Wrap(views.Style{}, style.Render(theme.Alert+" "+effect.String())+" "+name+": "+text.Preview(strings.Join(change.Lines(), "; "), 8*width), width)
	case change.Change == session.Added:
		return []string{theme.Success.Render("+ added") + " " + name}
	}
	paths := strings.Join(change.Paths[:min(len(change.Paths), mostPaths)], ", ")
	if more := len(change.Paths) - mostPaths; more > 0 {
		paths += fmt.Sprintf(" and %d more", more)
	}
	return []string{theme.Warning.Render("~ changed") + " " + name + "  " + theme.Muted.Render(text.Preview(paths, width))}
}

func (p *Panel) drawRerun(rerun watch.Rerun, width int) []string {
	const mostLines = 400
	theme := p.ws.Theme
	mark, outcome := theme.Success.Render(theme.Check), theme.Muted.Render("same result")
	if len(rerun.Changes) > 0 {
		outcome = theme.Warning.Render(text.Count(len(rerun.Changes), "change"))
	} else if len(rerun.Passed) > 0 {
		outcome = theme.Muted.Render("same result, but for new ids or times")
	}
	switch {
	case !rerun.Done:
		mark, outcome = theme.Info.Render(theme.Wait), theme.Info.Render("running"+theme.Ellipsis)
	case rerun.Problem != "":
		mark, outcome = theme.Failure.Render(theme.Cross), theme.Failure.Render("no result")
	case rerun.Failed:
		mark = theme.Failure.Render(theme.Cross)
	}
	head := mark + " " + theme.Strong.Render(text.Preview(rerun.Subject, width)) + "  " + outcome
	if len(rerun.Arguments) > len("{}") {
		head += "  " + jsonview.Inline(theme, p.ws.Secrets.Mask(rerun.Arguments), max(width-views.Width(head)-2, 0))
	}
	body := result.ChangeLines(theme, rerun.Changes, width-2, mostLines)
	if rerun.Problem != "" {
		body = views.Wrap(theme.Failure, text.Preview(rerun.Problem, 4*width), width-2)
	}
	return append([]string{head}, views.Lead("  ", body)...)
}
