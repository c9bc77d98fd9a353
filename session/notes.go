package session

import (
	"time"

	"mcploupe/protocol"
)

// Annotate puts the user's note on the frame of that time, or with empty text takes
// it off. The note is a frame of its own, so an opened file is added to, never rewritten.
func (s *Session) Annotate(on time.Time, text string) error {
	frame := protocol.EventFrame(protocol.Client, protocol.Note{On: on.UTC(), Text: text})
	if s.Live() {
		s.Append(frame)
		return nil
	}
	return s.Log.Annotate(frame)
}
