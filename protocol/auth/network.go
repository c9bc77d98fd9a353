package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/transport"
)

const (
	maxBody         = 1 << 20
	maxRedirects    = 5
	exchangeTimeout = 30 * time.Second
)

// zone is how close to us an address is. A server may send us no closer than it is itself.
type zone int

const (
	zonePublic zone = iota
	zonePrivate
	zoneLoopback
)

func zoneOfAddress(address netip.Addr) zone {
	address = address.Unmap().WithZone("")
	switch {
	case address.IsLoopback(), address.IsUnspecified():
		return zoneLoopback
	case address.IsPrivate(), !address.IsGlobalUnicast(), netip.MustParsePrefix("100.64.0.0/10").Contains(address):
		return zonePrivate
	}
	return zonePublic
}

// zoneOfHost judges a host without looking it up.
func zoneOfHost(host string) zone {
	if address, err := netip.ParseAddr(host); err == nil {
		return zoneOfAddress(address)
	}
	if protocol.IsLocalHost(host) {
		return zoneLoopback
	}
	return zonePublic
}

// locate returns a context for the request that notes the server's zone. That comes from the address
// that was really connected to, since a second lookup of the name could be made to answer otherwise.
func (a *Authorizer) locate(request *http.Request, journal *transport.Journal) context.Context {
	proxied := usesProxy(journal.Transport(), request)
	return httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		found := zoneOfHost(a.server.Hostname())
		if peer, ok := info.Conn.RemoteAddr().(*net.TCPAddr); ok && !proxied {
			found = zoneOfAddress(peer.AddrPort().Addr())
		}
		a.zone.CompareAndSwap(nil, &found)
	}})
}

func usesProxy(base *http.Transport, request *http.Request) bool {
	proxy, _ := base.Proxy(request)
	return proxy != nil
}

// secureURL parses a URL that credentials may be sent to.
func secureURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Hostname() == "":
		return nil, fmt.Errorf("%q is not an absolute URL", address)
	case parsed.User != nil:
		return nil, fmt.Errorf("the URL at %s holds a user name", parsed.Host)
	case parsed.Scheme != "https" && (parsed.Scheme != "http" || zoneOfHost(parsed.Hostname()) != zoneLoopback):
		return nil, &transport.Failure{
			Reason: address + " is neither https nor on loopback",
			Hint:   "OAuth needs https. For a server in development, forward its port to localhost.",
		}
	}
	return parsed, nil
}

// guard is the transport for URLs that a server has named.
type guard struct {
	base *http.Transport
	// reach is the closest zone that may be entered, by any host but trusted.
	reach   zone
	trusted string
}

func (g *guard) admit(host string, found zone) error {
	if found <= g.reach || strings.EqualFold(host, g.trusted) {
		return nil
	}
	return &transport.Failure{
		Reason: fmt.Sprintf("%s is a private or loopback address, which a server further away may not send us to", host),
		Hint:   "If the authorization server really is there, name it with --issuer URL.",
	}
}

func (g *guard) check(address string) error {
	parsed, err := secureURL(address)
	if err != nil {
		return err
	}
	return g.admit(parsed.Hostname(), zoneOfHost(parsed.Hostname()))
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.check(request.URL.String()); err != nil {
		return nil, err
	}
	single := g.base.Clone()
	single.DisableKeepAlives = true
	if !usesProxy(g.base, request) {
		single.DialContext = g.dialer(request.URL).DialContext
	}
	return single.RoundTrip(request)
}

// dialer judges each address that a URL's host turns out to have, just before connecting to it.
func (g *guard) dialer(target *url.URL) *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		peer, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		found := zoneOfAddress(peer.Addr())
		if target.Scheme == "http" && found != zoneLoopback {
			return errors.New("plain http is for loopback only")
		}
		return g.admit(target.Hostname(), found)
	}}
}

// headerTransport adds our headers to a request before it is logged.
type headerTransport struct {
	next  http.RoundTripper
	agent string
}

func (h headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", h.agent)
	request.Header.Set("Accept", "application/json")
	return h.next.RoundTrip(request)
}

// client returns a logged client that follows redirects only where nothing was posted.
func (f *flow) client() *http.Client {
	return &http.Client{
		Transport: headerTransport{f.journal.Logged(f.guard), strings.TrimSuffix("mcploupe/"+f.options.Version, "/")},
		Timeout:   exchangeTimeout,
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// reply is a response whose body has been read. object is nil unless that is a JSON object.
type reply struct {
	status int
	body   []byte
	object protocol.JSON
}

func (r reply) ok() bool { return r.status >= 200 && r.status < 300 }

func (r reply) String() string {
	if r.ok() && r.object == nil {
		return "not a JSON object"
	}
	return describeRefusal(r.status, r.object.Get("error").Display(), r.object.Get("error_description").Text())
}

func describeRefusal(status int, code, description string) string {
	text := fmt.Sprintf("HTTP %d", status)
	if code != "" {
		text += " " + code
	}
	if description != "" {
		text += ": " + description
	}
	return text
}

func exchange(ctx context.Context, client *http.Client, method, address string, header http.Header, body string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, withoutURL(err)
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, withoutURL(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return reply{}, err
	}
	if len(data) > maxBody {
		return reply{}, fmt.Errorf("the response is larger than %d MiB", maxBody>>20)
	}
	answer := reply{status: response.StatusCode, body: data}
	if value, err := protocol.Check(bytes.TrimPrefix(data, []byte("\ufeff"))); err == nil && value.IsObject() {
		answer.object = value
	}
	return answer, nil
}

// withoutURL unwraps the error of an http.Client, for a message that names the URL itself.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
