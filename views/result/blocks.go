package result

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"mcploupe/internal/text"
	"mcploupe/protocol"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/pager"
)

// maxNesting is how deep tool results are followed inside each other.
const maxNesting = 4

// blocks adds a block or an array of them, and reports whether it left one out for repeating d.structured.
func (d *document) blocks(content protocol.JSON, path string) (repeated bool) {
	list := content.List()
	d.parts, d.payloads = slices.Grow(d.parts, 2*len(list)), slices.Grow(d.payloads, 2*len(list))
	// A result may have very many text blocks, so they share their headings.
	headings := map[bool]pager.Part{false: headingPart(false, "text"), true: headingPart(true, "text")}
	for i, value := range list {
		at := itemPath(content, path, i)
		d.at = place{path: at}
		b := protocol.ParseBlock(value)
		if fault := b.Fault(); fault != "" {
			d.malformed(value, fault)
			continue
		}
		switch b.Type {
		case protocol.TextBlock:
			d.at.path += ".text"
			file := &payload{name: "result", mimeType: b.MIMEType.Text(), data: jsonview.Unquote(b.Text)}
			if b.Annotations == nil && d.repeats(file.data) {
				repeated = true
				continue
			}
			if b.Annotations != nil {
				d.heading(file, "text", annotations(b.Annotations)...)
			} else if len(list) > 1 {
				d.add(file, headings[d.spaced()])
			}
			d.text(file)
		case protocol.ImageBlock, protocol.AudioBlock:
			d.at.path += ".mimeType"
			file := &payload{name: string(b.Type), mimeType: b.MIMEType.Text()}
			d.binary(file, b.Data, file.name, annotations(b.Annotations))
		case protocol.ResourceBlock:
			d.resource(b.Resource, at+".resource", "embedded resource", annotations(b.Annotations))
		case protocol.LinkBlock:
			d.at.path += ".uri"
			d.link(b)
		case protocol.ToolUseBlock:
			d.at.path += ".input"
			d.heading(nil, "tool use", b.Name.Display(), b.ID.Display())
			d.value(b.Input, "")
		case protocol.ToolResultBlock:
			d.nestedResult(b)
		}
	}
	return repeated
}

func (d *document) nestedResult(b protocol.Block) {
	if d.nesting == maxNesting {
		d.malformed(b.Raw, "This tool result is nested too deeply to render")
		return
	}
	d.heading(nil, "tool result", b.ToolUseID.Display())
	outer := d.structured
	d.nesting++
	d.toolResult(b.Content, b.StructuredContent, b.IsError.Bool(), nil, d.at.path)
	d.nesting, d.structured = d.nesting-1, outer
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

func (d *document) resource(contents protocol.JSON, path, kind string, notes []string) {
	d.at = place{path: path}
	c := protocol.ParseResourceContents(contents)
	file := &payload{name: c.URI.Text(), mimeType: c.MIMEType.Text()}
	switch {
	case c.IsText():
		d.at.path += ".text"
		file.data = jsonview.Unquote(c.Text)
		d.heading(file, kind, append([]string{file.name, file.mimeType, text.Size(file.size())}, notes...)...)
		d.text(file)
	case c.Blob.IsString():
		d.at.path += ".mimeType"
		d.binary(file, c.Blob, kind, append([]string{file.name}, notes...))
	default:
		d.malformed(contents, `These contents lack the string "text" or "blob"`)
	}
}

func (d *document) link(b protocol.Block) {
	file := &payload{name: b.URI.Text(), link: true}
	var size string
	if n, ok := b.Size.Int(); ok {
		size = text.Size(n)
	}
	title := cmp.Or(b.Title.Text(), b.Name.Text())
	d.heading(file, "link", append([]string{title, b.MIMEType.Text(), size}, annotations(b.Annotations)...)...)
	uri := &pager.Lines{Source: []byte(file.name), Render: func(theme *views.Theme, width int) []string {
		return views.Wrap(theme.Link, text.Preview(file.name, 4*width), width)
	}}
	if open := d.options.OpenResource; open != nil {
		uri.Click = func() tea.Cmd { return open(file.name) }
	}
	d.add(file, uri)
	if description := b.Description.Text(); description != "" {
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
		d.addRows(file, tree, d.at.path+jsonview.FromJSON)
	} else if strings.HasSuffix(declared, "markdown") || declared == "" && (strings.HasSuffix(file.name, ".md") || plainlyMarkdown(file.data)) {
		file.mimeType = cmp.Or(file.mimeType, "text/markdown")
		d.add(file, markdownParts(file.data)...)
	} else {
		file.mimeType = cmp.Or(file.mimeType, "text/plain")
		d.addRows(file, &pager.Text{Bytes: file.data}, d.at.path)
	}
}
