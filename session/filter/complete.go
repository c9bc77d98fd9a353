package filter

import (
	"maps"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// Complete runs for each key, so it reads only the latest frames, and returns a bounded list of short values.
const completedFrames, mostCompletions, longestCompletion = 5000, 200, 512

// Complete returns the ways to finish an expression's last term: with a field's name, or with
// a value that the field takes or the session has seen. Each starts with the expression. The state must be locked.
func Complete(state *session.State, expression string) []string {
	if strings.Count(expression, `"`)%2 == 1 {
		return nil
	}
	term := strings.TrimLeft(expression[strings.LastIndexAny(expression, " (")+1:], "-!")
	typed, words := candidates(state, term)
	var completions []string
	for _, word := range words {
		if len(word) < len(typed) || !strings.EqualFold(word[:len(typed)], typed) {
			continue
		}
		if len(word) == len(typed) {
			return nil // The term is whole as it stands.
		}
		if len(word) > longestCompletion || len(completions) == mostCompletions {
			continue
		}
		if !strings.ContainsAny(word, " \t\n,|()\"'") {
			completions = append(completions, expression+word[len(typed):])
		} else if typed == "" && strings.HasSuffix(expression, ":") {
			completions = append(completions, expression+`"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word)+`"`)
		}
	}
	return completions
}

// candidates returns the part of a term that is being typed, and the words that may stand there.
func candidates(state *session.State, term string) (typed string, words []string) {
	end := strings.IndexAny(term, ":<>=")
	for _, f := range fields() {
		switch {
		case term == "":
		case end < 0 && f.compare != nil && f.choices == nil:
			typed, words = term, append(words, f.name+">")
		case end < 0:
			typed, words = term, append(words, f.name+":")
		case strings.EqualFold(term[:end], f.name):
			values := strings.TrimLeft(term[end:], ":<>=")
			return values[strings.LastIndexAny(values, ",|")+1:], slices.Concat(f.choices, seenValues(state, f.name))
		}
	}
	return typed, words
}

// seenValues returns the values that a session has for a field, sorted.
func seenValues(state *session.State, field string) []string {
	seen := map[string]bool{}
	addNames := func(kind protocol.ListKind, method string) {
		if list := state.Catalog[kind]; list != nil {
			for _, item := range list.Items[:list.Len()] {
				seen[item.Key] = true
			}
		}
		for i := max(state.Calls.Len()-completedFrames, 0); i < state.Calls.Len(); i++ {
			if call := state.Calls.At(i); call.Method == method {
				seen[call.Name] = true
			}
		}
	}
	switch field {
	case "tool":
		addNames(protocol.Tools, protocol.CallTool)
	case "prompt":
		addNames(protocol.Prompts, protocol.GetPrompt)
	case "uri":
		addNames(protocol.Resources, protocol.ReadResource)
	case "method":
		// A breakpoint is set before its message has been seen.
		seen[protocol.CallTool], seen[protocol.GetPrompt], seen[protocol.ReadResource] = true, true, true
		for seq := state.Last(); seq > 0 && state.Last()-seq < completedFrames; seq-- {
			if entry := state.Entry(seq); entry.Kind != session.EventEntry {
				seen[entry.Method()] = true
			}
		}
	case "task":
		for _, task := range state.Tasks[max(len(state.Tasks)-completedFrames, 0):] {
			seen[task.ID] = true
		}
	case "rule":
		for _, group := range state.Findings {
			seen[group.Rule.ID] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}
