package result

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// maxNesting is how deep tool results are followed inside each other.
const maxNesting = 4

// block holds the members of a content block or of a resource's contents.
type block struct {
	kind, text, data, blob, mimeType, uri, resource, annotations protocol.JSON
}

func readBlock(value protocol.JSON) (b block) {
	for name, member := range value.RawMembers() {
		switch string(name.TextBytes()) {
		case "type":
			b.kind = member
		case "text":
			b.text = member
		case "data":
			b.data = member
		case "blob":
			b.blob = member
		case "mimeType":
			b.mimeType = member
		case "uri":
			b.uri = member
		case "resource":
			b.resource = member
		case "annotations":
			b.annotations = member
		}
	}
	return b
}

// blocks adds a block or an array of them, and reports whether it left one out for repeating d.shown.
func (d *document) blocks(content protocol.JSON) (repeated bool) {
	list := content.List()
	d.parts, d.payloads = slices.Grow(d.parts, 2*len(list)), slices.Grow(d.payloads, 2*len(list))
	// A result may have very many text blocks, so they share their headings.
	headings := map[bool]pager.Part{false: headingPart(false, "text"), true: headingPart(true, "text")}
	for _, value := range list {
		switch b := readBlock(value); {
		case b.kind.Is("text") && b.text.IsString():
			file := &payload{name: "result", mimeType: b.mimeType.Text(), data: jsonview.Unquote(b.text)}
			if b.annotations == nil && d.repeats(file.data) {
				repeated = true
				continue
			}
			if b.annotations != nil {
				d.heading(file, "text", annotations(b.annotations)...)
			} else if len(list) > 1 {
				d.add(file, headings[d.spaced()])
			}
			d.text(file)
		case (b.kind.Is("image") || b.kind.Is("audio")) && b.data.IsString():
			file := &payload{name: b.kind.Text(), mimeType: b.mimeType.Text()}
			d.binary(file, b.data, file.name, annotations(b.annotations))
		case b.kind.Is("resource") && b.resource.IsObject():
			d.resource(b.resource, "embedded resource", annotations(b.annotations))
		case b.kind.Is("resource_link") && b.uri.IsString():
			d.link(value, b)
		case b.kind.Is("tool_use") && value.Get("input") != nil:
			d.heading(nil, "tool use", value.Get("name").Display(), value.Get("id").Display())
			d.value(value.Get("input"), "")
		case b.kind.Is("tool_result") && d.nesting < maxNesting:
			d.heading(nil, "tool result", value.Get("toolUseId").Display())
			outer := d.shown
			d.nesting++
			d.toolResult(value.Get("content"), value.Get("structuredContent"), value.Get("isError").Bool(), nil)
			d.nesting, d.shown = d.nesting-1, outer
		default:
			d.malformed(value, fault(b.kind))
		}
	}
	return repeated
}

// fault says why a block of a type could not be rendered.
func fault(kind protocol.JSON) string {
	needs := map[string]string{
		"text": `the string "text"`, "image": `the string "data"`, "audio": `the string "data"`,
		"resource": `the object "resource"`, "resource_link": `the string "uri"`, "tool_use": `"input"`,
	}[kind.Text()]
	switch {
	case !kind.IsString():
		return `This block has no "type"`
	case needs != "":
		return "This " + kind.Text() + " block lacks " + needs
	}
	return "Unknown block type " + string(kind)
}

func (d *document) malformed(value protocol.JSON, reason string) {
	if d.spaced() {
		d.add(nil, &pager.Text{})
	}
	d.add(nil, noticePart(doubtful, reason))
	d.value(value, "")
}

func annotations(value protocol.JSON) []string {
	var notes []string
	for name, note := range value.Members() {
		switch audience := note.Texts(); {
		case name == "audience" && len(audience) > 0:
			notes = append(notes, "for "+strings.Join(audience, " and "))
		case name == "lastModified":
			notes = append(notes, "modified "+note.Display())
		default:
			notes = append(notes, name+" "+note.Display())
		}
	}
	return notes
}

