package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/session/scenario"
)

// testFile is a scenario and its snapshots.
type testFile struct {
	*scenario.Scenario
	snapshots *scenario.Snapshots
}

// isTarget reports whether a last argument is meant as the server. A folder's name is, only if a server has it too.
func isTarget(a *app, word string) bool {
	if info, err := os.Stat(word); err != nil || !info.IsDir() {
		return !config.IsScenarioName(word)
	}
	servers, err := a.launcher.Servers(a.flags.Config)
	if err == nil {
		_, err = servers.Find(word)
	}
	return !errors.Is(err, config.ErrNoServer)
}

// scenarioOperands names the arguments that are files or folders: all but a last one that is the target.
func scenarioOperands(a *app, cmd *cobra.Command, args []string) []string {
	count := len(args)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		count = dash
	} else if count > 1 && a.flags.server == "" && isTarget(a, args[count-1]) {
		count--
	}
	return slices.Repeat([]string{"FILE|DIR"}, max(count, 1))
}

// readScenarios reads every file before anything runs, and returns all their mistakes at once.
func readScenarios(a *app, paths []string, flags testFlags) ([]*testFile, error) {
	vars, err := a.launcher.ReadVars(a.flags.Vars)
	if err != nil {
		return nil, err
	}
	names, err := config.FindScenarios(paths)
	if err != nil {
		return nil, err
	}
	var files []*testFile
	var mistakes []error
	for _, name := range names {
		if sameFile(name, flags.junit) || sameFile(scenario.SnapshotFile(name), flags.junit) {
			return nil, fmt.Errorf("--junit would overwrite %s: name another file", flags.junit)
		}
		read, snapshots, err := config.ReadScenario(name, vars)
		files, mistakes = append(files, &testFile{read, snapshots}), append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, fmt.Errorf("nothing was run:\n%w", err)
	}
	return files, nil
}
