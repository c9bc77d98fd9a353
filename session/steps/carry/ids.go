package carry

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"mcploupe/protocol/secrets"
)

// Distinctive reports whether a value is unlikely to turn up twice by chance, so that wherever it stands it is the same thing.
func Distinctive(value string) bool {
	if isNumber(value) {
		if isLongNumber(value) {
			return true
		}
		year, _ := strconv.Atoi(value)
		return len(value) >= 4 && only(value, isDigit) && (len(value) >= 7 || !strings.HasSuffix(value, "00")) && (year < 1900 || year > 2100)
	}
	if len(value) < 5 {
		return false
	}
	inner := value[1 : len(value)-1]
	return strings.ContainsFunc(value, isDigit) || secrets.Masked(value) ||
		len(value) >= 8 && strings.ContainsAny(inner, "_-/") || len(value) >= 8 && strings.ContainsFunc(inner, isCapital) && strings.ToUpper(value) != value
}

// isShortNumber reports whether a value has so few digits that two counters, or an id and an amount, may share it.
func isShortNumber(value string) bool {
	return len(value) >= 4 && len(value) <= 6 && isNumber(value) && only(value, isDigit)
}

// isLongNumber reports whether a value is a whole number as long as a random one of 64 bits, which may be negative.
func isLongNumber(value string) bool {
	digits := strings.TrimPrefix(value, "-")
	return len(digits) > 10 && only(digits, isDigit)
}

// StandsOut reports whether a value can be followed without the names around it.
func StandsOut(value string) bool { return Distinctive(value) && !isShortNumber(value) }

// unique reports whether a value is so long that not even its name, such as "state", can make it an ordinary word or amount.
func unique(value string) bool { return len(value) >= 16 && strings.ContainsFunc(value, isDigit) }

func isHex(text string) bool {
	return only(text, func(r rune) bool { return isDigit(r) || 'a' <= r && r <= 'f' || 'A' <= r && r <= 'F' })
}

// splitUUID returns what comes before a value's closing UUID, and that UUID.
func splitUUID(value string) (prefix, uuid string, ok bool) {
	const length = 36
	if len(value) < length {
		return "", "", false
	}
	prefix, uuid = value[:len(value)-length], value[len(value)-length:]
	ok = slices.EqualFunc(strings.Split(uuid, "-"), []int{8, 4, 4, 4, 12}, func(group string, size int) bool { return len(group) == size && isHex(group) })
	return prefix, uuid, ok
}

// uuidVersion returns 0 for a UUID that is not laid out as RFC 9562 asks.
func uuidVersion(uuid string) byte {
	if !strings.ContainsRune("89abAB", rune(uuid[19])) {
		return 0
	}
	return uuid[14]
}

// splitPrefix returns the word that opens an id such as ord_8f3k2 or ORD-17, with its separator, and the rest.
func splitPrefix(value string) (prefix, rest string) {
	at := strings.LastIndexAny(value, "_-") + 1
	prefix, rest = value[:at], value[at:]
	// The alphabet of a random id may have separators too.
	oneCase := strings.ToLower(prefix) == prefix || strings.ToUpper(prefix) == prefix
	if !oneCase || strings.ContainsFunc(prefix, isDigit) || rest == "" || at == 1 {
		return "", value
	}
	return prefix, rest
}

// isBlank reports whether a value is what a program gives when it has no id.
func isBlank(value string) bool {
	_, rest := splitPrefix(value)
	return strings.Trim(value, "0-") == "" || len(value) > 8 && strings.Trim(value, "fF-") == "" || isNumber(value) && value[0] == '-' && !isLongNumber(value) ||
		slices.Contains([]string{"undefined", "null", "none", "nil", "nan", "error", "unknown", "true", "false"}, strings.ToLower(rest))
}

