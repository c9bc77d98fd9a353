package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"mcploupe/internal/e2e/peers"
	"mcploupe/internal/e2e/terminal"
)

const patience = 2 * time.Minute

// step is some keys, and the text that shows that they have taken effect.
type step struct {
	keys  []string
	until string
}

func press(until string, keys ...string) step { return step{keys, until} }

// client says how to work one full-screen MCP client.
type client struct {
	name    string
	command []string // the server's command follows
	// toTools leads from launch to the list of tools, toList on to where down selects
	// the next tool, and toSubmit on to where enter calls the first.
	toTools, toList, toSubmit []step
}

func inspectorCommand(mode string) []string {
	return []string{peers.Node(), filepath.Join(peers.Dir(), "inspector/node_modules/.bin/mcp-inspector"), mode}
}

func (b *bench) addClients() {
	b.ours = client{
		name: "mcploupe", command: []string{b.binary, "--"},
		toTools:  []step{press("tool_0000")},
		toSubmit: []step{press("enter call", "enter")},
	}
	b.inspector = client{
		name: "Inspector TUI", command: inspectorCommand("--tui"),
		toTools:  []step{press("[Connect]"), press("[Disconnect]", "c"), press("tool_0000", "t")},
		toList:   []step{press("/ to filter", "tab")},
		toSubmit: []step{press("Submit form", "enter"), press("enter to edit", "down"), press("Enter to submit", "down")},
	}
	b.inspector2MB = sync.OnceValues(func() (sample, error) { return b.timeResult(b.inspector, "bytes=2000000") })
}

// session is a client at work in a terminal of 120x36.
type session struct {
	*terminal.Terminal
	client
	started time.Time
	launch  sample // until the tools were on screen
}

// open starts a client on the server with these settings, and returns with the focus on the list of tools.
func (b *bench) open(c client, settings ...string) (*session, error) {
	return b.start(c, append([]string{b.server}, settings...)...)
}

// start is open for any target.
func (b *bench) start(c client, target ...string) (*session, error) {
	start := time.Now()
	running, err := terminal.Start(b.command(slices.Concat(c.command, target)...), 120, 36)
	if err != nil {
		return nil, err
	}
	s := &session{Terminal: running, client: c, started: start}
	if s.launch, err = s.do(c.toTools...); err == nil {
		s.launch.took = time.Since(start)
		_, err = s.do(c.toList...)
	}
	if err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

// with returns mcploupe with other arguments than the usual "--".
func (b *bench) with(args ...string) client {
	c := b.ours
	c.command = append([]string{b.binary}, args...)
	return c
}

// do takes the steps, and returns how long they took.
func (s *session) do(steps ...step) (sample, error) {
	start := time.Now()
	for _, step := range steps {
		err := s.Press(step.keys...)
		if err == nil {
			err = s.WaitFor(patience, step.until)
		}
		if err != nil {
			return sample{}, fmt.Errorf("%s: %w\n%s", s.name, err, s.Screen())
		}
	}
	took := time.Since(start)
	used, err := usageOf(s.Process())
	return sample{took, used.peak}, err
}

// keyToPaint returns the median time from a key to the newly selected tool's description.
func (s *session) keyToPaint(presses int) (time.Duration, error) {
	return s.alternate(presses, press("About number 0001", "down"), press("About number 0000", "up"))
}

// alternate takes a step and the step back, in turn, and returns the median time of one.
func (s *session) alternate(presses int, forth, back step) (time.Duration, error) {
	moves, selected := []step{forth, back}, 0
	middle, err := median(presses, func() (sample, error) {
		time.Sleep(20*time.Millisecond + rand.N(34*time.Millisecond)) // out of step with any frame rate
		selected++
		return s.do(moves[(selected+1)%2])
	})
	return middle.took, err
}

// call calls the first tool, and returns the time from the last key to the result on screen.
func (s *session) call() (sample, error) {
	if _, err := s.do(s.toSubmit...); err != nil {
		return sample{}, err
	}
	return s.do(press("FIRSTLINE", "enter"))
}

// end lets the client stop its server, and kills it if it will not.
func (s *session) end() {
	_ = s.Process().Signal(syscall.SIGTERM)
	_, _ = s.WaitExit(5 * time.Second)
	s.Close()
}

// inSession returns the median of a measurement, each time in a new session.
func (b *bench) inSession(c client, measure func(*session) (sample, error), settings ...string) (sample, error) {
	return median(b.runs, func() (sample, error) {
		s, err := b.open(c, settings...)
		if err != nil {
			return sample{}, err
		}
		defer s.end()
		return measure(s)
	})
}

func (b *bench) timeLaunch(c client, settings ...string) (sample, error) {
	return b.inSession(c, func(s *session) (sample, error) { return s.launch, nil }, settings...)
}

func (b *bench) timeResult(c client, settings ...string) (sample, error) {
	return b.inSession(c, (*session).call, settings...)
}
