package branches

import (
	"slices"

	"mcploupe/protocol"
	"mcploupe/protocol/schema"
	"mcploupe/session"
	"mcploupe/session/answers"
)

const (
	replyModel = "mcploupe-branches"
	replyText  = "This is an example reply."
	imageReply = "image"
	// onePixel is a PNG image.
	onePixel = `{"type":"image","mimeType":"image/png","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="}`
)

// reply returns the default answer to sampling: the user's own, or else text, or a tool's call where one is required.
func (s *Search) reply(q *session.Question, earlier protocol.JSON) (protocol.JSON, error) {
	if rule := s.options.Rules.Take(q); rule != nil && rule.Reply != nil {
		return rule.Answer(q, nil)
	}
	if earlier != nil && answers.ReplyOf(earlier).Check(q) == nil {
		return earlier, nil
	}
	tools := answers.Tools(q)
	if answers.ChoiceOf(q) != answers.ToolsRequired || len(tools) == 0 {
		return answers.Reply{Text: replyText, Model: replyModel}.Answer(q), nil
	}
	// One of the tools may be what ends the loop, so each has its turn.
	used := 0
	for _, message := range q.Params.Get("messages").Items() {
		used += min(len(answers.ReplyOf(message).Calls), 1)
	}
	return answers.Reply{Calls: []answers.ToolCall{callOf(tools[used%len(tools)])}, Model: replyModel}.Answer(q), nil
}

func callOf(tool answers.Tool) answers.ToolCall {
	input := schema.Example(tool.Schema)
	return answers.ToolCall{Name: tool.Name, Input: protocol.When(input.IsObject(), input)}
}

func (s *Search) replyLabel(answer protocol.JSON) string {
	if calls := answers.ReplyOf(answer).Calls; len(calls) > 0 {
		return "call " + s.oneLine(calls[0].Name)
	}
	return "text"
}

func (s *Search) samplingChoices(q *session.Question, usual protocol.JSON) (choices []Choice) {
	add := func(label string, reply answers.Reply, content protocol.JSON) {
		reply.Model = replyModel
		action := Accept
		if reply.Check(q) != nil {
			action = Invalid
		}
		if label != s.replyLabel(usual) {
			choices = append(choices, Choice{Action: action, Label: label, answer: func(q *session.Question, _ protocol.JSON) protocol.JSON {
				return reply.Answer(q).Merge(protocol.Object(protocol.M("content", content)))
			}})
		}
	}
	calling := func(label string, calls ...answers.ToolCall) { add(label, answers.Reply{Calls: calls}, nil) }
	add("text", answers.Reply{Text: replyText}, nil)
	add("empty text", answers.Reply{}, nil)
	add("cut off", answers.Reply{Text: replyText[:len(replyText)/2], StopReason: "maxTokens"}, nil)
	add(imageReply, answers.Reply{}, protocol.JSON(onePixel))
	tools := answers.Tools(q)
	if len(tools) == 0 {
		return choices
	}
	for _, tool := range tools {
		calling("call "+s.oneLine(tool.Name), callOf(tool))
	}
	calling("two calls", callOf(tools[0]), callOf(tools[1%len(tools)]))
	calling("unknown tool", answers.ToolCall{Name: "no_such_tool"})
	if at := slices.IndexFunc(tools, func(tool answers.Tool) bool { return brokenInput(tool) != nil }); at >= 0 {
		calling("invalid tool input", answers.ToolCall{Name: tools[at].Name, Input: brokenInput(tools[at])})
	}
	return choices
}

// brokenInput returns an input that a tool's schema refuses, or nil if it finds none.
func brokenInput(tool answers.Tool) protocol.JSON {
	valid := protocol.Object().Merge(callOf(tool).Input)
	inputs := []protocol.JSON{protocol.Object(), valid.With("no_such_argument", protocol.Bool(true))}
	if fields := schema.Root(tool.Schema).Properties(); len(fields) > 0 {
		inputs = slices.Insert(inputs, 0, valid.With(fields[0].Name, wrongType(fields[0])))
	}
	for _, input := range inputs {
		if len(answers.Problems(tool.Schema, input)) > 0 {
			return input
		}
	}
	return nil
}
