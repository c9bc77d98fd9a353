package session

import (
	"bytes"
	"time"

	"mcploupe/protocol"
)

const (
	// A runtime writes a trace at once, so a pause of traceQuiet on stderr ends one.
	traceQuiet = Instant(time.Second)
	// maxMessageLines is how far an error's message may run before the first frame of its stack.
	maxMessageLines = 100
	// scannedBytes is how much of a line is searched for the name of an error.
	scannedBytes = 200
)

// traceSyntax is how the lines of a trace go on.
type traceSyntax uint8

const (
	noTrace traceSyntax = iota
	// indentedFrames follow their error: Node, Java and .NET, and a Rust backtrace.
	indentedFrames
	goroutines
	// pythonFrames come before their error, and rustMessage awaits the line after "panicked at".
	pythonFrames
	rustMessage
	// afterError takes only blank lines.
	afterError
)

// stderrLine is a line's frame, and its number among the lines of stderr.
type stderrLine struct {
	seq    protocol.Seq
	number uint32
}

// traceScanner finds the stack traces in stderr, a line at a time. It allocates nothing for a line.
type traceScanner struct {
	conn  uint32
	heard Instant
	// recent are the current line and the two before it.
	recent [3]stderrLine
	// said is the latest line that is not blank, header the latest that names an error,
	// and preamble the first of the lines of source that Node prints above an uncaught error.
	said, header, preamble stderrLine

	// open is the latest trace, and first its first line. It takes more lines unless syntax is noTrace.
	open   *Trace
	first  stderrLine
	syntax traceSyntax
	// indent is that of Python's "Traceback" line, and chained is true if another is announced.
	indent  int
	chained bool
}

// scanStderr takes the next line of stderr.
func (u *Update) scanStderr() {
	s := &u.State.scanner
	if u.scanProbeLog() {
		*s = traceScanner{}
		return
	}
	if u.Frame.Conn != s.conn || u.Entry.At-s.heard > traceQuiet || s.open != nil && s.open.Lines >= maxTraceLines {
		*s = traceScanner{conn: u.Frame.Conn}
	}
	s.heard = u.Entry.At
	s.recent = [3]stderrLine{{u.Frame.Seq, s.recent[0].number + 1}, s.recent[0], s.recent[1]}
	line := bytes.TrimRight(u.Frame.Data, " \r")
	body := bytes.TrimLeft(line, " \t")
	indent := len(line) - len(body)
	if s.continues(body, indent) {
		s.extend()
	} else {
		s.syntax = noTrace
		s.tryToBegin(&u.State.traces, body, indent)
	}
	if len(body) > 0 {
		s.said = s.recent[0]
	}
}

// continues reports whether a line is the next of the open trace, and moves the trace's lead to it if it names the error.
func (s *traceScanner) continues(body []byte, indent int) bool {
	if s.syntax == noTrace || len(body) == 0 {
		return s.syntax != noTrace
	}
	current := s.recent[0]
	switch s.syntax {
	case indentedFrames:
		if startsWith(body, "Caused by:") {
			s.header = current
			return true
		}
		return indent > 0 || string(body) == "}" || startsWith(body, "--- End of ", "Node.js v") || isRustTrailer(body)
	case goroutines:
		return indent > 0 || isGoroutine(body) || isGoCall(body) || startsWith(body, "created by ", "...", "exit status ")
	case rustMessage:
		s.open.Lead, s.header, s.syntax = current.seq, current, indentedFrames
		return true
	case pythonFrames:
		// An exception group draws its members behind a bar, and Rich draws frames in a box.
		member, inGroup := bytes.CutPrefix(body, []byte("| "))
		switch {
		case inGroup && len(member) > 0 && member[0] != ' ' && namesError(member):
			s.open.Lead, s.chained = current.seq, false
		case inGroup, indent > s.indent, startsWith(body, "+-", "|", "│", "╰"):
		case s.open.Lead > s.first.seq && !s.chained:
			return false // A group has ended, and has named its error already.
		default:
			s.open.Lead, s.syntax, s.chained = current.seq, afterError, false
		}
		return true
	default:
		return false
	}
}

