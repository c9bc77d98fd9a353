package transport

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// The limits on a session's cookies. Past them, a cookie is not kept.
const (
	maxCookies    = 180
	maxCookieSize = 8 << 10
)

// Cookie is one that a server has set, in a form that can be stored. It may be a credential.
type Cookie struct {
	// Origin is the one that set it, and Line its Set-Cookie value, with a date for any Max-Age.
	Origin string `json:"origin"`
	Line   string `json:"line"`
}

// cookieStore holds a session's cookies. Each goes back only to the origin that set it,
// where a browser would share it with other ports and with a Domain. The zero value is empty.
type cookieStore struct {
	mu   sync.Mutex
	jars map[string]*cookiejar.Jar
	// latest has what the jars were given, since they cannot be listed.
	latest map[cookieKey]Cookie
}

type cookieKey struct{ origin, path, name string }

func (s *cookieStore) set(address *url.URL, cookies ...*http.Cookie) {
	if len(cookies) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jars == nil {
		s.jars, s.latest = map[string]*cookiejar.Jar{}, map[cookieKey]Cookie{}
	}
	origin, now := OriginOf(address), time.Now()
	for _, cookie := range cookies {
		cookie.Domain = ""
		if !strings.HasPrefix(cookie.Path, "/") {
			// This is the default path of RFC 6265.
			cookie.Path = "/" + strings.TrimPrefix(address.Path[:max(strings.LastIndex(address.Path, "/"), 0)], "/")
		}
		if cookie.MaxAge > 0 {
			const longestAge = 400 * 24 * 60 * 60
			cookie.Expires, cookie.MaxAge = now.Add(time.Duration(min(cookie.MaxAge, longestAge))*time.Second), 0
		}
		key, line := cookieKey{origin, cookie.Path, cookie.Name}, cookie.String()
		if _, replaces := s.latest[key]; len(line) > maxCookieSize || !replaces && len(s.latest) >= maxCookies {
			continue
		}
		if cookie.MaxAge < 0 || !cookie.Expires.IsZero() && !cookie.Expires.After(now) {
			delete(s.latest, key)
		} else {
			s.latest[key] = Cookie{origin, line}
			s.ensureJar(origin)
		}
		if jar := s.jars[origin]; jar != nil {
			jar.SetCookies(address, []*http.Cookie{cookie})
		}
	}
}

func (s *cookieStore) ensureJar(origin string) {
	if s.jars[origin] == nil {
		s.jars[origin], _ = cookiejar.New(nil) // It never fails.
	}
}

// addTo puts the cookies for a request's URL after those that the user gave, whose names win.
func (s *cookieStore) addTo(request *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jars) == 0 {
		return
	}
	jar := s.jars[OriginOf(request.URL)]
	if jar == nil {
		return
	}
	pairs := slices.Clone(request.Header["Cookie"])
	given := strings.Split(strings.Join(pairs, ";"), ";")
	for _, cookie := range jar.Cookies(request.URL) {
		if !slices.ContainsFunc(given, func(pair string) bool { return strings.HasPrefix(strings.TrimSpace(pair), cookie.Name+"=") }) {
			pairs = append(pairs, cookie.String())
		}
	}
	if len(pairs) > 0 {
		request.Header["Cookie"] = []string{strings.Join(pairs, "; ")}
	}
}

// Cookies returns those that the server has set, for RestoreCookies.
func (c *HTTPConn) Cookies() []Cookie {
	c.cookies.mu.Lock()
	defer c.cookies.mu.Unlock()
	var all []Cookie
	for _, cookie := range c.cookies.latest {
		all = append(all, cookie)
	}
	slices.SortFunc(all, func(a, b Cookie) int { return strings.Compare(a.Origin+a.Line, b.Origin+b.Line) })
	return all
}

// RestoreCookies takes up the cookies of a session that is resumed.
func (c *HTTPConn) RestoreCookies(cookies []Cookie) {
	for _, stored := range cookies {
		address, badURL := url.Parse(stored.Origin)
		cookie, badLine := http.ParseSetCookie(stored.Line)
		if badURL == nil && badLine == nil {
			c.cookies.set(address, cookie)
		}
	}
}
