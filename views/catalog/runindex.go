package catalog

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// scanBatch is how many calls are looked at between two frames.
const scanBatch = 50_000

// runIndex sorts a session's calls of one method by what they name, whoever made them. It keeps
// their places in the table of calls, which are the same in a rewound state.
type runIndex struct {
	method  string
	state   *session.State
	scanned int
	// resuming is true while the rest of a scan is on its way.
	resuming bool
	// reads are all the calls, if they are reads.
	reads []uint32
	// names are in order of first use.
	names      []string
	byName     map[string]*runs
	byTemplate map[string]*runs
}

// runs are the calls of one item, oldest first.
type runs struct {
	index *runIndex
	calls []uint32
	// ended counts the calls at the start that are known to have ended.
	ended int
	// scanned counts the reads that have been tried against a template.
	scanned int
}

func newRunIndex(method string) runIndex {
	return runIndex{method: method, byName: map[string]*runs{}, byTemplate: map[string]*runs{}}
}

// scan takes in new calls, and reports whether some remain.
func (l *runIndex) scan(state *session.State) (behind bool) {
	if state != l.state {
		l.moveTo(state)
	}
	for end := min(state.Calls.Len(), l.scanned+scanBatch); l.scanned < end; l.scanned++ {
		call := state.Calls.At(l.scanned)
		if call.Method != l.method || call.From != protocol.Client || call.Role != session.Operation {
			continue
		}
		named := l.byName[call.Name]
		if named == nil {
			named = &runs{index: l}
			l.byName[call.Name], l.names = named, append(l.names, call.Name)
		}
		named.calls = append(named.calls, uint32(l.scanned))
		if l.method == protocol.ReadResource {
			l.reads = append(l.reads, uint32(l.scanned))
		}
	}
	return l.scanned < state.Calls.Len()
}

// moveTo takes up the session at another point in time, and forgets the calls that come after it.
func (l *runIndex) moveTo(state *session.State) {
	l.state, l.scanned = state, min(l.scanned, state.Calls.Len())
	scanned := func(calls []uint32) []uint32 {
		count, _ := slices.BinarySearch(calls, uint32(l.scanned))
		return calls[:count]
	}
	l.reads = scanned(l.reads)
	clear(l.byTemplate)
	l.names = slices.DeleteFunc(l.names, func(name string) bool {
		named := l.byName[name]
		named.calls, named.ended = scanned(named.calls), 0
		if len(named.calls) == 0 {
			delete(l.byName, name)
		}
		return len(named.calls) == 0
	})
}

// runsOf returns an item's calls. A template's are the reads of the URIs that it could have made.
func (p *Pane) runsOf(item *session.Item) *runs {
	l := &p.index
	if item.Kind != protocol.Templates {
		if named := l.byName[item.Key]; named != nil && item.Key != "" {
			return named
		}
		return &runs{}
	}
	reads := l.byTemplate[item.Key]
	if reads == nil {
		reads = &runs{index: l}
		l.byTemplate[item.Key] = reads
	}
	for ; reads.scanned < len(l.reads); reads.scanned++ {
		if call := l.reads[reads.scanned]; expands(item.Key, l.state.Calls.At(int(call)).Name) {
			reads.calls = append(reads.calls, call)
		}
	}
	return reads
}

func (r *runs) at(index int) *session.Call { return r.index.state.Calls.At(int(r.calls[index])) }

// running returns the oldest call that has yet to end, or nil.
func (r *runs) running() *session.Call {
	for ; r.ended < len(r.calls); r.ended++ {
		if r.at(r.ended).Status.Open() {
			return r.at(r.ended)
		}
	}
	return nil
}

// before returns the nearest earlier call that has an outcome to compare with, or nil.
func (r *runs) before(index int) *session.Call {
	const farthest = 100
	for earlier := index - 1; earlier >= max(index-farthest, 0); earlier-- {
		if call := r.at(earlier); call.Outcome != 0 {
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
		literal, template, open = strings.Cut(template, "{")
		if !open {
			return strings.HasSuffix(uri, literal)
		}
		var found bool
		_, uri, found = strings.Cut(uri, literal)
		if !found {
			return false
		}
	}
}
