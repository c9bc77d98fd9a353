package redact

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// holder is what is known of an open object or array.
type holder struct {
	start int
	// label is a secret's name that is one of its strings, as in {"name": "DB_PASSWORD", "value": "..."}.
	label string
	// values are its members that the label speaks for, whichever comes first.
	values   []secrets.Item
	previous []byte
}

// scope is a name that speaks for all that follows it at some depth or deeper.
type scope struct {
	name  string
	depth int
}

// learnJSON notes the secrets in valid JSON, which lies within so many strings.
func (r *Redactor) learnJSON(data []byte, top secrets.Region, nesting int) {
	// A longer string is a document, and no one credential.
	const longestValue = 64 << 10
	var open []holder
	// chosen is a name of the user's, and listed a secret's name in a list, as of a table's columns.
	var chosen, listed scope
	for item := range secrets.Items(data, top, r.judge) {
		for len(open) <= item.Depth {
			open = append(open, holder{start: -1})
		}
		own, text := &open[item.Depth], item.Value.TextBytes()
		if own.start != item.Holder {
			*own = holder{start: item.Holder}
		}
		if item.Depth < chosen.depth || item.IsName && item.Depth == chosen.depth {
			chosen = scope{}
		}
		if item.Depth < listed.depth {
			listed = scope{}
		}
		before := item.Key
		if !item.InObject && own.previous != nil {
			before = own.previous
		}
		switch own.previous = item.Value; {
		case item.Region == secrets.Schema:
			r.learnMatches(text)
		case item.IsName:
			if chosen.name == "" && r.isChosen(text) {
				chosen = scope{string(text), item.Depth}
			}
		case chosen.name != "":
			r.set.AddAfter(string(before), chosen.name, item.Value.Display())
		case item.IsNumber():
			if item.Rank >= secrets.Likely && secrets.IsCode(string(item.Under), string(item.Value)) {
				r.set.AddAfter(string(before), string(item.Under), string(item.Value))
			}
		case item.IsOpaque():
		case len(text) > longestValue:
			r.learnText(text, nesting+1)
		default:
			if name := cmp.Or(string(item.Under), listed.name); name != "" {
				flagged := bytes.HasPrefix(before, []byte(`"--`)) && r.judge(before) >= secrets.Likely && !bytes.HasPrefix(text, []byte("--"))
				r.learnNamed(string(before), name, string(text), item.Rank >= secrets.Likely || flagged)
			}
			if item.InObject {
				r.learnLabelled(item, text, own, &open[item.Depth-1])
			} else if r.isLabel(text) {
				listed = scope{string(text), item.Depth - 1}
			}
			r.learnText(text, nesting+1)
		}
	}
}

func (r *Redactor) isLabel(text []byte) bool {
	const longest = 48
	return len(text) <= longest && r.judge(text) >= secrets.Likely
}

// learnLabelled notes the value of an object that gives a secret's name in another member. A tool's name speaks for its arguments too.
func (r *Redactor) learnLabelled(item secrets.Item, text []byte, own, outer *holder) {
	const longestTyped = 128
	key := item.Key[max(len(item.Key)-len("value"), 0):]
	if bytes.EqualFold(key, []byte("value")) || string(item.Key) == "text" && item.Region == secrets.Payload && len(text) <= longestTyped {
		own.values = append(own.values, item)
	} else if item.Rank < secrets.Likely && r.isLabel(text) {
		own.label = string(text)
	}
	if label := cmp.Or(own.label, outer.label); label != "" {
		for _, value := range own.values {
			r.learnNamed(string(value.Key), label, value.Value.Text(), true)
		}
		own.values = nil
	}
}

// learnNamed notes a value that follows a key and belongs to a secret name. Where that is not sure, it must also look like one.
func (r *Redactor) learnNamed(key, name, value string, sure bool) {
	if _, notTime := time.Parse(time.RFC3339, value); notTime != nil && (sure || isDistinctive(value)) {
		r.set.AddCredential(key, name, value)
	}
}

// isDistinctive reports whether a value is unlike any word, identifier, time or sentence.
func isDistinctive(value string) bool {
	const shortest, longerThanWords = 6, 16
	if scheme, credential, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
		value = credential
	}
	// Markdown's emphasis closes after a word, as in "**Key concepts:**".
	if word, emphasised := strings.CutSuffix(value, "**"); emphasised {
		value = strings.TrimRight(word, ":.!")
	}
	if strings.Trim(value, "0123456789") == "" {
		return len(value) >= longerThanWords
	}
	if len(value) < shortest || strings.Contains(value, " ") || strings.Contains(value, "://") || strings.Trim(value, "0123456789-.TZ") == "" || secrets.Plain(value) {
		return false
	}
	return strings.ContainsAny(value, "0123456789!#$%^&*") || secrets.Random(value) ||
		len(value) >= longerThanWords && value == strings.ToLower(value) && !strings.Contains(value, "_")
}

// judge is the classifier, for which the id of an MCP session is no secret until it is shared.
func (r *Redactor) judge(name []byte) secrets.Rank {
	if len(name) == len(protocol.HeaderSession) && bytes.EqualFold(name, []byte(protocol.HeaderSession)) {
		return secrets.Likely
	}
	return r.ranks.Of(name)
}
