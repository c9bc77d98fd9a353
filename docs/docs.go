// Package docs holds the parts of the manual that the program prints.
package docs

import _ "embed"

// ScenarioSchema is the JSON Schema of a scenario file.
//
//go:embed scenario.schema.json
var ScenarioSchema []byte
