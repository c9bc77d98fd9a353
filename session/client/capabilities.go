package client

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// Capabilities lists the names that Preferences.Without takes. Dropping one drops those beneath it.
func Capabilities() []string {
	return []string{"sampling", "sampling.tools", "elicitation", "elicitation.form", "elicitation.url", "roots", "tasks"}
}

// Declares reports whether one of the Capabilities is on.
func (p Preferences) Declares(name string) bool {
	parent, _, _ := strings.Cut(name, ".")
	if name == "elicitation" && !p.Declares("elicitation.form") && !p.Declares("elicitation.url") {
		return false
	}
	return !slices.Contains(p.Without, name) && !slices.Contains(p.Without, parent)
}

// capabilities returns what is declared, less what the revision has no word for.
func (p Preferences) capabilities(revision protocol.Revision) protocol.JSON {
	member := func(name string, declared bool, inner ...protocol.Member) protocol.Member {
		return protocol.M(name, protocol.When(declared, protocol.Object(inner...)))
	}
	recent := revision >= protocol.Rev20251125
	sampling := p.Declares("sampling")
	elicitation := p.Declares("elicitation") && (recent || revision == protocol.Rev20250618 && p.Declares("elicitation.form"))
	extensions := []protocol.Member{member(protocol.TasksExtension, p.Declares("tasks"))}
	for _, name := range p.Extensions {
		extensions = append(extensions, member(name, true))
	}
	return protocol.Object(
		member("roots", p.Declares("roots"), protocol.M("listChanged", protocol.When(!revision.Modern(), protocol.Bool(true)))),
		member("sampling", sampling, member("tools", recent && p.Declares("sampling.tools"))),
		member("elicitation", elicitation,
			member("form", recent && p.Declares("elicitation.form")),
			member("url", recent && p.Declares("elicitation.url"))),
		member("tasks", revision == protocol.Rev20251125 && p.Declares("tasks"),
			member("list", true),
			member("cancel", true),
			member("requests", true,
				member("sampling", sampling, member("createMessage", true)),
				member("elicitation", elicitation, member("create", true)))),
		member("extensions", revision.Modern() && (p.Declares("tasks") || len(p.Extensions) > 0), extensions...),
	)
}

func (c *Client) info() protocol.JSON {
	return protocol.Object(
		protocol.M("name", protocol.String("mcploupe")),
		protocol.M("version", protocol.String(c.options.Version)),
	)
}

// SetWithout changes which capabilities are dropped. A handshake cannot be taken
// back, so on a connection that had one it restarts the server.
func (c *Client) SetWithout(ctx context.Context, without []string) error {
	c.mu.Lock()
	c.preferences.Without = slices.Clone(without)
	c.mu.Unlock()
	if l, err := c.readyLink(); err == nil && !l.revision().Modern() {
		return c.Connect(ctx)
	}
	return nil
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
	c.mu.Lock()
	c.preferences.Roots = slices.Clone(roots)
	c.mu.Unlock()
	if l, err := c.readyLink(); err == nil && !l.revision().Modern() && c.Preferences().Declares("roots") {
		return l.post(ctx, protocol.NewNotification(protocol.RootsChanged, nil))
	}
	return nil
}

func (p Preferences) rootsResult() protocol.JSON {
	roots := make([]protocol.JSON, len(p.Roots))
	for i, root := range p.Roots {
		roots[i] = protocol.Object(protocol.M("uri", protocol.String(root.URI)), protocol.M("name", protocol.OptionalString(root.Name)))
	}
	return protocol.Object(protocol.M("roots", protocol.Array(roots...)))
}

// SetLogLevel sets the floor for the server's log messages, now and after restarts.
func (c *Client) SetLogLevel(ctx context.Context, level protocol.Level) error {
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
