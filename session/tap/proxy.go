package tap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
	"mcploupe/protocol/transport"
)

// Proxy stands in for an HTTP server, under the same paths.
type Proxy struct {
	*Tap
	routes  routes
	header  http.Header
	journal *transport.Journal
	clients clients

	listener net.Listener
	// names are the hosts, other than loopback, under which the proxy may be reached.
	names []string
	// exchanges maps the number of each exchange under way to that of its connection.
	exchanges sync.Map
	serving   sync.WaitGroup

	// authorizer is nil unless the tap signs in. signingFor is the connection in which that is logged.
	authorizer transport.Authorizer
	signingFor atomic.Uint32
	suggested  sync.Once
	// lifetime ends when serving does.
	lifetime context.Context
}

// NewProxy prepares to serve a listener. name is the host that the user gave for it, if any.
func NewProxy(listener net.Listener, name string, server transport.HTTP, signIn SignIn, options Options) (*Proxy, error) {
	target, err := url.Parse(server.URL)
	if err != nil {
		return nil, errors.New("the server's URL is not valid")
	}
	p := &Proxy{routes: routes{target: target}, header: server.Header, listener: listener, authorizer: signIn.Authorizer}
	if signIn.Key != "" {
		p.routes.prefix = "/" + signIn.Key
		options.Secrets.AddText(keyName, signIn.Key, true)
		options.Secrets.Keep()
	}
	if p.journal, err = server.NewJournal(p.logExchange); err != nil {
		return nil, err
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		own, _ := os.Hostname()
		p.names = []string{name, own}
	} else if name != "" {
		p.names = []string{name}
	}
	shown := p.URL()
	if signIn.Key != "" {
		shown = strings.Replace(shown, signIn.Key, secrets.Placeholder(keyName), 1)
	}
	p.Tap = newTap(options, Origin{URL: server.URL, Listen: shown})
	p.clients.begin(p.Tap, protocol.Start{Transport: "http", URL: server.URL, Insecure: server.Insecure, Tapped: true})
	return p, nil
}

// URL is what the host should be given in place of the server's.
func (p *Proxy) URL() string {
	address := p.listener.Addr().String()
	if tcp, ok := p.listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		address = fmt.Sprint("127.0.0.1:", tcp.Port)
	}
	return "http://" + address + p.routes.prefix + p.routes.target.EscapedPath()
}

func (p *Proxy) logExchange(frame protocol.Frame) {
	frame.Conn = p.signingFor.Load()
	if conn, known := p.exchanges.Load(frame.Exchange); known {
		frame.Conn, _ = conn.(uint32)
	} else if notice, ok := frame.Event().(protocol.Notice); ok && notice.Warning {
		p.options.Warn(notice.Text)
	}
	p.log(frame)
}

// Serve forwards requests until ctx ends.
func (p *Proxy) Serve(ctx context.Context) error {
	defer p.close()
	defer p.journal.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p.lifetime = ctx
	quiet := log.New(io.Discard, "", 0)
	forwarder := &httputil.ReverseProxy{
		Rewrite: keepForwarded, Transport: roundTripper(p.roundTrip), FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "mcploupe tap: "+p.options.Secrets.MaskText(strings.TrimSpace(err.Error()+"\n"+transport.Hint(transport.ExplainCertificate(err)))), http.StatusBadGateway)
		},
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute, ErrorLog: quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p.serving.Add(1)
			defer p.serving.Done()
			if refusal := p.refusal(r); refusal != "" {
				http.Error(w, "mcploupe tap: "+refusal, http.StatusForbidden)
				return
			}
			if !p.routes.admits(r.URL.EscapedPath()) {
				http.Error(w, "mcploupe tap: use the whole URL that the tap printed", http.StatusNotFound)
				return
			}
			// With no value, a reply that lacks the header does not get a guess.
			w.Header()["Content-Type"] = nil
			forwarder.ServeHTTP(w, r)
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(p.listener)
	stop()
	_ = server.Close()
	p.serving.Wait()
	p.clients.endAll()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// keepForwarded puts back what a ReverseProxy takes out of a request.
func keepForwarded(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := r.In.Header[name]; values != nil {
			r.Out.Header[name] = values
		}
	}
}

// refusal keeps web pages from reaching the server through the proxy, by their own origin or by rebinding a name.
func (p *Proxy) refusal(r *http.Request) string {
	host := (&url.URL{Host: r.Host}).Hostname()
	if net.ParseIP(host) == nil && !p.isOwn(host) {
		return "the Host header does not name this machine"
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if page, err := url.Parse(origin); err != nil || !p.isOwn(page.Hostname()) {
			return "requests from the pages of other origins are refused"
		}
	}
	return ""
}

func (p *Proxy) isOwn(host string) bool {
	for _, name := range append([]string{"localhost"}, p.names...) {
		if name != "" && strings.EqualFold(host, name) {
			return true
		}
	}
	return net.ParseIP(host).IsLoopback()
}
