package secrets

import (
	"bytes"
	"iter"
	"strings"
)

func isDigit(char byte) bool        { return char-'0' < 10 }
func isUpper(char byte) bool        { return char-'A' < 26 }
func isLower(char byte) bool        { return char-'a' < 26 }
func isAlphanumeric(char byte) bool { return isLower(char|' ') || isDigit(char) }

// nameBytes marks the bytes of names and tokens, which no encoding changes.
var nameBytes = func() (marked [256]bool) {
	for char := range marked {
		marked[char] = isAlphanumeric(byte(char)) || char == '_' || char == '-' || char == '.'
	}
	return marked
}()

func all(text string, test func(byte) bool) bool {
	for i := range len(text) {
		if !test(text[i]) {
			return false
		}
	}
	return text != ""
}

func isName(text string) bool { return all(text, func(char byte) bool { return nameBytes[char] }) }

// IsWord reports whether a value could be an ordinary word, such as "postgres", and so turn up by chance.
func IsWord(value string) bool {
	const longest, mostConsonants = 14, 5
	if value == "" || len(value) > longest || !all(value, isUpper) && !all(strings.ToLower(value[:1])+value[1:], isLower) {
		return false
	}
	for run := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune("aeiouy", r) }) {
		if len(run) > mostConsonants {
			return false
		}
	}
	return true
}

// isSwitch reports whether a value turns something on or off, or stands where a value was taken out.
func isSwitch(value string) bool {
	return strings.Trim(value, `"'\*•.:=[]{}() `) == "" ||
		among(strings.ToLower(value), "0 1 true false yes no on off none null nil undefined auto oauth basic bearer enabled disabled required optional "+
			"missing invalid expired unset empty redacted hidden")
}

// IsPath reports whether a value is a file's path, and not a key that starts with a slash.
func IsPath(value string) bool {
	rooted := len(value) > 2 && value[1] == ':' && (value[2] == '\\' || value[2] == '/')
	for _, start := range []string{"/", "./", "../", "~/", `.\`, `\\`} {
		rooted = rooted || strings.HasPrefix(value, start)
	}
	return rooted && (strings.Contains(value, ".") || !Random(value))
}

// Plain reports whether a value is plainly harmless: a switch, a number, a path, a short word, or
// a name made of such, as of a region, a host, a file or a package.
func Plain(value string) bool {
	if isSwitch(value) || IsPath(value) || IsWord(value) || all(value, isDigit) {
		return true
	}
	const longestShort, longestCode = 16, 3
	qualified := strings.ContainsAny(value, "./") || strings.Contains(value, "mcp") || strings.Contains(value, "server")
	at := strings.LastIndexByte(value, '@')
	login := at > 0 && at+1 < len(value) && !isDigit(value[at+1]) && value[at:] != "@latest"
	if len(value) > longestShort && !qualified || login || Random(value) {
		return false
	}
	if dot := strings.LastIndexByte(value, '.'); dot > 0 && len(value)-dot <= len(".jsonl") && isName(strings.ReplaceAll(value, "/", "")) && all(value[dot+1:], isLower) {
		return true
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_./@:,", r) })
	for _, part := range parts {
		code := len(part) <= longestCode && isName(part) && part == strings.ToLower(part)
		if !code && !all(part, isDigit) && (!all(part, isLower) || len(parts) == 1 && !qualified) {
			return false
		}
	}
	return true
}

// Random reports whether text changes between digits, small letters and capitals more often than names do, or has as many capitals as small letters.
func Random(text string) bool {
	const shortest, fewestChanges = 10, 5
	changes, small, capitals := digitChanges(text), 0, 0
	for i := range len(text) {
		if isLower(text[i]) {
			small++
		} else if isUpper(text[i]) {
			capitals++
			if i > 0 && isLower(text[i-1]) {
				changes++
			}
		}
	}
	balanced := 3*min(small, capitals) >= len(text) && changes >= fewestChanges-2
	return len(text) >= shortest && (balanced || changes >= fewestChanges && 4*changes >= len(text))
}

func digitChanges(text string) (changes int) {
	for i := 1; i < len(text); i++ {
		if isAlphanumeric(text[i-1]) && isAlphanumeric(text[i]) && isDigit(text[i-1]) != isDigit(text[i]) {
			changes++
		}
	}
	return changes
}

// isLongKey reports whether a part of a server's URL is so long and random that knowing it must be what grants access.
func isLongKey(part string) bool {
	const shortest, fewestChanges = 24, 6
	return len(part) >= shortest && digitChanges(part) >= fewestChanges && isName(strings.TrimRight(part, "=")) || isIssued([]byte(part))
}

const shortestIssued = 20

// isIssued reports whether a word has the shape of a well-known provider's token.
func isIssued(word []byte) bool {
	const awsLength, shortestBody, longest = 20, 16, 8 << 10
	if len(word) < shortestIssued || len(word) > longest {
		return false
	}
	switch string(word[:4]) {
	case "AKIA", "ASIA":
		return len(word) == awsLength && all(string(word), func(char byte) bool { return isUpper(char) || isDigit(char) })
	case "eyJh", "eyJ0", "eyJr", "eyJ4", "eyJj", "eyJl", "eyJ6":
		return bytes.Count(word, []byte(".")) >= 2 && isName(string(word))
	}
	for _, prefix := range issuedPrefixes {
		if rest, has := bytes.CutPrefix(word, []byte(prefix)); has && isName(string(rest)) {
			for run := range bytes.FieldsFuncSeq(rest, func(r rune) bool { return !isAlphanumeric(byte(r)) }) {
				if len(run) >= shortestBody && !all(string(run), isLower) {
					return true
				}
			}
			return Random(string(rest))
		}
	}
	return false
}

// TapKeyPrefix begins the key in the URL of a tap that signs in, so that it is known for a secret wherever it turns up.
const TapKeyPrefix = "mcploupe_tap_"

var issuedPrefixes = strings.Fields("sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xapp- " +
	"npm_ pypi- hf_ whsec_ ya29. AIza GOCSPX- ntn_ lin_api_ shpat_ dop_v1_ gsk_ sbp_ tvly- pplx- sgp_ p8e- " + TapKeyPrefix)

// Words yields the runs of letters, digits, "_", "-" and "." that have at least so many bytes,
// less the end of an escape before them and a full stop after. It reads little of text that has none.
func Words(text []byte, shortest int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for last := shortest - 1; last < len(text); {
			start := last
			for start >= 0 && nameBytes[text[start]] {
				start--
			}
			if start++; last-start+1 < shortest {
				last = start + shortest - 1
				continue
			}
			for last < len(text) && nameBytes[text[last]] {
				last++
			}
			start += escapeTail(text, start)
			if word := bytes.TrimRight(text[min(start, last):last], "."); len(word) >= shortest && !yield(word) {
				return
			}
			last += shortest
		}
	}
}

// escapeTail returns how many bytes at an offset finish an escape such as \n, \u003d or %3D.
func escapeTail(text []byte, at int) int {
	switch {
	case at == 0:
	case text[at-1] == '%':
		return len("3D")
	case text[at-1] == '\\' && text[at] == 'u':
		return len("u003d")
	case text[at-1] == '\\' && strings.IndexByte("nrt", text[at]) >= 0:
		return len("n")
	}
	return 0
}
