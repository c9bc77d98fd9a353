package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

func addHTTPFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "http", "", "serve Streamable HTTP on this `ADDR`; a bare port is on loopback, and 0 is any free one")
}

// listen opens HOST:PORT. Without a host it is on loopback, not on every interface.
func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("cannot listen at %q: give a port or HOST:PORT, such as 8080, or 0 for any free port", address)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// serveHTTP prints a handler's URL on stdout, and serves it until ctx ends.
func (a *app) serveHTTP(ctx context.Context, address string, handler http.Handler) error {
	listener, err := listen(address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := a.PrintLine(fmt.Appendf(nil, "http://%s/mcp", listener.Addr())); err != nil {
		return err
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return context.Cause(ctx)
}
