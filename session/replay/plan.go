// Package replay plays a recording again: its client against a live server, to
// compare what comes of it, or its server for a live client, as a mock.
package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
)

// Step is one thing that the recorded client did. It does not change, so it may be read without the state's lock.
type Step struct {
	// Call is a copy of the recorded call as it ended; for a list, that of its last page.
	Call session.Call

	source *session.Call
	list   *session.List
	given  []answers.Given
	// needs are the capabilities that its answers need, though the client did not declare them.
	needs  []string
	taskID string
	// opened is when its connection was, and restart says that the one before had ended by then.
	opened   session.Instant
	revision protocol.Revision
	restart  bool
	// unfinished means that the client stopped waiting for a reason of its own.
	unfinished bool
	// unsent means that it, or a round of it, was answered at a breakpoint in the place of the server.
	unsent bool
	// destructive means that a recorded list says so of its tool.
	destructive bool
}

// Label names the step. It is untrusted.
func (s *Step) Label() string {
	if s.Call.Name == "" {
		return s.Call.Method
	}
	return s.Call.Method + " " + s.Call.Name
}

// Plan is what a replay will do.
type Plan struct {
	Steps []*Step
	// Revision and Without make a client like the recorded one, to which a server may show other tools than to ours.
	Revision protocol.Revision
	Without  []string
	// Placeholders name the masked values that the steps would send.
	Placeholders []string
	// Actions are the requests that may do more than read, each once.
	Actions []*Action

	recorded *session.Session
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
	return p, p.findActions(ctx)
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
			p.Without = slices.DeleteFunc(p.Without, func(name string) bool { return strings.HasPrefix(name, needed) || strings.HasPrefix(needed, name) })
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

// newStep takes the questions that no call is known to have caused, in order.
func newStep(state *session.State, call *session.Call, orphans []*session.Question) *Step {
	conn := state.Connection(call.Conn)
	step := &Step{Call: *call, source: call, opened: state.Entry(conn.Opened).At, revision: conn.Revision}
	step.unfinished = call.Status.Open() || call.Status == session.Cancelled && call.Outcome == 0 ||
		call.Status == session.Lost && (conn.Exit == nil || conn.Exit.Asked)
	if task := call.Task(); task != nil {
		step.taskID, step.unfinished = task.ID, step.unfinished || task.Status == session.TaskCancelled
	}
	first, _ := slices.BinarySearchFunc(orphans, call.Request, func(q *session.Question, seq protocol.Seq) int { return cmp.Compare(q.Asked, seq) })
	questions := slices.Clone(call.Questions())
	for _, q := range orphans[first:] {
		if call.Ended != 0 && q.AskedAt > call.Ended {
			break
		}
		questions = append(questions, q)
	}
	for _, q := range questions {
		if q.Undeclared != "" && q.Answer != nil && q.Resolution != session.Declined {
			// The host answered without having declared that it could.
			step.needs, q = append(step.needs, q.Undeclared), new(*q)
			q.Undeclared = ""
		}
		if given, ok := answers.GivenTo(q); ok {
			// All of an answer is repeated, its secret fields too.
			given.Answer, given.Withheld = orElse(q.Answer, given.Answer), nil
			step.given = append(step.given, given)
		}
	}
	return step
}

func isUnsent(call *session.Call) bool { return call.Unsent }

// findActions finds the plan's actions and placeholders.
func (p *Plan) findActions(ctx context.Context) error {
	// Past so many, an action is counted under its name alone, so that the list stays short enough to read and still names all.
	const mostSpelledOut, longestArguments = 40, 400
	names, actions := map[string]bool{}, map[[2]string]*Action{}
	for _, step := range p.Steps {
		if step.unsent {
			continue
		}
		request, err := p.recorded.LoadRequest(step.source)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		sent := [][]byte{client.Repeat(request).Params}
		for _, given := range step.given {
			sent = append(sent, given.Answer)
		}
		for _, name := range secrets.Placeholders(bytes.Join(sent, nil)) {
			names[name] = true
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
	p.Placeholders = slices.Sorted(maps.Keys(names))
	return nil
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
