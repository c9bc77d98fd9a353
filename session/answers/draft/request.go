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
func chatRequest(model string, params protocol.JSON) (protocol.JSON, error) {
	var messages []protocol.JSON
	if prompt := params.Get("systemPrompt"); prompt.Text() != "" {
		messages = append(messages, chatMessage("system", prompt))
	}
	for index, message := range params.Get("messages").Items() {
		converted, err := chatMessages(message)
		if err != nil {
			return nil, fmt.Errorf("message %d cannot be sent to the model: %w", index+1, err)
		}
		messages = append(messages, converted...)
	}
	q := &session.Question{Params: params}
	var tools []protocol.JSON
	for _, tool := range answers.Tools(q) {
		tools = append(tools, typed("function", protocol.Object(
			protocol.M("name", protocol.String(tool.Name)),
			protocol.M("description", protocol.OptionalString(tool.Description)),
			protocol.M("parameters", tool.Schema))))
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
func chatMessages(message protocol.JSON) ([]protocol.JSON, error) {
	var converted, calls, blocks []protocol.JSON
	for _, block := range message.Get("content").List() {
		switch block.Get("type").Text() {
		case "tool_use":
			calls = append(calls, typed("function", protocol.Object(
				protocol.M("name", block.Get("name")),
				protocol.M("arguments", protocol.String(cmp.Or(string(block.Get("input").Compact()), "{}"))),
			)).With("id", block.Get("id")))
		case "tool_result":
			text, media := toolResult(block)
			converted = append(converted, chatMessage("tool", protocol.String(text)).With("tool_call_id", block.Get("toolUseId")))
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

func isMedia(block protocol.JSON) bool {
	return block.Get("type").Is("image") || block.Get("type").Is("audio")
}

func toolResult(result protocol.JSON) (text string, media []protocol.JSON) {
	var texts []string
	for _, block := range result.Get("content").List() {
		if isMedia(block) {
			media = append(media, block)
		} else {
			texts = append(texts, plain(block))
		}
	}
	text = cmp.Or(strings.Join(texts, "\n"), string(result.Get("structuredContent").Compact()))
	if result.Get("isError").Bool() {
		text = "Error: " + text
	}
	return text, media
}

// plain is a block's text, or the JSON of one that has none, such as a resource.
func plain(block protocol.JSON) string {
	if block.Get("type").Is("text") {
		return block.Get("text").Text()
	}
	return block.Compact().Display()
}

// chatContent is a string where there is only text, which every server reads, and otherwise a list of parts.
func chatContent(role string, blocks []protocol.JSON) (protocol.JSON, error) {
	var texts []string
	var parts []protocol.JSON
	for _, block := range blocks {
		switch mimeType, data := block.Get("mimeType").Text(), block.Get("data"); {
		case !isMedia(block):
			texts, parts = append(texts, plain(block)), append(parts, typed("text", protocol.String(plain(block))))
		case role != "user":
			return nil, fmt.Errorf("the API takes %s only from the user", block.Get("type").Text())
		case block.Get("type").Is("image"):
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