func (d *document) resource(contents protocol.JSON, kind string, notes []string) {
	b := readBlock(contents)
	file := &payload{name: b.uri.Text(), mimeType: b.mimeType.Text()}
	switch {
	case !protocol.IsBlob(b.text, b.blob):
		file.data = jsonview.Unquote(b.text)
		d.heading(file, kind, append([]string{file.name, file.mimeType, text.Size(file.size())}, notes...)...)
		d.text(file)
	case b.blob.IsString():
		d.binary(file, b.blob, kind, append([]string{file.name}, notes...))
	default:
		d.malformed(contents, `These contents lack the string "text" or "blob"`)
	}
}

func (d *document) link(value protocol.JSON, b block) {
	file := &payload{name: b.uri.Text(), link: true}
	var size string
	if n, ok := value.Get("size").Int(); ok {
		size = text.Size(n)
	}
	title := cmp.Or(value.Get("title").Text(), value.Get("name").Text())
	d.heading(file, "link", append([]string{title, b.mimeType.Text(), size}, annotations(b.annotations)...)...)
	d.add(file, &pager.Lines{Source: []byte(file.name), Render: func(theme *views.Theme, width int) []string {
		return views.Wrap(theme.Link, text.Preview(file.name, 4*width), width)
	}})
	if description := value.Get("description").Text(); description != "" {
		d.add(file, noticePart(neutral, description))
	}
}

// binary adds base64 data as its type and size, with a preview if it is an image.
func (d *document) binary(file *payload, encoded protocol.JSON, kind string, notes []string) {
	binary, err := protocol.ParseBinary(encoded)
	file.data, file.binary, file.broken = encoded.TextBytes(), &binary, err
	if err != nil {
		d.heading(file, kind, append([]string{file.mimeType}, notes...)...)
		d.add(file, noticePart(bad, "The data is not base64: "+err.Error()))
		return
	}
	notes = slices.Concat([]string{cmp.Or(file.mimeType, "no MIME type"), text.Size(file.size())}, notes)
	if kind != "image" && !strings.HasPrefix(mediaType(file.mimeType), "image/") {
		d.heading(file, kind, notes...)
		if !d.passive {
			d.add(file, noticePart(neutral, "Not shown. Press enter here to save it to a file."))
		}
		return
	}
	config, format, err := file.imageConfig()
	if err == nil {
		notes = slices.Insert(notes, 1, strconv.Itoa(config.Width)+"x"+strconv.Itoa(config.Height))
	}
	d.heading(file, kind, notes...)
	if err != nil {
		d.add(file, noticePart(doubtful, "No preview: "+err.Error()))
		return
	}
	if declared := mediaType(file.mimeType); declared != "" && declared != "image/"+format {
		d.add(file, noticePart(doubtful, "The data is image/"+format+", not "+declared))
	}
	d.preview(file, config)
}

// mediaType returns a MIME type without its parameters, in lower case.
func mediaType(mimeType string) string {
	name, _, _ := strings.Cut(mimeType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// text adds text as what it is: JSON, Markdown or plain.
func (d *document) text(file *payload) {
	declared := mediaType(file.mimeType)
	if len(bytes.TrimSpace(file.data)) == 0 {
		d.add(file, noticePart(neutral, "(blank text)"))
	} else if tree := jsonview.Held(file.data); tree != nil {
		file.mimeType = cmp.Or(file.mimeType, "application/json")
		d.add(file, tree)
	} else if strings.HasSuffix(declared, "markdown") || declared == "" && (strings.HasSuffix(file.name, ".md") || plainlyMarkdown(file.data)) {
		file.mimeType = cmp.Or(file.mimeType, "text/markdown")
		d.add(file, markdownParts(file.data)...)
	} else {
		file.mimeType = cmp.Or(file.mimeType, "text/plain")
		d.add(file, &pager.Text{Bytes: file.data})
	}
}
