package breakpoints

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcploupe/session"
	"mcploupe/session/filter"
)

// Gate holds the messages that match its breakpoints. A nil *Gate holds none.
type Gate struct {
	armed   atomic.Bool
	changed chan struct{}

	mu       sync.Mutex
	rules    []*rule
	stepping bool
	holds    []*hold
	bytes    int
	numbers  uint32
	// overflowed says that a message has passed for want of room, since the gate was last empty.
	overflowed bool
	// pairing tells which call a message belongs to. It sees what passes while the gate is armed.
	pairing session.Scratch
}

type rule struct {
	Breakpoint
	filter *filter.Filter
}

// New returns a gate with no breakpoints.
func New() *Gate { return &Gate{changed: make(chan struct{}, 1)} }

// Armed reports whether messages should be offered. It costs one atomic load.
func (g *Gate) Armed() bool { return g != nil && g.armed.Load() }

// Parse reads a breakpoint's filter, which unlike a view's cannot be blank.
func Parse(expression string) (*filter.Filter, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("a breakpoint needs a filter, such as tool:search or is:reply")
	}
	return filter.Parse(expression)
}

// Apply implements Control. A decision on a message that is no longer held does nothing.
func (g *Gate) Apply(command Command) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.announce()
	if command.Add != "" && g.rule(command.Add) == nil {
		parsed, err := Parse(command.Add)
		if err != nil {
			return err
		}
		g.rules = append(g.rules, &rule{Breakpoint{Filter: command.Add}, parsed})
	}
	g.rules = slices.DeleteFunc(g.rules, func(r *rule) bool { return command.Clear || r.Filter == command.Remove })
	g.stepping = (g.stepping || command.Step) && !command.Clear
	if !g.armed.Load() {
		for _, request := range command.Open {
			g.pairing.Fold(request)
		}
	}
	for _, h := range g.holds {
		if command.Clear {
			h.hurry()
		} else if h.Number == command.Held && h.stage == stopped {
			h.stage = decided
			h.decision <- command.Decision
		}
	}
	return nil
}

func (g *Gate) rule(expression string) *rule {
	if at := slices.IndexFunc(g.rules, func(r *rule) bool { return r.Filter == expression }); at >= 0 {
		return g.rules[at]
	}
	return nil
}

// announce follows every change, with the lock held.
func (g *Gate) announce() {
	armed := len(g.rules) > 0 || g.stepping || len(g.holds) > 0
	g.armed.Store(armed)
	if !armed {
		g.pairing = session.Scratch{}
	}
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// Next implements Control.
func (g *Gate) Next(ctx context.Context) (Status, error) {
	select {
	case <-ctx.Done():
		return Status{}, ctx.Err()
	case <-g.changed:
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	status := Status{Stepping: g.stepping}
	for _, r := range g.rules {
		status.Breakpoints = append(status.Breakpoints, r.Breakpoint)
	}
	for _, h := range g.holds {
		switch h.stage {
		case behind:
			status.Behind++
		case stopped:
			status.Held = append(status.Held, h.Message)
		case delayed:
			status.Delayed++
		case decided:
		}
	}
	return status, nil
}
