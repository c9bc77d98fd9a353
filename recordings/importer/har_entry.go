package importer

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings"
)

// harEntry is an HTTP exchange that may be one of MCP.
type harEntry struct {
	// started is when the request was made, headed when the response began, and ended when it was over.
	started, headed, ended time.Time
	request                protocol.HTTPRequest
	response               protocol.HTTPResponse
	address                *url.URL
	// message is the request's body, as far as the file has it.
	message protocol.Message
	posted  []byte
	// body is the response's. saved is false if the file lacks that.
	body  []byte
	saved bool
	// events are those of a stream, with their times if the browser kept any.
	events []timedEvent
	// assumed is the endpoint that an HTTP+SSE stream must have named, where the file lacks that event.
	assumed *url.URL

	// order is its place among the entries of MCP, and retried means that a later one sends its message again.
	order   protocol.Seq
	retried bool
}

type timedEvent struct {
	transport.SSEEvent
	at time.Time
	// lost means that the event's data is missing or cut short.
	lost bool
}

// readHAREntry returns nil for a request that cannot be one of MCP.
func readHAREntry(record protocol.JSON) (*harEntry, error) {
	request, response := record.Get("request"), record.Get("response")
	address, err := url.Parse(request.Get("url").Text())
	if !request.IsObject() {
		return nil, errors.New(`it has no "request"`)
	} else if err != nil {
		return nil, nil //nolint:nilerr // A browser takes URLs that no MCP client does.
	}
	address.User = nil
	e := &harEntry{address: address}
	e.request = protocol.HTTPRequest{Method: strings.ToUpper(request.Get("method").Text()), URL: address.String(), Header: harHeader(request)}
	status, _ := response.Get("status").Int()
	e.response = protocol.HTTPResponse{Status: int(max(status, 0)), Header: harHeader(response)}
	if e.response.Status == 0 {
		e.response.Error = cmp.Or(response.Get("_error").Text(), response.Get("_failureText").Text(), "no response was saved")
	}
	if media := response.Get("content", "mimeType").Text(); e.response.Header["Content-Type"] == nil && strings.Contains(media, "/") {
		e.response.Header.Set("Content-Type", media)
	}
	e.posted, _ = harText(request.Get("postData"))
	e.message = protocol.Parse(e.posted)
	if !e.mayBeMCP() {
		return nil, nil
	}
	if err := e.readTimes(record); err != nil {
		return nil, err
	}
	e.readBody(response.Get("content"))
	if e.streams() {
		e.readEvents(record.Get("_eventSourceMessages"))
	}
	return e, nil
}

// harHeader leaves out the pseudo-headers of HTTP/2.
func harHeader(message protocol.JSON) http.Header {
	header := http.Header{}
	for _, pair := range message.Get("headers").Items() {
		if name := pair.Get("name").Text(); protocol.IsHeaderName(name) {
			// Firefox joins the values of one name with line feeds.
			for value := range strings.SplitSeq(pair.Get("value").Display(), "\n") {
				header.Add(name, value)
			}
		}
	}
	return header
}

func harText(content protocol.JSON) (data []byte, saved bool) {
	text := content.Get("text")
	if !strings.EqualFold(content.Get("encoding").Text(), "base64") {
		return bytes.Clone(text.TextBytes()), text.IsString()
	}
	data, err := base64.StdEncoding.DecodeString(text.Text())
	return data, text.IsString() && err == nil
}

func (e *harEntry) mayBeMCP() bool {
	switch e.request.Method {
	case http.MethodPost:
		return e.message.Type.IsRPC() || e.isMCP() || bytes.Contains(e.posted, []byte(`"jsonrpc"`)) || len(e.posted) == 0
	case http.MethodGet:
		return e.streams() || strings.Contains(e.request.Header.Get("Accept"), protocol.MediaEvents)
	}
	return e.request.Method == http.MethodDelete
}

// isMCP tells MCP from other uses of JSON-RPC, by its headers or its methods.
func (e *harEntry) isMCP() bool {
	method := e.message.Method.Text()
	return e.request.Header.Get(protocol.HeaderSession)+e.request.Header.Get(protocol.HeaderRevision) != "" ||
		protocol.Repeatable(method) && method != protocol.Ping || method == protocol.CallTool || method == protocol.Initialized
}

