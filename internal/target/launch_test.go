package target

import (
	"slices"
	"strings"
	"testing"

	"mcploupe/internal/config"
	"mcploupe/protocol/secrets"
)

func launchOf(t *testing.T, server Server, flags Flags) Launch {
	t.Helper()
	launch, err := Launcher{Secrets: secrets.New()}.Launch(server, flags)
	if err != nil {
		t.Fatal(err)
	}
	return launch
}

func TestALaunchSharesNothingWithItsMakersOrReaders(t *testing.T) {
	server, flags := Typed(config.CommandEndpoint("shop", "--port")), Flags{Env: []string{"MODE=one"}}
	launch := launchOf(t, server, flags)
	server.Command[1], flags.Env[0] = "changed", "MODE=changed"
	launch.Endpoint().Command[0] = "changed"
	next := launch.Flags()
	next.Env[0] = "MODE=two"
	second, err := launch.With(next)
	if err != nil {
		t.Fatal(err)
	}
	for want, launch := range map[string]Launch{"--env MODE=one -- shop --port": launch, "--env MODE=two -- shop --port": second} {
		if got := strings.Join(launch.Words(), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWordsHoldWhatATypedServerBroughtAlong(t *testing.T) {
	command := config.CommandEndpoint("shop")
	command.Env, command.Dir = []string{"A=1", "B=2", "C=3"}, "/srv/shop"
	remote := config.Endpoint{Transport: config.SSE, URL: "http://localhost/sse", Headers: []string{"A: 1", "B: 2", "C: 3"}, Protocol: "2024-11-05"}
	for want, launch := range map[string]Launch{
		"--cwd /srv/shop --env A=1 --env B=4 --unset C -- shop":                                            launchOf(t, Typed(command), Flags{Env: []string{"B=4"}, Unset: []string{"C"}}),
		"--header A: 1 --header b: 4 --protocol 2024-11-05 --transport sse --unset c http://localhost/sse": launchOf(t, Typed(remote), Flags{Headers: []string{"b: 4"}, Unset: []string{"c"}}),
	} {
		if got := strings.Join(launch.Words(), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnsetLeavesAVariableOutUnlessAFlagSetsIt(t *testing.T) {
	endpoint := config.CommandEndpoint("shop")
	endpoint.Env = []string{"A=1", "B=2"}
	got := launchOf(t, Typed(endpoint), Flags{Unset: []string{"A", "B", "INHERITED"}, Env: []string{"B=3"}}).Endpoint()
	if !slices.Equal(got.Env, []string{"B=3"}) || !slices.Equal(got.Unset, []string{"A", "INHERITED"}) {
		t.Errorf("it sets %q and unsets %q", got.Env, got.Unset)
	}
}
