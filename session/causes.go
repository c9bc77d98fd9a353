package session

import (
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// Stderr has a pipe of its own, so a call's lines may come after its reply: by up to
// stderrLag, or by only busyStderrLag once the client has begun another call.
const (
	stderrLag     = Instant(500 * time.Millisecond)
	busyStderrLag = Instant(5 * time.Millisecond)
)

// Limits on what Causes holds.
const (
	// Of many lines, keptAtEnds are kept at each end, and as many more from around the errors between.
	keptAtEnds      = 200
	keptAroundError = 10
	maxCauseFrame   = 256 << 10
	maxCauseText    = 2000
	maxCauseFinding = 20
	// overlapReach is how many earlier requests are checked for being still open.
	overlapReach = 1024
)

// Span is the part of a connection's log in which to look for the causes of an outcome. The zero Span is empty.
type Span struct {
	Conn     uint32
	From, To protocol.Seq
	// Request is the first frame of the call that the span is for, if any.
	Request protocol.Seq
	// Ended is when the call or the connection ended, or 0.
	Ended Instant
}

// CallSpan returns the time of a call's whole flow, and the moment after it in which its stderr may still come.
func (s *State) CallSpan(call *Call) Span {
	call = call.Root()
	if conn := s.Connection(call.Conn); conn != nil && conn.Closed != 0 && conn.Closed < call.Request {
		return s.ConnectionSpan(conn)
	}
	span := Span{Conn: call.Conn, From: call.Request, To: s.Last(), Request: call.Request, Ended: call.Ended}
	if call.Ended == 0 {
		return span
	}
	until := call.Ended + stderrLag
	for i := s.CallsBefore(s.lastBy(call.Ended) + 1); i < s.Calls.Len() && s.Calls.At(i).Started < until; i++ {
		if next := s.Calls.At(i); next.Conn == call.Conn && next.causesOutput() {
			until = max(next.Started, call.Ended+busyStderrLag)
			break
		}
	}
	span.To = s.lastBy(until)
	if trace := s.TraceAt(span.To); trace != nil {
		span.To = trace.Last
	}
	return span
}

// ConnectionSpan returns all of a connection so far.
func (s *State) ConnectionSpan(conn *Connection) Span {
	if conn.Closed == 0 {
		return Span{Conn: conn.Number, From: conn.Opened, To: s.Last()}
	}
	return Span{Conn: conn.Number, From: conn.Opened, To: conn.Closed, Ended: s.Entry(conn.Closed).At}
}

// TaskSpan returns the time of a task's call or, for one that was started elsewhere, the time for which it was followed.
func (s *State) TaskSpan(task *Task) Span {
	switch {
	case task.Host == protocol.Client || len(task.Transitions) == 0:
		return Span{}
	case task.Call != nil:
		return s.CallSpan(task.Call)
	}
	span := Span{Conn: task.Conn.Number, From: task.Transitions[0].Seq, To: s.Last()}
	if anchor := task.Anchor(); anchor != nil {
		span.Request = anchor.Request
	}
	if task.Status.Ended() {
		span.To, span.Ended = task.Latest().Seq, task.Latest().At
	}
	return span
}

// lastBy returns the last frame that had come by an instant.
func (s *State) lastBy(at Instant) protocol.Seq {
	return protocol.Seq(sort.Search(s.entries.Len(), func(i int) bool { return s.entries.At(i).At > at }))
}

// causesOutput reports whether a call sets the server to work, as a listen or a ping does not.
func (c *Call) causesOutput() bool {
	return c.From == protocol.Client && c.Parent == nil &&
		c.Method != protocol.Listen && c.Method != protocol.Discover && c.Method != protocol.Ping
}

// Causes is what a server said during a Span besides its replies, and what was found wrong then.
type Causes struct {
	Lines    []CauseLine
	Findings []*Finding
	// Overlapping counts the other calls that were open when a line came. The line may be theirs.
	Overlapping int
}

// CauseLine is a line of stderr or of stray output, or a log message.
type CauseLine struct {
	Seq  protocol.Seq
	Kind EntryKind
	// Level is set for a log message.
	Level protocol.Level
	// Text is untrusted, has known secrets masked, and may have been cut short.
	Text string
	// Skipped counts the lines that are left out just before this one. A last line with no Seq counts those at the end.
	Skipped int
	// InTrace marks a line of a stack trace, and Lead the one that names its error.
	InTrace, Lead bool
	// Error marks a lead, a log message of level error or worse, and a line that reads as an error.
	Error bool
	// Late means that it came after the call had ended.
	Late bool
}

// Label says where the line came from: stderr, stdout, or a log message's level.
func (l CauseLine) Label() string {
	switch l.Kind {
	case StderrEntry:
		return "stderr"
	case StrayEntry:
		return "stdout"
	default:
		return strings.TrimSpace("log " + l.Level.String())
	}
}

// LoadCauses reads a span's lines. Like the other loaders it takes the state's lock. known may be nil.
func (s *Session) LoadCauses(span Span, known *secrets.Set) Causes {
	const framesPerLock = 1 << 14
	gatherer := causeGatherer{span: span}
	for from := max(span.From, 1); from <= span.To; from += framesPerLock {
		s.Read(func(state *State) {
			for seq := from; seq <= min(from+framesPerLock-1, span.To); seq++ {
				gatherer.take(state, seq)
			}
		})
	}
	causes := Causes{Findings: gatherer.findings}
	s.Read(func(state *State) {
		causes.Lines = gatherer.keptLines(state)
		causes.Overlapping = gatherer.overlapping(state, causes.Lines)
	})
	for i := range causes.Lines {
		line := &causes.Lines[i]
		if line.Text == "" {
			// Masked first, since a secret that was cut short could no longer be found.
			line.Text = text.Clip(known.MaskText(s.lineText(line.Seq)), maxCauseText)
		}
		line.Error = line.Error || line.Level == 0 && readsAsError(line)
	}
	for last := len(causes.Lines) - 1; last >= 0 && causes.Lines[last].Text == ""; last-- {
		causes.Lines = causes.Lines[:last]
	}
	return causes
}

// LoadConnectionCauses is LoadCauses for the newest connection.
func (s *Session) LoadConnectionCauses(known *secrets.Set) Causes {
	var span Span
	s.Read(func(state *State) {
		if conn := state.Current(); conn != nil {
			span = state.ConnectionSpan(conn)
		}
	})
	return s.LoadCauses(span, known)
}

func (s *Session) lineText(seq protocol.Seq) string {
	frame, err := s.Log.Frame(seq)
	if err != nil {
		return "(" + err.Error() + ")"
	}
	message := frame.Message()
	if message.Type != protocol.Notification {
		return strings.TrimRight(string(frame.Data), " \r")
	}
	if logger := message.Params.Get("logger").Text(); logger != "" {
		return logger + ": " + message.Params.Get("data").Display()
	}
	return message.Params.Get("data").Display()
}

// errorWords is compiled at its first use, since most runs never need it.
var errorWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:\b(error|fatal|panic)(:|\]|"[,}]))|\b(ERROR|FATAL|CRITICAL)\b|^fail: `)
})

