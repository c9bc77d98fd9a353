package result

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/session/diff"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// document is an outcome as parts for a pager. It is built off the UI loop, so it takes a theme only when drawn.
type document struct {
	options Options
	parts   []pager.Part
	// payloads has, for each part, what it can save or open, or nil.
	payloads []*payload
	// places has, for each part, where its content is. at is that of the parts being added.
	places []place
	at     place
	later  []job
	// pictures are the parts that show images, which hold so many pixels and take at most pictureRows each.
	pictures            []*pager.Lines
	pixels, pictureRows int
	// nesting counts the tool results being read.
	nesting int
	// passive is true where no keys reach the blocks.
	passive bool
	// structured is the structuredContent. It has its own section, so a text block that repeats it is left out.
	structured protocol.JSON
	// tight is true when the next heading needs no blank line above it.
	tight bool
}

// job is slow work for off the UI loop. It returns what to do with the result on the loop.
type job func() (apply func())

// tone picks the colour and glyph of a notice.
type tone int

const (
	neutral tone = iota
	good
	doubtful
	bad
)

// notice wraps a sentence, which may be untrusted, after the glyph of its tone.
func notice(theme *views.Theme, t tone, content string, width int) []string {
	const longest = 2000
	style := [...]views.Style{theme.Muted, theme.Success, theme.Warning, theme.Failure}[t]
	glyph := [...]string{"", theme.Check + " ", theme.Alert + " ", theme.Cross + " "}[t]
	return views.Lead(style.Render(glyph), views.Wrap(style, text.Preview(content, longest), width-views.Width(glyph)))
}

func noticePart(t tone, text string) *pager.Lines {
	return &pager.Lines{Source: []byte(text), Render: func(theme *views.Theme, width int) []string { return notice(theme, t, text, width) }}
}

func (d *document) add(file *payload, parts ...pager.Part) {
	for _, part := range parts {
		d.parts, d.payloads = append(d.parts, part), append(d.payloads, file)
		d.places = append(d.places, d.at)
	}
	d.tight = false
}

// addRows adds a tree or a text, of which each row can be marked.
func (d *document) addRows(file *payload, part pager.Part, path string) {
	d.add(file, part)
	d.places[len(d.places)-1] = place{path, true}
}

// heading starts a section with its kind and some notes, all untrusted.
func (d *document) heading(file *payload, kind string, notes ...string) {
	d.add(file, headingPart(d.spaced(), kind, notes...))
}

func (d *document) spaced() bool { return len(d.parts) > 0 && !d.tight }

func headingPart(spaced bool, kind string, notes ...string) pager.Part {
	return &pager.Lines{Source: []byte(strings.Join(notes, " ")), Render: func(theme *views.Theme, width int) []string {
		lines := []string{theme.Accent.Render(text.Preview(kind, width))}
		for _, note := range notes {
			if note == "" {
				continue
			}
			note = text.Preview(note, width)
			if last := len(lines) - 1; views.Width(lines[last])+views.Width(note)+3 <= width {
				lines[last] = views.Join(theme, lines[last], theme.Muted.Render(note))
			} else {
				lines = append(lines, views.Wrap(theme.Muted, note, width)...)
			}
		}
		if spaced {
			return append([]string{""}, lines...)
		}
		return lines
	}}
}

// value adds a tree, or the bytes if they are not JSON.
func (d *document) value(value protocol.JSON, path string) {
	file := &payload{name: "result", mimeType: "application/json", data: value}
	if tree, err := jsonview.NewTree(value); err == nil {
		tree.Root = path
		d.addRows(file, tree, d.at.path)
	} else {
		d.add(file, &pager.Text{Bytes: value, Exact: true})
	}
}

func read(outcome Outcome, options Options) *document {
	d := &document{options: options}
	if value := outcome.value(); !utf8.Valid(value) {
		d.add(nil, noticePart(doubtful, "Not valid UTF-8, first at byte "+strconv.Itoa(firstInvalid(value))+`. Such bytes show as \xNN.`))
	}
	d.at = place{path: outcome.rootPath()}
	if outcome.Error.Exists() {
		d.failure(outcome.Error)
		return d
	}
	var content, structured, isError, contents, messages, description protocol.JSON
	wanted := map[string]*protocol.JSON{
		"content": &content, "structuredContent": &structured, "isError": &isError,
		"contents": &contents, "messages": &messages, "description": &description,
	}
	// One pass reads them all, as each pass may cross megabytes.
	for name, value := range outcome.Result.Members() {
		if target := wanted[name]; target != nil && *target == nil {
			*target = value
		}
	}
	switch method := outcome.Method; {
	case (method == "tools/call" || method == "tasks/result") && (content != nil || structured != nil || isError.Bool()):
		d.toolResult(content, structured, isError.Bool(), outcome.OutputSchema, ".")
	case method == "resources/read" && contents.Exists():
		for i, item := range contents.List() {
			d.resource(item, itemPath(contents, ".contents", i), "resource", nil)
		}
		d.sayIfEmpty("The resource has no contents.")
	case method == "prompts/get" && messages.Exists():
		d.prompt(description, messages)
	default:
		d.value(outcome.value(), "")
	}
	return d
}

