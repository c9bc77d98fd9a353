package secrets

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// MaskHeader learns the credentials among HTTP headers, and returns the headers with a placeholder
// for each: the same map, if there is none. An authorization keeps its scheme, which is often what is wrong with it.
func (s *Set) MaskHeader(header http.Header) http.Header {
	if s == nil {
		return header
	}
	masked, copied := header, false
	for name, values := range header {
		for i, value := range values {
			shown := s.maskHeaderValue(name, value)
			if shown == value {
				continue
			}
			if !copied {
				masked, copied = maps.Clone(header), true
			}
			masked[name] = slices.Clone(masked[name])
			masked[name][i] = shown
		}
	}
	return masked
}

// LearnHeader adds the credentials in a header that the user wrote, whose name may be in any case.
func (s *Set) LearnHeader(name, value string) {
	if canonical := http.CanonicalHeaderKey(name); canonical == "Cookie" {
		s.maskCookies(value, true)
	} else if !IsStandardHeader(canonical) {
		s.LearnSetting(canonical, value)
		s.LearnSetting(name, value)
	}
}

func (s *Set) maskHeaderValue(name, value string) string {
	switch {
	case name == "Cookie" || name == "Set-Cookie":
		return s.maskCookies(value, name == "Cookie")
	case name == "Location" || name == "Referer":
		return s.MaskURL(value)
	case strings.HasSuffix(name, "Www-Authenticate"):
		return s.MaskText(value)
	case IsStandardHeader(name):
		return value
	}
	scheme, credential, authorizes := cutScheme(value)
	s.reading.Lock()
	rank := s.ranks.Of([]byte(name))
	s.reading.Unlock()
	switch {
	case authorizes && (rank > Harmless || strings.EqualFold(scheme, "bearer")):
		s.AddCredential(name, name, value)
		return scheme + " " + s.standIn(scheme, name, credential)
	case name == "Dpop" || rank >= Likely && !isSwitch(value) || rank == Vague && !Plain(value):
		return s.standIn(name, name, value)
	}
	return value
}

// IsStandardHeader reports whether a canonical name is one of HTTP's or MCP's whose value no user chooses.
func IsStandardHeader(name string) bool {
	first, _, _ := strings.Cut(name, "-")
	switch first {
	case "Accept", "Access", "Cache", "Connection", "Content", "Date", "Host", "Keep", "Last", "Origin", "Sec", "Traceparent", "Tracestate", "Transfer":
		return first != "Access" || strings.HasPrefix(name, "Access-Control-")
	}
	return name == "User-Agent" || name == protocol.HeaderSession || name == protocol.HeaderMethod || name == protocol.HeaderName ||
		name == protocol.HeaderRevision || strings.HasPrefix(name, protocol.HeaderParamPrefix)
}

// maskCookies masks the first pair of a header, or each. Echoes are left of a value that is plainly harmless, such as a theme.
func (s *Set) maskCookies(header string, each bool) string {
	pairs := strings.Split(header, ";")
	for i, pair := range pairs {
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = "", pair
		}
		name, value = strings.TrimSpace(name), strings.Trim(value, `" `)
		label := strings.TrimSuffix("cookie-"+name, "-")
		switch {
		case value == "" || i > 0 && !each:
			continue
		case Plain(value) && Judge(name) == Harmless && name != "sid":
			pairs[i] = strings.Replace(pair, "="+value, "="+Placeholder(label), 1)
		default:
			at := strings.LastIndex(pair, value)
			pairs[i] = pair[:at] + s.standIn(name, label, value) + pair[at+len(value):]
		}
	}
	return strings.Join(pairs, ";")
}

// standIn adds a credential and returns its placeholder.
func (s *Set) standIn(key, name, value string) string {
	known := s.add(key, name, value, reachOf(value), Random(value))
	if known == nil {
		return value
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return placeholder(s.nameOf(known), "")
}

// MaskURL learns the credentials in a URL's query, OAuth's code among them, and masks all that are known.
func (s *Set) MaskURL(address string) string {
	if _, query, has := strings.Cut(address, "?"); has {
		s.learnForm(strings.Replace(query, "#", "&", 1))
	}
	return s.MaskText(address)
}

// MaskBody is MaskURL for an HTTP body that is no MCP message, such as a token request or its reply.
func (s *Set) MaskBody(header http.Header, body []byte) []byte {
	document := protocol.JSON(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch kind := protocol.MediaType(header); {
	case len(body) == 0:
		return body
	case document.IsObject() && protocol.Valid(document):
		s.learnValues(document, Payload, func(item Item) bool { return isCertain(item) || string(item.Under) == "token" })
	case kind == "application/x-www-form-urlencoded" || kind == "text/plain" || isTokenForm(body):
		s.learnForm(strings.TrimSpace(string(body)))
	}
	return s.Mask(body)
}

// isTokenForm reports whether a body is a form-encoded token reply, which may come under any media type.
func isTokenForm(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(body), []byte("access_token=")) || bytes.Contains(body, []byte("&access_token="))
}

func (s *Set) learnForm(form string) {
	for name, written := range Fields(form) {
		for _, value := range Readings(written) {
			if name == "code" {
				s.Add(name, value)
			} else if isName(name) {
				s.learnNamed(name, value)
			}
		}
	}
}
