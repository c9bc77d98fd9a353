package cli

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/tap"
	"mcploupe/tui"
	"mcploupe/views/pane"
	"mcploupe/views/picker"
)

// attachTap gives a source the breakpoints of the tap that is recording it, if one is.
func (a *app) attachTap(source *tui.Source, path string) {
	if !source.Session.Log.Live() {
		return
	}
	if live, found := tap.Find(a.folders.Taps(), path); found {
		if remote, err := live.Control(); err == nil {
			source.Breakpoints, source.Release = remote, remote.Close
		}
	}
}

// tapEntries lists the live taps, and the files that they record to.
func (t *targets) tapEntries() (entries []picker.Entry, files []string) {
	for _, live := range t.taps.List() {
		launch := config.Launch{Command: live.Origin.Command, Dir: live.Origin.Dir, URL: live.Origin.URL}
		t.secrets.LearnArgs(launch.Command)
		t.secrets.LearnURL(launch.URL)
		entry := picker.Entry{
			Name: cmp.Or(live.Server, live.Name), Named: true, Source: "tap: " + cmp.Or(live.Host, "no host yet"), Live: true, Summary: t.describe(launch),
			Details: append(launchDetails(launch), "since "+live.Started.Local().Format("2006-01-02 15:04:05")),
			Open:    func(map[string]string) (tea.Msg, error) { return t.openFile(live.Recording) },
		}
		if live.Origin.Listen != "" {
			entry.Details = append(entry.Details, "listens at "+live.Origin.Listen)
		}
		if live.Recording == "" {
			entry.Problem = "this tap is not recording: " + live.Problem
		}
		entries, files = append(entries, entry), append(files, live.Recording)
	}
	return entries, files
}

// reconnect returns the entry for a connection of our own to the server of a recorded call.
func (t *targets) reconnect(recorded *session.Session, call *session.Call) picker.Entry {
	var start protocol.Start
	recorded.Read(func(state *session.State) { start = state.Connection(call.Conn).Start })
	request, err := recorded.LoadRequest(call)
	if err != nil {
		return picker.Entry{Problem: err.Error()}
	}
	if len(start.Command) == 0 && start.URL == "" {
		return picker.Entry{Problem: "This recording does not say how its server was reached"}
	}
	launch := config.Launch{Command: start.Command, Dir: start.Dir, Env: start.Env, URL: start.URL}
	if launch.URL != "" {
		launch.Headers = maskedHeaders(recorded, call.Request)
	}
	shown := launch
	item, hasForm := pane.FormOf(request)
	remark := "The recording names this. Go on only if you trust it."
	if live, found := tap.Find(t.folders.Taps(), recorded.Log.Status().Path); found {
		launch.Command, launch.URL, launch.Env = live.Origin.Command, live.Origin.URL, changedVariables(live.Origin.Env)
		shown.Env, remark = launch.Env, "This is how the tap reaches it. The host's own session goes on."
	} else if start.Tapped && launch.URL == "" {
		remark += " It does not have the variables that the host set."
	}
	if _, err := os.Stat(launch.Dir); err != nil {
		launch.Dir, shown.Dir = "", ""
	}
	entry := askingEntry(launch, item.Arguments, func(s server, given secrets.Values) (tea.Msg, error) {
		s.label = cmp.Or(recorded.Log.Status().Label, s.label)
		source, err := t.sourceOf(s)
		if item.Arguments = given.Fill(item.Arguments); hasForm {
			source.Show = &item
		}
		return tui.Switch{Source: source}, err
	})
	entry.Summary, entry.Details = t.describe(shown), append(launchDetails(shown), remark)
	if len(start.Env) > 0 {
		// A variable can make any command run anything, so a stranger's are shown whole.
		entry.Summary = text.ShellLine(start.Env...) + " " + entry.Summary
	}
	return entry
}

// changedVariables returns those of an environment that ours does not have the same.
func changedVariables(env []string) []string {
	own := os.Environ()
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		return slices.Contains(own, pair) || strings.HasPrefix(pair, "PWD=") || strings.HasPrefix(pair, "_=") || strings.HasPrefix(pair, "=")
	})
}

// maskedHeaders returns the credentials that went with a request, as lines with a placeholder for each value.
func maskedHeaders(recorded *session.Session, request protocol.Seq) []string {
	const lookAhead = 200
	var exchange uint32
	var header http.Header
	// A request whose head cannot be read has no credentials to ask for.
	_ = recorded.Log.Scan(context.Background(), request, request+lookAhead, func(frame protocol.Frame) bool {
		if exchange = cmp.Or(exchange, frame.Exchange); frame.Exchange == exchange && frame.Channel == protocol.Meta {
			if head, isHead := frame.Event().(protocol.HTTPRequest); isHead {
				header = head.Header
			}
		}
		return header == nil
	})
	var lines []string
	for name, values := range header {
		for _, value := range values {
			if value = secrets.NameMarks(name, value); secrets.Masked(value) {
				lines = append(lines, name+": "+value)
			}
		}
	}
	slices.Sort(lines)
	return lines
}
