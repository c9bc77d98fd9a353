package demo

import (
	"context"
	"io"
	"net/http"

	"mcploupe/protocol/serve"
)

// Serve speaks MCP over in and out until in ends or ctx is done, and then returns
// nil. It returns an error if it cannot read, or when a client asks it to crash.
func Serve(ctx context.Context, in io.Reader, out, stderr io.Writer, options Options) error {
	return serve.Stdio(ctx, in, out, func(client *serve.Peer) serve.Handler {
		s := newServer(client.Context, stderr, options)
		s.stderr.Print("the order desk is open on stdio")
		return s.newPeer(client)
	})
}

// Handler serves Streamable HTTP at any path: with sessions up to 2025-11-25,
// and without in 2026-07-28. It refuses web pages that are not on loopback.
func Handler(options Options) http.Handler {
	s := newServer(context.Background(), io.Discard, options)
	return &serve.HTTP{
		Open: s.newPeer, Sessions: s.newestLegacy() != "", Speaks: s.speaks, CheckHeaders: checkHeaders,
		StandsAlone: s.isModern,
	}
}
