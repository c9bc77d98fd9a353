package tap

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcploupe/protocol/transport"
)

const (
	// elsewherePrefix, and a number, begin the path of a request for another origin than the server's.
	elsewherePrefix = "/.mcploupe/elsewhere/"
	maxElsewhere    = 64
)

// routes maps the proxy's URLs to the server's and back. The other origins that the
// server leads a host to get paths of their own, so that the host stays with the proxy.
type routes struct {
	target *url.URL
	// prefix begins each of the proxy's paths. It is a slash and the key of a SignIn, or empty.
	prefix string

	mu        sync.Mutex
	elsewhere []url.URL
}

// outward returns where a request to the proxy should go, and whether that is the server's own origin.
func (r *routes) outward(local *url.URL) (address *url.URL, own bool) {
	address = &url.URL{
		Scheme: r.target.Scheme, Host: r.target.Host, RawQuery: local.RawQuery,
		Path: strings.TrimPrefix(local.Path, r.prefix), RawPath: strings.TrimPrefix(local.RawPath, r.prefix),
	}
	if rest, routed := strings.CutPrefix(address.EscapedPath(), elsewherePrefix); routed {
		digits, path, _ := strings.Cut(rest, "/")
		r.mu.Lock()
		defer r.mu.Unlock()
		if n, err := strconv.Atoi(digits); err == nil && n >= 0 && n < len(r.elsewhere) {
			address.Scheme, address.Host, address.RawPath = r.elsewhere[n].Scheme, r.elsewhere[n].Host, "/"+path
			// It was escaped by the same package.
			address.Path, _ = url.PathUnescape(address.RawPath)
			return address, false
		}
	}
	if address.RawQuery == "" && strings.TrimPrefix(address.Path, "/") == strings.TrimPrefix(r.target.Path, "/") {
		address.RawQuery = r.target.RawQuery
	}
	return address, true
}

func (r *routes) isOwn(address *url.URL) bool {
	return transport.OriginOf(address) == transport.OriginOf(r.target)
}

// inward returns the path and query under which the proxy serves a URL.
func (r *routes) inward(address *url.URL) (string, bool) {
	if r.isOwn(address) {
		return r.prefix + address.RequestURI(), true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	origin := url.URL{Scheme: address.Scheme, Host: address.Host}
	n := slices.Index(r.elsewhere, origin)
	if n < 0 {
		if len(r.elsewhere) == maxElsewhere || origin.Scheme != "http" && origin.Scheme != "https" {
			return "", false
		}
		n, r.elsewhere = len(r.elsewhere), append(r.elsewhere, origin)
	}
	return r.prefix + elsewherePrefix + strconv.Itoa(n) + address.RequestURI(), true
}

// withoutCredentials returns the headers that may go to another origin: those of the protocol alone.
func withoutCredentials(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		if name == "Accept" || name == "User-Agent" || name == "Last-Event-Id" || strings.HasPrefix(name, "Content-") || strings.HasPrefix(name, "Mcp-") {
			kept[name] = values
		}
	}
	return kept
}
