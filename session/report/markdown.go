package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/recordings"
	"mcploupe/session"
	"mcploupe/session/client"
	"mcploupe/session/filter"
	"mcploupe/session/lint"
)

// MaxMarkdown is the most that GitHub takes in an issue. It counts characters, which are never more than bytes.
const MaxMarkdown = 65536

// WriteMarkdown writes the report as the text of an issue.
func (r *Report) WriteMarkdown(ctx context.Context, to io.Writer) (Tally, error) {
	// The page is made from the redacted recording alone, so nothing that is cut short or quoted can hold part of a secret.
	file, err := os.CreateTemp("", "mcploupe-share-*.jsonl")
	if err != nil {
		return Tally{}, err
	}
	defer os.Remove(file.Name())
	tally, err := r.WriteRecording(ctx, file)
	if err = cmp.Or(err, file.Close()); err != nil {
		return tally, err
	}
	log, err := recordings.Open(file.Name())
	if err != nil {
		return tally, err
	}
	redacted := session.Open(log, lint.New())
	defer redacted.Close()
	if err := redacted.Fold(ctx, false); err != nil {
		return tally, err
	}
	p := newPage(redacted, r.version)
	if r.excerpt != nil && p.saidInFocus {
		p.said.Overlapping = r.overlapping(p.focus.Started)
	}
	// Each section takes so much for a unit of room, so less room always ends up fitting.
	for p.room = 16; ; p.room /= 2 {
		if markdown := p.render(); len(markdown) <= MaxMarkdown || p.room == 1 {
			tally.KeepSuspectsIn(markdown)
			_, err = io.WriteString(to, markdown)
			return tally, err
		}
	}
}

// overlapping counts the calls that overlapped the one which started at an instant. An excerpt leaves those out, so only its source knows.
func (r *Report) overlapping(started session.Instant) int {
	var span session.Span
	r.source.Read(func(state *session.State) {
		if seq := state.SeqAt(started.Time()); seq != 0 && state.Entry(seq).Call != nil {
			span = state.CallSpan(state.Entry(seq).Call)
		}
	})
	return r.source.LoadCauses(span, nil).Overlapping
}

// page is the Markdown of a session that no longer changes.
type page struct {
	strings.Builder
	session *session.Session
	state   *session.State
	version string
	room    int
	// calls are the client's own, and focus the one that the report is most likely about, if there is any.
	calls []*session.Call
	focus *session.Call
	conn  *session.Connection
	// params are those of the call in focus.
	params protocol.JSON
	// said is what the server wrote during the call in focus or, unless saidInFocus, during its whole connection.
	said        session.Causes
	saidInFocus bool
}

func newPage(s *session.Session, version string) *page {
	p := &page{session: s, state: s.State(), version: version, conn: s.State().Current()}
	weight := func(call *session.Call) (w int) {
		for _, telling := range []bool{call.Status.Failure(), call.Severity > session.Hint, call.Name != ""} {
			w *= 2
			if telling {
				w++
			}
		}
		return w
	}
	for call := range p.state.Calls.All() {
		if call.From == protocol.Client && call.Parent == nil && call.Status != session.Unsupported {
			if last := len(p.calls) - 1; last >= 0 && isNextPage(p.calls[last], call) {
				p.calls = p.calls[:last]
			}
			p.calls = append(p.calls, call)
			if p.focus == nil || weight(call) >= weight(p.focus) {
				p.focus, p.conn = call, p.state.Connection(call.Conn)
			}
		}
	}
	if p.focus != nil {
		request, _ := s.LoadRequest(p.focus)
		p.params = request.Params
	}
	if p.focus != nil && p.conn.Ready != 0 && (p.focus.Status.Failure() || p.conn.Exit == nil || p.conn.Exit.Asked) {
		p.said = s.LoadCauses(p.state.CallSpan(p.focus), nil)
	}
	p.saidInFocus = len(p.said.Lines) > 0
	if !p.saidInFocus {
		p.said = s.LoadCauses(p.state.ConnectionSpan(p.conn), nil)
	}
	return p
}

// isNextPage reports whether a call goes on with a listing that has nothing to remark on.
func isNextPage(before, call *session.Call) bool {
	_, lists := protocol.ListKindOf(call.Method)
	return lists && before.Method == call.Method && before.Status == session.Succeeded && before.Severity <= session.Hint
}

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (p *page) render() string {
	p.Reset()
	p.overview()
	p.steps()
	p.exchange()
	p.stderr()
	p.notes()
	p.findings()
	p.diagram()
	p.reproduce()
	return p.String()
}

