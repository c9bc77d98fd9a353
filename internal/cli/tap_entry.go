package cli

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/target"
	"mcploupe/internal/text"
)

// printTapped prints a configured entry as it would be with a tap in front of its server.
func printTapped(a *app, cmd *cobra.Command, name string, signIn bool) error {
	entry, err := a.findServer(cmd, name)
	if err != nil {
		return err
	}
	if words := entry.Written.Command; len(words) > 1 && words[1] == "tap" && slices.Contains(words, "--") {
		return fmt.Errorf("%s is tapped already", entry.ID)
	}
	if signIn && entry.Written.Transport == config.Stdio {
		return errors.New("--sign-in is for a server at a URL")
	}
	var tapped string
	where := fmt.Sprintf("%s:%d", config.ShortPath(entry.File), entry.Line)
	if entry.Written.Transport == config.Stdio {
		tapped, err = tappedCommand(a, entry)
		a.Note("Put this in place of the entry at %s, and restart the server in %s:", where, entry.HostTitle)
	} else {
		tapped, err = tappedURL(cmd.Context(), a, entry, where, signIn)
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

func tappedURL(ctx context.Context, a *app, entry config.Server, where string, signIn bool) (string, error) {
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
	command, origin := []string{"mcploupe", "tap", "--name", entry.Name, "--listen", port}, "http://127.0.0.1:"+port
	if signIn {
		key, err := tapKeyOf(ctx, a, endpoint)
		if err != nil {
			return "", err
		}
		command, origin = append(command, "--sign-in"), origin+"/"+key
		a.Note("The entry's URL lets anyone on this machine act as you, so keep it out of files that are shared.")
		if endpoint.OAuth.ClientID != "" {
			a.Note("Before you change the entry, sign in as its client: %s", text.ShellLine(slices.Concat([]string{"mcploupe", "login", entry.ID}, target.Flags{RunFlags: a.flags.RunFlags}.Words())...))
		}
	}
	// Like the entry, the command keeps the secrets that the file has, and shows none from a variable.
	if endpoint.URL != entry.Written.URL {
		a.launcher.LearnWritten(endpoint)
		endpoint.URL = a.secrets.MaskText(endpoint.URL)
	}
	a.Note("Keep this running:")
	a.NoteUnmasked("  " + text.ShellLine(append(command, endpoint.URL)...))
	a.Note("and put this in place of the entry at %s:", where)
	return entry.At(origin + address.EscapedPath())
}

func tapKeyOf(ctx context.Context, a *app, endpoint config.Endpoint) (string, error) {
	launch, err := signingLaunch(a, endpoint)
	if err != nil {
		return "", err
	}
	return launch.Authorizer().TapKey(ctx, false)
}
