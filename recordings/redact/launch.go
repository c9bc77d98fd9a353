package redact

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

// LearnLaunch notes every setting of a launch that is not plainly harmless, whatever its name.
func (r *Redactor) LearnLaunch(command, env []string, target string) {
	r.set.LearnEnv(env)
	r.set.LearnArgs(command)
	r.set.LearnURL(target)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		r.learnSetting(name, value)
	}
	for name, value := range secrets.Arguments(command[min(1, len(command)):]) {
		r.learnSetting(name, value)
	}
	r.learnSetting("url", target)
}

func (r *Redactor) learnSetting(name, value string) {
	r.learnText([]byte(value), 0)
	label := name
	if len(name) == len("-p") && name[0] == '-' {
		label = "argument"
	}
	switch scheme, _, isURL := strings.Cut(value, "://"); {
	case r.isChosen([]byte(name)):
		r.set.Add(name, value)
	case isURL && secrets.Plain(strings.ReplaceAll(scheme, "+", ".")) && !strings.ContainsAny(value, " ;"):
		r.learnAddress(value)
	case secrets.Masked(value):
		// The private recording took out what it was sure of, and the rest is as doubtful as the whole.
		for word := range strings.FieldsFuncSeq(value, func(char rune) bool { return strings.ContainsRune("\"'\\{}[],;&= :@/?", char) }) {
			if isDistinctive(word) && !strings.Contains(value, "[secret:"+word) {
				r.set.Add(label, word)
			}
		}
	case !secrets.Plain(value):
		r.set.AddCredential(name, label, value)
	case (name == "-p" || name == "-P" || name == "-a" || name == "-k" || name == "-u" && strings.Contains(value, ":")) && strings.Trim(value, "0123456789") != "":
		// Clients of databases and of HTTP take a password after these.
		r.set.AddCredential(name, label, value)
	}
}

// learnAddress notes the parts of a URL that are not plainly harmless. Its host stays.
func (r *Redactor) learnAddress(value string) {
	for address := range secrets.Addresses(value) {
		for _, password := range address.Passwords {
			r.set.AddAfter(address.Lead, "url-password", password)
		}
		if !secrets.Plain(address.User) {
			r.set.AddAfter("//", "url-user", address.User)
		}
		for segment := range strings.SplitSeq(address.Path, "/") {
			if !secrets.Plain(segment) && !strings.HasPrefix(value, "file:") {
				r.set.AddAfter("/", "url-path", segment)
			}
		}
		r.learnQuery("?" + address.Query)
	}
}

// learnQuery notes the values of a URL's query, but for those of OAuth that anyone may know.
func (r *Redactor) learnQuery(address string) {
	_, query, _ := strings.Cut(address, "?")
	for name, written := range secrets.Fields(query) {
		value, err := url.QueryUnescape(written)
		switch {
		case slices.Contains([]string{"iss", "resource", "scope", "redirect_uri", "client_id", "code_challenge_method", "error", "error_description"}, name):
		case err != nil || strings.Contains(written, "+"):
			r.learnSetting(name, written)
		default:
			r.learnSetting(name, value)
		}
	}
}

// learnHeader notes the session's id and all under a secret name and, of a request, each header that a user may have added.
func (r *Redactor) learnHeader(header http.Header, isRequest bool) {
	r.set.MaskHeader(protocol.CanonicalHeader(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		canonical := http.CanonicalHeaderKey(name)
		traces := strings.HasSuffix(canonical, "Request-Id") || strings.HasSuffix(canonical, "Correlation-Id")
		for _, value := range header[name] {
			switch {
			case canonical == protocol.HeaderSession || r.isChosen([]byte(name)):
				r.set.Add(name, value)
			case canonical == "Location" || canonical == "Referer":
				r.learnQuery(value)
			case isRequest && !secrets.IsStandardHeader(canonical) && !traces:
				r.learnSetting(name, value)
			}
		}
	}
}
