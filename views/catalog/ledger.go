package catalog

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// scanBatch is how many calls are looked at between two frames.
const scanBatch = 50_000

// ledger sorts a session's calls of one method by what they name, whoever made them.
type ledger struct {
	method  string
	state   *session.State
	scanned int
	// resuming is true while the rest of a scan is on its way.
	resuming bool
	all      []*session.Call
	// names are in order of first use.
	names      []string
	byName     map[string]*runs
	byTemplate map[string]*runs
}

// runs are the calls of one item, oldest first.
type runs struct {
	calls []*session.Call
	// ended counts the calls at the start that are known to have ended.
	ended int
	// scanned counts the reads that have been tried against a template.
	scanned int
}

func newLedger(method string) ledger {
	return ledger{method: method, byName: map[string]*runs{}, byTemplate: map[string]*runs{}}
}

// scan takes in new calls, and reports whether some remain.
func (l *ledger) scan(state *session.State) (behind bool) {
	if state != l.state {
		*l = newLedger(l.method)
		l.state = state
	}
	for end := min(state.Calls.Len(), l.scanned+scanBatch); l.scanned < end; l.scanned++ {
		call := state.Calls.At(l.scanned)
		if call.Method != l.method || call.From != protocol.Client || call.Role != session.Operation {
			continue
		}
		named := l.byName[call.Name]
		if named == nil {
			named = &runs{}
			l.byName[call.Name], l.names = named, append(l.names, call.Name)
		}
		named.calls, l.all = append(named.calls, call), append(l.all, call)
	}
	return l.scanned < state.Calls.Len()
}

// runsOf returns an item's calls. A template's are the reads of the URIs that it could have made.
func (p *Pane) runsOf(item *session.Item) *runs {
	l := &p.ledger
	if item.Kind != protocol.Templates {
		if named := l.byName[item.Key]; named != nil && item.Key != "" {
			return named
		}
		return &runs{}
	}
	reads := l.byTemplate[item.Key]
	if reads == nil {
		reads = &runs{}
		l.byTemplate[item.Key] = reads
	}
	for ; reads.scanned < len(l.all); reads.scanned++ {
		if call := l.all[reads.scanned]; expands(item.Key, call.Name) {
			reads.calls = append(reads.calls, call)
		}
	}
	return reads
}

// running returns the oldest call that has yet to end, or nil.
func (r *runs) running() *session.Call {
	for ; r.ended < len(r.calls); r.ended++ {
		if r.calls[r.ended].Status.Open() {
			return r.calls[r.ended]
		}
	}
	return nil
}

// before returns the nearest earlier call that has an outcome to compare with, or nil.
func (r *runs) before(index int) *session.Call {
	const farthest = 100
	for _, call := range slices.Backward(r.calls[max(index-farthest, 0):index]) {
		if call.Outcome != 0 {
			return call
		}
	}
	return nil
}

// expands reports whether a URI could have come from a template: it has the
// template's literal parts, in order, with anything for each expression.
func expands(template, uri string) bool {
	literal, template, open := strings.Cut(template, "{")
	uri, starts := strings.CutPrefix(uri, literal)
	if !starts || !open {
		return starts && uri == ""
	}
	for {
		_, template, _ = strings.Cut(template, "}")
		if literal, template, open = strings.Cut(template, "{"); !open {
			return strings.HasSuffix(uri, literal)
		}
		var found bool
		if _, uri, found = strings.Cut(uri, literal); !found {
			return false
		}
	}
}
