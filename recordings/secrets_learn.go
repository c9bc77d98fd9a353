package recordings

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mcploupe/protocol"
)

// LooksSecret reports whether a variable, flag, header or member of this name
// usually holds a credential: SHOP_KEY and apiToken do, AUTH_ENABLED and progressToken do not.
func LooksSecret(name string) bool {
	words := nameWords(name)
	for i, word := range slices.Backward(words) {
		switch {
		case describesSecret(word):
			return false
		case isSecretWord(word):
			return i == 0 || !isHarmlessKind(words[i-1])
		}
	}
	return false
}

func isSecretWord(word string) bool {
	switch word {
	case "key", "keys", "auth", "authorization", "authentication", "bearer", "cookie", "cookies", "credential", "credentials",
		"creds", "dsn", "jwt", "pass", "pat", "pin", "pw", "pwd", "otp", "totp", "passcode", "cvv", "cvc", "secrets", "sig", "signature", "verifier", "assertion":
		return true
	}
	return slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey", "authkey"},
		func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isCode reports whether a named value is a secret even as a JSON number: a PIN, and no count of tokens or pin of a chip.
func isCode(name, value string) bool {
	const fewestDigits = 3
	if len(value) < fewestDigits || strings.Trim(value, "0123456789") != "" {
		return false
	}
	words := nameWords(strings.TrimSuffix(strings.ToLower(name), "code"))
	return slices.ContainsFunc([]string{"pin", "otp", "cvv", "cvc", "pw", "pwd", "passwd", "password", "secret"}, func(ending string) bool {
		return len(words) > 0 && strings.HasSuffix(words[len(words)-1], ending)
	}) || strings.EqualFold(name, "passcode")
}

// describesSecret reports whether a word after "token" or "key" makes it a setting about one.
func describesSecret(word string) bool {
	switch word {
	case "enabled", "disabled", "required", "file", "path", "dir", "sock", "url", "uri", "endpoint", "host", "server", "domain",
		"type", "mode", "method", "methods", "scheme", "provider", "name", "id", "user", "username", "email", "issuer", "audience",
		"scope", "scopes", "ttl", "timeout", "expiry", "limit", "count", "length", "size", "prefix", "format", "algorithm",
		"region", "version", "helper", "store", "backend", "hint", "policy", "status", "label", "description", "expires", "expiration", "at":
		return true
	}
	return false
}

// isHarmlessKind reports whether a word before "token" or "key" makes it no credential.
func isHarmlessKind(word string) bool {
	switch word {
	case "progress", "page", "next", "continuation", "public", "publishable", "sort", "primary", "foreign", "partition",
		"cache", "idempotency", "project", "issue", "ticket", "space", "object", "row", "parent", "max", "no", "use", "skip", "enable", "disable":
		return true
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

const minIssuedLength = 20

// looksIssued reports whether a value has the shape of a well-known provider's token.
func looksIssued(value string) bool {
	prefixes := []string{"sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xapp-", "xoxa-", "ghr_", "npm_", "pypi-", "hf_", "whsec_", "ya29.", "AKIA", "ASIA", "AIza", "eyJ"}
	return len(value) >= minIssuedLength && !strings.ContainsAny(value, " /") && (strings.ContainsAny(value, "0123456789") || strings.ToLower(value[2:]) != value[2:]) &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

// LearnEnv adds the secret-looking values among KEY=VALUE pairs.
func (s *Secrets) LearnEnv(pairs []string) {
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			s.consider(name, value)
		}
	}
}

// LearnArgs adds the secrets of a command line: the values of secret-looking flags,
// KEY=VALUE and "Header: value" arguments, URLs and JSON.
func (s *Secrets) LearnArgs(args []string) {
	for i, arg := range args {
		name, value, assigns := strings.Cut(arg, "=")
		headerName, headerValue, isHeader := strings.Cut(arg, ":")
		switch {
		case assigns && isName(name):
			s.consider(name, value)
			s.LearnArgs([]string{value})
		case isHeader && isName(headerName) && !strings.HasPrefix(headerValue, "//"):
			s.LearnHeader(http.Header{headerName: {strings.TrimSpace(headerValue)}})
		case strings.HasPrefix(arg, "-") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			s.consider(arg, args[i+1])
		default:
			s.consider("argument", arg)
		}
		// A shell's script is a command line of its own.
		if words := strings.Fields(arg); len(words) > 1 && !protocol.Valid([]byte(arg)) {
			for i, word := range words {
				words[i] = strings.Trim(word, `"';`)
			}
			s.LearnArgs(words)
		}
	}
}

func isName(text string) bool {
	return text != "" && !slices.ContainsFunc([]byte(text), func(char byte) bool { return !isNameByte(char) })
}

// LearnURL adds a URL's password, its secret-looking parameters, and any part of its path that looks like a key.
func (s *Secrets) LearnURL(address string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return
	}
	if password, has := parsed.User.Password(); has {
		s.learn("url-password", password, "//"+parsed.User.Username(), false)
		s.learn("url-basic", base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password)), "", false)
		// It may be escaped in a way of the user's own.
		_, rest, _ := strings.Cut(address, "://")
		if at := strings.LastIndex(rest, "@"+parsed.Host); at >= 0 {
			_, typed, _ := strings.Cut(rest[:at], ":")
			s.learn("url-password", typed, "//"+parsed.User.Username(), false)
		}
	} else if user := parsed.User.Username(); looksRandom(user) || looksIssued(user) {
		s.learn("url-user", user, "", false)
	}
	for segment := range strings.SplitSeq(parsed.Path, "/") {
		if parsed.Host != "" && (looksRandom(segment) || looksIssued(segment)) {
			s.learn("url-path", segment, "", false)
		}
	}
	for pair := range strings.SplitSeq(parsed.RawQuery+"&"+parsed.EscapedFragment(), "&") {
		name, typed, _ := strings.Cut(pair, "=")
		if value, err := url.QueryUnescape(typed); err == nil {
			s.consider(name, value)
			if slices.ContainsFunc(spell(value), func(sp spelling) bool { return string(sp.in[textSyntax]) == typed }) {
				continue
			}
		}
		s.consider(name, typed)
	}
}

