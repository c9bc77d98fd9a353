package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"mcploupe/internal/text"
	"mcploupe/themes"
)

// machine is an empty home with a project in it.
type machine struct {
	t             *testing.T
	home, project string
	folders       Folders
}

func newMachine(t *testing.T) machine {
	home := t.TempDir()
	for _, name := range []string{
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "MCPLOUPE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "MCP_CATALOG_PATH",
		"GEMINI_CLI_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "CRUSH_GLOBAL_CONFIG", "CRUSH_GLOBAL_DATA", "GOOSE_PATH_ROOT", "CONTINUE_GLOBAL_DIR",
	} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	m := machine{t, home, filepath.Join(home, "shop"), FindFolders()}
	m.write("shop/.git/HEAD", "")
	return m
}

func (m machine) write(name, text string) string {
	m.t.Helper()
	path := absolute(name, m.home)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func mentions(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is missing from: %v", want, got)
		}
	}
}

func TestFoldersFollowTheEnvironment(t *testing.T) {
	m := newMachine(t)
	t.Setenv("XDG_CONFIG_HOME", "relative")
	t.Setenv("XDG_STATE_HOME", m.project)
	equal(t, FindFolders(), Folders{m.folders.Config, filepath.Join(m.project, "mcploupe")})
	t.Setenv("MCPLOUPE_HOME", m.home)
	equal(t, FindFolders(), Folders{m.home, m.home})
	equal(t, Folders{}.Recordings(), "")
}

func TestSettingsReadTheSameHoweverSaved(t *testing.T) {
	const text = `theme = "Light"
ascii = true
timeout = 1.5
recording_limit = "2 GiB"
browser_command = "firefox -P 'café work'"
[drafting]
base_url = "http://127.0.0.1:8080/v1"
model = "small"
api_key_env = "DRAFT_KEY"
`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\xef\xbb\xbf" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		m := newMachine(t)
		m.write(m.folders.SettingsFile(), saved)
		got, err := LoadSettings(m.folders)
		equal(t, err, nil)
		equal(t, got, Settings{
			Theme: themes.Light, ASCII: true, Timeout: 1500 * time.Millisecond, RecordingLimit: 2 << 30,
			BrowserCommand: []string{"firefox", "-P", "café work"},
			Drafting:       Drafting{"http://127.0.0.1:8080/v1", "small", "DRAFT_KEY"},
		})
	}
}

func TestSettingsNameTheLineOfEachMistake(t *testing.T) {
	m := newMachine(t)
	got, err := LoadSettings(m.folders)
	equal(t, err, nil)
	equal(t, got.Timeout, DefaultTimeout)

	m.write(m.folders.SettingsFile(), "# mine\nthem = 1\n\n[servers.a]\ncommand = 'x'\nenviron = 1\n")
	got, err = LoadSettings(m.folders)
	equal(t, err, nil)
	mentions(t, got.Warnings, `config.toml:2: unknown key "them"`, `config.toml:6: unknown key "environ"`)

	for text, want := range map[string]string{
		"\ntheme = 'pink'":        ":2: theme",
		"\n\ntimeout = 'soon'":    ":3: timeout",
		"timeout = -1":            ":1: timeout",
		"recording_limit = 500":   ":1: recording_limit",
		"ascii = 'perhaps'":       ":1: ascii",
		"\ntheme = dark":          ":2:9: not valid TOML",
		"\n[drafting]\nmodel='m'": ":2: drafting needs",
		"\n# caf\xe9":             ":2: this is not UTF-8",
	} {
		m.write(m.folders.SettingsFile(), text)
		_, err := LoadSettings(m.folders)
		mentions(t, err, want)
	}
}

func TestSplitCommandHonoursQuotes(t *testing.T) {
	words, err := SplitCommand(` node "my server.js" --name='a "b"' '' `)
	equal(t, err, nil)
	equal(t, words, []string{"node", "my server.js", `--name=a "b"`, ""})
	_, err = SplitCommand(`node "open`)
	mentions(t, err, "inside a quote")
}

func TestSplitCommandExpandsNothingAndDropsNothing(t *testing.T) {
	words, err := SplitCommand(`srv $HOME "${x}" *.js {a,b} ~/a a#b if`)
	equal(t, err, nil)
	equal(t, words, []string{"srv", "$HOME", "${x}", "*.js", "{a,b}", "~/a", "a#b", "if"})
	for _, line := range []string{`srv --colour #fff`, `srv | tee log`, `srv a&b`, `srv > out`, `srv; other`} {
		_, err := SplitCommand(line)
		mentions(t, err, "put quotes around")
	}
}

func TestSplitCommandUndoesShellLine(t *testing.T) {
	want := []string{"srv", "", "it's", `a\b`, "#1", "a|b", "$x", "é!", "a=b"}
	if runtime.GOOS == "windows" {
		want = slices.Delete(want, 2, 3) // its quoted form has a backslash
	}
	words, err := SplitCommand(text.ShellLine(want...))
	equal(t, err, nil)
	equal(t, words, want)
}

func hide(value []byte) []byte { return bytes.ReplaceAll(value, []byte("hunter22"), []byte("***")) }

func TestHistoryIsPrivateMaskedAndSurvivesDamage(t *testing.T) {
	m := newMachine(t)
	history := OpenHistory(m.folders, "orders", hide)
	equal(t, history.Put("login", []byte(`{"p":"hunter22"}`)), nil)
	equal(t, string(OpenHistory(m.folders, "orders", hide).Get("login")), `{"p":"***"}`)
	equal(t, OpenHistory(m.folders, "other", hide).Get("login"), nil)
	if runtime.GOOS != "windows" {
		equal(t, history.store.files()[0].Mode().Perm(), 0o600)
	}

	path := history.store.path("orders", "login")
	whole, _ := os.ReadFile(path)
	m.write(path, string(whole[:len(whole)-2]))
	equal(t, history.Get("login"), nil)
	equal(t, history.Put("login", []byte("1")), nil)
	equal(t, history.Put("login", nil), nil)
	equal(t, len(history.store.files()), 0)
	mentions(t, history.Put("big", make([]byte, MaxHistoryValue+1)), "up to 1 MiB")
}

func TestTwoHistoriesLoseNothingOfEachOther(t *testing.T) {
	m := newMachine(t)
	var writers sync.WaitGroup
	for writer := range 2 {
		writers.Go(func() {
			history := OpenHistory(m.folders, "orders", hide)
			for i := range 20 {
				equal(t, history.Put(fmt.Sprint(writer, i), []byte("kept")), nil)
			}
		})
	}
	writers.Wait()
	for i := range 40 {
		equal(t, string(OpenHistory(m.folders, "orders", hide).Get(fmt.Sprint(i%2, i/2))), "kept")
	}
}

func TestRecentTargetsAreBoundedMaskedAndNewestFirst(t *testing.T) {
	m := newMachine(t)
	for i := range maxRecent + 5 {
		equal(t, AddRecent(m.folders, Recent{Server: fmt.Sprint(i)}, hide), nil)
	}
	for range 2 {
		equal(t, AddRecent(m.folders, Recent{Endpoint: Endpoint{Command: []string{"srv", "hunter22"}}}, hide), nil)
	}
	recents := Recents(m.folders)
	equal(t, len(recents), maxRecent)
	equal(t, recents[0].Endpoint.Command, []string{"srv", "***"})
	equal(t, slices.ContainsFunc(recents[1:], func(r Recent) bool { return r.Server == "" }), false)
}
