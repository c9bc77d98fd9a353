package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestDiscoverScenariosPassesOverOtherYAML(t *testing.T) {
	t.Chdir(t.TempDir())
	const scenario = "steps:\n  - call: plan\n"
	for path, content := range map[string]string{
		"tests/plain.yaml": scenario, "tests/windows.YML": "\ufeffsteps:\r\n- read: a://b\r\n", "flow.yaml": `{"steps": [{"list": "tools"}]}`,
		"mistaken.yaml": scenario + " oops: [", "node_modules/a.yaml": scenario, ".cache/a.yaml": scenario, "notes.txt": scenario,
		"cloudbuild.yaml": "steps:\n- name: go\n", "workflow.yaml": "jobs:\n  a:\n    steps:\n      - call: b\n",
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"flow.yaml", "mistaken.yaml", filepath.Join("tests", "plain.yaml"), filepath.Join("tests", "windows.YML")}
	if got, partial := DiscoverScenarios("."); !slices.Equal(got, want) || partial {
		t.Errorf("got %q, partial %v", got, partial)
	}
}
