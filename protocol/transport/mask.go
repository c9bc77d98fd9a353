package transport

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"mcploupe/protocol"
)

// masker replaces the credentials in what is logged of an exchange, and reports each.
type masker struct {
	configured http.Header
	learn      func(name, value string)
	echoes     *echoes
}

func (m masker) note(name, value string) {
	if secretField(name) || name == "code" || name == "Authorization" {
		m.echoes.add(value)
	}
	if m.learn != nil && value != "" {
		m.learn(name, value)
	}
}

// LearnHeaders tells learn of each credential among the headers that a user configured, before any is sent.
func LearnHeaders(configured http.Header, learn func(name, value string)) {
	configured = protocol.CanonicalHeader(configured)
	masker{configured: configured, learn: learn}.header(configured)
}

// secretHeader judges a canonical name. Nothing tells what a header that the
// user added holds, so it counts as secret unless it is a standard one.
func (m masker) secretHeader(name string) bool {
	switch name {
	case "Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Connection", "Content-Length", "Content-Type",
		"Date", "Host", "Keep-Alive", "Origin", "Proxy-Authenticate", "User-Agent", "Www-Authenticate", protocol.HeaderLastEvent,
		protocol.HeaderSession, protocol.HeaderRevision, protocol.HeaderMethod, protocol.HeaderName:
		return false
	}
	if m.configured[name] != nil {
		return true
	}
	if strings.HasPrefix(name, protocol.HeaderParamPrefix) || strings.HasPrefix(name, "Access-Control-") {
		return false
	}
	for word := range strings.SplitSeq(name, "-") {
		switch word {
		case "Authorization", "Auth", "Cookie", "Key", "Apikey", "Token", "Secret", "Password", "Credential", "Signature", "Dpop", "Jwt":
			return true
		}
	}
	return false
}

// header returns header itself if it holds no credential.
func (m masker) header(header http.Header) http.Header {
	masked, copied := header, false
	for name, values := range header {
		isURL, isChallenge := name == "Location" || name == "Referer", name == "Www-Authenticate"
		if !isURL && !isChallenge && !m.secretHeader(http.CanonicalHeaderKey(name)) {
			continue
		}
		if !copied {
			masked, copied = maps.Clone(header), true
		}
		masked[name] = make([]string, len(values))
		for i, value := range values {
			if isChallenge {
				value = m.echoes.mask(value)
			} else if !isURL {
				value = m.headerValue(name, value)
			} else if path, query, has := strings.Cut(value, "?"); has {
				value = path + "?" + m.form(query)
			}
			masked[name][i] = value
		}
	}
	return masked
}

// headerValue keeps the scheme of an authorization, which is often what is wrong with it.
func (m masker) headerValue(name, value string) string {
	if value == "" {
		return ""
	}
	scheme, credential, _ := strings.Cut(value, " ")
	switch strings.ToLower(scheme) {
	case "bearer", "basic", "dpop", "token":
		if credential = strings.TrimSpace(credential); credential == "" {
			return value
		}
		m.note(name, credential)
		return scheme + " " + protocol.Masked
	}
	if name == "Set-Cookie" {
		m.noteCookie(value)
	} else {
		m.note(name, value)
	}
	return protocol.Masked
}

// noteCookie learns a cookie that may be a session's, and not one such as "theme=standard".
func (m masker) noteCookie(line string) {
	const shortest = 8
	if cookie, err := http.ParseSetCookie(line); err == nil && len(cookie.Value) >= shortest && strings.ContainsAny(cookie.Value, "0123456789") {
		m.note("cookie", cookie.Value)
	}
}

func secretField(name string) bool {
	switch name {
	case "access_token", "refresh_token", "id_token", "registration_access_token", "subject_token", "actor_token", "token",
		"client_secret", "client_assertion", "assertion", "code_verifier", "device_code", "password":
		return true
	}
	return false
}

func (m masker) address(address *url.URL) string {
	if address.User == nil && address.RawQuery == "" {
		return address.String()
	}
	shown := *address
	shown.User, shown.RawQuery = nil, m.form(address.RawQuery)
	return shown.String()
}

func (m masker) form(encoded string) string {
	pairs := strings.Split(encoded, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if value != "" && (secretField(name) || name == "code") {
			if plain, err := url.QueryUnescape(value); err == nil {
				m.note(name, plain)
			}
			pairs[i] = name + "=" + protocol.Masked
		}
	}
	return strings.Join(pairs, "&")
}

// body masks the credentials of OAuth in a JSON object or a form.
func (m masker) body(header http.Header, body []byte) []byte {
	switch {
	case len(body) == 0:
	case protocol.JSON(body).IsObject():
		return m.object(body, 0)
	case protocol.MediaType(header) == "application/x-www-form-urlencoded", protocol.MediaType(header) == "text/plain":
		return []byte(m.form(string(body)))
	}
	return body
}

// object returns the object itself if it holds no credential. Some providers nest their tokens.
func (m masker) object(object protocol.JSON, depth int) protocol.JSON {
	const maxDepth = 4
	var members []protocol.Member
	changed := false
	for name, value := range object.Members() {
		shown := value
		if value.IsString() && secretField(name) {
			m.note(name, value.Text())
			shown = protocol.String(protocol.Masked)
		} else if value.IsObject() && depth < maxDepth {
			shown = m.object(value, depth+1)
		}
		changed = changed || !bytes.Equal(shown, value)
		members = append(members, protocol.M(name, shown))
	}
	if !changed {
		return object
	}
	return protocol.Object(members...)
}
