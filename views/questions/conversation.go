package questions

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"mcploupe/internal/text"

	tea "charm.land/bubbletea/v2"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
	"mcploupe/views"
	"mcploupe/views/jsonview"
	"mcploupe/views/result"
)

const (
	// mostBlocks is how much of the end of a conversation is shown. The raw view has all of it.
	mostBlocks = 200
	// mostListed is the same for tools and parameters.
	mostListed = 100
	roleColumn = len("assistant  ")
)

// conversation is the messages of a sampling request, ready to be drawn.
type conversation struct {
	theme   *views.Theme
	blocks  []block
	skipped int
	// decoded counts the images that have been decoded.
	decoded int
	// lastStart is the line on which the last message began when it was last drawn.
	lastStart int
}

// block is a piece of a message.
type block struct {
	protocol.Block
	// role is set on the first of a message.
	role string
	// tool is the name of the one whose result this is.
	tool string
	// inResult marks the content of the tool result before it.
	inResult bool
	// media draws what is neither text nor about a tool.
	media *result.Content
}

// newConversation reads a request. The command decodes its images.
func newConversation(theme *views.Theme, q *session.Question) (*conversation, tea.Cmd) {
	c, tools := &conversation{theme: theme}, map[string]string{}
	for _, message := range q.Params.Get("messages").Items() {
		role := cmp.Or(message.Get("role").Display(), "?")
		for piece := range protocol.Blocks(message.Get("content")) {
			if piece.Type == protocol.ToolUseBlock {
				tools[piece.ID.Display()] = piece.Name.Display()
			}
			c.blocks, role = append(c.blocks, block{Block: piece, role: role, tool: tools[piece.ToolUseID.Display()]}), ""
			if piece.Type == protocol.ToolResultBlock {
				for inner := range protocol.Blocks(piece.Content) {
					c.blocks = append(c.blocks, block{Block: inner, inResult: true})
				}
			}
		}
	}
	c.skipped = max(len(c.blocks)-mostBlocks, 0)
	c.blocks = c.blocks[c.skipped:]
	var decoding []tea.Cmd
	for i := range c.blocks {
		b := &c.blocks[i]
		if b.Type != protocol.TextBlock && b.Type != protocol.ToolUseBlock && b.Type != protocol.ToolResultBlock && !b.Raw.IsString() {
			content, decode := result.NewContent(b.Raw)
			b.media, decoding = content, append(decoding, c.countDecoded(decode))
		}
	}
	if prompt := q.Params.Get("systemPrompt"); prompt.Exists() {
		c.blocks = slices.Insert(c.blocks, 0, block{role: "system", Block: protocol.ParseBlock(protocol.String(prompt.Display()))})
	}
	return c, tea.Batch(decoding...)
}

// countDecoded runs a chain of jobs that decode images, and counts each as it ends.
func (c *conversation) countDecoded(decode tea.Cmd) tea.Cmd {
	if decode == nil {
		return nil
	}
	return views.Async(decode, func(msg tea.Msg) tea.Cmd {
		apply, chained := msg.(views.Apply)
		c.decoded++
		if !chained {
			return views.Send(msg)
		}
		return c.countDecoded(apply())
	})
}

func roleLabel(theme *views.Theme, role string) string {
	style, known := map[string]views.Style{"user": theme.Server, "assistant": theme.Client}[role]
	if !known {
		style = theme.Muted
	}
	return views.Fit(theme, style.Render(text.Preview(role, roleColumn)), roleColumn-1) + " "
}

func (c *conversation) lines(width int) []string {
	var lines []string
	if c.skipped > 0 {
		lines = prose(c.theme.Muted, "The raw view has "+text.Count(c.skipped, "earlier block")+".", width)
	}
	for _, b := range c.blocks {
		if b.role != "" {
			c.lastStart = len(lines)
		}
		label := roleLabel(c.theme, b.role)
		if b.inResult {
			label += "  "
		}
		lines = append(lines, hanging(label, c.blockLines(b, max(width-views.Width(label), 1)))...)
	}
	if len(lines) == 0 {
		return prose(c.theme.Muted, "The request has no messages.", width)
	}
	return lines
}

