package protocol

import "iter"

// BlockType is the "type" of a content block.
type BlockType string

// The types that some revision defines.
const (
	TextBlock       BlockType = "text"
	ImageBlock      BlockType = "image"
	AudioBlock      BlockType = "audio"
	ResourceBlock   BlockType = "resource"
	LinkBlock       BlockType = "resource_link"
	ToolUseBlock    BlockType = "tool_use"
	ToolResultBlock BlockType = "tool_result"
)

// Block is a piece of a tool's result, a prompt or a sampling message. Its members are as they were sent, or nil,
// so that reading a block copies and unquotes nothing. Fault says whether it has what its type needs.
type Block struct {
	Raw JSON
	// Type may be one that no revision defines, and is empty if the block has none.
	Type                  BlockType
	Annotations, MIMEType JSON
	// Text is that of a TextBlock, Data that of an ImageBlock or AudioBlock, and Resource the contents of a ResourceBlock.
	Text, Data, Resource JSON
	// These describe a LinkBlock.
	URI, Title, Description, Size JSON
	// Name is that of a LinkBlock, or the tool of a ToolUseBlock.
	Name JSON
	// ID and Input are those of a ToolUseBlock.
	ID, Input JSON
	// These are the outcome in a ToolResultBlock.
	ToolUseID, Content, StructuredContent, IsError JSON
}

// ParseBlock reads any value as a block, in one pass. Of duplicate members the first wins, as with Get.
func ParseBlock(value JSON) Block {
	b := Block{Raw: value}
	var kind, other JSON
	for name, member := range value.RawMembers() {
		field := &other
		switch string(name.TextBytes()) {
		case "type":
			field = &kind
		case "annotations":
			field = &b.Annotations
		case "mimeType":
			field = &b.MIMEType
		case "text":
			field = &b.Text
		case "data":
			field = &b.Data
		case "resource":
			field = &b.Resource
		case "uri":
			field = &b.URI
		case "title":
			field = &b.Title
		case "description":
			field = &b.Description
		case "size":
			field = &b.Size
		case "name":
			field = &b.Name
		case "id":
			field = &b.ID
		case "input":
			field = &b.Input
		case "toolUseId":
			field = &b.ToolUseID
		case "content":
			field = &b.Content
		case "structuredContent":
			field = &b.StructuredContent
		case "isError":
			field = &b.IsError
		}
		if *field == nil {
			*field = member
		}
	}
	b.Type = BlockType(kind.Text())
	return b
}

// Blocks yields the blocks of a "content" member, which is an array of them or a single one.
func Blocks(content JSON) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		if content.Exists() && !content.IsArray() {
			yield(ParseBlock(content))
			return
		}
		for _, value := range content.Items() {
			if !yield(ParseBlock(value)) {
				return
			}
		}
	}
}

// IsMedia reports whether the block is an image or audio.
func (b Block) IsMedia() bool { return b.Type == ImageBlock || b.Type == AudioBlock }

// Fault says in a sentence why the block cannot be read as its type, or is empty if it can. It may quote the peer.
func (b Block) Fault() string {
	needs := func(has bool, member string) string {
		if has {
			return ""
		}
		return "This " + string(b.Type) + " block lacks " + member
	}
	switch b.Type {
	case "":
		return `This block has no "type"`
	case TextBlock:
		return needs(b.Text.IsString(), `the string "text"`)
	case ImageBlock, AudioBlock:
		return needs(b.Data.IsString(), `the string "data"`)
	case ResourceBlock:
		return needs(b.Resource.IsObject(), `the object "resource"`)
	case LinkBlock:
		return needs(b.URI.IsString(), `the string "uri"`)
	case ToolUseBlock:
		return needs(b.Input != nil, `"input"`)
	case ToolResultBlock:
		return ""
	}
	return "Unknown block type " + string(String(string(b.Type)))
}

// ResourceContents is an item of a resources/read result, or what a ResourceBlock embeds.
type ResourceContents struct{ URI, MIMEType, Text, Blob JSON }

// ParseResourceContents reads any value as a resource's contents, in one pass.
func ParseResourceContents(value JSON) ResourceContents {
	var c ResourceContents
	fields := map[string]*JSON{"uri": &c.URI, "mimeType": &c.MIMEType, "text": &c.Text, "blob": &c.Blob}
	for name, member := range value.RawMembers() {
		if field := fields[string(name.TextBytes())]; field != nil && *field == nil {
			*field = member
		}
	}
	return c
}

// IsText reports whether the contents are Text and not Blob. Some servers send the unused member as "".
func (c ResourceContents) IsText() bool {
	return c.Text.IsString() && (!c.Text.Is("") || !c.Blob.IsString() || c.Blob.Is(""))
}
