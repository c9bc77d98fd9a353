package inspector

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/tap"
	"mcploupe/tui"
	"mcploupe/views/pane"
	"mcploupe/views/picker"
)

// tapEntries lists the live taps, and the files that they record to.
func (in *Inspector) tapEntries() (entries []picker.Entry, files []string) {
	for _, live := range in.taps.List() {
		endpoint := recordedEndpoint(live.Origin.Command, live.Origin.Dir, live.Origin.URL)
		in.launcher.Secrets.LearnArgs(endpoint.Command)
		in.launcher.Secrets.LearnURL(endpoint.URL)
		entry := picker.Entry{
			Name: cmp.Or(live.Server, live.Name), Named: true, Source: "tap: " + cmp.Or(live.Host, "no host yet"), Live: true, Summary: in.launcher.Describe(endpoint),
			Details: append(endpointDetails(endpoint), "since "+live.Started.Local().Format("2006-01-02 15:04:05")),
			Open:    func(map[string]string) (tea.Msg, error) { return in.openFile(live.Recording) },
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
func (in *Inspector) reconnect(recorded *session.Session, call *session.Call) picker.Entry {
	request, err := recorded.LoadRequest(call)
	if err != nil {
		return picker.Entry{Problem: err.Error()}
	}
	var start protocol.Start
	var like client.Likeness
	recorded.Read(func(state *session.State) {
		start, like = state.Connection(call.Conn).Start, client.LikenessAt(state, call, request.Params)
	})
	if len(start.Command) == 0 && start.URL == "" {
		return picker.Entry{Problem: "This recording does not say how its server was reached"}
	}
	endpoint := recordedEndpoint(start.Command, start.Dir, start.URL)
	if endpoint.Transport == config.Stdio {
		endpoint.Env = start.Env
	} else {
		endpoint.Headers = maskedHeaders(recorded, call.Request)
	}
	shown := endpoint
	item, hasForm := pane.FormOf(request)
	remark := "The recording names this. Go on only if you trust it."
	if live, found := tap.Find(in.launcher.Folders.Taps(), recorded.Log.Status().Path); found {
		endpoint.Command, endpoint.URL, endpoint.Env = live.Origin.Command, live.Origin.URL, changedVariables(live.Origin.Env)
		shown.Env, remark = endpoint.Env, "This is how the tap reaches it. The host's own session goes on."
	} else if start.Tapped && endpoint.Transport == config.Stdio {
		remark += " It does not have the variables that the host set."
	}
	if _, err := os.Stat(endpoint.Dir); err != nil {
		endpoint.Dir, shown.Dir = "", ""
	}
	entry := askingEntry(endpoint, protocol.Array(item.Arguments, protocol.Strings(like.Roots...)), func(server target.Server, given secrets.Values) (tea.Msg, error) {
		server.Label = recorded.Log.Status().Label
		filled := like
		filled.Roots = protocol.JSON(given.Fill(protocol.Strings(like.Roots...))).Texts()
		flags := in.nextFlags().Like(filled)
		flags.CleanEnv = flags.CleanEnv || start.CleanEnv
		source, err := in.launchLive(server, flags)
		if hasForm {
			item.Arguments = given.Fill(item.Arguments)
			source.Show = &item
		}
		return tui.Switch{Source: source}, err
	})
	entry.Summary, entry.Details = in.launcher.Describe(shown), slices.Concat(endpointDetails(shown), likenessDetails(like), []string{remark})
	if len(start.Env) > 0 {
		// A variable can make any command run anything, so a stranger's are shown whole.
		entry.Summary = text.ShellLine(start.Env...) + " " + entry.Summary
	}
	return entry
}

// likenessDetails says how we will connect. Roots open folders to the server, so each is named.
func likenessDetails(like client.Likeness) (details []string) {
	if like.Revision != "" {
		details = append(details, "speaks "+string(like.Revision)+", as that client did")
	}
	if len(like.Without) > 0 {
		details = append(details, "does without "+strings.Join(like.Without, ", "))
	}
	for _, root := range like.Roots {
		details = append(details, "offers the root "+root)
	}
	return details
}

// recordedEndpoint returns the endpoint that a tap or a recording tells of, which has a command or else a URL.
func recordedEndpoint(command []string, dir, url string) config.Endpoint {
	if url != "" {
		return config.URLEndpoint(url)
	}
	return config.Endpoint{Transport: config.Stdio, Command: command, Dir: dir}
}

// changedVariables returns the variables of an environment that ours lacks, or has with another value.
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
		exchange = cmp.Or(exchange, frame.Exchange)
		if frame.Exchange == exchange && frame.Channel == protocol.Meta {
			if head, isHead := frame.Event().(protocol.HTTPRequest); isHead {
				header = head.Header
			}
		}
		return header == nil
	})
	var lines []string
	for name, values := range header {
		for _, value := range values {
			value = secrets.NameMarks(name, value)
			if secrets.Masked(value) {
				lines = append(lines, name+": "+value)
			}
		}
	}
	slices.Sort(lines)
	return lines
}
