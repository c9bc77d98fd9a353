package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"mcploupe/protocol/secrets"
)

// longestValue is the length past which a string is a document, and no one credential.
const longestValue = 64 << 10

// holder is what is known of an open object or array.
type holder struct {
	start int
	// label is a secret's name that one of its members has as a value, and waiting the values that came before it.
	label   string
	waiting []secrets.Item
	// previous is its latest string, and chosen the name of the user's that its current member lies under.
	previous []byte
	chosen   string
}

// learnJSON notes the secrets in valid JSON, which lies within so many strings.
func (r *Redactor) learnJSON(data []byte, top secrets.Region, nesting int) {
	var open []holder
	for item := range secrets.Items(data, top, r.judge) {
		for len(open) <= item.Depth {
			open = append(open, holder{start: -1})
		}
		open = open[:item.Depth+1]
		own, outer := &open[item.Depth], &open[max(item.Depth-1, 0)]
		if own.start != item.Holder {
			*own = holder{start: item.Holder}
		}
		text := item.Value.TextBytes()
		if item.IsNumber() {
			text = item.Value
		}
		switch {
		case item.IsName:
			if own.chosen = ""; item.Region != secrets.Schema && r.isChosen(text) {
				own.chosen = string(text)
			}
		case item.IsOpaque() && own.chosen == "":
		case item.Region == secrets.Schema:
			r.learnMatches(text)
		default:
			r.learnItem(item, text, open)
			r.learnLabelled(item, text, own, outer)
			r.learnText(text, nesting+1)
		}
		own.previous = text
	}
}

// learnItem notes a value for the names above it.
func (r *Redactor) learnItem(item secrets.Item, text []byte, open []holder) {
	own := &open[item.Depth]
	before := item.Key
	if !item.InObject && own.previous != nil {
		before = own.previous
	}
	if len(r.keys) > 0 {
		if at := slices.IndexFunc(open, func(h holder) bool { return h.chosen != "" }); at >= 0 {
			r.set.AddAfter(string(before), open[at].chosen, string(text))
			return
		}
	}
	switch {
	case len(text) > longestValue:
	case item.IsNumber():
		if item.Rank >= secrets.Likely && secrets.IsCode(string(item.Under), string(text)) {
			r.set.AddAfter(string(before), string(item.Under), string(text))
		}
	case item.Rank > secrets.Harmless:
		r.learnNamed(string(before), string(item.Under), string(text), item.Rank >= secrets.Likely)
	case !item.InObject && r.judge(own.previous) >= secrets.Likely:
		// A header as a pair, or a flag and its value.
		r.learnNamed(string(before), string(before), string(text), bytes.HasPrefix(before, []byte("--")) && !bytes.HasPrefix(text, []byte("--")))
	}
}

// learnLabelled notes the value of an object that gives a secret's name in another member, in either order.
func (r *Redactor) learnLabelled(item secrets.Item, text []byte, own, outer *holder) {
	if !item.InObject || len(text) > longestValue {
		return
	}
	if role := roleOf(item.Key); role == isValue {
		own.waiting = append(own.waiting, item)
	} else if role == isLabel && r.judge(text) >= secrets.Likely {
		own.label = string(text)
	}
	// A tool's name, one level up, speaks for its arguments.
	label := own.label
	if bytes.EqualFold(item.Key, []byte("value")) {
		label = cmp.Or(label, outer.label)
	}
	if label != "" {
		for _, value := range own.waiting {
			r.learnNamed(string(value.Key), label, value.Value.Display(), true)
		}
		own.waiting = nil
	}
}

// role is what a member does in an object such as {"name": "DB_PASSWORD", "value": "..."}.
type role uint8

const (
	isOther role = iota
	isLabel
	isValue
)

func roleOf(name []byte) role {
	const longest = 24
	var buffer [longest]byte
	lower := buffer[:copy(buffer[:], name[max(len(name)-longest, 0):])]
	for i := range lower {
		lower[i] |= ' '
	}
	switch string(lower) {
	case "label", "field", "id", "selector", "element", "header", "variable", "var", "param", "parameter", "placeholder", "type", "kind":
		return isLabel
	case "val", "values", "text":
		return isValue
	}
	switch {
	case bytes.HasSuffix(lower, []byte("name")) || bytes.HasSuffix(lower, []byte("key")):
		return isLabel
	case bytes.HasSuffix(lower, []byte("value")):
		return isValue
	}
	return isOther
}

// learnNamed notes a value that follows a key and belongs to a secret name. Where that is not sure, it must also look like one.
func (r *Redactor) learnNamed(key, name, value string, sure bool) {
	if _, notTime := time.Parse(time.RFC3339, value); notTime != nil && (sure || isDistinctive(value)) {
		r.set.AddCredential(key, name, value)
	}
}

// isDistinctive reports whether a value is unlike any word, name or sentence.
func isDistinctive(value string) bool {
	const shortest, longerThanWords = 6, 16
	if scheme, credential, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
		value = credential
	}
	return len(value) >= shortest && !strings.Contains(value, " ") && !strings.Contains(value, "://") && !secrets.Plain(value) &&
		(len(value) >= longerThanWords || strings.ContainsAny(value, "0123456789!#$%^&*") || secrets.Random(value))
}

// judge is the classifier, for which the id of an MCP session is no secret until it is shared.
func (r *Redactor) judge(name []byte) secrets.Rank {
	if len(name) == len("Mcp-Session-Id") && bytes.EqualFold(name, []byte("Mcp-Session-Id")) {
		return secrets.Likely
	}
	return r.ranks.Of(name)
}
