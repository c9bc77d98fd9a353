package inspector

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/session/scenario"
	"mcploupe/tui"
	"mcploupe/views/input"
	"mcploupe/views/relaunch"
)

// flagEdit changes flags by what the user typed or picked.
type flagEdit func(flags *target.Flags, typed string) error

// changesTo returns the palette's ways to make a new launch from one. The chosen scenario goes along, but is not run.
func (in *Inspector) changesTo(launch target.Launch, player *scenario.Player) *relaunch.Launch {
	change := func(edit flagEdit) relaunch.Change {
		return func(typed string) (tea.Msg, error) {
			flags := launch.Flags()
			flags.Scenario = player.Path()
			if err := edit(&flags, typed); err != nil {
				return nil, err
			}
			next, err := launch.With(flags)
			if err != nil {
				return nil, err
			}
			source, err := in.live(next, false)
			source.SameServer = true
			return tui.Switch{Source: source}, err
		}
	}
	changes := &relaunch.Launch{
		Settings: in.settingsOf(launch), SetRevision: change(setRevision), SetWatch: change(setWatch), SetBuild: change(setBuild),
		Set: change(setVariable), Unset: change(unsetVariable), SetDir: change(setDir),
	}
	if changes.Remote {
		changes.Set, changes.Unset = change(setHeader), change(unsetHeader)
	}
	return changes
}

func (in *Inspector) settingsOf(launch target.Launch) relaunch.Settings {
	endpoint, flags, known := launch.Endpoint(), launch.Flags(), in.launcher.Secrets
	settings := relaunch.Settings{
		Remote:   endpoint.Transport != config.Stdio,
		Revision: cmp.Or(string(endpoint.Protocol), "auto"), Revisions: target.RevisionNames(),
		Watch: text.ShellLine(flags.Watch...), Build: known.MaskText(flags.Build),
	}
	settings.Dir, _ = filepath.Abs(endpoint.Dir)
	pairs, separator := launch.Variables(), "="
	if settings.Remote {
		pairs, separator = endpoint.Headers, ":"
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, separator)
		value = strings.TrimSpace(value)
		if !secrets.Plain(value) || known.MaskText(pair) != pair {
			value = ""
		}
		settings.Values = append(settings.Values, relaunch.Value{Name: strings.TrimSpace(name), Text: value})
	}
	return settings
}

func setRevision(flags *target.Flags, revision string) error {
	flags.Protocol = revision
	return nil
}

func setVariable(flags *target.Flags, pair string) error {
	key, _, hasValue := strings.Cut(pair, "=")
	if !hasValue || key == "" || strings.ContainsAny(key, " \t") {
		return errors.New("write it as KEY=VALUE, with no space in the KEY")
	}
	flags.Env = append(target.WithoutVariables(flags.Env, key), pair)
	flags.Unset = target.WithoutVariables(flags.Unset, key)
	return nil
}

func unsetVariable(flags *target.Flags, key string) error {
	flags.Env, flags.Unset = target.WithoutVariables(flags.Env, key), append(flags.Unset, key)
	return nil
}

func setHeader(flags *target.Flags, line string) error {
	name, _, hasValue := strings.Cut(line, ":")
	if !hasValue {
		return errors.New("write it as Name: value")
	}
	name = strings.TrimSpace(name)
	flags.Headers = append(target.WithoutHeaders(flags.Headers, name), line)
	flags.Unset = target.WithoutHeaders(flags.Unset, name)
	return nil
}

func unsetHeader(flags *target.Flags, name string) error {
	flags.Headers, flags.Unset = target.WithoutHeaders(flags.Headers, name), append(flags.Unset, name)
	return nil
}

func setDir(flags *target.Flags, typed string) (err error) {
	if flags.Dir, err = input.ExpandHome(strings.TrimSpace(typed)); err != nil {
		return err
	}
	if info, err := os.Stat(flags.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %q", flags.Dir)
	}
	return nil
}

func setWatch(flags *target.Flags, typed string) (err error) {
	if flags.Watch, err = config.SplitCommand(typed); err != nil {
		return err
	}
	if len(flags.Watch) == 0 {
		flags.Build = ""
	}
	return expandHomes(flags.Watch)
}

func setBuild(flags *target.Flags, command string) error {
	flags.Build = strings.TrimSpace(command)
	return target.RefusePlaceholders("the command", []byte(command))
}