func readsAsError(line *CauseLine) bool {
	head := line.Text[:min(len(line.Text), scannedBytes)]
	if line.InTrace {
		// Python quotes the source, which may raise an error by name.
		return namesError([]byte(head)) && !strings.HasPrefix(head, "    ") && !strings.Contains(head, "except ")
	}
	return namesError([]byte(head)) || errorWords().MatchString(head)
}

// causeGatherer picks the frames of a span, without reading them.
type causeGatherer struct {
	span  Span
	lines []protocol.Seq
	// errors are the places in lines of the leads of traces and the log messages of level error.
	errors   []int
	findings []*Finding
}

func (g *causeGatherer) take(state *State, seq protocol.Seq) {
	entry := state.Entry(seq)
	own := entry.Call != nil && entry.Call.Root().Request == g.span.Request
	if entry.Conn != g.span.Conn && !own {
		return
	}
	if entry.Severity != 0 && (own || entry.Call == nil) {
		g.takeFindings(state.FindingsAt(seq))
	}
	isError := entry.Level >= protocol.LevelError
	switch {
	case entry.IsProbeLog():
		return
	case entry.Kind == StderrEntry:
		trace := state.TraceAt(seq)
		if trace != nil && trace.First < g.span.From {
			return // It is the end of an earlier call's.
		}
		isError = trace != nil && trace.Lead == seq
	case entry.Kind == StrayEntry:
	case entry.Kind != NotificationEntry || entry.Method() != protocol.LogMessage:
		return
	case entry.Call != nil && !own && g.span.Request != 0 && entry.Call.Root().causesOutput():
		return // HTTP says whose it is.
	}
	if isError {
		g.errors = append(g.errors, len(g.lines))
	}
	g.lines = append(g.lines, seq)
}

