package traffic

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
	"mcploupe/recordings/redact"
	"mcploupe/session"
	"mcploupe/views"
	"mcploupe/views/pager"
)

// events yields the events of the exchanges in view, passing over the messages among them.
func (d *detailContent) events(yield func(protocol.Frame, protocol.Event) bool) {
	for _, frame := range d.http {
		if frame.Channel == protocol.Meta && !yield(frame, frame.Event()) {
			return
		}
	}
}

func responseStyle(theme *views.Theme, response protocol.HTTPResponse) views.Style {
	if response.Status == 0 || response.Status >= http.StatusBadRequest {
		return theme.Failure
	}
	return theme.Success
}

// httpStatus returns the styled status of the last HTTP response, if there was one.
func (d *detail) httpStatus() (status string) {
	for _, event := range d.shown.events {
		if response, ok := event.(protocol.HTTPResponse); ok && response.Status != 0 {
			status = responseStyle(d.theme, response).Render("HTTP " + strconv.Itoa(response.Status))
		}
	}
	return status
}

func (d *detail) drawHTTP(width int) (lines []string) {
	theme := d.theme
	add := func(indent string, style views.Style, line string) {
		lines = append(lines, views.Lead(indent, views.Wrap(style, text.SafeText(line), width-len(indent)-1))...)
	}
	addMessage := func(header http.Header, body string) {
		for _, name := range slices.Sorted(maps.Keys(header)) {
			for _, value := range header[name] {
				line := theme.JSONName.Render(text.Safe(name)+":") + " " + text.Safe(value)
				lines = append(lines, views.Lead("   ", views.Wrap(views.Style{}, line, width-4))...)
			}
		}
		if body != "" {
			add("   ", theme.Muted, body)
		}
	}
	sent := d.shown.request.Time
	for frame, event := range d.shown.events {
		after := " after " + text.Duration(frame.Time.Sub(sent))
		switch event := event.(type) {
		case protocol.HTTPRequest:
			sent = frame.Time
			add(" ", theme.Client, theme.Out+" "+event.Summary())
			addMessage(event.Header, event.Body)
		case protocol.HTTPResponse:
			add(" ", responseStyle(theme, event), theme.In+" "+event.Summary()+after)
			addMessage(event.Header, event.Body)
		default:
			add(" ", theme.Muted, theme.Bullet+" "+event.Summary()+after)
		}
	}
	return lines
}

// copyCurl copies the row's own HTTP request, or else the first of its exchange.
func (d *detail) copyCurl() tea.Cmd {
	shown := d.shown
	if shown.seq != d.seq || shown.request.withheld {
		return views.Warn("The request is not loaded yet: press enter to read it, then copy it")
	}
	var request *protocol.HTTPRequest
	var conn uint32
	for frame, event := range shown.events {
		if found, ok := event.(protocol.HTTPRequest); ok && (request == nil || frame.Seq == shown.seq) {
			request, conn = &found, frame.Conn
		}
	}
	if request == nil {
		return views.Warn("This row was not sent over HTTP")
	}
	w := d.workspace
	var posted protocol.Seq
	if call := shown.call; call != nil && call.From == protocol.Client {
		posted = call.Request
	} else if call != nil {
		posted = call.Reply
	}
	return views.Try(func() (string, error) {
		var message []byte
		for _, frame := range shown.http {
			if frame.Channel == protocol.Wire {
				message = frame.Data
			}
		}
		if posted != 0 {
			logged, err := w.Session.Log.Frame(posted)
			if err != nil {
				return "", err
			}
			message = logged.Data
		}
		var start protocol.Start
		w.Session.Read(func(state *session.State) {
			if connection := state.Connection(conn); connection != nil {
				start = connection.Start
			}
		})
		frames := []protocol.Frame{protocol.EventFrame(protocol.Client, start), protocol.EventFrame(protocol.Client, *request), {Data: message}}
		redactor := redact.Knowing(w.Secrets)
		for _, frame := range frames {
			redactor.Learn(frame)
		}
		masked, _ := redactor.Mask(frames[1]).Event().(protocol.HTTPRequest)
		return transport.Curl(start, masked, redactor.Mask(frames[2]).Data), nil
	}, func(command string) tea.Cmd { return pager.Copy("the curl command", []byte(command)) })
}