// sameKind reports whether one value can stand in the place of another, as the id of a thing that was made again.
func sameKind(before, after string) bool {
	if isBlank(after) || isBlank(before) && before != "0" || isTime(before) || isTime(after) {
		return false
	}
	wasPrefix, was, wasUUID := splitUUID(before)
	isPrefix, is, isUUID := splitUUID(after)
	if wasUUID || isUUID {
		return wasUUID && isUUID && wasPrefix == isPrefix && !isBlank(is) && (uuidVersion(was) == 0 || uuidVersion(was) == uuidVersion(is))
	}
	if isNumber(before) && isNumber(after) {
		return len(before) == len(after) && isHex(before+after) || only(before+after, isDigit) || isLongNumber(before) && isLongNumber(after)
	}
	wasPrefix, was = splitPrefix(before)
	isPrefix, _ = splitPrefix(after)
	const longRandom = 16
	switch {
	case len(before) == len(after) && len(before) >= longRandom && secrets.Random(before) && secrets.Random(after) && (wasPrefix == "" || isPrefix == ""):
	case wasPrefix != isPrefix && strings.ContainsFunc(was, isDigit): // Without a digit both parts may be random, as in brave-otter.
		return false
	case len(before) != len(after) && (isNumber(before) || isNumber(after)) && wasPrefix == "":
		return false
	}
	return len(after) <= 2*len(before)+4 && len(before) <= 2*len(after)+4
}

// randomThroughout reports whether what sameKind takes for the prefixes of two ids is more likely a random part of each.
func randomThroughout(before, after string) bool {
	if isBlank(before) || isBlank(after) || isTime(before) || isTime(after) {
		return false
	}
	wasPrefix, was := splitPrefix(before)
	isPrefix, is := splitPrefix(after)
	groups := func(value string) []string { return strings.Split(value, "-") }
	a, b := groups(before), groups(after)
	switch {
	case wasPrefix == isPrefix:
		return false
	case strings.Contains(wasPrefix+isPrefix, "/") && len(before) == len(after): // /tmp/tmpk8_jf4gi/out.txt
		return true
	case len(a) > 2 && len(a) == len(b): // brave-otter-17
		return a[0] != b[0] || only(was+is, isDigit)
	case len(before) != len(after):
		return false
	case len(a) == 2 && len(b) == 2 && len(a[0]) == len(a[1]) && len(a[0]) == len(b[0]): // XXQO-DJ7F
		return !only(a[1]+b[1], isDigit)
	}
	// A separator that is one of the random characters seldom falls on the same place twice.
	return len(wasPrefix) != len(isPrefix) && !strings.ContainsAny(before+after, ".@")
}

// readsAsWords reports whether a value is made of words and small numbers, as the name of a file, a person or a model is.
func readsAsWords(value string) bool {
	const mostDigits = 3
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r < 0x80 && !isLetter(r) && !isDigit(r) }) {
		letters := strings.TrimRightFunc(word, isDigit)
		if len(word)-len(letters) > mostDigits || strings.ContainsFunc(letters, isDigit) || secrets.Random(word) {
			return false
		}
	}
	return true
}

// looksGenerated reports whether two values of one kind are ids by their own evidence, though the client used neither.
func looksGenerated(before, after string, n *name) bool {
	if _, notMAC := net.ParseMAC(before); n.digest || n.measure || notMAC == nil && strings.Contains(before, "-") {
		return false
	}
	if _, uuid, ok := splitUUID(before); ok {
		// These versions are a hash of a name, so another one means another name.
		return uuidVersion(uuid) != '3' && uuidVersion(uuid) != '5'
	}
	prefix, was := splitPrefix(before)
	samePrefix, is := splitPrefix(after)
	both := was + is
	if all := splitName(n.text); n.id && slices.Contains(idWords[:6], strings.TrimSuffix(all[len(all)-1], "s")) {
		return strings.ContainsFunc(both, isDigit) || len(was) == len(is) && (prefix != "" && prefix == samePrefix || secrets.Random(both))
	}
	if !strings.ContainsFunc(both, isDigit) || !strings.ContainsFunc(both, isLetter) {
		return false
	}
	const shortestAfterPrefix, shortestAlone = 5, 12
	if prefix != "" {
		return len(was) >= shortestAfterPrefix && len(was) == len(is)
	}
	digestLength := isHex(both) && slices.Contains([]int{32, 40, 64, 128}, len(was))
	return len(before) == len(after) && len(before) >= shortestAlone && !digestLength && only(before+after, isPartRune) && (isHex(both) || secrets.Random(both))
}
