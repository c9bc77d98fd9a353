package cli

import (
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/text"
)

// printTapped prints a configured entry as it would be with a tap in front of its server.
func printTapped(a *app, cmd *cobra.Command, name string) error {
	entry, err := a.findServer(cmd, name)
	if err != nil {
		return err
	}
	if words := entry.Written.Command; len(words) > 1 && words[1] == "tap" && slices.Contains(words, "--") {
		return fmt.Errorf("%s is tapped already", entry.ID)
	}
	var tapped string
	where := fmt.Sprintf("%s:%d", config.ShortPath(entry.File), entry.Line)
	if entry.Written.Transport == config.Stdio {
		tapped, err = tappedCommand(a, entry)
		a.Note("Put this in place of the entry at %s, and restart the server in %s:", where, entry.HostTitle)
	} else {
		tapped, err = tappedURL(a, entry, where)
	}
	if err != nil {
		return err
	}
	return a.Print([]byte(tapped))
}

func tappedCommand(a *app, entry config.Server) (string, error) {
	// A host has its own PATH, so the entry needs a full path. The one found on our PATH is
	// preferred to the file that it links to, which an upgrade may remove.
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath("mcploupe"); err == nil && filepath.IsAbs(found) && sameFile(found, binary) {
		binary = found
	}
	command := []string{binary, "tap", "--name", entry.Name}
	if os.Getenv("MCPLOUPE_HOME")+os.Getenv("XDG_STATE_HOME") != "" {
		command = append(command, "--state", a.launcher.Folders.State)
	}
	return entry.Behind(append(command, "--")...)
}

func tappedURL(a *app, entry config.Server, where string) (string, error) {
	endpoint, err := entry.Resolve(nil)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(endpoint.URL)
	if err != nil {
		return "", fmt.Errorf("the URL of %s is not valid", entry.ID)
	}
	// Each name has a port of its own, the same every time.
	const firstPort, ports = 18000, 1000
	port := fmt.Sprint(firstPort + crc32.ChecksumIEEE([]byte(entry.Name))%ports)
	// Like the entry, the command keeps the secrets that the file has, and shows none from a variable.
	if endpoint.URL != entry.Written.URL {
		a.launcher.LearnWritten(endpoint)
		endpoint.URL = a.secrets.MaskText(endpoint.URL)
	}
	a.Note("Keep this running:")
	a.NoteUnmasked("  " + text.ShellLine("mcploupe", "tap", "--name", entry.Name, "--listen", port, endpoint.URL))
	a.Note("and put this in place of the entry at %s:", where)
	return entry.At("http://127.0.0.1:" + port + address.EscapedPath())
}