// tryToBegin looks at a line that is outside any trace.
func (s *traceScanner) tryToBegin(traces *Table[Trace], body []byte, indent int) {
	current, head := s.recent[0], body[:min(len(body), scannedBytes)]
	switch {
	case len(body) == 0:
	case indent > 0 && isFrame(body), startsWith(body, "stack backtrace:", "Stack backtrace:"), isRustTrailer(body):
		s.beginAtHeader(traces, indentedFrames)
	case isGoroutine(body):
		s.beginAtHeader(traces, goroutines)
	case bytes.Contains(head, []byte("Traceback (most recent call last)")), indent > 0 && startsWith(body, `File "`) && bytes.Contains(body, []byte(`", line `)):
		if s.indent = indent; body[0] == 'F' {
			s.indent = indent - 1 // A syntax error has a frame but no heading.
		}
		if s.chained {
			s.syntax = pythonFrames
			s.extend()
		} else {
			s.begin(traces, current, current, pythonFrames)
		}
	case s.open != nil && s.near(s.first.number+s.open.Lines) && startsWith(body, "During handling of the", "The above exception was"):
		s.syntax, s.chained = afterError, true
		s.extend()
	case startsWith(body, "thread '") && bytes.Contains(body, []byte(" panicked at ")):
		if bytes.HasSuffix(body, []byte(":")) {
			s.begin(traces, current, current, rustMessage)
		} else {
			s.begin(traces, current, current, indentedFrames)
		}
	case body[0] == '^' && len(bytes.Trim(body, "^")) == 0:
		s.preamble = s.recent[2]
	case namesError(head) && !startsWith(body, "---> "):
		s.header = current
	}
}

// near reports whether the current line could still belong with the line of that number.
func (s *traceScanner) near(number uint32) bool { return s.recent[0].number <= number+maxMessageLines }

// beginAtHeader begins a trace whose stack has just started, at the error above it.
func (s *traceScanner) beginAtHeader(traces *Table[Trace], syntax traceSyntax) {
	// The preamble is the file's name, a line of source, a caret and a blank line.
	const preambleLines = 4
	lead := s.header
	if lead.seq == 0 || !s.near(lead.number) {
		lead = s.said
	}
	if lead.seq == 0 {
		lead = s.recent[0]
	}
	first := lead
	if s.preamble.seq != 0 && s.preamble.number < lead.number && lead.number <= s.preamble.number+preambleLines &&
		(s.open == nil || s.preamble.seq > s.open.Last) {
		first = s.preamble
	}
	if s.open != nil && lead.seq <= s.open.Last {
		s.syntax = syntax
		s.extend()
	} else {
		s.begin(traces, first, lead, syntax)
	}
	s.header = stderrLine{}
}

func (s *traceScanner) begin(traces *Table[Trace], first, lead stderrLine, syntax traceSyntax) {
	s.open, s.first, s.syntax = traces.add(Trace{First: first.seq, Lead: lead.seq}), first, syntax
	s.header, s.chained = stderrLine{}, false
	s.extend()
}

// extend makes the current line the open trace's last.
func (s *traceScanner) extend() {
	s.open.Last, s.open.Lines = s.recent[0].seq, s.recent[0].number-s.first.number+1
}

func startsWith(line []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// isFrame tells "at load (main.js:1:1)" from a sentence such as "at least one is needed" by how it ends.
func isFrame(body []byte) bool {
	last := body[len(body)-1]
	return startsWith(body, "at ") && (last >= '0' && last <= '9' || bytes.IndexByte([]byte(")]>{,"), last) >= 0)
}

func isGoroutine(body []byte) bool {
	return startsWith(body, "goroutine ") && bytes.HasSuffix(body, []byte("]:")) || string(body) == "runtime stack:"
}

// isGoCall recognises a line such as "main.(*order).ID(0x0, 0x1)".
func isGoCall(body []byte) bool {
	name, _, called := bytes.Cut(body, []byte("("))
	return called && bytes.HasSuffix(body, []byte(")")) && !bytes.ContainsRune(name, ' ')
}

func isRustTrailer(body []byte) bool {
	return startsWith(body, "note: ") && bytes.Contains(body, []byte("RUST_BACKTRACE"))
}

// namesError reports whether a line has the form in which a runtime prints an error, such as "TypeError: boom".
func namesError(line []byte) bool {
	line = line[:min(len(line), scannedBytes)]
	for _, word := range [...]string{"Error", "Exception"} {
		for _, rest, found := bytes.Cut(line, []byte(word)); found; _, rest, found = bytes.Cut(rest, []byte(word)) {
			if len(rest) == 0 || startsWith(rest, ":", " [", " (", "Group:") {
				return true
			}
		}
	}
	return startsWith(line, "panic: ", "fatal error: ", "error: ") || bytes.Contains(line, []byte("panic serving"))
}