// itemPath returns the path of one of list.List(), which takes a single value for a list of one.
func itemPath(list protocol.JSON, path string, index int) string {
	if !list.IsArray() {
		return path
	}
	return path + "[" + strconv.Itoa(index) + "]"
}

func firstInvalid(data []byte) int {
	at := 0
	for at < len(data) {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}

func (d *document) sayIfEmpty(text string) {
	if len(d.parts) == 0 {
		d.add(nil, noticePart(neutral, text))
	}
}

func (d *document) failure(failure protocol.JSON) {
	code, message := failure.Get("code"), failure.Get("message")
	title := strings.TrimSpace("Error " + string(code))
	if meaning := errorMeaning(string(code)); meaning != "" {
		title += ": " + meaning
	}
	d.at = place{path: ".error.code"}
	d.add(nil, noticePart(bad, title))
	if !message.IsString() {
		d.at = place{path: ".error"}
		d.value(failure, "")
		return
	}
	d.at = place{path: ".error.message"}
	d.text(&payload{name: "error", mimeType: "text/plain", data: jsonview.Unquote(message)})
	if data := failure.Get("data"); data != nil {
		d.at = place{path: ".error.data"}
		d.heading(nil, "data")
		d.value(data, ".data")
	}
}

func errorMeaning(code string) string {
	return map[string]string{
		"-32700": "the server could not parse the request", "-32600": "invalid request",
		"-32601": "the server has no such method", "-32602": "invalid parameters", "-32603": "internal error in the server",
	}[code]
}

func (d *document) toolResult(content, structured protocol.JSON, failed bool, outputSchema protocol.JSON, path string) {
	d.at = place{}
	switch {
	case failed:
		d.at = place{path: jsonview.Extend(path, ".isError")}
		d.add(nil, noticePart(bad, "The tool reported an error (isError)"))
	case outputSchema.Exists() && structured == nil:
		d.add(nil, noticePart(doubtful, "The tool declares an outputSchema, but sent no structuredContent"))
	case outputSchema.Exists():
		d.checkOutput(structured, outputSchema)
	}
	d.tight, d.structured = failed || d.nesting > 0, structured
	d.at = place{path: jsonview.Extend(path, ".content")}
	repeated := d.blocks(content, d.at.path)
	if structured != nil {
		d.at = place{path: jsonview.Extend(path, ".structuredContent")}
		var note string
		if repeated {
			note = "also sent as text"
		}
		d.heading(&payload{name: "result", mimeType: "application/json", data: structured}, "structuredContent", note)
		d.value(structured, ".structuredContent")
	}
	d.sayIfEmpty("The tool succeeded, and returned no content.")
}

// repeats reports whether a text is only the JSON that is shown anyway.
func (d *document) repeats(text []byte) bool {
	if d.structured == nil {
		return false
	}
	// The same text with other indents is by far the commonest, and the quickest to tell.
	return bytes.Equal(protocol.JSON(text).Compact(), d.structured) || protocol.Valid(text) && diff.Equal(text, d.structured)
}

func (d *document) prompt(description, messages protocol.JSON) {
	if text := description.Text(); text != "" {
		d.at = place{path: ".description"}
		d.add(nil, noticePart(neutral, text))
	}
	list := messages.List()
	for i, message := range list {
		path := itemPath(messages, ".messages", i)
		d.at = place{path: path}
		role, content := message.Get("role").Text(), message.Get("content")
		if role == "" || !content.Exists() {
			d.malformed(message, "A message needs a role and content")
			continue
		}
		spaced := len(d.parts) > 0
		d.at = place{path: path + ".role"}
		d.add(nil, &pager.Lines{Source: []byte(role), Whole: message, Render: func(theme *views.Theme, width int) []string {
			style := theme.Client
			if role != "user" {
				style = theme.Server
			}
			line := theme.Strong.Over(style).Render(theme.Dot + " " + text.Preview(role, width))
			if spaced {
				return []string{"", line}
			}
			return []string{line}
		}})
		d.tight = true
		d.blocks(content, path+".content")
	}
	if len(list) == 0 {
		d.add(nil, noticePart(neutral, "The prompt has no messages."))
	}
}
