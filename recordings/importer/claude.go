package importer

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// claudeLine finds the head of a line of Claude Desktop's, which may follow stderr that had no line feed. A
// server's own log has its name before the level, and mcp.log, which is of all servers, after it or not at all.
var claudeLine = lazyRegexp(`(\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-]\d\d:?\d\d)) ` +
	`(?:\[(debug|info|warn|warning|error)\](?: \[([^\]]+)\])?|\[([^\]]+)\] \[(debug|info|warn|warning|error)\]) `)

// claudeSummary reads what newer releases log in place of a message, such as `method="ping" id=5 params` and `id=5 result(2 blocks)`.
var claudeSummary = lazyRegexp(`^(?:method="([^"]*)" ?)?(?:id=("[^"]*"|\S+))?`)

var noMetadata = lazyRegexp(`\pZ\{\pZmetadata:\pZundefined\pZ\}$`)

// lazyRegexp compiles at first use, so that a run which imports nothing does not pay for it.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func isClaudeLog(line []byte) bool {
	head := claudeLine().FindIndex(line)
	return head != nil && hasAnyPrefix(string(line[head[1]:]),
		"Message from client:", "Message from server:", "Initializing server...", "Server started and connected", "Server transport closed")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// claudeLog reads Claude Desktop's MCP logs. A line without a head is the server's stderr.
type claudeLog struct {
	hostLog
	runs map[string]*serverRun
	// remark is a line of the host's whose details go on over further lines.
	remark  *protocol.Notice
	details []byte
	// summarised means that some message was logged without its content.
	summarised bool
}

func newClaudeLog(start []byte) *claudeLog {
	c := &claudeLog{runs: map[string]*serverRun{}}
	if first := claudeLine().FindSubmatch(start); first != nil {
		c.now, _ = recordings.ParseTime(protocol.String(string(first[1])))
	}
	return c
}

func (*claudeLog) Name() string { return "Claude Desktop log" }

func (*claudeLog) Division() recordings.Division { return recordings.Division{Text: true} }

func (c *claudeLog) Flush(emit func(protocol.Frame)) {
	if c.remark != nil {
		c.remark.Text += string(c.details)
		c.emit(protocol.EventFrame(protocol.Client, *c.remark), emit)
		c.remark, c.details = nil, nil
	}
}

func (c *claudeLog) End() error {
	switch {
	case c.messages > 0:
		return nil
	case c.summarised:
		return errNoMessages(", since this release of Claude Desktop logs only their methods and ids")
	}
	return errNoMessages("")
}

func (c *claudeLog) Convert(line []byte, emit func(protocol.Frame)) error {
	const longestDetails, farthestHead = 64 << 10, 4 << 10
	line = plainLine(line)
	at := claudeLine().FindSubmatchIndex(line[:min(len(line), farthestHead)])
	if at == nil && c.remark != nil && len(c.details) < longestDetails && len(line) > 0 && strings.IndexByte(" }]", line[0]) >= 0 {
		c.details = append(append(c.details, '\n'), line...)
		if line[0] != ' ' && !opensDetails(string(line)) {
			c.Flush(emit)
		}
		return nil
	}
	c.Flush(emit)
	if at == nil {
		if len(bytes.TrimSpace(line)) > 0 {
			c.noteMissed(line, emit, "] Message from client:", "] Message from server:")
			c.stderr(line, emit)
		}
		return nil
	}
	if before := line[:at[0]]; len(bytes.Trim(before, " \t>")) > 0 {
		c.stderr(before, emit)
	}
	group := func(n int) string { return string(line[max(at[2*n], 0):max(at[2*n+1], 0)]) }
	if stamp, err := recordings.ParseTime(protocol.String(group(1))); err == nil {
		c.now = stamp
	}
	name := cmp.Or(group(3), group(4))
	c.current = cmp.Or(c.runs[name], c.current)
	text := bytes.TrimSpace(line[at[1]:])
	tail := max(0, len(text)-64)
	text = text[:len(text)-len(noMetadata().Find(text[tail:]))]
	if isClaudeLog(line[at[0]:min(len(line), at[1]+64)]) {
		c.convertKnown(name, text, emit)
	} else {
		c.convertRemark(cmp.Or(group(2), group(5)), string(text), emit)
	}
	return nil
}

// convertKnown takes a message, or a line on a server's start or end.
func (c *claudeLog) convertKnown(name string, text []byte, emit func(protocol.Frame)) {
	starts := bytes.HasPrefix(text, []byte("Initializing server"))
	if run := c.runs[name]; run == nil && len(c.runs) > 0 || run != nil && starts && (run.initialized || run.closed) || c.current == nil {
		c.begin(run)
	}
	defer func() { c.runs[name] = c.current }()
	for _, from := range [...]protocol.Side{protocol.Client, protocol.Server} {
		if data, is := bytes.CutPrefix(text, []byte("Message from "+from.String()+":")); is {
			c.convertMessage(from, bytes.TrimSpace(data), emit)
			return
		}
	}
	switch said := string(text); {
	case strings.HasPrefix(said, "Server transport closed unexpectedly") && !c.current.stopping:
		c.exit(protocol.Exit{Error: "the server ended unexpectedly"}, emit)
	case strings.HasPrefix(said, "Server transport closed") && (c.current.stopping || strings.Contains(said, "intentional shutdown")):
		c.exit(protocol.Exit{Asked: true}, emit)
	default:
		c.current.closed = c.current.closed || strings.HasPrefix(said, "Server transport closed")
		c.convertRemark("info", "["+name+"] "+said, emit)
	}
}

func (c *claudeLog) convertMessage(from protocol.Side, data []byte, emit func(protocol.Frame)) {
	if !hasAnyPrefix(string(data[:min(len(data), 8)]), "method=", "id=") {
		c.message(from, data, emit)
		return
	}
	c.summarised = true
	parts := claudeSummary().FindSubmatch(data)
	gap, id := protocol.Gap{Frames: 1, Reason: "only a summary is logged of the " + from.String() + "'s " + string(data)}, protocol.JSON(parts[2])
	if !protocol.Valid(id) {
		id = nil
	}
	if parts[1] == nil {
		gap.Replies = id
	}
	c.follow(from, string(parts[1]), protocol.IDOf(id), emit)
	c.emit(protocol.EventFrame(from, gap), emit)
}

func (c *claudeLog) convertRemark(level, text string, emit func(protocol.Frame)) {
	if c.current != nil && strings.HasPrefix(text, "Shutting down server") {
		c.current.stopping = true
	}
	// These are the errors of JSON.parse, and the list of issues of a message that fails the SDK's schema.
	if level == "error" && (strings.Contains(text, "JSON") || text == "[") {
		c.emit(protocol.EventFrame(protocol.Server, protocol.Gap{Frames: 1, Reason: "the server wrote something that Claude Desktop could not read, and did not log"}), emit)
	}
	c.remark = new(hostNotice("Claude Desktop", level, text))
	if !opensDetails(text) {
		c.Flush(emit)
	}
}

func opensDetails(line string) bool {
	return strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[")
}
