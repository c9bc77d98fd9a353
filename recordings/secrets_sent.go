package recordings

import (
	"bytes"
	"strings"

	"mcploupe/protocol"
)

// LearnSent adds the secrets in valid JSON that a client sends, such as a tool's arguments. A "key"
// or "token" there is often an ordinary value, and what is masked here is lost to the recording.
func (s *Secrets) LearnSent(data []byte) {
	if s == nil {
		return
	}
	s.judging.Lock()
	defer s.judging.Unlock()
	for held := range stringsOf(data, envelope, s.verdicts.judge) {
		const longestCredential = 8 << 10
		if held.isName || len(held.value) > longestCredential || held.region == envelope && isOpaque(held.key) {
			continue
		}
		if held.verdict != secretKey {
			s.learnSelfEvident(held.key, held.value)
			continue
		}
		name, value := string(held.secretKey), held.value.Display()
		ambiguous := strings.HasSuffix(strings.ToLower(name), "token") || strings.HasSuffix(strings.ToLower(name), "key")
		if isCode(name, value) || !held.isNumber() && (!ambiguous || len(value) >= minSecretLength) {
			s.consider(name, value)
		}
	}
}

// learnSelfEvident adds a string that is a well-known token, or the password of one that is a URL.
func (s *Secrets) learnSelfEvident(name []byte, quoted protocol.JSON) {
	if len(quoted) < minIssuedLength || bytes.IndexByte(quoted, ' ') >= 0 {
		return
	}
	if text := quoted.TextBytes(); isIssuedWord(text) {
		s.Learn(string(name), string(text))
	} else if _, rest, isURL := bytes.Cut(text, []byte("://")); isURL {
		s.learnAuthority(rest)
	}
}

// learnAuthority adds the credentials at the start of what follows a URL's "://".
func (s *Secrets) learnAuthority(rest []byte) {
	if host, _, _ := bytes.Cut(rest, []byte("/")); bytes.IndexByte(host, '@') >= 0 {
		s.LearnURL("url://" + string(host))
	}
}
