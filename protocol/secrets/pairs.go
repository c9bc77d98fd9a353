package secrets

import (
	"bytes"
	"iter"
	"strings"

	"mcploupe/protocol"
)

// Pair is a name in free text, and the value that follows it, if any.
type Pair struct {
	Name, Value string
	Start       int
	Rank        Rank
	// Assigned says that the syntax leaves no doubt, as in name=value or "name": "value". Labelled is name: value.
	Assigned, Labelled bool
	// Line is the rest of the line, if the name starts one.
	Line string
}

// longestValue is how far a value is read in free text.
const longestValue = 8 << 10

// Pairs yields what follows each name in text that the judge ranks above Harmless. It reads
// no one syntax, and so serves variables, queries, connection strings, YAML, XML, logs and sentences.
func Pairs(text []byte, judge func(name []byte) Rank) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		for at := 0; at < len(text); at++ {
			if !nameBytes[text[at]] {
				continue
			}
			start := at
			for at < len(text) && nameBytes[text[at]] {
				at++
			}
			start = min(start+escapeTail(text, start), at)
			rank := judge(text[start:at])
			if rank == Vague && start > 1 && text[start-1] == ' ' {
				// The name may be two words, as in "API key".
				first := max(start-longestName/2, 0)
				if first += bytes.LastIndexAny(text[first:start-1], " \n") + 1; judge(text[first:at]) == Certain {
					rank = Certain
				}
			}
			if rank == Harmless || start > 0 && bytes.HasPrefix(text[start-1:], []byte(placeholderOpen)) {
				continue
			}
			pair, end := readPair(text[:min(at+longestValue, len(text))], start, at)
			if pair.Rank = rank; !yield(pair) {
				return
			}
			if pair.Assigned && rank > Vague {
				at = max(at, end-1)
			}
		}
	}
}

// readPair reads the value after the name between two offsets, and returns where that ends.
func readPair(text []byte, start, at int) (pair Pair, end int) {
	pair.Name, pair.Start = string(text[start:at]), start
	closed := bytes.TrimLeft(text[at:], "\"'`\\*])")
	rest := bytes.TrimLeft(closed, " \t")
	var sign byte
	switch {
	case bytes.HasPrefix(text[at:], []byte("=")) && !bytes.HasPrefix(text[at:], []byte("=>")):
		return readValue(pair, text, start, rest[1:], '=') // In NAME= next, the value is empty.
	case bytes.HasPrefix(rest, []byte("=")), bytes.HasPrefix(rest, []byte(":")), bytes.HasPrefix(rest, []byte(">")) && bytes.HasSuffix(text[:start], []byte("<")):
		sign, rest = rest[0], rest[1:]
	case len(rest) == len(closed):
		return pair, at
	}
	value := bytes.TrimLeft(rest, " \t*[(>=")
	if bytes.HasSuffix(rest[:len(rest)-len(value)], []byte("[")) && bytes.HasPrefix(value, []byte(placeholderOpen[1:])) {
		return pair, at
	}
	return readValue(pair, text, start, value, sign)
}

// readValue finishes a pair with the value at the start of rest, which ends text.
func readValue(pair Pair, text []byte, start int, rest []byte, sign byte) (Pair, int) {
	if opensBytes(rest) {
		rest = rest[1:]
	}
	inList := sign == '=' && start > 0 && text[start-1] == ';'
	value, width, quoted := quotedValue(rest, inList)
	if !quoted && !bytes.HasPrefix(rest, []byte("{")) && !bytes.HasPrefix(rest, []byte("|")) {
		width = bareWidth(rest, inList)
		if scheme := string(rest[:width]); isScheme(scheme) && bytes.HasPrefix(rest[width:], []byte(" ")) {
			width += 1 + bareWidth(rest[width+1:], false)
		}
		value = string(rest[:width])
		if before := bytes.TrimRight(text[:start], " \t-*"); len(before) == 0 || before[len(before)-1] == '\n' {
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			pair.Line = string(bytes.TrimSpace(line))
		}
	}
	pair.Value, pair.Labelled = value, sign == ':'
	pair.Assigned = sign == '=' || sign == '>' || quoted
	return pair, len(text) - len(rest) + width
}

// quotedValue reads a value in quotes, however often they are escaped. A connection string may have braces for quotes.
func quotedValue(text []byte, inList bool) (value string, width int, quoted bool) {
	slashes := len(text) - len(bytes.TrimLeft(text, `\`))
	if slashes == len(text) || strings.IndexByte("\"'`", text[slashes]) < 0 && (!inList || text[0] != '{') {
		return "", 0, false
	}
	quote, inner := bytes.Replace(text[:slashes+1], []byte("{"), []byte("}"), 1), text[slashes+1:]
	for at := 0; ; at += len(quote) {
		next := bytes.Index(inner[at:], quote)
		if next < 0 {
			width = bareWidth(inner, false)
			return string(inner[:width]), len(quote) + width, true
		}
		// Escaped backslashes may come before the closing quote, each twice as long as the quote.
		if at += next; (at-len(bytes.TrimRight(inner[:at], `\`)))%(2*len(quote)) != 0 {
			continue
		}
		value = string(inner[:at])
		for depth := len(quote); depth > 0 && protocol.Valid([]byte(`"`+value+`"`)) && text[slashes] == '"'; depth /= 2 {
			value = protocol.JSON(`"` + value + `"`).Text()
		}
		return value, at + 2*len(quote), true
	}
}

// bareWidth measures a value without quotes. Punctuation ends it only where something else plainly starts.
func bareWidth(text []byte, inList bool) int {
	end := 0
scan:
	for ; end < len(text); end++ {
		rest := text[end+1:]
		switch text[end] {
		case ' ':
			if line, _, _ := bytes.Cut(rest, []byte("\n")); !inList || !bytes.Contains(line, []byte(";")) {
				break scan
			}
		case '\t', '\r', '\n':
			break scan
		case ',', ';', '&':
			if startsPair(rest, inList) {
				break scan
			}
		case '"', '\'', '`', '<':
			if len(rest) == 0 || !isAlphanumeric(rest[0]) {
				break scan
			}
		case '\\':
			if len(rest) > 0 && strings.IndexByte(`nr"\`, rest[0]) >= 0 {
				break scan
			}
		}
	}
	return len(bytes.TrimRight(text[:end], ".,;)]}"))
}

// startsPair reports whether text is empty, or starts with a name and a sign. A connection string's name may be two words.
func startsPair(text []byte, inList bool) bool {
	text = bytes.TrimLeft(text, " ")
	for i, char := range text[:min(len(text), longestName)] {
		spaced := char == ' ' && (inList || i+1 < len(text) && isUpper(text[i+1]))
		if !nameBytes[char] && !spaced {
			return i > 0 && (char == '=' || char == ':')
		}
	}
	return len(text) == 0
}

func isScheme(word string) bool { return among(strings.ToLower(word), "bearer basic token dpop") }
