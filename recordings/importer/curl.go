package importer

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
)

var (
	statusLine  = lazyRegexp(`^(?:< )?HTTP/[\d.]+ (\d{3})(?: |$)`)
	requestLine = lazyRegexp(`^> ([A-Z]+) (\S+) HTTP/[\d.]+$`)
	eventField  = lazyRegexp(`^(?:data|event|id|retry)?:`)
	// curlMeter is the progress meter, which stderr puts anywhere among the rest. Its last column has no space after it.
	curlMeter = lazyRegexp(`\r? *\d+ +\S+ +\d+ +\S+ +\d+ +\S+ +\S+ +\S+(?: +[-\d]+:[-\d]+:[-\d]+){3} [ \d.kMG]{5}|^ +% Total +% Received.*|^ +Dload +Upload.*`)
	// curlAside is a line of stderr that may come in the middle of a body's line, since stdout is buffered.
	curlAside = lazyRegexp(`(?:\d\d:\d\d:\d\d\.\d{6} )?(?:[{}] \[\d+ bytes data\]|\* (?:Connection #\d+ to host \S+ left intact|` +
		`(?i:closing|shutting down) connection[ #\d]*|TLSv[\d.]+ \((?:IN|OUT)\), TLS .*:|old SSL session ID is stale, removing))$`)
	traceTime = lazyRegexp(`^\d\d:\d\d:\d\d\.\d{6} `)
)

func isCurlOutput(line []byte) bool {
	line = withoutCurlNoise(line)
	data, isData := bytes.CutPrefix(line, []byte("data:"))
	return statusLine().Match(line) || requestLine().Match(line) || string(line) == "event: endpoint" || string(line) == "event: message" ||
		isData && protocol.JSON(data).Get("jsonrpc") != nil
}

func withoutCurlNoise(line []byte) []byte {
	line = bytes.TrimRight(line, "\r\n")
	if bytes.Contains(line, []byte(":--")) || bytes.Contains(line, []byte("0:0")) || bytes.HasPrefix(line, []byte("  ")) {
		line = curlMeter().ReplaceAll(line, nil)
	}
	return line[len(traceTime().Find(line[:min(len(line), 16)])):]
}

// curlOutput reads what curl prints of one or more responses: bodies, their heads with -i, and those of the requests
// too with -v. It never prints a request's body, so the client's messages are missing.
type curlOutput struct {
	messages messageCount
	known    *secrets.Set
	exchange uint32
	emit     func(protocol.Frame)

	// request or response is the head that is being read, if any. asked means that a request has had no response yet.
	request  *protocol.HTTPRequest
	response *protocol.HTTPResponse
	asked    bool

	events *transport.SSEParser
	// inData means that the current event has a line of data.
	inData bool
	// split is the start of a line that curl's own output has broken, and body a JSON body that has not ended.
	split, body []byte
}

func newCurlOutput() *curlOutput {
	c := &curlOutput{known: secrets.New(), exchange: 1}
	c.events = transport.NewSSEParser(c.takeEvent)
	return c
}

func (*curlOutput) Name() string { return "curl output" }

func (*curlOutput) Division() recordings.Division { return recordings.Division{Text: true} }

func (c *curlOutput) Flush(emit func(protocol.Frame)) {
	c.emit = emit
	if rest := c.split; rest != nil {
		c.split = nil
		c.takeLine(rest)
	}
	c.endPart()
}

func (c *curlOutput) End() error {
	if c.messages == 0 {
		return errNoMessages("")
	}
	return nil
}

func (c *curlOutput) add(frame protocol.Frame) {
	frame.Conn, frame.Exchange = 1, c.exchange
	c.messages.note(frame)
	c.emit(masked(c.known, frame))
}

func (c *curlOutput) Convert(record []byte, emit func(protocol.Frame)) error {
	c.emit = emit
	record = plainLine(record)
	line := withoutCurlNoise(record)
	if !bytes.HasSuffix(record, line[max(0, len(line)-16):]) || len(line) == 0 && len(record) > 0 {
		// The line feed is the meter's own.
		c.split = append(c.split, line...)
		return nil
	}
	tail := max(0, len(line)-512)
	if at := curlAside().FindIndex(line[tail:]); at != nil {
		c.split = append(c.split, line[:tail+at[0]]...)
		return nil
	}
	if c.split != nil {
		line, c.split = append(c.split, line...), nil
	}
	c.takeLine(line)
	return nil
}

