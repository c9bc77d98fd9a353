package draft

import (
	"cmp"
	"fmt"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
	"mcploupe/session/answers"
)

// chatRequest turns the params of a sampling request into the body of a chat completion.
func chatRequest(model string, params protocol.JSON, names toolNames) (protocol.JSON, error) {
	var messages []protocol.JSON
	if prompt := params.Get("systemPrompt"); prompt.Text() != "" {
		messages = append(messages, chatMessage("system", prompt))
	}
	for index, message := range params.Get("messages").Items() {
		converted, err := chatMessages(message, names)
		if err != nil {
			return nil, fmt.Errorf("message %d cannot be sent to the model: %w", index+1, err)
		}
		messages = append(messages, converted...)
	}
	q := &session.Question{Params: params}
	var tools []protocol.JSON
	for _, tool := range answers.Tools(q) {
		tools = append(tools, typed("function", protocol.Object(
			protocol.M("name", protocol.String(names.sent[tool.Name])),
			protocol.M("description", protocol.OptionalString(tool.Description)),
			protocol.M("parameters", tool.Schema))))
	}
	if answers.ChoiceOf(q) == answers.ToolsNone {
		// Some local servers ignore tool_choice, and their models call whatever they are shown.
		tools = nil
	}
	given := func(name string) protocol.JSON { return protocol.When(params.Get(name).Exists(), params.Get(name)) }
	stops := params.Get("stopSequences").Texts()
	return protocol.Object(
		protocol.M("model", protocol.String(model)),
		protocol.M("messages", protocol.Array(messages...)),
		protocol.M("max_tokens", given("maxTokens")),
		protocol.M("temperature", given("temperature")),
		protocol.M("stop", protocol.When(len(stops) > 0, protocol.Strings(stops...))),
		protocol.M("tools", protocol.When(tools != nil, protocol.Array(tools...))),
		protocol.M("tool_choice", protocol.When(tools != nil, protocol.String(string(answers.ChoiceOf(q))))),
	), nil
}

func chatMessage(role string, content protocol.JSON) protocol.JSON {
	return protocol.Object(protocol.M("role", protocol.String(role)), protocol.M("content", content))
}

// typed builds the API's usual wrapper, whose type names its one other member.
func typed(kind string, value protocol.JSON) protocol.JSON {
	return protocol.Object(protocol.M("type", protocol.String(kind)), protocol.M(kind, value))
}

// chatMessages converts one message. Each tool result becomes a message of its
// own, and as those hold only text, their images and sounds follow in one from the user.
func chatMessages(message protocol.JSON, names toolNames) ([]protocol.JSON, error) {
	var converted, calls []protocol.JSON
	var blocks []protocol.Block
	for block := range protocol.Blocks(message.Get("content")) {
		switch block.Type {
		case protocol.ToolUseBlock:
			calls = append(calls, typed("function", protocol.Object(
				protocol.M("name", protocol.String(names.sent[block.Name.Text()])),
				protocol.M("arguments", protocol.String(cmp.Or(string(block.Input.Compact()), "{}"))),
			)).With("id", block.ID))
		case protocol.ToolResultBlock:
			text, media := toolResult(block)
			converted = append(converted, chatMessage("tool", protocol.String(text)).With("tool_call_id", block.ToolUseID))
			blocks = append(blocks, media...)
		default:
			blocks = append(blocks, block)
		}
	}
	if blocks == nil && calls == nil {
		return converted, nil
	}
	role := cmp.Or(message.Get("role").Text(), "user")
	content, err := chatContent(role, blocks)
	return append(converted, chatMessage(role, content).With("tool_calls", protocol.When(calls != nil, protocol.Array(calls...)))), err
}

func toolResult(result protocol.Block) (text string, media []protocol.Block) {
	var texts []string
	for block := range protocol.Blocks(result.Content) {
		if block.IsMedia() {
			media = append(media, block)
		} else {
			texts = append(texts, blockText(block))
		}
	}
	text = cmp.Or(strings.Join(texts, "\n"), string(result.StructuredContent.Compact()))
	if result.IsError.Bool() {
		text = "Error: " + text
	}
	return text, media
}

// blockText is a block's text, or the JSON of one that has none, such as a resource.
func blockText(block protocol.Block) string {
	if block.Type == protocol.TextBlock {
		return block.Text.Text()
	}
	return block.Raw.Compact().Display()
}

// chatContent is a string where there is only text, which every server reads, and otherwise a list of parts.
func chatContent(role string, blocks []protocol.Block) (protocol.JSON, error) {
	var texts []string
	var parts []protocol.JSON
	for _, block := range blocks {
		switch mimeType, data := block.MIMEType.Text(), block.Data; {
		case !block.IsMedia():
			texts, parts = append(texts, blockText(block)), append(parts, typed("text", protocol.String(blockText(block))))
		case role != "user":
			return nil, fmt.Errorf("the API takes %s only from the user", block.Type)
		case block.Type == protocol.ImageBlock:
			parts = append(parts, typed("image_url", protocol.Object(protocol.M("url", protocol.String("data:"+mimeType+";base64,"+data.Text())))))
		default:
			format := map[string]string{"audio/wav": "wav", "audio/x-wav": "wav", "audio/wave": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}[strings.ToLower(mimeType)]
			if format == "" {
				return nil, fmt.Errorf("the API takes audio as WAV or MP3, not %s", mimeType)
			}
			parts = append(parts, typed("input_audio", protocol.Object(protocol.M("data", data), protocol.M("format", protocol.String(format)))))
		}
	}
	switch {
	case parts == nil:
		return protocol.Null(), nil
	case len(texts) == len(parts):
		return protocol.String(strings.Join(texts, "\n")), nil
	}
	return protocol.Array(parts...), nil
}
