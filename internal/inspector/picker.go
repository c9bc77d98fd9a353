package inspector

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings"
	"mcploupe/tui"
	"mcploupe/views/picker"
)

// List implements picker.Targets.
func (in *Inspector) List() []picker.Entry {
	const recentRecordings = 20
	var ended []picker.Entry
	live, shownAlready := in.tapEntries()
	own := ""
	if log := in.recording.Load(); log != nil {
		own = log.Status().Path
	}
	for _, summary := range recordings.List(in.launcher.Folders.Recordings()) {
		if slices.Contains(shownAlready, summary.Path) || summary.Live && summary.Path == own {
			continue
		}
		if entry := in.recordingEntry(summary); summary.Live {
			live = append(live, entry)
		} else if len(ended) < recentRecordings {
			ended = append(ended, entry)
		}
	}
	return slices.Concat(live, in.serverEntries(), []picker.Entry{in.demoEntry()}, ended)
}

// serverEntries lists the recent targets, and then the configured servers that are not among them.
func (in *Inspector) serverEntries() []picker.Entry {
	servers, err := in.launcher.Servers(in.flags.Config)
	if err != nil {
		servers.Problems = append(servers.Problems, err)
	}
	var entries []picker.Entry
	unused := slices.Clone(servers.List)
	for _, recent := range config.Recents(in.launcher.Folders) {
		if recent.Server == "" && in.flags.Config == "" {
			entries = append(entries, in.recentEntry(recent))
		} else if at := slices.IndexFunc(unused, func(s config.Server) bool { return s.FullName() == recent.Server }); at >= 0 {
			entries = append(entries, in.configuredEntry(unused[at]))
			unused = slices.Delete(unused, at, at+1)
		}
	}
	for _, configured := range unused {
		entries = append(entries, in.configuredEntry(configured))
	}
	for _, problem := range servers.Problems {
		entry := picker.Entry{Name: "a list of servers", Source: "unreadable", Problem: problem.Error()}
		if at, placed := errors.AsType[*config.Problem](problem); placed {
			entry.Name = config.ShortPath(at.File)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (in *Inspector) configuredEntry(configured config.Server) picker.Entry {
	in.launcher.LearnWritten(configured.Written)
	entry := picker.Entry{
		Name: configured.ID, Named: true, Source: configured.HostTitle, Summary: in.launcher.Describe(configured.Written),
		Details: append(endpointDetails(configured.Written), fmt.Sprintf("from %s:%d", config.ShortPath(configured.File), configured.Line)),
		Open: func(answers map[string]string) (tea.Msg, error) {
			server, err := target.Configured(configured, answers)
			if err != nil {
				return nil, err
			}
			return in.connectTo(server)
		},
	}
	if configured.Disabled {
		entry.Source += " (disabled)"
	}
	if configured.Err != nil {
		entry.Problem = configured.Err.Error()
		return entry
	}
	for _, question := range configured.Questions() {
		entry.Questions = append(entry.Questions, picker.Question(question))
	}
	return entry
}

// endpointDetails says what else goes with a command or URL. It names variables and headers, but never their values.
func endpointDetails(endpoint config.Endpoint) []string {
	names := func(pairs []string, separator string) string {
		var found []string
		for _, pair := range pairs {
			name, _, _ := strings.Cut(pair, separator)
			found = append(found, name)
		}
		return strings.Join(found, ", ")
	}
	var details []string
	if endpoint.Dir != "" {
		details = append(details, "in "+config.ShortPath(endpoint.Dir))
	}
	if len(endpoint.Env) > 0 {
		details = append(details, "sets "+names(endpoint.Env, "="))
	}
	if len(endpoint.Headers) > 0 {
		details = append(details, "sends "+names(endpoint.Headers, ":"))
	}
	return details
}

// recentEntry offers a typed target again.
func (in *Inspector) recentEntry(recent config.Recent) picker.Entry {
	entry := askingEntry(recent.Endpoint, nil, func(server target.Server, _ secrets.Values) (tea.Msg, error) { return in.connectTo(server) })
	line := in.launcher.Describe(recent.Endpoint)
	entry.Name, entry.Source, entry.Summary, entry.Details = line, "recent", line, endpointDetails(recent.Endpoint)
	return entry
}

// askingEntry asks for the secrets that are masked in an endpoint, and in more. A header whose secret is left blank is left out.
func askingEntry(endpoint config.Endpoint, more []byte, open func(target.Server, secrets.Values) (tea.Msg, error)) picker.Entry {
	var entry picker.Entry
	masked := protocol.Strings(slices.Concat(endpoint.Command, endpoint.Env, endpoint.Headers, []string{endpoint.URL})...)
	for _, name := range secrets.Placeholders(protocol.Array(masked, more)) {
		entry.Questions = append(entry.Questions, picker.Question{
			ID: name, Prompt: "Secrets are not remembered. Enter the value of " + name + ".", Secret: true,
		})
	}
	entry.Open = func(answers map[string]string) (tea.Msg, error) {
		given := secrets.Values(answers)
		restore := func(texts []string) []string { return protocol.JSON(given.Fill(protocol.Strings(texts...))).Texts() }
		headers := slices.DeleteFunc(slices.Clone(endpoint.Headers), func(line string) bool {
			return slices.ContainsFunc(secrets.Placeholders([]byte(line)), func(name string) bool { return answers[name] == "" })
		})
		whole := endpoint
		whole.Command, whole.Env, whole.Headers = restore(endpoint.Command), restore(endpoint.Env), restore(headers)
		whole.URL, whole.Secrets = given.FillText(endpoint.URL), answers
		return open(target.Typed(whole), given)
	}
	return entry
}

func (in *Inspector) demoEntry() picker.Entry {
	return picker.Entry{
		Name: "demo", Named: true, Source: "built in", Summary: "a small server that shows every feature",
		Open: func(map[string]string) (tea.Msg, error) {
			server, err := target.Demo()
			if err != nil {
				return nil, err
			}
			return in.connectTo(server)
		},
	}
}

func (in *Inspector) recordingEntry(summary recordings.Summary) picker.Entry {
	entry := picker.Entry{
		Name: summary.Label, Source: "recording", Live: summary.Live,
		Summary: summary.Time.Local().Format("2006-01-02 15:04") + ", " + text.Size(summary.Size),
		Details: []string{config.ShortPath(summary.Path)},
		Open:    func(map[string]string) (tea.Msg, error) { return in.openFile(summary.Path) },
	}
	if summary.Live {
		entry.Source = "live"
	}
	if entry.Name == "" {
		entry.Name = filepath.Base(summary.Path)
	}
	return entry
}

// Typed implements picker.Targets.
func (in *Inspector) Typed(line string) picker.Entry {
	entry := picker.Entry{Name: line, Source: "run this command", Summary: line}
	endpoint, err := parseTyped(line)
	entry.Open = func(map[string]string) (tea.Msg, error) { return in.connectTo(target.Typed(endpoint)) }
	switch {
	case err != nil:
		entry.Problem = err.Error()
	case endpoint.Transport != config.Stdio:
		entry.Source = "connect to this URL"
	case len(endpoint.Env)+len(endpoint.Command) == 1 && slices.Contains([]string{".jsonl", ".json", ".ndjson", ".log", ".har", ".txt"}, strings.ToLower(filepath.Ext(endpoint.Command[0]))):
		entry.Source = "open this recording"
		entry.Open = func(map[string]string) (tea.Msg, error) { return in.openFile(endpoint.Command[0]) }
	default:
		entry.Details = endpointDetails(endpoint)
	}
	return entry
}

func (in *Inspector) openFile(path string) (tea.Msg, error) {
	source, err := in.Recorded(path)
	return tui.Switch{Source: source}, err
}

func (in *Inspector) connectTo(server target.Server) (tea.Msg, error) {
	source, err := in.liveServer(server)
	return tui.Switch{Source: source}, err
}
