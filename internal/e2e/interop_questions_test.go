//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

// callOnScreen opens the inspector, and calls a tool with a text in its first field.
func (u *user) callOnScreen(server []string, tool, text string) *screen {
	u.t.Helper()
	return u.Open(server...).WaitFor("enter open").openItem(tool).WaitFor("enter call").Type(text).Press("enter")
}

func TestInteropQuestionsOfTheTypeScriptSDK(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for name, reach := range map[string]func(*testing.T) []string{
			"stdio": func(t *testing.T) []string { return target(peers.TypeScript(t)) },
			"http":  func(t *testing.T) []string { return []string{peers.TypeScriptHTTP(t)} },
		} {
			t.Run(revision+" "+name, func(t *testing.T) {
				t.Parallel()
				u, server := newUser(t), on(reach(t), "--protocol", revision)
				call := func(stdin, tool string) outcome { return u.RunWithInput(stdin, on(server, "call", tool)...).Exits(0) }
				call("teal\n", "elicit_form").Prints(`"accept"`, `"colour":"teal"`)
				call(":decline\n", "elicit_form").Prints(`{"action":"decline"}`)
				call("", "elicit_form").Prints(`{"action":"cancel"}`)
				call("accept\n", "elicit_url").Prints(`{"action":"accept"}`)
				call(":call get_weather {\"city\":\"Oslo\"}\nSunny.\n", "sample_with_tools").Says("Sunny in Oslo").Prints("After 2 turns: Sunny.")

				u.callOnScreen(server, "sample_with_tools", "").WaitFor("Returns the weather in a city.", samplingReady).
					Press("ctrl+f").Type("Oslo").Press("ctrl+f").Type("Bergen").Press("enter").
					WaitFor("Sunny in Oslo", "Sunny in Bergen", samplingReady).Type("Fine.").Press("enter").WaitFor("After 2 turns: Fine.")
				u.callOnScreen(server, "elicit_form", "").WaitFor("Which colour?", formReady).Type("teal").Press("enter").WaitFor(`"teal"`, `"accept"`)
				u.callOnScreen(server, "elicit_url", "").WaitFor("https://example.com/sign-in", pageReady).Press("d").WaitFor(`"decline"`)
			})
		}
	}
}

func TestInteropAQuestionWithinATaskOfTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), target(peers.TypeScript(t))
	u.RunWithInput("teal\n", on(server, "call", "task_input")...).Exits(0).Prints(`"colour":"teal"`)
	u.callOnScreen(server, "task_input", "").WaitFor("Which colour?", formReady).Type("teal").Press("enter").WaitFor(`"teal"`, `"accept"`)
}

func TestInteropQuestionsOfTheGoSDK(t *testing.T) {
	t.Parallel()
	u, modern := newUser(t), target(peers.GoSDK(t))
	u.RunWithInput("Sample Co\nteal\n", on(modern, "call", "test_input_required_result_multi_round")...).Exits(0).Prints("Sample Co likes teal")
	u.Run(on(modern, "call", "test_input_required_result_request_state", "--non-interactive")...).Says("declined by --non-interactive")
	u.callOnScreen(on(modern, "--root", u.Dir), "result_multiple_inputs", "").WaitFor("1 of 2", samplingReady).Type("Hello").Press("enter").
		WaitFor("What is your name?", formReady).Type("Sample Co").Press("enter").WaitFor("Hello Sample Co", "1 root(s)")

	legacy := on(modern, "--protocol", "2025-11-25")
	u.RunWithInput("Paris\n", on(legacy, "call", "test_sampling", "--arg", "prompt=Capital?")...).Exits(0).Prints("Paris")
	u.RunWithInput("decline\n", on(legacy, "call", "test_sampling", "--arg", "prompt=Capital?")...).Exits(1).Prints("refused")
	u.Run(on(legacy, "call", "test_elicitation_sep1034_defaults", "--input-json", `{"age":41}`)...).Exits(0).Prints("age:41", "score:95.5")
	u.callOnScreen(legacy, "sep1034_defaults", "").WaitFor("95.5", formReady).Press("enter").WaitFor("action=accept", "score:95.5")
}

func TestInteropQuestionsOfServerEverything(t *testing.T) {
	server := target(peers.Everything(t))
	const page = "https://example.com/a"
	for name, test := range map[string]func(u *user){
		"commands": func(u *user) {
			u.Run(on(server, "call", "trigger-elicitation-request", "--input-json", `{"name":"Sample Co","check":true}`)...).Exits(0).Prints("Name: Sample Co")
			u.RunWithInput("Sample Co\nblue\n", on(server, "call", "trigger-elicitation-request-async")...).Exits(0).Prints("COMPLETED", `"Blue"`)
			u.RunWithInput("y\ny\n", on(server, "call", "trigger-url-elicitation", "--arg", "url="+page, "--arg", "errorPath=true")...).Exits(0).Prints("completed the URL")
			u.RunWithInput("snake\n", on(server, "call", "simulate-research-query", "--arg", "topic=python", "--arg", "ambiguous=true")...).Exits(0).Prints("snake")
		},
		"form": func(u *user) {
			u.callOnScreen(server, "trigger-elicitation-request", "").WaitFor("Guitar", formReady).Type("Sample Co").Press("enter").WaitFor("Name: Sample Co")
		},
		"sampling as a task": func(u *user) {
			u.callOnScreen(server, "trigger-sampling-request-async", "hi").WaitFor("helpful test server", samplingReady).Type("Hello.").Press("enter").
				WaitFor("COMPLETED").Press("r").WaitFor("Your earlier answer", "Hello.", samplingReady)
		},
		"required page": func(u *user) {
			u.Open(server...).WaitFor("enter open").openItem("trigger-url-elicitation").WaitFor("enter call").
				Type(page).Press("tab", "tab", "tab").Type("t").Press("enter").
				WaitFor("prerequisite", pageReady).Press("a").WaitFor("r Retry now").Press("r").WaitFor("complete this action", pageReady).Press("a").WaitFor("completed the URL")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newUser(t))
		})
	}
}
