package server

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pane"
)

// writeFailure puts all that is needed to mend a failure at the top, where it is seen first.
func (p *Pane) writeFailure(s *page, conn *session.Connection, rows int) {
	theme := p.theme
	cause, hint := conn.Failure()
	if cause == "" {
		return
	}
	s.say(theme.Failure.Over(theme.Strong), theme.Failure.Render(theme.Cross+" "), cause)
	s.say(theme.Warning, "  ", hint)
	if p.ws.Client != nil {
		s.hints[len(s.lines)] = restartKey
		s.lines = append(s.lines, "  "+pane.KeyHint(theme, restartKey, "tries again, and the log goes on."))
	}
	if p.causes.HasLines() {
		const leastRows, rowsForTarget = 6, 4
		s.heading("What it wrote", pane.ReadCausesKey, "reads all")
		s.lines = append(s.lines, p.causes.Lines(theme, s.width, max(rows-len(s.lines)-rowsForTarget, leastRows))...)
	}
	s.gap()
	target := targetFields(s, conn.Start)
	if p.causes.Loaded() && !p.causes.HasLines() && conn.Start.PID != 0 {
		target = append(target, s.field("Stderr", "it wrote nothing"))
	}
	s.table(target)
	if len(conn.InFlight) > 0 {
		s.heading("Calls in flight", "", "")
		for _, call := range conn.InFlight[:min(len(conn.InFlight), mostRows)] {
			s.say(views.Style{}, theme.Failure.Render(theme.Cross+" "), strings.TrimSpace(call.Method+" "+call.Name)+", after "+text.Duration(call.Took(p.ws.Now())))
		}
		s.more(len(conn.InFlight))
	}
}

func targetFields(s *page, start protocol.Start) []pane.Field {
	fields := []pane.Field{s.field("URL", start.URL), s.field("Command", text.ShellLine(s.secrets.MaskWords(start.Command)...))}
	if len(start.Command) > 0 && start.Path != start.Command[0] {
		fields = append(fields, s.field("Program", start.Path))
	}
	environment := slices.Clone(start.Env[:min(len(start.Env), mostRows)])
	if len(start.Env) > mostRows {
		environment = append(environment, "and "+text.Count(len(start.Env)-mostRows, "other"))
	}
	if start.CleanEnv {
		environment = append(environment, "nothing else is inherited")
	}
	fields = append(fields, s.field("Directory", start.Dir))
	label := "Environment"
	for _, line := range environment {
		fields, label = append(fields, s.field(label, line)), ""
	}
	return fields
}

func (p *Pane) writeIdentity(s *page, conn *session.Connection) {
	if conn.Ready == 0 {
		return
	}
	theme, info := p.theme, conn.Server.Info
	s.gap()
	name := theme.Strong.Render(text.Preview(cmp.Or(conn.Server.Title(), "The server gave no name"), s.width))
	if id := info.Get("name").Text(); id != conn.Server.Title() {
		name = views.Join(theme, name, pane.Muted(theme, id, s.width))
	}
	s.lines = append(s.lines, views.Join(theme, name, pane.Muted(theme, info.Get("version").Display(), s.width)))
	s.prose(&p.description, info.Get("description").Text())
	s.say(theme.Link, "", info.Get("websiteUrl").Text())
}

// writeOffer is the rest of what the server said of itself.
func (p *Pane) writeOffer(s *page, conn *session.Connection) {
	if conn.Ready == 0 {
		return
	}
	s.heading("Server capabilities", "", "")
	writeCapabilities(s, conn.Server.Capabilities)
	if conn.Instructions != "" {
		s.heading("Instructions", "", "")
		s.prose(&p.instructions, conn.Instructions)
	}
	if icons := protocol.IconsOf(conn.Server.Info); len(icons) > 0 {
		s.heading("Icons", "", "")
		s.lines = append(s.lines, pane.IconLines(p.theme, icons, s.width)...)
	}
}

// writeCapabilities gives each capability a row: its flags by name, or else its JSON.
func writeCapabilities(s *page, capabilities protocol.JSON) {
	theme, count := s.theme, 0
	var fields []pane.Field
	for name, value := range capabilities.Members() {
		count++
		if count > mostRows {
			continue
		}
		mark := theme.Success.Render(theme.Check)
		if !value.Exists() || string(value) == "false" {
			mark = theme.Muted.Render(theme.Cross)
		}
		fields = append(fields, pane.Field{Label: mark + " " + text.Preview(name, s.width), Value: func(width int) []string {
			if names, onlyFlags := flagsOf(value); onlyFlags {
				return pane.Hang(theme.Muted, "", strings.Join(names, ", "), width)
			}
			return []string{jsonview.Inline(theme, value, width)}
		}})
	}
	s.table(fields)
	s.more(count)
	if count == 0 {
		s.say(theme.Muted, "", "None is declared.")
	}
}