// looksLikeKey reports whether a value that has no telling name is more like a key than like a
// package, path, model or region: one word with capitals and digits, or a long random one.
func looksLikeKey(value string) bool {
	if len(value) < minSecretLength || value[0] == '-' || strings.Contains(value, ".") {
		return false
	}
	return looksRandom(value) || isName(value) && strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != value
}

// looksRandom reports whether text is long, and mixes letters and digits as no name does.
func looksRandom(text string) bool {
	const minLength, minChanges = 24, 6
	changes := 0
	for i := 1; i < len(text); i++ {
		if isAlphanumeric(text[i-1]) && isAlphanumeric(text[i]) && (text[i-1] <= '9') != (text[i] <= '9') {
			changes++
		}
	}
	return len(text) >= minLength && changes >= minChanges && isName(strings.TrimRight(text, "="))
}

// LearnHeader adds the credentials among HTTP headers. The scheme of an Authorization header stays readable.
func (s *Secrets) LearnHeader(header http.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			switch strings.ToLower(name) {
			case "cookie":
				s.learnCookies(strings.Split(value, ";"))
			case "set-cookie":
				s.learnCookies(strings.Split(value, ";")[:1])
			default:
				// The name is recorded both as it was typed and as net/http spells it.
				s.consider(http.CanonicalHeaderKey(name), value)
				s.consider(name, value)
				if looksLikeKey(value) && !labelsRequest(name) {
					s.Learn(name, value)
				}
			}
		}
	}
}

// labelsRequest reports whether a header names or traces a request, with a value that may look like a key.
func labelsRequest(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "mcp-") || strings.HasSuffix(name, "-id") || strings.Contains(name, "trace") || name == "user-agent" || name == "host"
}

func (s *Secrets) learnCookies(pairs []string) {
	for _, pair := range pairs {
		name, value, named := strings.Cut(strings.TrimSpace(pair), "=")
		if !named {
			name, value = "", name
		}
		s.learn(strings.TrimSuffix("cookie-"+name, "-"), strings.Trim(value, `"`), name, false)
	}
}

// consider learns a named value if the name or the value looks secret, and looks inside it if not.
func (s *Secrets) consider(name, value string) {
	if s == nil {
		return
	}
	value = strings.TrimSpace(value)
	scheme, credential, _ := strings.Cut(value, " ")
	credential = strings.TrimSpace(credential)
	switch lower := strings.ToLower(scheme); {
	case credential != "" && !strings.Contains(credential, `="`) && (lower == "bearer" || LooksSecret(name) && (lower == "basic" || lower == "token" || lower == "dpop")):
		s.learn(name, credential, scheme+" ", false)
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && lower == "basic" {
			_, password, _ := strings.Cut(string(pair), ":")
			s.learn(name+"-password", password, "", false)
		}
		return
	case isSetting(value), strings.EqualFold(name, "pwd") && (value[0] == '/' || filepath.IsAbs(value)): // The working directory.
		return
	case LooksSecret(name) || looksIssued(value):
		s.Learn(name, value)
	}
	switch {
	case strings.HasPrefix(value, "{") && protocol.Valid([]byte(value)):
		for member, inner := range protocol.JSON(value).Members() {
			s.consider(member, inner.Display())
		}
	case strings.Contains(value, "://"):
		s.LearnURL(value)
	case strings.Contains(value, "=") && strings.Contains(value, ";"):
		// A connection string: Server=db;Password=...
		s.LearnEnv(strings.Split(value, ";"))
	}
}

// isSetting reports whether a value switches something on or off, or points to a file.
func isSetting(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "auto", "oauth", "basic", "bearer", "enabled", "disabled", "required", "optional":
		return true
	}
	return strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || value[0] == '/' && strings.Contains(value, ".")
}
