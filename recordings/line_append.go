package recordings

import (
	"time"

	"mcploupe/protocol"
)

// AppendLine appends a frame as a line of the recording format. It masks nothing.
func AppendLine(out []byte, frame protocol.Frame) []byte {
	frame.Valid = frame.Channel != protocol.Stderr && (frame.Valid || protocol.Valid(frame.Data))
	head, body, _ := encodeLine(out, frame)
	return append(append(head, body...), lineEnd...)
}

// HeaderLine returns the first line of a recording that is written by other means than a Log.
func HeaderLine(version, label string, started time.Time) []byte {
	return header{version: version, label: label, time: started}.line()
}