// flagsOf lists the paths in an object that holds nothing but true and further such objects.
func flagsOf(value protocol.JSON) (paths []string, onlyFlags bool) {
	const largest = 1 << 10
	if !value.IsObject() || len(value) > largest {
		return nil, false
	}
	for name, inner := range value.Members() {
		below, onlyFlags := flagsOf(inner)
		if !onlyFlags && !inner.Bool() {
			return nil, false
		}
		if len(below) == 0 {
			paths = append(paths, name)
		}
		for _, path := range below {
			paths = append(paths, name+"."+path)
		}
	}
	return paths, true
}

func (p *Pane) writeConnection(s *page, conn *session.Connection) {
	s.heading("Connection", "", "")
	transport := conn.Start.Transport
	if conn.Start.PID != 0 {
		transport += ", process " + strconv.Itoa(conn.Start.PID)
	}
	if conn.Start.Tapped {
		transport += ", tapped"
	}
	others := slices.DeleteFunc(slices.Clone(conn.Supported), func(r string) bool { return r == string(conn.Revision) })
	fields := []pane.Field{s.field("Transport", transport), s.field("Revision", string(conn.Revision)), s.field("Also speaks", strings.Join(others, ", "))}
	if cause, _ := conn.Failure(); cause == "" {
		fields = append(fields, targetFields(s, conn.Start)...)
	}
	s.table(fields)
	s.gap()
	writeSteps(s, conn.Steps, protocol.PhaseConnect)
	if slices.ContainsFunc(conn.Steps, func(step protocol.Step) bool { return step.Phase == protocol.PhaseAuth }) {
		if account := p.ws.Account; account != nil {
			s.heading("Signing in", "i", "signs in")
			s.say(views.Style{}, "", account.Status())
			for _, warning := range account.Warnings() {
				s.say(s.theme.Warning, s.theme.Warning.Render(s.theme.Alert+" "), warning)
			}
		} else {
			s.heading("Signing in", "", "")
		}
		writeSteps(s, conn.Steps, protocol.PhaseAuth)
	}
}

// writeSteps is the checklist of one phase, or the end of a long one.
func writeSteps(s *page, all []protocol.Step, phase string) {
	theme := s.theme
	steps := slices.DeleteFunc(slices.Clone(all), func(step protocol.Step) bool { return step.Phase != phase })
	steps = steps[max(len(steps)-mostRows, 0):]
	var fields []pane.Field
	for _, step := range steps {
		mark, style := theme.Success.Render(theme.Check), theme.Muted
		if step.Failed {
			mark, style = theme.Failure.Render(theme.Cross), theme.Failure
		}
		fields = append(fields, pane.Field{Label: mark + " " + text.Preview(step.Name, s.width), Value: func(width int) []string {
			return append(s.wrap(style, "", cmp.Or(step.Detail, " "), width), s.wrap(theme.Warning, "", step.Hint, width)...)
		}})
	}
	s.table(fields)
}

// writeClient is our side of the session, or the host's in a recording.
func (p *Pane) writeClient(s *page, conn *session.Connection) {
	theme := p.theme
	if p.ws.Client == nil {
		s.heading("Client", "", "")
		s.say(views.Style{}, "", strings.TrimSpace(cmp.Or(conn.Client.Title(), "It gave no name.")+" "+conn.Client.Info.Get("version").Display()))
		s.heading("Client capabilities", "", "")
		writeCapabilities(s, conn.Client.Capabilities)
		s.heading("Log level", "", "")
	} else {
		preferences := p.ws.Client.Preferences()
		s.heading("Client capabilities", "c", "switches")
		writeCapabilities(s, conn.Client.Capabilities)
		writePreferences(s, preferences)
		s.heading("Log level", "l", "changes it")
	}
	if conn.LogLevel == 0 {
		s.say(theme.Muted, "", "None was asked for.")
	}
	s.say(views.Style{}, "", conn.LogLevel.String())

	status := p.ws.Session.Log.Status()
	s.heading("Recording", "", "")
	s.say(views.Style{}, "", status.Path)
	switch {
	case status.Err != nil:
		s.say(theme.Warning, theme.Warning.Render(theme.Alert+" "), "Not recorded: "+status.Err.Error())
	case status.Path == "":
		s.say(theme.Muted, "", "This session is not being recorded.")
	case status.Imported != "":
		s.say(theme.Muted, "", "Read as: "+status.Imported)
	}
	if status.Pruned != "" {
		s.say(theme.Warning, theme.Warning.Render(theme.Alert+" "), "At the start, "+status.Pruned+".")
	}
}

func writePreferences(s *page, preferences client.Preferences) {
	theme := s.theme
	for _, name := range client.Capabilities() {
		if !preferences.Declares(name) {
			s.say(theme.Warning, theme.Warning.Render(theme.Cross+" "), name+" is switched off")
		}
	}
	s.heading("Roots", "a", "adds one")
	for _, root := range preferences.Roots {
		s.say(views.Style{}, theme.Faint.Render(theme.Bullet+" "), root.URI)
	}
	if len(preferences.Roots) == 0 {
		s.say(theme.Muted, "", "None. A root is a folder that the server is invited to work in.")
	}
}
