//go:build interop

package demo

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcploupe/internal/e2e/peers"
	"mcploupe/protocol"
)

func TestInteropTheDemoKeepsToTheOfficialSchemas(t *testing.T) {
	documents, compiler := peers.Schemas(t), jsonschema.NewCompiler()
	for name, document := range documents {
		decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		if err == nil {
			err = compiler.AddResource(name, decoded)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { validateOfficially = nil })
	validateOfficially = func(name, definition string, value protocol.JSON) error {
		if documents[name] == nil {
			return nil
		}
		section := "#/$defs/"
		if name < string(protocol.Rev20251125) {
			section = "#/definitions/"
		}
		schema, err := compiler.Compile(name + section + definition)
		if err != nil {
			return err
		}
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
		if err != nil {
			return err
		}
		return schema.Validate(instance)
	}
	t.Run("tools", TestEveryToolWorksInEveryRevision)
	t.Run("resources and prompts", TestResourcesPromptsAndCompletion)
	t.Run("bad calls", TestBadCallsFailAsTheRevisionSays)
	t.Run("changes", TestChangesReachOnlyThoseWhoAsked)
	t.Run("progress", TestProgressLoggingAndCancellation)
	t.Run("undeclared capabilities", TestUndeclaredCapabilitiesAreNotUsed)
	t.Run("declining", TestDecliningIsNotAFailure)
	t.Run("signing in", TestSignInErrorThenRetry)
	t.Run("tasks", TestTasksFailAndCancel)
}