func (p *page) overview() {
	p.printf("## MCP session report\n\n")
	item := func(label string, parts ...string) {
		if value := strings.TrimSpace(strings.Join(parts, " ")); value != "" {
			p.printf("- **%s:** %s\n", label, code(value, 200))
		}
	}
	conn := p.conn
	item("Server", conn.Server.Info.Get("name").Text(), conn.Server.Info.Get("version").Text())
	item("Client", conn.Client.Info.Get("name").Text(), conn.Client.Info.Get("version").Text())
	if declared := client.DeclaredFor(conn, p.params); declared != nil {
		p.printf("- **Client's capabilities:** %s\n", code(string(declared.Compact()), 1000))
	}
	item("Revision", string(conn.Revision))
	item("Transport", conn.Start.Transport)
	item("Directory", conn.Start.Dir)
	item("Recorded", p.state.Entry(1).At.Time().UTC().Format(time.RFC3339))
	item("Reported with", "mcploupe", p.version, runtime.GOOS+"/"+runtime.GOARCH)
	cause, _ := conn.Failure()
	item("Ended", cause)
	if headline, found := p.said.Headline(); found && (cause != "" || p.saidInFocus && p.focus.Status.Failure()) {
		item("The server wrote", headline.Text)
	}
}

// around returns the bounds of at most so many of count things, with the one at an index near their end.
func around(count, index, most int) (from, to int) {
	to = min(count, max(index+1+most/4, most))
	return max(0, to-most), to
}

func (p *page) steps() {
	if p.focus == nil {
		return
	}
	p.printf("\n### Steps\n\n")
	from, to := around(len(p.calls), slices.Index(p.calls, p.focus), 3*p.room)
	for i, call := range p.calls[from:to] {
		p.printf("%d. %s", from+i+1, code(strings.TrimSpace(call.Method+" "+call.Name), 100))
		if request, _ := p.session.LoadRequest(call); len(request.Params.Get("arguments")) > len("{}") {
			p.printf(" with %s", code(string(request.Params.Get("arguments").Compact()), 160))
		}
		for _, question := range call.Questions()[:min(len(call.Questions()), 3)] {
			p.printf(", %s question %s", question.Kind, code(string(cmp.Or(question.Resolution, "unanswered")), 20))
		}
		p.printf(": %s", outcomeOf(call))
		if call.Problem() != "" {
			p.printf(", %s", code(call.Problem(), 160))
		}
		p.printf("\n")
	}
	if to-from < len(p.calls) {
		p.printf("\nThese are %d of %d calls.\n", to-from, len(p.calls))
	}
}

func outcomeOf(call *session.Call) string {
	outcome := call.Status.String()
	if call.Status.Failure() {
		outcome = "**" + outcome + "**"
	}
	if call.Ended != 0 {
		outcome += " after " + call.Took(time.Time{}).Round(100*time.Microsecond).String()
	}
	return outcome
}

func (p *page) exchange() {
	if p.focus == nil {
		return
	}
	title := "The last exchange"
	if p.focus.Status.Failure() || p.focus.Severity > session.Hint {
		title = "The failing exchange"
	}
	p.printf("\n### %s\n", title)
	show := func(label string, value protocol.JSON) {
		if value != nil {
			p.printf("\n%s:\n\n%s", label, fenced("json", string(shortened(value).Indent()), 640*p.room))
		}
	}
	request, _ := p.session.LoadRequest(p.focus)
	show("Request", request.Raw)
	questions := p.focus.Questions()
	for _, question := range questions[max(0, len(questions)-2):] {
		show("The server's "+question.Kind.String()+" question", question.Params)
		show("Answer", question.Answer)
	}
	outcome, _ := p.session.Load(p.focus)
	show("Result", outcome.Result)
	show("Error", outcome.Error)
	if outcome.Result == nil && outcome.Error == nil {
		p.printf("\nNo reply came: %s\n", code(cmp.Or(p.focus.Problem(), p.focus.Status.String()), 300))
	}
}

// shortened spares indenting a value of which only the start can be shown. What is cut stays on one line.
func shortened(value protocol.JSON) protocol.JSON { return value[:min(len(value), 4*MaxMarkdown)] }

