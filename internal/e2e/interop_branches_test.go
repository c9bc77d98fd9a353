//go:build interop

package e2e

import (
	"strings"
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropBranchesFindsTheFaultsOfTheReferenceServers(t *testing.T) {
	t.Parallel()
	u, goSDK := newUser(t), target(peers.GoSDK(t))
	u.Branches(goSDK, "test_input_required_result_elicitation").exits(1).
		has("2026-07-28 decline", "loop").has("2026-07-28 without elicitation", "mrtr-undeclared")
	u.Branches(goSDK, "test_input_required_result_multi_round").
		has("2026-07-28 decline > decline: ok", "same result as after accept").has("2026-07-28 accept > altered state: ok", "altered state accepted")
	u.Branches(target(peers.Everything(t)), "trigger-elicitation-request").exits(0).
		has("2025-11-25 invalid name=12345: ok", "invalid content accepted")
}

func TestInteropBranchesRaisesNoFalseAlarm(t *testing.T) {
	t.Parallel()
	telling := map[string]string{
		"subscribe": "plan=pro", "sign_in": "without elicitation.url", "forecast": "call get_weather > two calls",
		"count_roots": "several roots", "plan_later": "wait > cancel task",
	}
	for sdk, command := range map[string][]string{"TypeScript": peers.CarefulTypeScript(t), "Python": peers.CarefulPython(t)} {
		for tool, path := range telling {
			t.Run(sdk+"/"+tool, func(t *testing.T) {
				t.Parallel()
				searched := newUser(t).Branches(target(command), tool).exits(0)
				if sdk == "TypeScript" {
					searched.has("2026-07-28 "+path, "")
				}
				if sdk == "Python" || tool != "plan_later" {
					searched.has("2025-11-25 "+path, "")
				}
				if all := strings.Join(searched.lines, "\n"); strings.Contains(all, "look:") {
					t.Error(all)
				}
			})
		}
	}
}

func TestInteropBranchesOverHTTP(t *testing.T) {
	t.Parallel()
	u, url := newUser(t), []string{peers.TypeScriptHTTP(t)}
	u.Branches(url, "sample_with_tools").exits(0).has("2026-07-28 two calls", "ok").has("2025-11-25 cancel call: ok", "")
	u.Branches(url, "task_input").exits(0).has("2026-07-28 cancel task: ok", "")
}
