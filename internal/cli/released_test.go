//go:build unix

package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/protocol/secrets"
)

// releasedApp has a copy of the state folder that release 0.1.0 left after calling get_order on some targets.
func releasedApp(t *testing.T) *app {
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS("testdata/release-0.1.0")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MCPLOUPE_HOME", home)
	return newApp()
}

func TestAReleasedHistoryIsFoundForTheSameTarget(t *testing.T) {
	for _, launch := range []config.Launch{
		{Command: []string{"./shop"}},
		{Command: []string{"./shop", "--token", "other-token-1", "--api-key=other-key-2", "--password", "xyz"}},
		{Env: []string{"SHOP_KEY=made-up-3"}, Command: []string{"./shop", "made-up-3", "postgres://app:made-up-4@db/shop", "--header", "Authorization: Bearer made-up-5"}},
		{Command: []string{"./shop", "https://shop.example/s/m4d3upa1b2c3d4e5f6a7b8c9d0/mcp", `{"apiKey":"made-up-6"}`, "ghp_MadeUp0123456789abcdefgh"}},
		{Headers: []string{"X-Api-Key: made-up-8"}, URL: "http://127.0.0.1:18931/mcp?api_key=made-up-7&page=2"},
	} {
		a := releasedApp(t)
		launch.Dir = "/srv/shop"
		if err := a.learnSecrets(launch); err != nil {
			t.Fatal(err)
		}
		if got := a.history(typedServer(launch)).Get("tools/get_order"); string(got) != `{"id":1041}` {
			t.Errorf("for %s the history has %q", a.describe(launch), got)
		}
	}
}

func TestReleasedSettingsAndRecentTargetsAreRead(t *testing.T) {
	a := releasedApp(t)
	settings, err := a.settings()
	if err != nil || settings.Warnings != nil || settings.Timeout != 2*time.Minute || settings.RecordingLimit != 500e6 ||
		len(settings.BrowserCommand) != 3 || settings.Drafting.Model != "small" {
		t.Errorf("the settings are %+v, %v", settings, err)
	}
	var asked []string
	for _, recent := range config.Recents(a.folders) {
		var names []string
		for _, question := range askingEntry(recent.Launch, nil, func(server, secrets.Values) (tea.Msg, error) { return nil, nil }).Questions {
			names = append(names, question.ID)
		}
		asked = append(asked, strings.Join(names, " "))
	}
	want := []string{"X-Api-Key api_key", "url-path apiKey argument", "SHOP_KEY url-password Authorization", "token api-key password", ""}
	if !slices.Equal(asked, want) {
		t.Errorf("the recent targets ask for %q", asked)
	}
}
