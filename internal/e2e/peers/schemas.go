package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcploupe/protocol"
)

// extractSchemas prints the official schemas, oldest first, which the conformance suite has only as object literals in its bundle.
const extractSchemas = `
const bundle = require("fs").readFileSync(process.argv[1], "utf8");
const schemas = [];
for (const start of bundle.matchAll(/\{\$schema:[^,]*,(definitions|\$defs):\{Annotations:/g)) {
  const rest = bundle.slice(start.index);
  const end = /\}\}(?=;|,[\w$]+=)/.exec(rest);
  schemas.push(require("vm").runInNewContext("(" + rest.slice(0, end.index + 2) + ")"));
}
console.log(JSON.stringify(schemas));
`

// Schemas returns the official JSON Schemas by revision. The conformance suite has those from 2025-03-26 on.
// The folder $MCPLOUPE_SCHEMAS, if set, adds others: 2024-11-05.json, and ext-tasks.json for the tasks extension.
func Schemas(t testing.TB) map[string]protocol.JSON {
	t.Helper()
	output, err := exec.Command(Node(), "-e", extractSchemas, installed(t, "servers/node_modules/@modelcontextprotocol/conformance/dist/index.js")).Output()
	if err != nil {
		t.Fatal(err)
	}
	bundled, revisions := protocol.JSON(output).List(), protocol.Revisions()[1:]
	if len(bundled) != len(revisions) {
		t.Fatalf("the conformance suite has %d schemas, want one for each of %v", len(bundled), revisions)
	}
	schemas := map[string]protocol.JSON{}
	for i, revision := range revisions {
		schemas[string(revision)] = bundled[i]
	}
	if folder := os.Getenv("MCPLOUPE_SCHEMAS"); folder != "" {
		paths, _ := filepath.Glob(filepath.Join(folder, "*.json"))
		if len(paths) == 0 {
			t.Fatalf("MCPLOUPE_SCHEMAS names %s, which has no schemas", folder)
		}
		for _, path := range paths {
			if schemas[strings.TrimSuffix(filepath.Base(path), ".json")], err = os.ReadFile(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	return schemas
}
