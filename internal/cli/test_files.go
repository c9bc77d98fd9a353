package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol"
	"mcploupe/session/scenario"
)

// testFile is a scenario and its snapshots.
type testFile struct {
	*scenario.Scenario
	snapshots *scenario.Snapshots
}

func isScenarioName(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return (extension == ".yaml" || extension == ".yml") && !strings.Contains(path, "://")
}

// isTarget reports whether a last argument is meant as the server. A folder's name is, only if a server has it too.
func isTarget(a *app, word string) bool {
	if info, err := os.Stat(word); err != nil || !info.IsDir() {
		return !isScenarioName(word)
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
	vars, err := readVars(a, flags.vars)
	if err != nil {
		return nil, err
	}
	names, err := findScenarios(paths)
	if err != nil {
		return nil, err
	}
	var files []*testFile
	var mistakes []error
	for _, name := range names {
		if sameFile(name, flags.junit) || sameFile(scenario.SnapshotFile(name), flags.junit) {
			return nil, fmt.Errorf("--junit would overwrite %s: name another file", flags.junit)
		}
		file, err := readTestFile(name, vars)
		files, mistakes = append(files, file), append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, fmt.Errorf("nothing was run:\n%w", err)
	}
	return files, nil
}

func readTestFile(name string, vars scenario.Vars) (*testFile, error) {
	source, err := config.ReadText(name)
	if err != nil {
		return nil, err
	}
	var file testFile
	if file.Scenario, err = scenario.Parse(name, source, vars); err != nil {
		return nil, err
	}
	name = scenario.SnapshotFile(name)
	if source, err = config.ReadText(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file.snapshots, err = scenario.ParseSnapshots(name, source)
	return &file, err
}

// findScenarios returns the files that are named, and the YAML files below the folders, each once.
func findScenarios(paths []string) (names []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if found, err = scenariosBelow(path); err != nil {
				return nil, err
			}
		}
		for _, name := range found {
			absolute, _ := filepath.Abs(name)
			if !seen[absolute] {
				names, seen[absolute] = append(names, name), true
			}
		}
	}
	return names, nil
}

func scenariosBelow(folder string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		switch skipped := path != "." && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"; {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case !skipped && !entry.IsDir() && isScenarioName(path):
			names = append(names, filepath.Join(folder, path))
		}
		return nil
	})
	if err == nil && names == nil {
		err = fmt.Errorf("there is no scenario in %s: their names end in .yaml or .yml", folder)
	}
	return names, err
}

// readVars reads the values of --var, and learns those that are secrets.
func readVars(a *app, given []string) (scenario.Vars, error) {
	vars := scenario.Vars{}
	for _, pair := range given {
		name, written, hasValue := strings.Cut(pair, "=")
		name, typed := strings.CutSuffix(name, ":")
		if !scenario.IsName(name) {
			return nil, errors.New("--var takes NAME=TEXT, NAME:=JSON or NAME, with letters, digits and _ in the name")
		}
		if !hasValue {
			if written, hasValue = os.LookupEnv(name); !hasValue {
				return nil, fmt.Errorf("--var %s: there is no such variable in the environment", name)
			}
		}
		value := protocol.String(written)
		if typed {
			var err error
			if value, err = protocol.Check([]byte(written)); err != nil {
				return nil, fmt.Errorf("--var %s: after := comes JSON: %w", name, err)
			}
		}
		if err := target.RefusePlaceholders("--var "+name, value); err != nil {
			return nil, err
		}
		vars[name] = value.Compact()
		a.secrets.LearnSetting(name, value.Display())
	}
	a.secrets.Keep()
	return vars, nil
}
