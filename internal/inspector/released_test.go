//go:build unix

package inspector

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/protocol/secrets"
)

// releasedLauncher has a copy of the state folder that release 0.1.0 left after calling get_order on some targets.
func releasedLauncher(t *testing.T) target.Launcher {
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS("testdata/release-0.1.0")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MCPLOUPE_HOME", home)
	folders := config.FindFolders()
	return target.Launcher{Folders: folders, Secrets: secrets.New()}
}

func TestAReleasedHistoryIsFoundForTheSameTarget(t *testing.T) {
	for _, endpoint := range []config.Endpoint{
		{Transport: config.Stdio, Command: []string{"./shop"}},
		{Transport: config.Stdio, Command: []string{"./shop", "--token", "other-token-1", "--api-key=other-key-2", "--password", "xyz"}},
		{Transport: config.Stdio, Env: []string{"SHOP_KEY=made-up-3"}, Command: []string{"./shop", "made-up-3", "postgres://app:made-up-4@db/shop", "--header", "Authorization: Bearer made-up-5"}},
		{Transport: config.Stdio, Command: []string{"./shop", "https://shop.example/s/m4d3upa1b2c3d4e5f6a7b8c9d0/mcp", `{"apiKey":"made-up-6"}`, "ghp_MadeUp0123456789abcdefgh"}},
		{Transport: config.AnyHTTP, Headers: []string{"X-Api-Key: made-up-8"}, URL: "http://127.0.0.1:18931/mcp?api_key=made-up-7&page=2"},
	} {
		endpoint.Dir = "/srv/shop"
		launch, err := releasedLauncher(t).Launch(target.Typed(endpoint), target.Flags{})
		if err != nil {
			t.Fatal(err)
		}
		if got := launch.History().Get("tools/get_order"); string(got) != `{"id":1041}` {
			t.Errorf("for %s the history has %q", launch, got)
		}
	}
}

func TestReleasedSettingsAndRecentTargetsAreRead(t *testing.T) {
	folders := releasedLauncher(t).Folders
	settings, err := config.LoadSettings(folders)
	if err != nil || settings.Warnings != nil || settings.Timeout != 2*time.Minute || settings.RecordingLimit != 500e6 ||
		len(settings.BrowserCommand) != 3 || settings.Drafting.Model != "small" {
		t.Errorf("the settings are %+v, %v", settings, err)
	}
	var asked []string
	var transports []config.Transport
	for _, recent := range config.Recents(folders) {
		transports = append(transports, recent.Endpoint.Transport)
		var names []string
		for _, question := range askingEntry(recent.Endpoint, nil, func(target.Server, secrets.Values) (tea.Msg, error) { return nil, nil }).Questions {
			names = append(names, question.ID)
		}
		asked = append(asked, strings.Join(names, " "))
	}
	if want := []config.Transport{config.AnyHTTP, config.Stdio, config.Stdio, config.Stdio, config.Stdio}; !slices.Equal(transports, want) {
		t.Errorf("the recent targets have the transports %q", transports)
	}
	want := []string{"X-Api-Key api_key", "url-path apiKey argument", "SHOP_KEY url-password Authorization", "token api-key password", ""}
	if !slices.Equal(asked, want) {
		t.Errorf("the recent targets ask for %q", asked)
	}
}
