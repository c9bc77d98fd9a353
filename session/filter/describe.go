package filter

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session"
)

// Line is a frame described for people. Its text is untrusted.
type Line struct {
	// Label is the method, or what the frame is if it has none: stderr, a log level, an event's type.
	Label string
	// Name is the tool, prompt, resource or task that its call names, and ID the call's id after a #.
	Name, ID string
	// Outcome is how a reply turned out, and Took how long after its request it came.
	Outcome string
	Took    time.Duration
	// Text is the frame's Gist.
	Text string
}

// String joins the parts with spaces.
func (l Line) String() string {
	var took string
	if l.Took > 0 {
		took = l.Took.Round(10 * time.Microsecond).String()
	}
	var parts []string
	for _, part := range []string{l.Label, l.Name, l.ID, l.Outcome, took, l.Text} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

// Describe describes a frame by its entry and its Gist, which may be left empty. The state must be locked.
func Describe(entry *session.Entry, gist string) Line {
	line := Line{Label: entry.Method(), Text: gist}
	call := entry.Call
	if call != nil {
		line.ID = "#" + strings.Trim(string(call.ID), `"`)
	}
	switch entry.Kind {
	case session.RequestEntry:
		line.Name = call.Name
	case session.ResultEntry, session.ErrorEntry:
		line.Label, line.Outcome = cmp.Or(line.Label, "unmatched reply"), "result"
		if entry.Kind == session.ErrorEntry {
			line.Outcome = "error"
		} else if entry.Failed {
			line.Outcome = session.ToolFailed.String()
		}
		if call != nil {
			line.Name, line.Took = call.Name, time.Duration(entry.At-call.Started)
		}
	case session.NotificationEntry:
		if entry.Level != 0 {
			line.Label = "log " + entry.Level.String()
		}
	case session.BatchEntry:
		line.Label, line.ID = "batch", ""
	case session.StrayEntry:
		line.Label = "stray"
	case session.StderrEntry:
		line.Label, line.ID = "stderr", ""
	}
	return line
}

// IsHTTP reports whether a frame is part of an HTTP exchange, other than a message.
func IsHTTP(entry *session.Entry) bool {
	kind := entry.Method()
	return entry.Kind == session.EventEntry && (kind == protocol.HTTPRequest{}.EventType() ||
		kind == protocol.HTTPResponse{}.EventType() || kind == protocol.StreamEvent{}.EventType())
}

// maxGist is the most bytes of a frame's text that Gist keeps.
const maxGist = 1024

// Gist returns what matters most in a frame's bytes: a line's text, a call's
// arguments, a result's first text. It is untrusted, and ends in "..." if it was cut.
func Gist(frame protocol.Frame) string {
	switch frame.Channel {
	case protocol.Stderr:
		return shorten(frame.Data)
	case protocol.Meta:
		return shorten(frame.Event().Summary())
	}
	switch message := frame.Message(); message.Type {
	case protocol.Request, protocol.Notification:
		return shorten(paramsGist(message.Method.Text(), message.Params))
	case protocol.Response:
		if failure := message.Failure(); failure != nil {
			return shorten(failure.Error())
		}
		if message.Result.Get("taskId").IsString() {
			return shorten(taskGist(message.Result))
		}
		for _, block := range message.Result.Get("content").Items() {
			if text := protocol.ParseBlock(block).Text; text.IsString() {
				return shorten(text.TextBytes())
			}
		}
		return shorten(members(message.Result, "resultType"))
	}
	return shorten(frame.Data)
}

// LoadGists reads the Gist of some frames, or gives the size of one that is large. It takes the state's lock.
func LoadGists(s *session.Session, seqs []protocol.Seq) map[protocol.Seq]string {
	const largestRead = 256 << 10
	gists := make(map[protocol.Seq]string, len(seqs))
	s.Read(func(state *session.State) {
		for _, seq := range seqs {
			if size := state.Entry(seq).Size; size > largestRead {
				gists[seq] = "(" + text.Size(int64(size)) + ")"
			}
		}
	})
	for _, seq := range seqs {
		if gists[seq] != "" {
			continue
		}
		if frame, err := s.Log.Frame(seq); err != nil {
			gists[seq] = "(" + err.Error() + ")"
		} else {
			gists[seq] = Gist(frame)
		}
	}
	return gists
}

func paramsGist(method string, params protocol.JSON) string {
	switch method {
	case protocol.LogMessage:
		if logger := params.Get("logger").Text(); logger != "" {
			return logger + ": " + params.Get("data").Display()
		}
		return params.Get("data").Display()
	case protocol.Progress:
		done := params.Get("progress").Display()
		if total := params.Get("total"); total.Exists() {
			done += "/" + total.Display()
		}
		return strings.TrimSpace(done + " " + params.Get("message").Text())
	case protocol.Cancelled:
		return params.Get("reason").Text()
	case protocol.ResourceUpdated:
		return params.Get("uri").Text()
	case protocol.Elicit:
		return params.Get("message").Text()
	case protocol.TaskStatusChanged, protocol.TaskChanged:
		return taskGist(params)
	case protocol.CallTool, protocol.GetPrompt:
		return members(params.Get("arguments"), "")
	}
	return members(params, "")
}

func taskGist(task protocol.JSON) string {
	return strings.TrimSuffix(task.Get("status").Text()+": "+task.Get("statusMessage").Text(), ": ")
}

// members returns the start of an object without its _meta and one other member, or nothing if no more is left.
func members(object protocol.JSON, omitted string) string {
	if !object.IsObject() {
		return shorten(object)
	}
	var out strings.Builder
	for name, value := range object.RawMembers() {
		if name.Is("_meta") || name.Is(omitted) {
			continue
		}
		fmt.Fprintf(&out, ",%s:%s", shorten(name), shorten(value))
		if out.Len() > maxGist {
			break
		}
	}
	if out.Len() == 0 {
		return ""
	}
	return "{" + out.String()[1:] + "}"
}

func shorten[T ~string | ~[]byte](content T) string { return text.Clip(content, maxGist) }
