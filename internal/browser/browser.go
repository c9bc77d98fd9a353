// Package browser opens web pages for the user.
package browser

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
)

// ErrNone is returned where there is nothing to open a page with.
var ErrNone = errors.New("there is no browser here: open the URL yourself, or set browser_command or $BROWSER")

// patience is how long an opener is watched for failing. One that is the browser itself runs on.
const patience = 500 * time.Millisecond

// Open shows an http or https URL with the first of: command, $BROWSER and the
// system's opener. No shell reads the URL, and the program gets none of our
// terminal. It can take half a second, so keep it off the UI loop.
func Open(command []string, address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || strings.ContainsFunc(address, unicode.IsControl) {
		return errors.New("only http and https URLs are opened")
	}
	address = strings.NewReplacer(" ", "%20", `"`, "%22").Replace(address)
	line := commandLine(command, address)
	if line == nil {
		return ErrNone
	}
	opener := exec.Command(line[0], line[1:]...)
	opener.SysProcAttr = detached()
	if err := opener.Start(); err != nil {
		return fmt.Errorf("cannot start the browser: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Wait() }()
	select {
	case err = <-ended:
	case <-time.After(patience):
	}
	if err != nil {
		return fmt.Errorf("%s could not open the URL: %w", line[0], err)
	}
	return nil
}

func commandLine(command []string, address string) []string {
	if len(command) > 0 {
		return append(slices.Clone(command), address)
	}
	for _, entry := range filepath.SplitList(os.Getenv("BROWSER")) {
		if line := fromVariable(entry, address); line != nil {
			return line
		}
	}
	switch {
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler", address}
	case runtime.GOOS == "darwin" && os.Getenv("SSH_CONNECTION") == "":
		return []string{"open", address}
	case installed("wslview"):
		return []string{"wslview", address}
	// With no display, xdg-open would start a text browser that nobody can see.
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" && installed("xdg-open"):
		return []string{"xdg-open", address}
	}
	return nil
}

// fromVariable reads an entry of $BROWSER: a program, or words in which %s stands for the URL.
func fromVariable(entry, address string) []string {
	if installed(entry) {
		return []string{entry, address}
	}
	words := strings.Fields(entry)
	if len(words) == 0 || !installed(words[0]) {
		return nil
	}
	if !strings.Contains(entry, "%s") {
		return append(words, address)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "%s", address)
	}
	return words
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
