package demo

import (
	"fmt"
	"strings"

	"mcploupe/protocol"
)

// maxTurns bounds the tool loop of ask_assistant.
const maxTurns = 5

func samplingTools() []tool {
	return []tool{{
		name: "draft_reply", title: "Draft reply", annotations: readOnly,
		description: "Asks the client's model to draft a reply to a customer.",
		input: `{"type":"object","properties":{
			"message":{"type":"string","description":"What the customer wrote","default":"Where is my order?"}}}`,
		run: func(r *request, args protocol.JSON) (protocol.JSON, error) {
			return draft(r.ask, "Reply to this customer: "+args.Get("message").Text())
		},
	}, {
		name: "ask_assistant", title: "Ask the assistant", annotations: readOnly, since: protocol.Rev20251125,
		description: "Asks the client's model a question and offers it the tool `get_order`. " +
			"Answer with a tool use, and the server runs it and asks again.",
		input: `{"type":"object","properties":{"question":{"type":"string","default":"Has order 1040 been paid?"}}}`,
		run:   askAssistant,
	}, {
		name: "draft_newsletter", title: "Draft newsletter", annotations: readOnly, since: protocol.Rev20251125, until: protocol.Rev20251125,
		description: "Asks the client's model for a newsletter, as a task that **the client** hosts and the server polls.",
		run: func(r *request, _ protocol.JSON) (protocol.JSON, error) {
			return draft(r.askAsTask, "Write this month's newsletter about the brass loupe.")
		},
	}, {
		name: "import_folders", title: "Import folders", annotations: readOnly,
		description: "Asks the client for its roots: the folders from which orders may be imported.",
		run:         importFolders,
	}}
}

func message(role string, content protocol.JSON) protocol.JSON {
	return fill(`{"role":%s,"content":%s}`, quote(role), content)
}

func sample(key string, messages ...protocol.JSON) question {
	return question{key, protocol.CreateMessage, fill(`{"messages":%s,
		"systemPrompt":"You work at the order desk of Sample Supply Co. Be brief and kind.",
		"modelPreferences":{"hints":[{"name":"small"}],"costPriority":0.8,"speedPriority":0.6,"intelligencePriority":0.3},
		"temperature":0.4,"maxTokens":300}`, protocol.Array(messages...))}
}

// relay is a tool result that quotes a model's answer.
func relay(answer protocol.JSON) (protocol.JSON, error) {
	var said []string
	for _, block := range answer.Get("content").List() {
		if kind := block.Get("type").Text(); kind != "text" {
			said = append(said, "("+kind+")")
		} else {
			said = append(said, block.Get("text").Text())
		}
	}
	return say("%s wrote: %s", answer.Get("model").Text(), strings.Join(said, "\n"))
}

func draft(ask func(question) (protocol.JSON, error), prompt string) (protocol.JSON, error) {
	answer, err := ask(sample("draft", message("user", textBlock(prompt))))
	if err != nil {
		return nil, err
	}
	return relay(answer)
}

func askAssistant(r *request, args protocol.JSON) (protocol.JSON, error) {
	conversation := []protocol.JSON{message("user", textBlock(args.Get("question").Text()))}
	for turn := 1; turn <= maxTurns; turn++ {
		mode := "auto"
		if turn == maxTurns {
			mode = "none"
		}
		q := sample(fmt.Sprint("turn-", turn), conversation...)
		q.params = q.params.Merge(fill(`{"tools":[{"name":"get_order","description":"Returns one order.","inputSchema":%s}],
			"toolChoice":{"mode":%s}}`, protocol.JSON(orderIDInput), quote(mode)))
		answer, err := r.ask(q)
		if err != nil {
			return nil, err
		}
		var results []protocol.JSON
		for _, block := range answer.Get("content").List() {
			if block.Get("type").Is("tool_use") {
				results = append(results, r.useTool(block))
			}
		}
		if results == nil {
			return relay(answer)
		}
		conversation = append(conversation, message("assistant", answer.Get("content")), message("user", protocol.Array(results...)))
	}
	return nil, toolFailure("The model kept using tools after it was told to stop.")
}

// useTool runs a model's tool_use block and returns the tool_result.
func (r *request) useTool(use protocol.JSON) protocol.JSON {
	found, err := r.namedOrder(use.Get("input"))
	if !use.Get("name").Is("get_order") {
		err = toolFailure("The only tool is get_order.")
	}
	result := fill(`{"type":"tool_result","toolUseId":%s}`, quote(use.Get("id").Text()))
	if err != nil {
		return result.Merge(blocks(textBlock(err.Error()))).With("isError", protocol.Bool(true))
	}
	return result.Merge(structured(found.json()))
}

func importFolders(r *request, _ protocol.JSON) (protocol.JSON, error) {
	answer, err := r.ask(question{"roots", protocol.ListRoots, protocol.Object()})
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, root := range answer.Get("roots").Items() {
		lines = append(lines, "- "+root.Get("uri").Text())
	}
	if lines == nil {
		return say("The client shares no folders.")
	}
	return say("Orders may be imported from:\n\n%s", strings.Join(lines, "\n"))
}