func (p *page) notes() {
	noted := slices.Sorted(maps.Keys(p.state.Notes))
	if len(noted) == 0 {
		return
	}
	p.printf("\n### Notes\n\n")
	for _, seq := range noted[:min(len(noted), 2*p.room)] {
		p.printf("- On %s: %s\n", code(filter.Describe(p.state.Entry(seq), "").String(), 100), code(p.state.Notes[seq], 500))
	}
	p.more(len(noted)-2*p.room, "note")
}

func (p *page) more(left int, thing string) {
	if left > 0 {
		p.printf("- and %s\n", text.Count(left, "more "+thing))
	}
}

func (p *page) findings() {
	p.printf("\n### Findings\n\n")
	groups := slices.SortedStableFunc(slices.Values(p.state.Findings), func(a, b *session.FindingGroup) int { return cmp.Compare(b.Severity, a.Severity) })
	if len(groups) == 0 {
		p.printf("None.\n")
	}
	for _, group := range groups[:min(len(groups), p.room)] {
		first := group.Findings[0]
		p.printf("- **%s** [%s](%s), by the %s, %s: %s", group.Severity, group.Rule.ID, first.URL(), first.Side,
			text.Count(group.Count, "time"), code(cmp.Or(first.Detail, group.Rule.Summary), 300))
		if first.Path != "" {
			p.printf(" at %s", code(first.Path, 100))
		}
		p.printf("\n  Fix: %s\n", code(group.Rule.Fix, 300))
	}
	p.more(len(groups)-p.room, "rule")
}

// focusEnd returns the last frame of the call in focus, or else of the session.
func (p *page) focusEnd() protocol.Seq {
	if p.focus == nil || p.focus.Ended == 0 {
		return p.state.Last()
	}
	return p.state.SeqAt(p.focus.Ended.Time())
}

// nearFocus returns at most so many of the frames that pass a test, and how many do.
func (p *page) nearFocus(most int, wanted func(*session.Entry) bool) (frames []protocol.Seq, total int) {
	for seq := protocol.Seq(1); seq <= p.state.Last(); seq++ {
		if wanted(p.state.Entry(seq)) {
			frames = append(frames, seq)
		}
	}
	index, _ := slices.BinarySearch(frames, p.focusEnd())
	from, to := around(len(frames), index, most)
	return frames[from:to], len(frames)
}

func (p *page) stderr() {
	lines := p.said.Text(3 * p.room)
	if len(lines) == 0 {
		return
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, 300)
	}
	during := "the whole connection"
	if p.saidInFocus {
		during = "that call"
	}
	p.printf("\n### Stderr and logs\n\nFrom the time of %s:\n\n%s", during, fenced("text", strings.Join(lines, "\n"), 960*p.room))
	if doubt := p.said.Doubt(); doubt != "" {
		p.printf("\n%s\n", doubt)
	}
}

func (p *page) diagram() {
	frames, total := p.nearFocus(4*p.room, func(entry *session.Entry) bool {
		if entry.Kind == session.EventEntry {
			return entry.Failed
		}
		return entry.Kind != session.StderrEntry && (entry.Call == nil || entry.Call.Role != session.QuietPoll)
	})
	if total == 0 {
		return
	}
	p.printf("\n### Sequence\n\n```mermaid\nsequenceDiagram\n    participant C as Client\n    participant S as Server\n")
	for _, seq := range frames {
		entry := p.state.Entry(seq)
		line := filter.Describe(entry, "")
		arrow := "->>"
		switch {
		case entry.Failed || entry.Kind == session.StrayEntry:
			arrow = "--x"
		case entry.Kind == session.ResultEntry:
			arrow = "-->>"
		case entry.Kind == session.NotificationEntry:
			arrow = "-)"
		}
		ends := [...]string{protocol.Client: "C" + arrow + "S", protocol.Server: "S" + arrow + "C"}[entry.From]
		if entry.Kind == session.EventEntry {
			frame, _ := p.session.Log.Frame(seq)
			ends, line = "Note over C,S", filter.Line{Label: frame.Event().Summary()}
		}
		p.printf("    %s: %s\n", ends, mermaidText(strings.Join(strings.Fields(line.Label+" "+line.Name+" "+line.Outcome), " "), 60))
	}
	p.printf("```\n")
	if len(frames) < total {
		p.printf("\nThese are %d of %d messages.\n", len(frames), total)
	}
}
