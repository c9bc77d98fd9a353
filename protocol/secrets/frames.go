package secrets

import (
	"bytes"
	"strings"

	"mcploupe/protocol"
)

// Learn adds what is certainly a credential in a frame: a well-known token, an answer to a form's secret
// field and, in what a client sends, a URL's password or a value under a name that can mean nothing else.
func (s *Set) Learn(frame protocol.Frame) {
	if s == nil {
		return
	}
	if !frame.IsJSON() {
		s.learnIssued("token", frame.Data)
		return
	}
	if frame.Channel == protocol.Meta && protocol.JSON(frame.Data).Get("type").Is(protocol.Held{}.EventType()) {
		held, _ := frame.Event().(protocol.Held)
		s.Learn(protocol.Frame{From: frame.From, Conn: frame.Conn, Data: held.Message})
		return
	}
	if frame.Channel == protocol.Wire {
		s.learnForms(frame)
	}
	if frame.Channel == protocol.Wire && frame.From == protocol.Client {
		s.learnValues(frame.Data, Envelope, isCertain)
		return
	}
	for word := range Words(frame.Data, shortestIssued) {
		if isIssued(word) {
			s.learnValues(frame.Data, Envelope, nil)
			return
		}
	}
}

// LearnArguments is Learn for a call's arguments that are not yet in a frame.
func (s *Set) LearnArguments(arguments protocol.JSON) {
	if s != nil && protocol.Valid(arguments) {
		s.learnValues(arguments, Payload, isCertain)
	}
}

func isCertain(item Item) bool { return item.Rank == Certain }

// learnValues adds the well-known tokens in valid JSON. Given a test, it also adds the values that pass it, and the passwords of URLs.
func (s *Set) learnValues(data []byte, top Region, isSecret func(Item) bool) {
	const longestCredential = 64 << 10
	s.reading.Lock()
	defer s.reading.Unlock()
	for item := range Items(data, top, s.ranks.Of) {
		if isSecret != nil && isSecret(item) && len(item.Value) <= longestCredential {
			if name := string(item.Under); !item.IsNumber() || IsCode(name, string(item.Value)) {
				s.AddCredential(name, name, item.Value.Display())
			}
		}
		if len(item.Value) < len(`"a://:b@c"`) || item.IsNumber() || item.IsOpaque() {
			continue
		}
		name := "token"
		if !item.IsName && isIssued(item.Value[1:len(item.Value)-1]) {
			name = string(item.Key)
		}
		if s.learnIssued(name, item.Value); isSecret != nil && bytes.IndexByte(item.Value, '@') >= 0 {
			s.LearnPasswords(item.Value.TextBytes())
		}
	}
}

// LearnPasswords adds the password of each URL in free text.
func (s *Set) LearnPasswords(text []byte) {
	if bytes.IndexByte(text, '@') < 0 {
		return
	}
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"`", r) }) {
		if len(word) <= longestValue && bytes.IndexByte(word, '@') >= 0 && bytes.IndexByte(word, ':') >= 0 {
			for address := range Addresses(string(word)) {
				s.learnPasswords(address)
			}
		}
	}
}

// IsCode reports whether a number under a secret name is a secret too: a PIN, and no count of tokens or pin of a chip.
func IsCode(name, number string) bool {
	const fewestDigits = 3
	return len(number) >= fewestDigits && all(number, isDigit) && (Judge(name) == Certain || endsInAny(strings.ToLower(name), "pin code pw pwd secret"))
}
