package auth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"mcploupe/protocol/transport"
)

// callback is where the browser is sent back to. It has no listeners if that is not on loopback.
type callback struct {
	uri       string
	listeners []net.Listener
	server    *http.Server
}

// openCallback listens where the options say, else where the client was registered, else on a free port.
func (f *flow) openCallback(c client) (*callback, error) {
	chosen := f.options.RedirectURI
	if chosen == "" && f.options.CallbackPort != 0 {
		chosen = fmt.Sprintf("http://localhost:%d/callback", f.options.CallbackPort)
	}
	if chosen != "" {
		return listen(chosen)
	}
	if c.RedirectURI != "" {
		if back, err := listen(c.RedirectURI); err == nil {
			return back, nil
		}
	}
	return listen("http://127.0.0.1:0/callback")
}

func listen(uri string) (*callback, error) {
	address, err := url.Parse(uri)
	if err != nil {
		return nil, err
	}
	back := &callback{uri: uri}
	if address.Scheme != "http" {
		return back, nil
	}
	host, port := address.Hostname(), cmp.Or(address.Port(), "80")
	named := net.ParseIP(host) == nil
	if named || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, &transport.Failure{
			Reason: fmt.Sprintf("cannot listen for the redirect to %s: %v", uri, err),
			Hint:   "Stop what uses that port, or choose another with --callback-port.",
		}
	}
	back.listeners = append(back.listeners, listener)
	if port == "0" {
		_, port, _ = net.SplitHostPort(listener.Addr().String())
		address.Host = net.JoinHostPort(address.Hostname(), port)
		back.uri = address.String()
	}
	if named {
		if second, err := net.Listen("tcp", net.JoinHostPort("::1", port)); err == nil {
			back.listeners = append(back.listeners, second)
		}
	}
	return back, nil
}

// serve passes redirects to the visit. Any other request is refused, and does not end it.
func (c *callback) serve(visit *Visit) {
	c.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if visit.accept(request.URL.Query()) != nil {
			http.Error(w, "This is not the answer to the sign-in that mcploupe is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "mcploupe has the answer. Close this tab and return to the terminal.")
	})
	for _, listener := range c.listeners {
		go func() { _ = c.server.Serve(listener) }()
	}
}

func (c *callback) close() {
	if c.server != nil {
		// The page gets a moment to go out. Browsers also open connections that they never use.
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = c.server.Shutdown(ctx)
		_ = c.server.Close()
	}
	for _, listener := range c.listeners {
		_ = listener.Close()
	}
}
