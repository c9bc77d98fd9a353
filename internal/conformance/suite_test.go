//go:build interop

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
)

// TestMain lets the test binary be the driver that the suite starts.
func TestMain(m *testing.M) {
	if os.Getenv(scenarioVariable) != "" {
		main()
		return
	}
	m.Run()
}

// The suite ticks some scenarios for a client that does nothing, so its verdict is not
// enough: the scenarios and the checks that passed are counted too.
func TestConformance(t *testing.T) {
	for _, set := range []struct {
		name, revision     string
		scenarios          []string
		count, leastChecks int
	}{
		{"2025-11-25", "2025-11-25", scored(t, "2025-11-25"), 18, 243},
		{"2026-07-28", "2026-07-28", scored(t, "2026-07-28"), 32, 411},
		{"client-credentials", "", []string{"auth/client-credentials-basic", "auth/client-credentials-jwt"}, 2, 16},
		{"2025-03-26", "2025-03-26", []string{"auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"}, 2, 19},
	} {
		var scenarios, checks atomic.Int64
		t.Run(set.name, func(t *testing.T) {
			for _, scenario := range set.scenarios {
				t.Run(scenario, func(t *testing.T) {
					// This one measures a delay, so it runs alone.
					if scenario != "sse-retry" {
						t.Parallel()
					}
					checks.Add(runScenario(t, scenario, set.revision))
					scenarios.Add(1)
				})
			}
		})
		t.Logf("%s: %d scenarios and %d checks passed", set.name, scenarios.Load(), checks.Load())
		if int(scenarios.Load()) != set.count || int(checks.Load()) < set.leastChecks {
			t.Errorf("%s: want %d scenarios and at least %d checks", set.name, set.count, set.leastChecks)
		}
	}
}

// scored returns the client scenarios that the suite requires for a revision.
func scored(t *testing.T, revision string) []string {
	text, err := os.ReadFile(filepath.Join(peers.Dir(), "servers/node_modules/@modelcontextprotocol/conformance/requirements", revision+".yaml"))
	if err != nil {
		t.Fatalf("run make conformance, which installs the suite: %v", err)
	}
	_, list, _ := strings.Cut(string(text), "\nclient:\n")
	list, _, _ = strings.Cut(list, "\nnot_scored:")
	var scenarios []string
	for line := range strings.Lines(list) {
		if name, listed := strings.CutPrefix(strings.TrimSpace(line), "- "); listed {
			scenarios = append(scenarios, name)
		}
	}
	return scenarios
}

// runScenario returns how many checks passed. A warning fails the scenario as a failure does.
func runScenario(t *testing.T, scenario, revision string) (passed int64) {
	driver, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	line := slices.Concat(peers.Conformance(t), []string{"client", "--verbose", "--command", `"` + driver + `"`, "--scenario", scenario})
	if revision != "" {
		line = append(line, "--spec-version", revision)
	}
	var report strings.Builder
	suite := exec.CommandContext(t.Context(), line[0], line[1:]...)
	suite.Dir, suite.Stderr = t.TempDir(), &report
	output, err := suite.Output()
	checks := protocol.JSON(output[max(strings.Index(string(output), "[\n"), 0):])
	for _, check := range checks.Items() {
		switch status := check.Get("status").Text(); status {
		case "SUCCESS":
			passed++
		case "FAILURE", "WARNING":
			t.Errorf("%s %s: %s %s", status, check.Get("id").Text(), check.Get("description").Text(), check.Get("errorMessage").Text())
		}
	}
	if err != nil || passed == 0 || t.Failed() {
		t.Fatalf("%d checks passed (%v)\n%s", passed, err, &report)
	}
	return passed
}
