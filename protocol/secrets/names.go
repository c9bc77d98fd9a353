package secrets

import (
	"slices"
	"strings"
	"unicode"
)

// Rank is how surely a name says that its value is a credential.
type Rank uint8

const (
	// Harmless names say nothing, or describe a credential: PASSWORD_FILE, progressToken.
	Harmless Rank = iota
	// Vague names, such as "key", hold a credential only if the value looks like one.
	Vague
	// Likely names are a credential's among settings, but may be data in a message: "token", "s3_key".
	Likely
	// Certain names can mean nothing else: "password", "api_key".
	Certain
)

// longestName is the length past which a name says nothing of its value.
const longestName = 128

// Judge ranks the name of a variable, flag, header or member by its last telling word.
func Judge(name string) Rank {
	if len(name) > longestName || !mayTell([]byte(name)) {
		return Harmless
	}
	words := nameWords(name)
	for len(words) > 1 && among(words[len(words)-1], "value confirm confirmation again repeat") {
		words = words[:len(words)-1]
	}
	for i, word := range slices.Backward(words) {
		if describesSecret(word) || describesSecret(strings.TrimSuffix(word, "s")) {
			return Harmless
		}
		before, last := "", i == len(words)-1
		if i > 0 {
			before = words[i-1]
		}
		switch rank := judgeWord(before, word); {
		case rank == Harmless || word == "session" && !last:
		case isHarmlessKind(before, word):
			return Harmless
		case last:
			return rank
		default:
			return min(rank, Likely)
		}
	}
	return Harmless
}

// The telling words, and endings of words. A certain ending may span two, as in "api key".
const (
	certainWords   = "otp totp cvv cvc"
	certainEndings = "password passwd passphrase passcode mnemonic seedphrase recoveryphrase onetimecode securitycode cardnumber " +
		"apikey accesskey secretkey privatekey accountkey signingkey encryptionkey " +
		"accesstoken refreshtoken idtoken authtoken apitoken bearertoken sessiontoken bottoken " +
		"clientsecret apisecret appsecret signingsecret webhooksecret codeverifier clientassertion devicecode"
	likelyWords = "key keys auth authorization authentication bearer cookie cookies credential credentials creds dsn jwt " +
		"pat pin pincode pw pwd secrets passwords sig signature assertion"
	likelyEndings = "token secret authkey pass"
	vagueWords    = "session tokens"
)

func judgeWord(before, word string) Rank {
	switch {
	case among(word, certainWords) || endsInAny(before+word, certainEndings):
		return Certain
	case among(word, vagueWords) || before == "" && among(word, "key keys auth signature assertion"):
		return Vague
	case among(word, likelyWords) || endsInAny(word, likelyEndings) && !endsInAny(word, "bypass compass overpass surpass askpass"):
		return Likely
	}
	return Harmless
}

// tellingEnds marks the last three letters of each telling word, at five bits a letter.
var tellingEnds = func() (marked [1 << 15]bool) {
	for word := range strings.FieldsSeq(certainWords + " " + certainEndings + " " + likelyWords + " " + likelyEndings + " " + vagueWords) {
		end := 0
		for _, char := range []byte(word) {
			end = (end<<5 | int(char&31)) % len(marked)
		}
		marked[end] = true
	}
	return marked
}()

// mayTell is false for most names that have no telling word, and takes no time. A report judges every word of a session.
func mayTell(name []byte) bool {
	end := 0
	for i, char := range name {
		letter := isLower(char | ' ')
		if !letter || i > 0 && isUpper(char) && isLower(name[i-1]) {
			if tellingEnds[end] {
				return true
			}
			end = 0
		}
		if letter {
			end = (end<<5 | int(char&31)) & (len(tellingEnds) - 1)
		}
	}
	return tellingEnds[end]
}

// describesSecret reports whether a word after "token" or "key" makes it a setting about one.
func describesSecret(word string) bool {
	return among(word, "enabled disabled required supported file path dir sock url uri endpoint host server domain address port "+
		"type mode method scheme provider name id user username email issuer audience scope ttl timeout expiry limit count length size "+
		"prefix format algorithm region version helper store backend hint policy status label description expires expiration created at")
}

// isHarmlessKind reports whether the word before a telling one makes it no credential.
func isHarmlessKind(before, word string) bool {
	return among(before, "no use skip enable disable") ||
		among(word, "token tokens") && among(before, "progress page next continuation sync max") ||
		word == "key" && among(before, "public publishable sort primary foreign partition join group flag cache idempotency project issue ticket space object row parent")
}

// among reports whether a word is in a list that is parted by spaces.
func among(word, list string) bool {
	for other := range strings.SplitSeq(list, " ") {
		if word == other {
			return true
		}
	}
	return false
}

func endsInAny(word, list string) bool {
	for ending := range strings.SplitSeq(list, " ") {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// nameWords splits snake, kebab and camel case into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, char := range name {
		if unicode.IsUpper(char) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(char))
		previous = char
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// Ranks remembers what Judge says, since the same few names come in every frame. The zero value is ready.
type Ranks map[string]Rank

// Of is Judge.
func (r *Ranks) Of(name []byte) Rank {
	const mostRemembered = 1 << 16
	if len(name) > longestName || !mayTell(name) {
		return Harmless
	}
	rank, known := (*r)[string(name)]
	if known {
		return rank
	}
	if len(*r)%mostRemembered == 0 {
		*r = Ranks{}
	}
	rank = Judge(string(name))
	(*r)[string(name)] = rank
	return rank
}