func (g *causeGatherer) takeFindings(findings []*Finding) {
	for _, finding := range findings {
		if len(g.findings) < maxCauseFinding && !slices.ContainsFunc(g.findings, func(f *Finding) bool { return f.Rule == finding.Rule }) {
			g.findings = append(g.findings, finding)
		}
	}
}

// keptLines returns the lines at both ends and around the latest errors, as yet without their text.
func (g *causeGatherer) keptLines(state *State) (kept []CauseLine) {
	errors := g.errors[max(len(g.errors)-keptAtEnds/(2*keptAroundError), 0):]
	skipped := 0
	for i, seq := range g.lines {
		for len(errors) > 0 && errors[0]+keptAroundError < i {
			errors = errors[1:]
		}
		if i >= keptAtEnds && i < len(g.lines)-keptAtEnds && (len(errors) == 0 || i < errors[0]-keptAroundError) {
			skipped++
			continue
		}
		entry, trace := state.Entry(seq), state.TraceAt(seq)
		line := CauseLine{Seq: seq, Kind: entry.Kind, Level: entry.Level, Skipped: skipped, InTrace: trace != nil, Lead: trace != nil && trace.Lead == seq}
		line.Error, line.Late = line.Lead || entry.Level >= protocol.LevelError, g.span.Ended != 0 && entry.At > g.span.Ended
		if entry.Size > maxCauseFrame {
			line.Text = "(" + text.Size(int64(entry.Size)) + ")"
		}
		kept, skipped = append(kept, line), 0
	}
	return kept
}

// overlapping counts the other calls during which any of the lines came that may be anyone's.
func (g *causeGatherer) overlapping(state *State, lines []CauseLine) int {
	var times []Instant
	for _, line := range lines {
		if entry := state.Entry(line.Seq); entry.Call == nil || entry.Call.Root().Request != g.span.Request {
			times = append(times, entry.At)
		}
	}
	if len(times) == 0 || g.span.Request == 0 {
		return 0
	}
	others := map[*Call]bool{}
	for i, end := max(state.CallsBefore(g.span.From)-overlapReach, 0), state.CallsBefore(g.span.To); i < end; i++ {
		call := state.Calls.At(i).Root()
		if call.Request == g.span.Request || call.Conn != g.span.Conn || !call.causesOutput() {
			continue
		}
		if at, _ := slices.BinarySearch(times, call.Started); at < len(times) && (call.Ended == 0 || times[at] <= call.Ended) {
			others[call] = true
		}
	}
	return len(others)
}

// FirstProblem returns the frame that a reader of a recording wants first: the first with
// a note, or else the request of the first call that failed, or else any other failure. It is 0 if there is none.
func (s *State) FirstProblem() protocol.Seq {
	if len(s.Notes) > 0 {
		return slices.Min(slices.Collect(maps.Keys(s.Notes)))
	}
	for call := range s.Calls.All() {
		if call.Status.Failure() {
			return call.Root().Request
		}
	}
	for seq := protocol.Seq(1); seq <= s.Last(); seq++ {
		if entry := s.Entry(seq); entry.Failed || entry.Severity == Must {
			return seq
		}
	}
	return 0
}
