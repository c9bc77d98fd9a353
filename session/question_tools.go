package session

import (
	"fmt"
	"slices"

	"mcploupe/protocol"
)

// toolResultFault says how a conversation breaks the rule that each tool use is
// followed at once by a user message of its results and nothing else.
func toolResultFault(messages protocol.JSON) string {
	var awaited []string
	for index, message := range messages.Items() {
		var uses []string
		results, others := map[string]bool{}, 0
		for block := range protocol.Blocks(message.Get("content")) {
			if block.Type == protocol.ToolResultBlock {
				results[block.ToolUseID.Display()] = true
				continue
			}
			others++
			if block.Type == protocol.ToolUseBlock {
				uses = append(uses, block.ID.Display())
			}
		}
		if len(results) > 0 && others > 0 {
			return fmt.Sprintf("its message %d mixes tool results with other content", index+1)
		}
		awaited = slices.DeleteFunc(awaited, func(id string) bool { return results[id] && message.Get("role").Is("user") })
		if len(awaited) > 0 {
			break
		}
		awaited = uses
	}
	if len(awaited) > 0 {
		return fmt.Sprintf("the result of the tool use %q is missing from the user message after it", awaited[0])
	}
	return ""
}
