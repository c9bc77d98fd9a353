package importer

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
)

// messageCount counts the whole messages of a file that need not have any.
type messageCount int

func (c *messageCount) note(frame protocol.Frame) {
	if frame.Message().Type.IsRPC() {
		*c++
	}
}

// errNoMessages is the error of a file without messages. why is empty, or goes on from its first words.
func errNoMessages(why string) error {
	return errors.New("holds no MCP messages" + why + ". To record them, put `mcploupe tap` in front of the server: see `mcploupe tap --help`")
}

// unread returns the gap for a message of which a file has only a part, or nothing. A
// part is not given as a message, since the rules would blame its sender for the cut.
func unread(from protocol.Side, part []byte, format string, args ...any) protocol.Frame {
	const edge = 4 << 10
	gap := protocol.Gap{Frames: 1, Reason: fmt.Sprintf(format, args...), Text: strings.ToValidUTF8(string(part), "\uFFFD")}
	head := part[:min(len(part), edge)]
	if cut := truncationMark().FindIndex(head); cut != nil {
		head = head[:cut[0]]
	}
	gap.Replies = transport.RepliedID(head, part[max(0, len(part)-edge):])
	return protocol.EventFrame(from, gap)
}

// isCutShort reports whether text is the start of a JSON value, and no more.
func isCutShort(text []byte) bool {
	_, err := protocol.Check(text)
	syntax, broken := errors.AsType[*protocol.SyntaxError](err)
	return broken && syntax.Offset >= len(bytes.TrimSpace(text))
}

// eventFrames returns the frames of a server-sent event, as a live session logs them.
func eventFrames(event transport.SSEEvent) (frames []protocol.Frame) {
	if detail, some := event.Detail(); some {
		frames = append(frames, protocol.EventFrame(protocol.Server, detail))
	}
	if event.IsMessage() {
		frames = append(frames, event.Frame(protocol.Server, protocol.Wire))
	}
	return frames
}

// masked returns a frame without the credentials that are known, as a live session records it.
func masked(known *secrets.Set, frame protocol.Frame) protocol.Frame {
	frame.Data, _ = known.MaskFrame(frame)
	return frame
}
