package recordings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol"
)

// snoopLine converts one envelope of an mcpsnoop session.
func (c *conversion) snoopLine(record []byte) error {
	envelope, err := protocol.Check(record)
	if err != nil {
		return errors.New("it is not JSON")
	}
	frame := protocol.Frame{From: protocol.Server, Data: envelope.Get("raw")}
	if frame.Data == nil {
		frame.Data = envelope.Get("text").TextBytes()
	}
	switch direction := envelope.Get("direction").Text(); strings.ToLower(direction) {
	case "c2s":
		frame.From = protocol.Client
	case "s2c":
	case "stderr":
		frame.Channel = protocol.Stderr
	case "meta":
		about := protocol.JSON(frame.Data)
		frame = protocol.EventFrame(protocol.Client, protocol.Start{
			Transport: envelope.Get("transport").Text(),
			Command:   about.Get("command").Texts(),
			Dir:       about.Get("cwd").Text(),
			Tapped:    true,
		})
	default:
		return fmt.Errorf("its direction, %q, is not known", direction)
	}
	if frame.Time, err = parseTime(envelope.Get("ts")); err != nil {
		return errors.New(`"ts" is missing, or is not an RFC 3339 time`)
	}
	frame.Conn = c.snoopConn(envelope, frame)
	if event := snoopEvent(envelope); event != nil {
		frame.Channel, frame.Data = protocol.Meta, protocol.EventFrame(frame.From, event).Data
	}
	c.emit(frame)
	return nil
}

// snoopEvent returns the event that takes the place of an envelope without a whole message, or nil.
func snoopEvent(envelope protocol.JSON) protocol.Event {
	status, _ := envelope.Get("status").Int()
	switch {
	case envelope.Get("truncated").Bool():
		return protocol.Gap{Frames: 1, Reason: "mcpsnoop kept only the start of a large message"}
	case status == 0 || envelope.Get("raw") != nil:
		return nil
	}
	response := protocol.HTTPResponse{Status: int(status), Body: envelope.Get("text").Text()}
	if challenge := envelope.Get("auth_challenge").Text(); challenge != "" {
		response.Header = http.Header{"Www-Authenticate": {challenge}}
	}
	return response
}

// snoopSession is one run of mcpsnoop, which over HTTP may carry several clients.
type snoopSession struct {
	latest      uint32
	initialized bool
	bySocket    map[string]uint32
}

// snoopConn numbers a frame's connection. mcpsnoop names sockets, and one client
// uses several, so only a further handshake is taken for a further client.
func (c *conversion) snoopConn(envelope protocol.JSON, frame protocol.Frame) uint32 {
	id, socket := envelope.Get("session_id").Text(), envelope.Get("conn_id").Text()
	session := c.sessions[id]
	if session == nil {
		c.conns++
		session = &snoopSession{latest: c.conns, bySocket: map[string]uint32{}}
		c.sessions[id] = session
	}
	if socket != "" && frame.From == protocol.Client && protocol.JSON(frame.Data).Get("method").Is(protocol.Initialize) {
		if session.initialized {
			c.conns++
			session.latest = c.conns
		}
		session.initialized, session.bySocket[socket] = true, session.latest
	}
	session.bySocket[socket] = cmp.Or(session.bySocket[socket], session.latest)
	return session.bySocket[socket]
}

// inspectorEntry converts one entry of the Inspector's message log. An entry holds
// a request together with its response, so frames are sorted when all are known.
func (c *conversion) inspectorEntry(record []byte) error {
	entry, err := protocol.Check(record)
	if err != nil || !entry.Get("message").Exists() {
		return errors.New(`it has no "message"`)
	}
	frame := protocol.Frame{Conn: 1, Data: entry.Get("message").Clone()}
	if frame.Time, err = parseTime(entry.Get("timestamp")); err != nil {
		return errors.New(`"timestamp" is missing, or is not an RFC 3339 time`)
	}
	if frame.From, err = parseSide(entry.Get("origin")); err != nil {
		frame.From = c.sender(protocol.ParseValid(frame.Data))
	}
	c.timeline = append(c.timeline, frame)
	if response := entry.Get("response"); response.Exists() {
		milliseconds, _ := entry.Get("duration").Float()
		frame.Time = frame.Time.Add(max(0, time.Duration(milliseconds*float64(time.Millisecond))))
		frame.From, frame.Data = frame.From.Other(), response.Clone()
		c.timeline = append(c.timeline, frame)
	}
	return nil
}

// finish emits what has been held back.
func (c *conversion) finish() {
	damage := c.damage
	c.damage.lines = 0
	slices.SortStableFunc(c.timeline, func(a, b protocol.Frame) int { return a.Time.Compare(b.Time) })
	for _, frame := range c.timeline {
		c.emit(frame)
	}
	c.timeline, c.damage = nil, damage
	c.reportDamage(time.Time{})
	c.log.source.done.Store(c.log.source.fetched.Load())
}

// rpcLine converts a bare message. Any other line is taken for the server's stray output.
func (c *conversion) rpcLine(record []byte) error {
	c.emit(protocol.Frame{From: c.sender(protocol.Parse(record)), Conn: 1, Data: record})
	return nil
}

// sender works out who sent a message, from its method or from the request that it answers.
func (c *conversion) sender(message protocol.Message) protocol.Side {
	id, side := protocol.IDOf(message.ID), protocol.Server
	switch message.Type {
	case protocol.Batch:
		for _, item := range message.Raw.Items() {
			side = c.sender(protocol.ParseValid(item))
		}
	case protocol.Request:
		side = c.caller(message)
		c.askers[id] = append(c.askers[id], side)
	case protocol.Notification:
		side = c.caller(message)
	case protocol.Response:
		// Where both sides use one id, the later request is the one that the other waits on.
		if open := c.askers[id]; len(open) > 0 {
			side = open[len(open)-1].Other()
			if c.askers[id] = open[:len(open)-1]; len(open) == 1 {
				delete(c.askers, id)
			}
		}
	default:
	}
	return side
}

func (c *conversion) caller(message protocol.Message) protocol.Side {
	switch method := message.Method.Text(); method {
	case protocol.CreateMessage, protocol.Elicit, protocol.ListRoots:
		return protocol.Server
	case protocol.Initialized, protocol.RootsChanged:
		return protocol.Client
	case protocol.Cancelled:
		if open := c.askers[protocol.IDOf(message.Params.Get("requestId"))]; len(open) > 0 {
			return open[0]
		}
	default:
		if message.Type == protocol.Notification {
			return protocol.Server
		}
	}
	return protocol.Client
}

// isOtherInspectorExport knows the Inspector's logs of HTTP requests, log messages and stderr by their first entry.
func isOtherInspectorExport(start []byte) bool {
	list, isList := bytes.CutPrefix(bytes.TrimSpace(start), []byte("["))
	first := protocol.JSON(bytes.TrimSpace(list))
	return isList && (first.Get("receivedAt") != nil || first.Get("timestamp") != nil && (first.Get("url") != nil || first.Get("message").IsString()))
}
