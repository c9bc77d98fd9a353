package client

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// Preferences are the options that can change during a session.
type Preferences struct {
	// Without lists the Capabilities that are not declared.
	Without []string
	Roots   []Root
	// Extensions lists those of the extensions that are declared only on request.
	Extensions []*protocol.Extension
	// LogLevel is the floor for the server's log messages. Zero asks for nothing.
	LogLevel protocol.Level
}

// Preferences returns the options that are in force. It may be called anywhere.
func (c *Client) Preferences() Preferences {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.preferences
}

// SetWithout changes which capabilities are dropped. A handshake cannot be taken
// back, so on a connection that had one it restarts the server.
func (c *Client) SetWithout(ctx context.Context, without []string) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	c.preferences.Without = slices.Clone(without)
	c.mu.Unlock()
	if c.SetWithoutRestarts() {
		return c.Connect(ctx)
	}
	return nil
}

// SetWithoutRestarts reports whether SetWithout would restart the server. It may be called anywhere.
func (c *Client) SetWithoutRestarts() bool {
	l, err := c.readyLink()
	return err == nil && !l.revision().Modern()
}

// Root is a folder that the server is invited to work in.
type Root struct{ URI, Name string }

// NewRoot makes a root of a path or a file:// URI.
func NewRoot(pathOrURI string) (Root, error) {
	if address, err := url.Parse(pathOrURI); err == nil && address.Scheme == "file" {
		return Root{URI: address.String(), Name: filepath.Base(address.Path)}, nil
	}
	path, err := filepath.Abs(pathOrURI)
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return Root{URI: address.String(), Name: filepath.Base(path)}, err
}

// SetRoots changes the roots, and tells a server that keeps them.
func (c *Client) SetRoots(ctx context.Context, roots []Root) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	c.preferences.Roots = slices.Clone(roots)
	c.mu.Unlock()
	if l, err := c.readyLink(); err == nil && !l.revision().Modern() && c.Preferences().Declares("roots") {
		return l.post(ctx, protocol.NewNotification(protocol.RootsChanged, nil))
	}
	return nil
}

// RootsResult returns the answer to a question for the roots.
func (p Preferences) RootsResult() protocol.JSON {
	roots := make([]protocol.JSON, len(p.Roots))
	for i, root := range p.Roots {
		roots[i] = protocol.Object(protocol.M("uri", protocol.String(root.URI)), protocol.M("name", protocol.OptionalString(root.Name)))
	}
	return protocol.Object(protocol.M("roots", protocol.Array(roots...)))
}

// SetLogLevel sets the floor for the server's log messages, now and after restarts.
func (c *Client) SetLogLevel(ctx context.Context, level protocol.Level) error {
	if err := c.allow(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	c.preferences.LogLevel = level
	c.mu.Unlock()
	l, err := c.readyLink()
	if err != nil {
		return err
	}
	return l.applyLogLevel(ctx)
}

// applyLogLevel tells a legacy server the level. A modern one learns it from each request.
func (l *link) applyLogLevel(ctx context.Context) error {
	level := l.client.Preferences().LogLevel
	if level == 0 || l.revision().Modern() || !l.server().Has("logging") {
		return nil
	}
	_, err := l.ask(ctx, protocol.SetLogLevel, protocol.Object(protocol.M("level", protocol.String(level.String()))))
	return err
}
