package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"mcploupe/internal/config"
	"mcploupe/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open the inspector on the built-in demo server",
		Example: `  mcploupe demo
  mcploupe demo --protocol 2025-11-25`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := demoServer()
			if err != nil {
				return err
			}
			if chosen, err = a.applyFlags(chosen); err != nil {
				return err
			}
			return a.inspect(cmd, chosen)
		},
	}
	a.addClientFlags(cmd)
	a.addRecordFlags(cmd)
	a.addScreenFlags(cmd)
	cmd.AddCommand(a.demoServeCommand())
	return cmd
}

// demoServer is this program again, as a child, so that it can crash and restart like any server.
func demoServer() (server, error) {
	self, err := os.Executable()
	return server{Launch: config.Launch{Command: []string{self, "demo", "serve"}}, label: "demo", demo: true}, err
}

func (a *app) demoServeCommand() *cobra.Command {
	var revision, address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the demo server alone, on stdio or HTTP",
		Example: `  mcploupe list tools -- mcploupe demo serve
  mcploupe demo serve --protocol 2025-06-18
  mcploupe demo serve --http 8080`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pinned, err := config.ParseRevision(revision)
			if err != nil {
				return fmt.Errorf("--protocol: %w", err)
			}
			options := demo.Options{Revision: pinned}
			if cmd.Flags().Changed("http") {
				return a.serveHTTP(untilSignal(cmd.Context()), address, demo.Handler(options))
			}
			if err := demo.Serve(cmd.Context(), os.Stdin, os.Stdout, os.Stderr, options); err != nil {
				return failWith(exitRefused, "%v", err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&revision, "protocol", "auto", "speak only this `REV` of MCP")
	cmd.Flags().StringVar(&address, "http", "", "serve Streamable HTTP on this `ADDR`; a bare port is on loopback, and 0 is any free one")
	completeFlag(cmd, "protocol", revisionNames()...)
	return cmd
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
	if err := a.printLine(fmt.Appendf(nil, "http://%s/mcp", listener.Addr())); err != nil {
		return err
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return context.Cause(ctx)
}
