package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcploupe/internal/atomicfile"
	"mcploupe/session/scenario"
)

// IsScenarioName reports whether a path is that of a YAML file.
func IsScenarioName(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return (extension == ".yaml" || extension == ".yml") && !strings.Contains(path, "://")
}

// ReadScenario reads a scenario, and the snapshots beside it.
func ReadScenario(path string, vars scenario.Vars) (*scenario.Scenario, *scenario.Snapshots, error) {
	source, err := ReadText(path)
	if err != nil {
		return nil, nil, err
	}
	read, err := scenario.Parse(path, source, vars)
	if err != nil {
		return nil, nil, err
	}
	snapshots, err := ReadSnapshots(path)
	return read, snapshots, err
}

// ReadSnapshots reads those of the scenario at a path. With no file, there are none.
func ReadSnapshots(scenarioPath string) (*scenario.Snapshots, error) {
	path := scenario.SnapshotFile(scenarioPath)
	source, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return scenario.ParseSnapshots(path, source)
}

// WriteSnapshots stores those of the scenario at a path. With none, it removes their file.
func WriteSnapshots(scenarioPath string, snapshots *scenario.Snapshots) error {
	path := scenario.SnapshotFile(scenarioPath)
	if content := snapshots.Bytes(); len(content) > 0 {
		return atomicfile.WriteBytes(path, content, atomicfile.Options{})
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// FindScenarios returns the files that are named, and the YAML files below the folders, each once.
func FindScenarios(paths []string) (names []string, err error) {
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
		switch skipped := path != "." && holdsNoScenario(entry.Name()); {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case !skipped && !entry.IsDir() && IsScenarioName(path):
			names = append(names, filepath.Join(folder, path))
		}
		return nil
	})
	if err == nil && names == nil {
		err = fmt.Errorf("there is no scenario in %s: their names end in .yaml or .yml", folder)
	}
	return names, err
}

func holdsNoScenario(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// DiscoverScenarios returns the files below a folder that look like scenarios, whatever else it holds.
// It searches the nearest first, and partial means that it stopped at a limit.
func DiscoverScenarios(folder string) (paths []string, partial bool) {
	const mostEntries, mostRead = 50_000, 2000
	var entries, read int
	for folders := []string{folder}; len(folders) > 0 && !partial; folders = folders[1:] {
		listed := listSome(folders[0], mostEntries-entries)
		entries += len(listed)
		for _, entry := range listed {
			switch path := filepath.Join(folders[0], entry.Name()); {
			case holdsNoScenario(entry.Name()):
			case entry.IsDir():
				folders = append(folders, path)
			case IsScenarioName(path) && read < mostRead:
				read++
				if looksLikeScenario(path) {
					paths = append(paths, path)
				}
			}
		}
		partial = entries == mostEntries || read == mostRead
	}
	slices.Sort(paths)
	return paths, partial
}

// listSome returns entries of a folder. One that cannot be read has none.
func listSome(folder string, most int) []fs.DirEntry {
	opened, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer opened.Close()
	entries, _ := opened.ReadDir(most)
	return entries
}

// looksLikeScenario goes by the words of a file, so that a scenario with a mistake is found too.
func looksLikeScenario(path string) bool {
	const largest = 16 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return false
	}
	source, _ := ReadText(path)
	return scenarioWords().Match(source)
}

var scenarioWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?ms)(^|[{,]\s*)["']?steps["']?\s*:.*?[\s{,"'](call|read|prompt|list|send)["']?\s*:`)
})
