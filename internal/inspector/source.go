package inspector

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol"
	"mcploupe/recordings/importer"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/answers/draft"
	"mcploupe/session/branches"
	"mcploupe/session/client"
	"mcploupe/session/lint"
	"mcploupe/session/replay"
	"mcploupe/session/scenario"
	"mcploupe/session/tap"
	"mcploupe/session/watch"
	"mcploupe/tui"
	"mcploupe/views/questions"
	"mcploupe/views/signin"
)

// Live prepares a launch for the screen, which connects to it.
func (in *Inspector) Live(launch target.Launch) (tui.Source, error) {
	return in.live(launch, launch.Flags().Scenario != "")
}

// live is Live, where play says whether the launch's scenario is run at once.
func (in *Inspector) live(launch target.Launch, play bool) (tui.Source, error) {
	flags := launch.Flags()
	answering, err := in.questionOptions(flags.Answers)
	if err != nil {
		return tui.Source{}, err
	}
	// A client comes with a recording, which a mistake found later would leave behind empty.
	if err := checkWatch(flags); err != nil {
		return tui.Source{}, err
	}
	files, err := in.scenarioFiles(launch, play)
	if err != nil {
		return tui.Source{}, err
	}
	c, err := launch.NewClient(target.ClientOptions{Browse: true})
	if err != nil {
		return tui.Source{}, err
	}
	player := scenario.NewPlayer(c, files, in.launcher.Secrets)
	player.Choose(flags.Scenario)
	explorer := branches.NewExplorer(c, player.InTurn)
	loop, err := in.watchLoop(c, flags, watch.Options{Scenarios: player, PlayFirst: play, Branches: explorer})
	if err != nil {
		return tui.Source{}, errors.Join(err, c.Session().Close())
	}
	for _, warning := range launch.Warnings() {
		notice := protocol.EventFrame(protocol.Client, protocol.Notice{Text: warning, Warning: true})
		notice.Conn = 1 // the connection that is about to be made
		c.Session().Append(notice)
	}
	// The list is a convenience, so a folder that cannot be written is no reason to stop.
	_ = launch.Remember()
	in.flagsUsed.Store(true)
	in.recording.Store(c.Session().Log)
	return tui.Source{
		Name: launch.Label(), Session: c.Session(), Client: c, Secrets: in.launcher.Secrets,
		Memory: launch.History(), Target: launch.Words(), Questions: answering, Watch: loop, Launch: in.changesTo(launch, player),
		Scenarios: player, Play: play, Branches: explorer,
		SignIn: signin.Options{Authorizer: launch.Authorizer(), Open: launch.SignInBrowser()},
	}, nil
}

// liveServer is Live for a server that was chosen on the screen.
func (in *Inspector) liveServer(server target.Server) (tui.Source, error) {
	return in.launchLive(server, in.nextFlags())
}

// nextFlags returns the flags for the next server that is opened.
func (in *Inspector) nextFlags() target.Flags {
	if in.flagsUsed.Load() {
		return target.Flags{RunFlags: in.flags.RunFlags}
	}
	return in.flags
}

func (in *Inspector) launchLive(server target.Server, flags target.Flags) (tui.Source, error) {
	launch, err := in.launcher.Launch(server, flags)
	if err != nil {
		return tui.Source{}, err
	}
	return in.Live(launch)
}

// Recorded opens a file for the screen. If a tap is recording to it, the source has that tap's breakpoints.
func (in *Inspector) Recorded(path string) (tui.Source, error) {
	log, err := importer.Open(path)
	if err != nil {
		return tui.Source{}, err
	}
	source := tui.Source{Name: filepath.Base(path), Session: session.Open(log, lint.New()), Secrets: in.launcher.Secrets}
	if !log.Live() {
		return source, nil
	}
	if live, found := tap.Find(in.launcher.Folders.Taps(), path); found {
		if remote, err := live.Control(); err == nil {
			source.Breakpoints, source.Release = remote, remote.Close
		}
	}
	return source, nil
}

// dialForReplay makes a client for a target that was typed into the replay dialog.
// Most flags stay out of it, since their credentials and their file are another server's.
func (in *Inspector) dialForReplay(typed string, plan *replay.Plan) (*client.Client, error) {
	endpoint, err := parseTyped(typed)
	if err != nil {
		return nil, err
	}
	endpoint.Protocol = plan.Revision
	flags := target.Flags{RunFlags: target.RunFlags{NoRecord: in.flags.NoRecord, Timeout: in.flags.Timeout}, Without: plan.Without}
	launch, err := in.launcher.Launch(target.Typed(endpoint), flags)
	if err != nil {
		return nil, err
	}
	return launch.NewClient(target.ClientOptions{})
}

func (in *Inspector) questionOptions(answersFile string) (questions.Options, error) {
	settings, err := in.launcher.Settings()
	if err != nil {
		return questions.Options{}, err
	}
	options, known := questions.Options{Browser: settings.BrowserCommand}, in.launcher.Secrets
	if model := settings.Drafting; model.Model != "" {
		options.Model = &draft.Model{BaseURL: model.BaseURL, Name: model.Model, KeyVariable: model.KeyVariable, Secrets: known}
		// A server inherits the variable, and could echo it before the first draft.
		known.Add(model.KeyVariable, strings.TrimSpace(os.Getenv(model.KeyVariable)))
	}
	if answersFile == "" {
		return options, nil
	}
	rules, err := config.ReadAnswers(answersFile)
	options.Rules = answers.NewRules(rules)
	return options, err
}

func checkWatch(flags target.Flags) error {
	if flags.Build != "" && len(flags.Watch) == 0 {
		return errors.New("--build runs when watched files change: add --watch PATH")
	}
	for _, path := range flags.Watch {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("--watch: %s: %w", path, errors.Unwrap(err))
		}
	}
	return nil
}

// watchLoop returns the edit loop that the flags ask for, or nil.
func (in *Inspector) watchLoop(c *client.Client, flags target.Flags, options watch.Options) (*watch.Loop, error) {
	if len(flags.Watch) == 0 {
		return nil, nil
	}
	options.Secrets, options.Paths, options.Build = in.launcher.Secrets, flags.Watch, flags.Build
	options.Skip = []string{in.launcher.Folders.State, c.Session().Log.Status().Path}
	loop, err := watch.New(c, options)
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	return loop, nil
}
