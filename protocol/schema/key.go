package schema

import (
	"strconv"
	"strings"
)

// keyPart is what the key of a KEY=VALUE pair has between two dots.
type keyPart struct {
	name string
	// escaped means that it was written with an escape, so it is never an index.
	escaped bool
}

// index returns the part as an array's index, if it is a number as JSON would write one.
func (p keyPart) index() (int, bool) {
	index, err := strconv.Atoi(p.name)
	return index, err == nil && index >= 0 && !p.escaped && strconv.Itoa(index) == p.name
}

// cutPair splits KEY=VALUE. In the key, a backslash makes a dot, an equals sign or a backslash part
// of the name, and keeps a number from being an index. Before anything else it is only a backslash.
func cutPair(pair string) (key string, parts []keyPart, text string, found bool) {
	var name []byte
	escaped := false
	for at := 0; at < len(pair); at++ {
		switch char := pair[at]; {
		case char == '\\' && at+1 < len(pair) && (strings.IndexByte(`.=\`, pair[at+1]) >= 0 || len(name) == 0 && isDigit(pair[at+1])):
			at++
			name, escaped = append(name, pair[at]), true
		case char == '.':
			parts, name, escaped = append(parts, keyPart{string(name), escaped}), nil, false
		case char == '=':
			return pair[:at], append(parts, keyPart{string(name), escaped}), pair[at+1:], at > 0
		default:
			name = append(name, char)
		}
	}
	return "", nil, "", false
}

func isDigit(char byte) bool { return char >= '0' && char <= '9' }

// joinParts returns the one name that has the dots between the parts in it.
func joinParts(parts []keyPart) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.name
	}
	return strings.Join(names, ".")
}

// Key writes a JSON Pointer as the key of a KEY=VALUE pair.
func Key(path string) string {
	escape, names := strings.NewReplacer(`\`, `\\`, ".", `\.`, "=", `\=`), Segments(path)
	for i, name := range names {
		names[i] = escape.Replace(name)
	}
	return strings.Join(names, ".")
}
