package session

import (
	"slices"
	"time"

	"mcploupe/protocol"
)

// MaxMarks is how many values of one call can be marked.
const MaxMarks = 200

// Annotate puts the user's note on the frame of that time, or with empty text takes
// it off. The note is a frame of its own, so an opened file is added to, never rewritten.
func (s *Session) Annotate(on time.Time, text string) error {
	return s.annotate(protocol.Note{On: on.UTC(), Text: text})
}

// SetMark puts a mark on the call whose request has that time, or takes it off. It is kept as a note is.
func (s *Session) SetMark(on time.Time, mark protocol.Mark, marked bool) error {
	return s.annotate(protocol.Expect{On: on.UTC(), Mark: mark, Off: !marked})
}

func (s *State) noteMark(event protocol.Expect) {
	on := s.SeqAt(event.On)
	marks := slices.DeleteFunc(slices.Clone(s.Marks[on]), func(mark protocol.Mark) bool { return mark == event.Mark })
	if !event.Off && len(marks) < MaxMarks {
		marks = append(marks, event.Mark)
	}
	if len(marks) == 0 {
		delete(s.Marks, on)
	} else if on != 0 {
		s.Marks[on] = marks
	}
}

func (s *Session) annotate(event protocol.Event) error {
	frame := protocol.EventFrame(protocol.Client, event)
	if s.Live() {
		s.Append(frame)
		return nil
	}
	return s.Log.Annotate(frame)
}
