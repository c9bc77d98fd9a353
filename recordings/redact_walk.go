package recordings

import (
	"bytes"
	"iter"

	"mcploupe/protocol"
)

// region is whose words a part of a message holds.
type region uint8

const (
	// envelope is the protocol's own structure.
	envelope region = iota
	// payload is what a tool or a user chose, whatever its members are called.
	payload
	inSchema
)

// placedString is a string of a JSON value, or a number under a secret name, with what surrounds it.
type placedString struct {
	// value has its quotes, and end is the offset after them.
	value  protocol.JSON
	end    int
	isName bool
	// key is the name of the nearest member that holds it.
	key []byte
	surroundings
}

type surroundings struct {
	region region
	// verdict is what the names above say of the value, and secretKey the name that says it.
	verdict   keyVerdict
	secretKey []byte
}

// level is an open object or array.
type level struct {
	surroundings
	isObject bool
	// own is the name of the member that it is the value of, and key that of its own current member.
	own, key []byte
	// label is a secret-looking "name" among its members, which then speaks for a "value".
	label []byte
}

// member returns the surroundings of the level's current value.
func (l *level) member(judge func([]byte) keyVerdict) surroundings {
	if !l.isObject {
		return l.surroundings
	}
	inner := surroundings{region: l.region}
	switch key := string(l.key); {
	case l.region == inSchema:
		if key == "default" && judge(l.own) >= secretKey {
			return surroundings{payload, judge(l.own), l.own}
		}
		return inner
	case key == "inputSchema" || key == "outputSchema" || key == "requestedSchema":
		return surroundings{region: inSchema}
	case l.region == payload:
	case string(l.own) == "inputRequests" || string(l.own) == "inputResponses":
		return inner // The name is a question's, and the value is the protocol's.
	case key == "arguments" || key == "structuredContent" || key == "data" || key == "input":
		inner.region = payload
	}
	switch verdict := judge(l.key); {
	case verdict != harmlessKey:
		inner.verdict, inner.secretKey = verdict, l.key
		inner.region = payload
	case l.label != nil && string(l.key) == "value":
		inner.verdict, inner.secretKey = judge(l.label), l.label
	case l.verdict == chosenKey:
		return l.surroundings
	case l.verdict != harmlessKey && !describesSecret(string(bytes.ToLower(l.key))):
		inner.verdict, inner.secretKey = vagueKey, l.secretKey
	}
	return inner
}

// stringsOf yields every name and string of valid JSON, in one pass at any depth.
func stringsOf(data []byte, top region, judge func([]byte) keyVerdict) iter.Seq[placedString] {
	return func(yield func(placedString) bool) {
		stack := append(make([]level, 0, 12), level{surroundings: surroundings{region: top}})
		nameIsNext := false
		for at := 0; at < len(data); at++ {
			open := &stack[len(stack)-1]
			switch char := data[at]; char {
			case '{', '[':
				nameIsNext = char == '{'
				stack = append(stack, level{surroundings: open.member(judge), isObject: nameIsNext, own: open.key, key: open.key})
			case '}', ']':
				stack = stack[:len(stack)-1]
			case ',':
				nameIsNext = open.isObject
			case ':':
				rest := bytes.TrimLeft(data[at+1:], jsonSpace)
				if rest[0]-'0' > 9 {
					continue
				}
				if s := (placedString{key: open.key, surroundings: open.member(judge)}); s.verdict >= secretKey {
					s.value = rest[:bytes.IndexAny(rest, ",}"+jsonSpace)]
					if s.end = len(data) - len(rest) + len(s.value); !yield(s) {
						return
					}
				}
			case '"':
				end := protocol.StringEnd(data, at)
				s := placedString{value: data[at:end], end: end, isName: nameIsNext, key: open.key}
				if nameIsNext {
					open.key, s.region = s.value.TextBytes(), open.region
				} else {
					s.surroundings = open.member(judge)
					if key := string(s.key); (key == "name" || key == "key") && judge(s.value.TextBytes()) >= secretKey {
						open.label, s.verdict = s.value.TextBytes(), harmlessKey
					}
				}
				if at, nameIsNext = end-1, false; !yield(s) {
					return
				}
			}
		}
	}
}

func (s *placedString) isNumber() bool     { return s.value[0] != '"' }
func (s *placedString) mayHoldToken() bool { return len(s.value) > minIssuedLength }

// isBinary reports whether the string is an image or a blob, in which any letters may turn up.
func (s *placedString) isBinary() bool {
	const longerThanTokens = 64
	if key := string(s.key); s.isName || key != "data" && key != "blob" || len(s.value) < longerThanTokens {
		return false
	}
	for _, char := range s.value[1 : len(s.value)-1] {
		if !isAlphanumeric(char) && char != '+' && char != '/' && char != '=' && char != '\\' {
			return false
		}
	}
	return true
}

// isOpaque reports whether a member of the protocol holds a handle, which may look like a token and is none.
func isOpaque(key []byte) bool {
	switch string(key) {
	case "cursor", "nextCursor", "requestState", "taskId", "elicitationId", protocol.MetaProgressToken:
		return true
	}
	return false
}

// isVocabulary reports whether a member of the protocol holds one of its fixed words, or a time.
func isVocabulary(key []byte) bool {
	switch string(key) {
	case "jsonrpc", "method", "protocolVersion", protocol.MetaRevision, "supportedVersions", "resultType", "cacheScope",
		"type", "role", "action", "mode", "level", "mimeType", "createdAt", "lastUpdatedAt", "taskSupport", "asked", "on":
		return true
	}
	return false
}
