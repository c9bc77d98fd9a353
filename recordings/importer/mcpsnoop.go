package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"mcploupe/protocol"
	"mcploupe/recordings"
)

// snoop reads an mcpsnoop session, which has an envelope a line.
type snoop struct {
	sessions map[string]*snoopSession
	conns    uint32
}

func (*snoop) Name() string { return "mcpsnoop session" }

func (*snoop) Flush(func(protocol.Frame)) {}

func (s *snoop) Convert(record []byte, emit func(protocol.Frame)) error {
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
	if frame.Time, err = recordings.ParseTime(envelope.Get("ts")); err != nil {
		return errors.New(`"ts" is missing, or is not an RFC 3339 time`)
	}
	frame.Conn = s.connection(envelope, frame)
	if event := snoopEvent(envelope); event != nil {
		frame.Channel, frame.Data = protocol.Meta, protocol.EventFrame(frame.From, event).Data
	}
	emit(frame)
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

// connection numbers a frame's connection. mcpsnoop names sockets, and one client
// uses several, so only a further handshake is taken for a further client.
func (s *snoop) connection(envelope protocol.JSON, frame protocol.Frame) uint32 {
	id, socket := envelope.Get("session_id").Text(), envelope.Get("conn_id").Text()
	session := s.sessions[id]
	if session == nil {
		s.conns++
		session = &snoopSession{latest: s.conns, bySocket: map[string]uint32{}}
		s.sessions[id] = session
	}
	if socket != "" && frame.From == protocol.Client && protocol.JSON(frame.Data).Get("method").Is(protocol.Initialize) {
		if session.initialized {
			s.conns++
			session.latest = s.conns
		}
		session.initialized, session.bySocket[socket] = true, session.latest
	}
	session.bySocket[socket] = cmp.Or(session.bySocket[socket], session.latest)
	return session.bySocket[socket]
}
