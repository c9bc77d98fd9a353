package protocol

import (
	"net/http"
	"net/netip"
	"strings"
)

// The media types in which messages travel.
const (
	MediaJSON   = "application/json"
	MediaEvents = "text/event-stream"
)

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(header http.Header) string {
	name, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// CanonicalHeader returns a header under the names that its methods look for: itself, if it has those already.
func CanonicalHeader(header http.Header) http.Header {
	canonical := header != nil
	for name := range header {
		canonical = canonical && name == http.CanonicalHeaderKey(name)
	}
	if canonical {
		return header
	}
	out := make(http.Header, len(header))
	for name, values := range header {
		name = http.CanonicalHeaderKey(name)
		out[name] = append(out[name], values...)
	}
	return out
}

// IsLocalHost reports whether a URL's host is a loopback address or a name reserved for one. It looks nothing up.
func IsLocalHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
