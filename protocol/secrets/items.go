package secrets

import (
	"bytes"
	"iter"

	"mcploupe/protocol"
)

// Region is whose words a part of a message holds.
type Region uint8

const (
	// Envelope is the protocol's own structure.
	Envelope Region = iota
	// Payload is what a tool or a user chose, whatever its members are called.
	Payload
	// Schema is a JSON Schema.
	Schema
)

// Item is a member's name, a string or a number of some JSON, with what surrounds it.
type Item struct {
	// Value has its quotes.
	Value  protocol.JSON
	Start  int
	IsName bool
	// Key is the name of the nearest member that holds it.
	Key []byte
	// Holder is the offset of the object or array that holds it, which lies so deep.
	Holder, Depth int
	InObject      bool
	surroundings
}

type surroundings struct {
	Region Region
	// Rank is what the names above say of a value, and Under is the name that says it.
	Rank  Rank
	Under []byte
}

// level is an open object or array.
type level struct {
	surroundings
	start    int
	isObject bool
	// own is the name of the member that it is the value of, and key that of its own current member.
	own, key []byte
}

// inner returns the surroundings of the level's current value, which starts with the given byte.
func (l *level) inner(first byte, judge func([]byte) Rank) surroundings {
	if !l.isObject {
		return l.surroundings
	}
	inner := surroundings{Region: l.Region}
	switch key := string(l.key); {
	case l.Region == Schema:
		if rank := judge(l.own); key == "default" && rank >= Likely {
			return surroundings{Payload, rank, l.own}
		}
		return inner
	case key == "inputSchema" || key == "outputSchema" || key == "requestedSchema":
		return surroundings{Region: Schema}
	case l.Region == Payload:
	case string(l.own) == "inputRequests" || string(l.own) == "inputResponses":
		return inner // The name is a question's, and the value is the protocol's.
	case key == "structuredContent" || key == "data" || key == "input" || first == '{' && (key == "arguments" || key == "content"):
		inner.Region = Payload
	}
	if rank := judge(l.key); rank > Harmless {
		return surroundings{Payload, rank, l.key}
	}
	if l.Rank > Harmless && !describesSecret(string(bytes.ToLower(l.key))) {
		inner.Rank, inner.Under = Vague, l.Under
	}
	return inner
}

// Items yields every name, string and number of valid JSON, in one pass at any depth. Without a judge, no name has a rank.
func Items(data []byte, top Region, judge func(name []byte) Rank) iter.Seq[Item] {
	if judge == nil {
		judge = func([]byte) Rank { return Harmless }
	}
	return func(yield func(Item) bool) {
		stack := append(make([]level, 0, 12), level{surroundings: surroundings{Region: top}})
		nameIsNext := false
		for at := 0; at < len(data); at++ {
			open, char, end := &stack[len(stack)-1], data[at], at+1
			switch {
			case char == '"':
				end = protocol.StringEnd(data, at)
			case isDigit(char) || char == '-':
				for end < len(data) && (nameBytes[data[end]] || data[end] == '+') {
					end++
				}
			case char == '{' || char == '[':
				nameIsNext = char == '{'
				stack = append(stack, level{open.inner(char, judge), at, nameIsNext, open.key, open.key})
				continue
			case char == '}' || char == ']':
				stack = stack[:len(stack)-1]
				continue
			default:
				nameIsNext = nameIsNext || char == ',' && open.isObject
				continue
			}
			item := Item{Value: data[at:end], Start: at, IsName: nameIsNext && open.isObject, Key: open.key, Holder: open.start, Depth: len(stack) - 1, InObject: open.isObject}
			if item.IsName {
				open.key, item.Region = item.Value.TextBytes(), open.Region
			} else {
				item.surroundings = open.inner(char, judge)
			}
			if at, nameIsNext = end-1, false; !yield(item) {
				return
			}
		}
	}
}

// End is the offset after the item.
func (i *Item) End() int { return i.Start + len(i.Value) }

// IsNumber reports whether the item is no string.
func (i *Item) IsNumber() bool { return i.Value[0] != '"' }

// IsOpaque reports whether the item may look like a token and is none: a handle of the protocol's, an image or a blob.
func (i *Item) IsOpaque() bool {
	const longerThanTokens = 64
	switch string(i.Key) {
	case "id", "requestId":
		return !i.IsName && i.Region == Envelope
	case "cursor", "nextCursor", "requestState", "taskId", "elicitationId", protocol.MetaProgressToken:
		return !i.IsName
	case "data", "blob":
		return !i.IsName && len(i.Value) >= longerThanTokens && !bytes.ContainsAny(i.Value[1:len(i.Value)-1], ` ".:_`)
	}
	return false
}

// isVocabulary reports whether the item is one of the protocol's fixed words, or a time.
func (i *Item) isVocabulary() bool {
	switch string(i.Key) {
	case "jsonrpc", "method", "protocolVersion", protocol.MetaRevision, "supportedVersions", "resultType", "cacheScope",
		"type", "role", "action", "mode", "level", "mimeType", "createdAt", "lastUpdatedAt", "taskSupport", "asked", "on",
		protocol.HeaderMethod, protocol.HeaderRevision:
		return !i.IsName && i.Region == Envelope
	}
	return false
}

// isStructure reports whether the item names something or constrains a value, so that masking it would break a replay or a mock.
func (i *Item) isStructure() bool {
	switch key := string(i.Key); {
	case i.IsName:
		return true
	case i.Region == Schema:
		return key != "default" && key != "examples" && key != "description"
	default:
		return i.Region == Envelope && (key == "name" || key == "tool" || key == protocol.HeaderName)
	}
}
