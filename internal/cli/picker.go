package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcploupe/internal/config"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings"
	"mcploupe/session/tap"
	"mcploupe/tui"
	"mcploupe/views/picker"
)

// targets gives the inspector's picker its entries.
type targets struct {
	*app
	cmd *cobra.Command
	// flagsSpent means that a server has had the command line's flags.
	flagsSpent bool
	taps       *tap.Finder
}

// List implements picker.Targets.
func (t *targets) List() []picker.Entry {
	const recentRecordings = 20
	var ended []picker.Entry
	live, tapped := t.tapEntries()
	for _, summary := range recordings.List(t.folders.Recordings()) {
		if slices.Contains(tapped, summary.Path) || summary.Live && summary.Path == t.recording.Load() {
			continue
		}
		if entry := t.recordingEntry(summary); summary.Live {
			live = append(live, entry)
		} else if len(ended) < recentRecordings {
			ended = append(ended, entry)
		}
	}
	return slices.Concat(live, t.serverEntries(), []picker.Entry{t.demoEntry()}, ended)
}

// serverEntries lists the recent targets, and then the configured servers that are not among them.
func (t *targets) serverEntries() []picker.Entry {
	servers, err := t.servers(t.flags.config)
	if err != nil {
		servers.Problems = append(servers.Problems, err)
	}
	var entries []picker.Entry
	unused := slices.Clone(servers.List)
	for _, recent := range config.Recents(t.folders) {
		if recent.Server == "" && t.flags.config == "" {
			entries = append(entries, t.recentEntry(recent))
		} else if at := slices.IndexFunc(unused, func(s config.Server) bool { return s.FullName() == recent.Server }); at >= 0 {
			entries = append(entries, t.configuredEntry(unused[at]))
			unused = slices.Delete(unused, at, at+1)
		}
	}
	for _, configured := range unused {
		entries = append(entries, t.configuredEntry(configured))
	}
	for _, problem := range servers.Problems {
		entry := picker.Entry{Name: "a list of servers", Source: "unreadable", Problem: problem.Error()}
		if at, placed := errors.AsType[*config.Problem](problem); placed {
			entry.Name = shortPath(at.File)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (t *targets) configuredEntry(configured config.Server) picker.Entry {
	t.learnWritten(configured.Written)
	entry := picker.Entry{
		Name: configured.ID, Named: true, Source: configured.HostTitle, Summary: t.describe(configured.Written),
		Details: append(launchDetails(configured.Written), fmt.Sprintf("from %s:%d", shortPath(configured.File), configured.Line)),
		Open: func(answers map[string]string) (tea.Msg, error) {
			s, err := configuredServer(configured, answers)
			if err != nil {
				return nil, err
			}
			return t.connectTo(s)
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

// launchDetails says what else goes with a command or URL. It names variables and headers, but never their values.
func launchDetails(launch config.Launch) []string {
	names := func(pairs []string, separator string) string {
		var found []string
		for _, pair := range pairs {
			name, _, _ := strings.Cut(pair, separator)
			found = append(found, name)
		}
		return strings.Join(found, ", ")
	}
	var details []string
	if launch.Dir != "" {
		details = append(details, "in "+shortPath(launch.Dir))
	}
	if len(launch.Env) > 0 {
		details = append(details, "sets "+names(launch.Env, "="))
	}
	if len(launch.Headers) > 0 {
		details = append(details, "sends "+names(launch.Headers, ":"))
	}
	return details
}

// recentEntry offers a typed target again.
func (t *targets) recentEntry(recent config.Recent) picker.Entry {
	entry := askingEntry(recent.Launch, nil, func(s server, _ secrets.Values) (tea.Msg, error) { return t.connectTo(s) })
	line := t.describe(recent.Launch)
	entry.Name, entry.Source, entry.Summary, entry.Details = line, "recent", line, launchDetails(recent.Launch)
	return entry
}

// askingEntry asks for the secrets that are masked in a launch, and in more. A header whose secret is left blank is left out.
func askingEntry(launch config.Launch, more []byte, open func(server, secrets.Values) (tea.Msg, error)) picker.Entry {
	var entry picker.Entry
	masked := protocol.Strings(slices.Concat(launch.Command, launch.Env, launch.Headers, []string{launch.URL})...)
	for _, name := range secrets.Placeholders(protocol.Array(masked, more)) {
		entry.Questions = append(entry.Questions, picker.Question{
			ID: name, Prompt: "Secrets are not remembered. Enter the value of " + name + ".", Secret: true,
		})
	}
	entry.Open = func(answers map[string]string) (tea.Msg, error) {
		given := secrets.Values(answers)
		restore := func(texts []string) []string { return protocol.JSON(given.Fill(protocol.Strings(texts...))).Texts() }
		headers := slices.DeleteFunc(slices.Clone(launch.Headers), func(line string) bool {
			return slices.ContainsFunc(secrets.Placeholders([]byte(line)), func(name string) bool { return answers[name] == "" })
		})
		whole := launch
		whole.Command, whole.Env, whole.Headers = restore(launch.Command), restore(launch.Env), restore(headers)
		whole.URL, whole.Secrets = given.FillText(launch.URL), answers
		return open(typedServer(whole), given)
	}
	return entry
}

func (t *targets) demoEntry() picker.Entry {
	return picker.Entry{
		Name: "demo", Named: true, Source: "built in", Summary: "a small server that shows every feature",
		Open: func(map[string]string) (tea.Msg, error) {
			s, err := demoServer()
			if err != nil {
				return nil, err
			}
			return t.connectTo(s)
		},
	}
}

func (t *targets) recordingEntry(summary recordings.Summary) picker.Entry {
	entry := picker.Entry{
		Name: summary.Label, Source: "recording", Live: summary.Live,
		Summary: summary.Time.Local().Format("2006-01-02 15:04") + ", " + text.Size(summary.Size),
		Details: []string{shortPath(summary.Path)},
		Open:    func(map[string]string) (tea.Msg, error) { return t.openFile(summary.Path) },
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
func (t *targets) Typed(text string) picker.Entry {
	entry := picker.Entry{Name: text, Source: "run this command", Summary: text}
	launch, err := typedLaunch(text)
	entry.Open = func(map[string]string) (tea.Msg, error) { return t.connectTo(typedServer(launch)) }
	switch {
	case err != nil:
		entry.Problem = err.Error()
	case launch.URL != "":
		entry.Source = "connect to this URL"
	case len(launch.Env)+len(launch.Command) == 1 && slices.Contains([]string{".jsonl", ".json", ".ndjson"}, strings.ToLower(filepath.Ext(launch.Command[0]))):
		entry.Source = "open this recording"
		entry.Open = func(map[string]string) (tea.Msg, error) { return t.openFile(launch.Command[0]) }
	default:
		entry.Details = launchDetails(launch)
	}
	return entry
}

func (t *targets) openFile(path string) (tea.Msg, error) {
	source, err := t.recordedSource(path)
	return tui.Switch{Source: source}, err
}

func (t *targets) connectTo(s server) (tea.Msg, error) {
	source, err := t.sourceOf(s)
	return tui.Switch{Source: source}, err
}

func (t *targets) sourceOf(s server) (tui.Source, error) {
	if t.flagsSpent {
		t.forgetServerFlags()
	}
	s, err := t.applyFlags(s)
	if err != nil {
		return tui.Source{}, err
	}
	source, err := t.liveSource(t.cmd, s)
	t.flagsSpent = t.flagsSpent || err == nil
	return source, err
}

// forgetServerFlags keeps what was given for one server, its credentials above all, from going to the next.
func (t *targets) forgetServerFlags() {
	lasting := []string{"config", "theme", "ascii", "record", "no-record", "timeout", "max-time", "max-rounds", "log-level"}
	t.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(lasting, flag.Name) {
			return
		}
		// A flag takes its own default, so neither call can fail.
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			_ = list.Replace(nil)
		} else {
			_ = flag.Value.Set(flag.DefValue)
		}
		flag.Changed = false
	})
}