func (c *curlOutput) takeLine(line []byte) {
	head := string(line[:min(len(line), 8<<10)])
	if parts := requestLine().FindStringSubmatch(head); parts != nil {
		c.beginExchange()
		c.request, c.asked = &protocol.HTTPRequest{Method: parts[1], URL: parts[2], Header: http.Header{}}, true
		return
	}
	if parts := statusLine().FindStringSubmatch(head); parts != nil {
		c.beginExchange()
		status, _ := strconv.Atoi(parts[1])
		c.response, c.asked = &protocol.HTTPResponse{Status: status, Header: http.Header{}}, status < http.StatusOK
		return
	}
	if strings.HasPrefix(head, "* ") || c.takeHeader(head) {
		return
	}
	c.endHead()
	switch trimmed := strings.TrimSpace(head); {
	case trimmed == ">" || trimmed == "<":
	case eventField().MatchString(head) || trimmed == "" && c.body == nil:
		c.takeField(line)
	case c.body != nil || trimmed[0] == '{' || trimmed[0] == '[':
		c.takeBody(line)
	default:
		c.endPart()
		if strings.Contains(head, `"jsonrpc"`) && !strings.Contains(head, "curl ") {
			c.add(brokenOutput(line))
			return
		}
		c.add(protocol.EventFrame(protocol.Client, protocol.Notice{Text: "curl: " + strings.TrimPrefix(head, "curl: ")}))
	}
}

func (c *curlOutput) beginExchange() {
	c.endPart()
	if !c.asked {
		c.exchange++
	}
}

// takeHeader reports whether a line belongs to the head that is being read.
func (c *curlOutput) takeHeader(line string) bool {
	var header http.Header
	switch {
	case c.request != nil:
		header, line = c.request.Header, strings.TrimPrefix(line, "> ")
	case c.response != nil:
		header, line = c.response.Header, strings.TrimPrefix(line, "< ")
	}
	name, value, named := strings.Cut(line, ":")
	if header == nil || !named || !protocol.IsHeaderName(name) || eventField().MatchString(line) {
		return false
	}
	header.Add(name, strings.TrimSpace(value))
	return true
}

func (c *curlOutput) endHead() {
	if request := c.request; request != nil {
		request.Header, request.URL = c.known.MaskHeader(request.Header), c.known.MaskURL(request.URL)
		c.add(protocol.EventFrame(protocol.Client, *request))
	}
	if response := c.response; response != nil {
		response.Header = c.known.MaskHeader(response.Header)
		c.add(protocol.EventFrame(protocol.Server, *response))
	}
	c.request, c.response = nil, nil
}

func (c *curlOutput) takeField(line []byte) {
	c.endBody()
	_, _ = c.events.Write(line)
	_, _ = c.events.Write([]byte("\n"))
	data, isData := bytes.CutPrefix(line, []byte("data:"))
	// Pasting and grep lose the blank lines between events.
	if isData && !c.inData && protocol.Parse(data).Type.IsRPC() {
		_, _ = c.events.Write([]byte("\n"))
		return
	}
	c.inData = len(line) > 0 && (c.inData || isData)
}

func (c *curlOutput) takeEvent(event transport.SSEEvent) {
	c.inData = false
	for _, frame := range eventFrames(event) {
		if frame.Channel == protocol.Wire && !protocol.Valid(frame.Data) {
			frame = brokenOutput(frame.Data)
		}
		c.add(frame)
	}
}

// takeBody gathers JSON. What follows its end on the same line is the next thing that curl printed.
func (c *curlOutput) takeBody(line []byte) {
	first := c.body == nil
	c.body = append(append(c.body, line...), '\n')
	if !first && !bytes.HasPrefix(line, []byte("}")) && !bytes.HasPrefix(line, []byte("]")) {
		return
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(c.body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := decoder.SkipValue(); err != nil {
		if !first || len(bytes.TrimSpace(line)) > 1 && !isCutShort(line) {
			c.endBody()
		}
		return
	}
	value, rest := c.body[:decoder.InputOffset()], bytes.TrimSpace(c.body[decoder.InputOffset():])
	c.body = nil
	if protocol.Parse(value).Type.IsRPC() {
		c.add(protocol.Frame{From: protocol.Server, Data: bytes.TrimSpace(value)})
	} else {
		c.add(protocol.EventFrame(protocol.Server, protocol.Notice{Text: "curl: " + string(c.known.MaskBody(nil, protocol.JSON(value).Compact()))}))
	}
	if len(rest) > 0 {
		c.takeLine(rest)
	}
}

func (c *curlOutput) endBody() {
	if c.body != nil {
		c.add(brokenOutput(bytes.TrimSpace(c.body)))
		c.body = nil
	}
}

// endPart emits whatever has begun and not ended.
func (c *curlOutput) endPart() {
	c.endHead()
	c.endBody()
	if event, some := c.events.Unfinished(); some {
		c.takeEvent(event)
	}
}

// brokenOutput cannot blame the server, since a terminal, a pipe or curl's own stderr may have done it.
func brokenOutput(data []byte) protocol.Frame {
	return unread(protocol.Server, data, "curl's output has a message that is not JSON, or not whole")
}
