package tui

import (
	"context"
	"encoding/base64"
	"os"
	"os/exec"
	"strings"
	"time"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mcploupe/views"
)

const (
	// tmuxSequenceLimit is the size from which tmux discards an escape sequence.
	tmuxSequenceLimit = 1 << 20
	// screenChunk is below the length at which GNU screen cuts a string that it is to pass on.
	screenChunk  = 200
	tmuxPatience = 5 * time.Second
)

// copyText takes text as near to the clipboard as it can, and says how far it is known to have come.
// A terminal never confirms OSC 52, so text is only said to be sent to one.
func copyText(ctx context.Context, copied views.CopyText) tea.Cmd {
	subject := copied.What + " (" + text.Size(int64(len(copied.Text))) + ")"
	switch {
	case copied.Text == "":
		return views.Warn("Nothing was copied: " + copied.What + " is empty")
	case os.Getenv("TMUX") == "":
		return sendToTerminal(subject, copied.Text)
	}
	return views.Async(func() tea.Cmd {
		obstacle, err := loadIntoTmux(ctx, copied.Text)
		switch {
		case err != nil:
			return sendToTerminal(subject, copied.Text)
		case obstacle != "":
			return views.Warn("Copied " + subject + " to tmux's paste buffer only, not to the clipboard: " + obstacle)
		}
		return views.Say("Copied " + subject + " to tmux's paste buffer, and sent it to the terminal's clipboard")
	}, func(next tea.Cmd) tea.Cmd { return next })
}

// sendToTerminal copies by OSC 52, which also works over SSH.
func sendToTerminal(subject, text string) tea.Cmd {
	sent := "Sent " + subject + " to the terminal's clipboard"
	term := os.Getenv("TERM")
	multiplexed := os.Getenv("TMUX") != "" || strings.HasPrefix(term, "tmux") || strings.HasPrefix(term, "screen")
	switch {
	case os.Getenv("STY") != "":
		return tea.Batch(tea.Raw(ansi.ScreenPassthrough(ansi.SetSystemClipboard(text), screenChunk)), views.Say(sent))
	case term == "linux":
		return views.Warn("Nothing was copied: the Linux console has no clipboard for programs")
	case !multiplexed:
		return tea.Batch(tea.SetClipboard(text), views.Say(sent))
	case len("52;c;")+base64.StdEncoding.EncodedLen(len(text)) >= tmuxSequenceLimit:
		return views.Warn("Nothing was copied: " + subject + " is more than tmux or screen lets through. Copy a part of it, or save it to a file")
	}
	return tea.Batch(tea.SetClipboard(text), views.Warn("Sent "+subject+", but it may not arrive: tmux passes it on only with set-clipboard on, and screen not at all"))
}

// loadIntoTmux hands text to tmux itself, which by default ignores a program's OSC 52, and
// always drops a long one. obstacle says why tmux does not pass it on to the terminal.
func loadIntoTmux(ctx context.Context, text string) (obstacle string, err error) {
	ctx, cancel := context.WithTimeout(ctx, tmuxPatience)
	defer cancel()
	tmux := func(input string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "tmux", args...)
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), time.Second
		output, err := cmd.Output()
		return strings.TrimSpace(string(output)), err
	}
	setting, err := tmux("", "show-options", "-sv", "set-clipboard")
	if err != nil {
		return "", err
	}
	// If either fails, no terminal is known to take a copy.
	client, _ := tmux("", "display-message", "-p", "#{client_name}")
	capabilities, _ := tmux("", "show-messages", "-T", "-t", client)
	switch {
	case setting == "off":
		obstacle = "set-clipboard is off"
	case client == "" || !strings.Contains(capabilities, " Ms: (string)"):
		obstacle = "tmux knows of none in this terminal (see terminal-features)"
	default:
		if _, err := tmux(text, "load-buffer", "-w", "-t", client, "-"); err == nil {
			return "", nil
		}
		obstacle = "that needs tmux 3.2"
	}
	_, err = tmux(text, "load-buffer", "-")
	return obstacle, err
}
