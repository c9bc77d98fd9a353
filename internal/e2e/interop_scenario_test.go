//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

const sdkQuestions = `
- call: elicit_form
  answers: [{content: {colour: teal}}]
  asked: {".[0].message": "Which colour?"}
  capture: {colour: ".content[0].text | fromjson | .content.colour"}
- call: sample
  answers: [{text: "Not {{colour}}."}]
  expect: {".content[0].text | fromjson | .content.text": Not teal.}
- call: sample_with_tools
  answers:
  - tool_calls: [{name: get_weather, input: {city: Oslo}}]
  - {message: Sunny in Oslo, text: Fine.}
  snapshot: true
- {call: roots, asked: {"map(.kind)": [roots]}}
- {call: sample, answers: [{action: decline}], fails: true}
- together:
  - {call: elicit_url, answers: [{message: Sign in, action: accept}]}
  - {call: elicit_form, answers: [{message: colour, action: decline}], expect: {".content[0].text | fromjson | .action": decline}}
`

const sdkTasks = `
- {call: task_input, answers: [{content: {colour: red}}], expect: {".content[0].text | fromjson | .content.colour": red}}
- {call: task_fail, fails: true, expect: {.error.message: The task broke.}}
- {call: task_complete, args: {ms: 60000}, timeout: 300ms, fails: timeout}
- {call: task_complete, task: true, expect: {".content[0].text": The task is done.}}
`

func TestInteropScenarioOnTheTypeScriptSDKInBothEras(t *testing.T) {
	t.Parallel()
	u, both := newUser(t), []string{"--protocol", "2026-07-28,2025-11-25"}
	stdio, overHTTP := target(peers.TypeScript(t)), []string{peers.TypeScriptHTTP(t)}
	u.Test(stdio, sdkQuestions, append(both, "--update")...).Exits(0).Says("updated 1 snapshot ")
	u.Test(overHTTP, sdkQuestions, both...).Exits(0).Prints("PASS 2 runs")
	u.Test(stdio, sdkTasks).Exits(0)
	u.Test(overHTTP, sdkTasks).Exits(0)
}

func TestInteropScenarioKeepsStateAcrossARestart(t *testing.T) {
	t.Parallel()
	const steps = `
- call: create_entities
  args: {entities: [{name: "{{who}}", entityType: shop, observations: [sells pens]}]}
- restart: true
- {call: read_graph, snapshot: true}
- {call: add_observations, args: {observations: [{entityName: nobody, contents: [x]}]}, fails: true}
`
	u := newUser(t)
	u.Test(target(peers.Memory(t)), steps, "--var", "who=first-shop", "--update").Exits(0)
	u.Test(target(peers.Memory(t)), steps, "--var", "who=second-shop").Exits(0)
}