func (e *harEntry) streams() bool {
	return e.response.Status == http.StatusOK && protocol.MediaType(e.response.Header) == protocol.MediaEvents
}

// placeOf is a URL without its query, which may hold a session or a key.
func placeOf(address *url.URL) string { return transport.OriginOf(address) + address.Path }

func (e *harEntry) readTimes(record protocol.JSON) (err error) {
	if e.started, err = recordings.ParseTime(record.Get("startedDateTime")); err != nil {
		return errors.New(`"startedDateTime" is missing, or is not an RFC 3339 time`)
	}
	span := func(value protocol.JSON) time.Duration {
		const longest = 1e10
		milliseconds, _ := value.Float()
		return time.Duration(min(max(milliseconds, 0), longest) * float64(time.Millisecond))
	}
	total := span(record.Get("time"))
	e.ended = e.started.Add(total)
	e.headed = e.started.Add(max(total-span(record.Get("timings", "receive")), 0))
	return nil
}

func (e *harEntry) readBody(content protocol.JSON) {
	e.body, e.saved = harText(content)
	// The format has bodies decoded, but not every tool that writes it does that.
	if encodings := transport.Encodings(e.response.Header); encodings != nil && content.Get("encoding") != nil {
		if decoded, err := io.ReadAll(io.LimitReader(transport.Decode(encodings, bytes.NewReader(e.body)), protocol.MaxMessageSize)); err == nil {
			e.body = decoded
		}
	}
	if e.streams() && content.Get("encoding") == nil && !strings.Contains(strings.ToLower(e.response.Header.Get("Content-Type")), "charset") {
		e.body = undoWindows1252(e.body)
	}
	if size, _ := content.Get("size").Int(); len(e.body) == 0 && size > 0 {
		e.saved = false
	}
}

// undoWindows1252 returns the bytes that Chromium took for that code page, as it does with a stream that names no
// charset. Text that does not turn back into UTF-8 was read rightly, and stays.
func undoWindows1252(text []byte) []byte {
	original := make([]byte, 0, len(text))
	for _, char := range string(text) {
		single, known := charmap.Windows1252.EncodeRune(char)
		if char <= unicode.MaxLatin1 { // Browsers give the page's five unassigned bytes their own numbers.
			single, known = byte(char), true
		}
		if !known {
			return text
		}
		original = append(original, single)
	}
	if !utf8.Valid(original) {
		return text
	}
	return original
}

// readEvents prefers Chrome's list of a stream's events, which has their times. Its sanitised export leaves out their data.
func (e *harEntry) readEvents(listed protocol.JSON) {
	whole := true
	for _, item := range listed.Items() {
		seconds, _ := item.Get("time").Float()
		event := timedEvent{at: time.UnixMicro(int64(seconds * 1e6)), lost: !item.Get("data").IsString()}
		event.Data = bytes.Clone(item.Get("data").TextBytes())
		if name := item.Get("eventName").Text(); name != "message" {
			event.Name = name
		}
		e.events, whole = append(e.events, event), whole && !event.lost
	}
	if e.events != nil && (whole || len(e.body) == 0) {
		e.saved = true
		return
	}
	e.events = nil
	parser := transport.NewSSEParser(func(event transport.SSEEvent) { e.events = append(e.events, timedEvent{SSEEvent: event}) })
	_, _ = parser.Write(e.body)
	if last, some := parser.Unfinished(); some {
		e.events = append(e.events, timedEvent{SSEEvent: last, lost: last.IsMessage() && !protocol.Valid(last.Data)})
	}
}

// endpoint returns the URL that an HTTP+SSE stream names, or nil.
func (e *harEntry) endpoint() *url.URL {
	if len(e.events) == 0 || e.events[0].Name != "endpoint" || e.events[0].lost {
		return e.assumed
	}
	address, _ := e.address.Parse(string(bytes.TrimSpace(e.events[0].Data)))
	return address
}
