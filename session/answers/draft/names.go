package draft

import (
	"cmp"
	"strconv"
	"strings"

	"mcploupe/protocol"
)

// maxName is the longest name that the API takes for a function. It may hold only letters, digits, _ and -.
const maxName = 64

// toolNames maps the names of a request's tools to distinct ones that the API takes, and back.
type toolNames struct{ sent, original map[string]string }

// namesOf covers the tools that a request offers, and those that its messages have called.
func namesOf(params protocol.JSON) toolNames {
	var all []string
	for _, tool := range params.Get("tools").List() {
		all = append(all, tool.Get("name").Text())
	}
	for _, message := range params.Get("messages").Items() {
		for block := range protocol.Blocks(message.Get("content")) {
			if block.Type == protocol.ToolUseBlock {
				all = append(all, block.Name.Text())
			}
		}
	}
	names := toolNames{map[string]string{}, map[string]string{}}
	// A name that is allowed stays its own, wherever it comes in the list.
	for _, name := range all {
		if name == allowedName(name) {
			names.sent[name], names.original[name] = name, name
		}
	}
	number := 1
	for _, name := range all {
		if names.sent[name] != "" {
			continue
		}
		stem := allowedName(name)
		sent := stem
		for names.has(sent) {
			number++
			suffix := "_" + strconv.Itoa(number)
			sent = stem[:min(len(stem), maxName-len(suffix))] + suffix
		}
		names.sent[name], names.original[sent] = sent, name
	}
	return names
}

func (n toolNames) has(sent string) bool {
	_, taken := n.original[sent]
	return taken
}

// restore returns the server's name for one that the model used. One that it made up stays.
func (n toolNames) restore(sent string) string {
	if n.has(sent) {
		return n.original[sent]
	}
	return sent
}

func allowedName(name string) string {
	allowed := strings.Map(func(char rune) rune {
		if char >= 'a' && char <= 'z' || char >= 'A' && char <= 'Z' || char >= '0' && char <= '9' || char == '-' {
			return char
		}
		return '_'
	}, name)
	return cmp.Or(allowed[:min(len(allowed), maxName)], "_")
}
