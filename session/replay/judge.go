package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/session/client"
	"mcploupe/session/steps"
	"mcploupe/session/steps/carry"
)

// Verdict is how a step compares.
type Verdict string

// The verdicts.
const (
	Same      Verdict = "same"
	Different Verdict = "different"
	// Skipped was not compared, or not in full, for the reason in the result's Note.
	Skipped Verdict = "skipped"
)

// Result is what came of a step.
type Result struct {
	Step    *Step
	Verdict Verdict
	carry.Report
	// Note may hold untrusted text.
	Note string
	// Live is the call that was made, if any, and Ending how it ended.
	Live   *session.Call
	Ending steps.Ending
}

func (a *attempt) skip(why string) { a.result.Verdict, a.result.Note = Skipped, why }

// handshake is what a server says of itself that a client acts on.
type handshake struct {
	capabilities protocol.JSON
	instructions string
}

// addHandshake puts first a step that compares the handshake of the first step's connection, if the recording has that.
func (p *Plan) addHandshake(state *session.State) {
	conn := state.Connection(p.Steps[0].Call.Conn)
	if conn.Ready == 0 || conn.Server.Capabilities == nil || state.Entry(conn.Ready).Call == nil {
		return
	}
	step := &Step{Recorded: steps.NewRecorded(state, state.Entry(conn.Ready).Call), handshake: &handshake{conn.Server.Capabilities, conn.Instructions}}
	p.Steps = slices.Insert(p.Steps, 0, step)
}

// document keeps, across revisions, only the capabilities that all of them spell alike.
func (h handshake) document(acrossRevisions bool) protocol.JSON {
	capabilities := h.capabilities
	if acrossRevisions {
		capabilities = protocol.Object()
		for _, name := range []string{"tools", "resources", "prompts"} {
			capabilities = capabilities.With(name, protocol.When(h.capabilities.Get(name).Exists(), protocol.Object()))
		}
	}
	return protocol.Object(protocol.M("capabilities", capabilities), protocol.M("instructions", protocol.OptionalString(h.instructions)))
}

func (r *run) compareHandshakes(ctx context.Context, a *attempt) {
	conn := r.Connection()
	across := conn.Revision != a.step.Revision
	now := handshake{conn.Server.Capabilities, conn.Instructions}
	a.comparison = r.Compare(ctx, &a.step.Recorded, a.request, a.step.handshake.document(across), now.document(across))
}

func (r *run) compareLists(ctx context.Context, a *attempt) {
	// A server may still be registering its tools just after its handshake.
	const settling = 300 * time.Millisecond
	across := r.AcrossEras(&a.step.Recorded)
	a.request, a.before = client.Request{Method: a.step.Call.Method}, steps.ListDocument(a.step.list, across)
	for settled := r.madeCall || r.Once; ; settled = true {
		a.live = r.Do(ctx, steps.Step{Request: a.request})
		a.comparison = r.Compare(ctx, &a.step.Recorded, a.request, a.before, a.live.Document(across))
		if settled || !a.comparison.Differs() {
			break
		}
		client.Sleep(ctx, settling)
	}
	a.comparison.Keep()
}

// compareCalls compares a call that has ended, so that later ones can use its values. conclude gives the verdict.
func (r *run) compareCalls(ctx context.Context, a *attempt) {
	call := &a.step.Call
	if a.step.unfinished {
		a.skip("made again, but the recorded client did not wait for its end")
		return
	}
	if call.Status == session.Unknown {
		a.skip("made again, but the file lacks the reply to compare with")
		return
	}
	if a.before == nil || call.Late {
		a.before = steps.NoAnswerDocument(cmp.Or(call.Problem(), call.Status.String()))
		if a.live.Err != nil && a.live.Ending == a.step.Ending && sameExit(a.step.Exit, r.Connection().Exit) {
			a.result.Verdict, a.result.Note = Same, "no answer, as recorded: "+r.Secrets.MaskText(a.live.Err.Error())
			return
		}
	}
	a.comparison = r.Compare(ctx, &a.step.Recorded, a.request, a.before, a.live.Document(r.AcrossEras(&a.step.Recorded)))
	a.comparison.Keep()
}

// sameExit reports whether two servers ended alike, as far as both say how.
func sameExit(recorded, live *protocol.Exit) bool {
	says := func(exit *protocol.Exit) bool { return exit != nil && (exit.Code != nil || exit.Signal != "") }
	return !says(recorded) || !says(live) || recorded.Summary() == live.Summary()
}

// conclude finds out what varies, where that is needed and safe, and gives the verdict.
func (r *run) conclude(ctx context.Context, a *attempt) {
	result := &a.result
	if r.Exact {
		result.Report = a.comparison.Exact()
	} else {
		if !r.Once && a.comparison.Differs() {
			r.Establish(ctx, &a.step.Recorded, a.request, a.live, a.comparison)
			a.comparison.Keep()
		}
		result.Report = a.comparison.Report()
	}
	var hidden []string
	for _, pass := range result.Passed {
		if pass.Reason == carry.Hidden {
			hidden = append(hidden, secrets.Placeholders([]byte(pass.Before))...)
		}
	}
	switch {
	case len(result.Changes) > 0:
		result.Verdict = Different
		if unanswered := a.live.Unanswered; len(unanswered) > 0 {
			result.Note = r.Secrets.MaskText("the recording has no answer to the server's question: " + answers.Message(unanswered[len(unanswered)-1]))
		}
	case len(hidden) > 0:
		slices.Sort(hidden)
		a.skip("all else is the same, but the recording masks " + strings.Join(slices.Compact(hidden), ", ") + "; -e NAME=VALUE says what to expect")
	default:
		result.Verdict = Same
	}
}

// Totals counts results by their verdict.
type Totals map[Verdict]int

func (t Totals) String() string {
	text := fmt.Sprintf("%d same, %d different", t[Same], t[Different])
	if t[Skipped] > 0 {
		text += fmt.Sprintf(", %d not compared", t[Skipped])
	}
	return text
}