func (c *conversation) blockLines(b block, width int) []string {
	theme := c.theme
	switch {
	case b.media != nil:
		return b.media.Lines(theme, width, mostJSONLines)
	case b.Type == protocol.ToolUseBlock:
		return toolUseLines(theme, b.Name.Display(), b.ID.Display(), b.Input, width)
	case b.Type == protocol.ToolResultBlock:
		head := toolHead(theme, theme.In, cmp.Or(b.tool, "result"), b.ToolUseID.Display(), width)
		if b.IsError.Bool() {
			head += " " + theme.Failure.Render(theme.Cross+" error")
		}
		structured := b.StructuredContent
		if !structured.Exists() || bytes.Equal(protocol.JSON(answers.TextOf(b.Raw)).Compact(), structured.Compact()) {
			return []string{head}
		}
		return append([]string{head}, hanging("  ", wrappedJSON(theme, structured, width-2))...)
	}
	content := answers.TextOf(b.Raw)
	if value, err := protocol.Check([]byte(content)); b.inResult && err == nil && (value.IsObject() || value.IsArray()) {
		return wrappedJSON(theme, value, width)
	}
	return formatted(theme, content, width)
}

// wrappedJSON draws JSON as running text, which keeps a conversation short enough to read.
func wrappedJSON(theme *views.Theme, value protocol.JSON, width int) []string {
	const mostCells = 4000
	return views.WrapStyled(jsonview.Inline(theme, value, mostCells), width)
}

func toolHead(theme *views.Theme, arrow, name, id string, width int) string {
	return strings.TrimSpace(theme.Accent.Render(arrow+" "+text.Preview(name, width)) + " " + theme.Faint.Render(text.Preview(id, width)))
}

func toolUseLines(theme *views.Theme, name, id string, input protocol.JSON, width int) []string {
	head, lines := toolHead(theme, theme.Out, name, id, width), wrappedJSON(theme, input, width-2)
	if len(lines) == 1 && views.Width(head+lines[0]) < width {
		return []string{head + " " + lines[0]}
	}
	return append([]string{head}, hanging("  ", lines)...)
}

// signature is a tool's name and those of its fields.
func signature(theme *views.Theme, tool answers.Tool, width int) string {
	var fields []string
	for name := range tool.Schema.Get("properties").Members() {
		fields = append(fields, name)
	}
	return theme.Accent.Render(text.Preview(tool.Name, width)) + theme.Muted.Render("("+text.Preview(strings.Join(fields, ", "), width)+")")
}

// termsLines shows what a request says besides its conversation: its parameters, and the tools on offer.
func termsLines(theme *views.Theme, q *session.Question, width int) []string {
	var lines []string
	parameters := answers.Parameters(q)
	for _, p := range parameters[:min(len(parameters), mostListed)] {
		name := theme.Muted.Render(text.Preview(p.Name, width)) + " "
		item := name + text.Preview(p.Value, 4*width)
		if last := len(lines) - 1; last >= 0 && views.Width(views.Join(theme, lines[last], item)) <= width {
			lines[last] = views.Join(theme, lines[last], item)
		} else {
			lines = append(lines, views.WrapStyled(item, width)...)
		}
	}
	tools, choice := answers.Tools(q), answers.ChoiceOf(q)
	if len(tools) == 0 && choice == answers.ToolsAuto {
		return lines
	}
	rule := map[answers.ToolChoice]string{answers.ToolsRequired: ": you must call one", answers.ToolsNone: ": you must not call any"}[choice]
	lines = append(lines, views.Join(theme, theme.Muted.Render(text.Count(len(tools), "tool")+" on offer"),
		theme.Muted.Render("toolChoice ")+text.Preview(string(choice), width)+theme.Warning.Render(rule)))
	for _, tool := range tools[:min(len(tools), mostListed)] {
		name, description := "  "+signature(theme, tool, width), strings.TrimSpace(tool.Description)
		if room := width - views.Width(name) - 2; room >= width/2 {
			lines = append(lines, hanging(name+"  ", formatted(theme, description, room))...)
		} else {
			lines = append(append(lines, name), hanging("    ", formatted(theme, description, width-4))...)
		}
	}
	return lines
}
