// Package replay plays a recording again: its client against a live server, to
// compare what comes of it, or its server for a live client, as a mock.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/steps/carry"
)

// Plan is what a replay will do.
type Plan struct {
	Steps []*Step
	// Revision and Without make a client like the recorded one, to which a server may show other tools than to ours.
	Revision protocol.Revision
	Without  []string
	// Masked names the masked values that the steps would send. Placeholders names
	// those of them that the user must give, since the server did not hand them out.
	Masked, Placeholders []string
	// Actions are the requests that may do more than read, each once.
	Actions []*Action

	recorded *session.Session
	// carrier has been told all that the steps send. Each run has a fork of it.
	carrier *carry.Carrier
}

// Action is a request that a replay will make so many times. Its text is untrusted.
type Action struct {
	Label, Arguments string
	Times            int
	// Destructive means that the recorded server marks the tool so.
	Destructive bool
}

// NewPlan plans the replay of all that a session's client did or, if any are given, of only some calls. It reads the log.
func NewPlan(ctx context.Context, recorded *session.Session, only ...*session.Call) (*Plan, error) {
	p := &Plan{recorded: recorded}
	recorded.Read(func(state *session.State) { p.chooseSteps(state, only) })
	if len(p.Steps) == 0 {
		return nil, errors.New("there is nothing to replay: the client made no call and fetched no list")
	}
	if len(only) == 0 {
		recorded.Read(p.addHandshake)
	}
	if err := p.read(ctx); err != nil || len(p.Placeholders) == 0 {
		return p, err
	}
	masked := p.Masked
	if err := p.MatchTokens(ctx); err != nil {
		return nil, err
	}
	err := p.read(ctx)
	p.Masked = masked
	return p, err
}

// read finds the plan's actions and placeholders from its steps.
func (p *Plan) read(ctx context.Context) error {
	p.Actions, p.Placeholders, p.carrier = nil, nil, carry.New()
	if err := p.readRequests(ctx); err != nil {
		return err
	}
	return p.findPlaceholders()
}

func (p *Plan) chooseSteps(state *session.State, only []*session.Call) {
	wanted := func(call *session.Call) bool {
		return len(only) == 0 || slices.ContainsFunc(only, func(other *session.Call) bool { return other.Root() == call })
	}
	lists := map[*session.Call]*session.List{}
	for _, list := range state.Catalog {
		for ; list != nil; list = list.Previous {
			// A batch's frame names only its first call.
			if last := state.Entry(list.Seq).Call; !list.Partial && last != nil && last.Method == list.Kind.Method() {
				lists[last] = list
			}
		}
	}
	orphans := slices.DeleteFunc(slices.Clone(state.Questions), func(q *session.Question) bool { return q.Call != nil })
	destructive := destructiveTools(state)
	var settling [protocol.ListKinds]*Step
	var before *session.Connection
	pinged := false
	for call := range state.Calls.All() {
		if call.From != protocol.Client || call.Parent != nil || !wanted(call) || !isStep(call, lists[call] != nil) || call.Method == protocol.Ping && pinged {
			continue
		}
		conn := state.Connection(call.Conn)
		step := newStep(state, call, orphans)
		step.restart, step.list = before != nil && before != conn && before.Closed != 0 && before.Closed < call.Request, lists[call]
		step.unsent, step.destructive = call.Unsent || slices.ContainsFunc(call.Children(), isUnsent), call.Method == protocol.CallTool && destructive[call.Name]
		if before == nil {
			p.Without = client.Undeclared(conn)
			if conn.Revision.Known() {
				p.Revision = conn.Revision
			}
		}
		for _, needed := range step.needs {
			p.Without = client.Granting(p.Without, needed)
		}
		before, pinged = conn, pinged || call.Method == protocol.Ping
		if step.list == nil || step.restart {
			clear(settling[:])
		}
		// Of listings with no call between them, the last is how the list had settled.
		if step.list != nil && settling[step.list.Kind] != nil {
			earlier := settling[step.list.Kind]
			step.restart = earlier.restart
			*earlier = *step
			continue
		} else if step.list != nil {
			settling[step.list.Kind] = step
		}
		p.Steps = append(p.Steps, step)
	}
}

// destructiveTools returns the names of the tools that any recorded list marks so.
func destructiveTools(state *session.State) map[string]bool {
	names := map[string]bool{}
	for list := state.Catalog[protocol.Tools]; list != nil; list = list.Previous {
		for _, item := range list.Items[:list.Len()] {
			if item.Raw.Get("annotations", "destructiveHint").Bool() {
				names[item.Key] = true
			}
		}
	}
	return names
}

// isStep reports whether a call is one to repeat, and not part of connecting or of following a task.
func isStep(call *session.Call, endsList bool) bool {
	return endsList || !isHousekeeping(call.Method) || call.Method == protocol.Complete || call.Method == protocol.Ping
}

func isUnsent(call *session.Call) bool { return call.Unsent }

// readRequests finds the plan's actions, and the values that its steps send.
func (p *Plan) readRequests(ctx context.Context) error {
	// Past so many, an action is counted under its name alone, so that the list stays short enough to read and still names all.
	const mostSpelledOut, longestArguments = 40, 400
	names, actions := map[string]bool{}, map[[2]string]*Action{}
	for _, step := range p.Steps {
		if !step.sends() {
			continue
		}
		request, err := step.LoadRequest(p.recorded)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		for _, sent := range step.Sent(request.Params) {
			p.carrier.WillSend(sent)
			for _, name := range secrets.Placeholders(sent.Body) {
				names[name] = true
			}
		}
		if method := step.Call.Method; isHousekeeping(method) || slices.Contains([]string{protocol.ReadResource, protocol.GetPrompt, protocol.Subscribe, protocol.Unsubscribe}, method) {
			continue
		}
		key := [2]string{step.Label(), describeParams(request.Params, longestArguments)}
		if actions[key] == nil && len(actions) >= mostSpelledOut {
			key[1] = "(other arguments)"
		}
		if actions[key] == nil {
			actions[key] = &Action{Label: key[0], Arguments: key[1], Destructive: step.destructive}
			p.Actions = append(p.Actions, actions[key])
		}
		actions[key].Times++
	}
	p.Masked = slices.Sorted(maps.Keys(names))
	return nil
}

// findPlaceholders finds the masked values that no earlier reply brings, as it does the token of a sign-in tool.
func (p *Plan) findPlaceholders() error {
	if len(p.Masked) == 0 {
		return nil
	}
	names := map[string]bool{}
	err := p.EachSending(func(_ int, sending Sending) {
		for _, message := range sending.Messages {
			for _, name := range secrets.Placeholders(message) {
				names[name] = true
			}
		}
	})
	p.Placeholders = slices.Sorted(maps.Keys(names))
	return err
}

func (a *Action) String() string {
	text := a.Label + " " + a.Arguments
	if a.Times > 1 {
		text += fmt.Sprintf(", %d times", a.Times)
	}
	if a.Destructive {
		return "DESTRUCTIVE " + text
	}
	return text
}
