package inspector

import (
	"fmt"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/session/client"
	"mcploupe/session/scenario"
)

// scenarioFiles is the scenario.Store of one launch.
type scenarioFiles struct {
	launch target.Launch
	vars   scenario.Vars
}

// scenarioFiles reads a launch's variables and, if its scenario is to be run at once, checks that.
func (in *Inspector) scenarioFiles(launch target.Launch, play bool) (scenarioFiles, error) {
	flags := launch.Flags()
	vars, err := in.launcher.ReadVars(flags.Vars)
	files := scenarioFiles{launch, vars}
	if err != nil || !play {
		return files, err
	}
	if _, _, err := files.Read(flags.Scenario); err != nil {
		return files, fmt.Errorf("nothing was run:\n%w", err)
	}
	return files, nil
}

func (scenarioFiles) Find() (paths []string, partial bool) { return config.DiscoverScenarios(".") }

func (f scenarioFiles) Read(path string) (*scenario.Scenario, *scenario.Snapshots, error) {
	return config.ReadScenario(path, f.vars)
}

// Update reads the file anew, to keep whatever has been written to it since the run.
func (scenarioFiles) Update(path string, updates []scenario.Update) (*scenario.Snapshots, error) {
	snapshots, err := config.ReadSnapshots(path)
	if err != nil {
		return nil, err
	}
	for _, update := range updates {
		snapshots.Apply(update)
	}
	return snapshots, config.WriteSnapshots(path, snapshots)
}

func (f scenarioFiles) Terms(s *scenario.Scenario) (client.Terms, error) { return f.launch.TermsFor(s) }
