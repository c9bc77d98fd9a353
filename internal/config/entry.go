package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mcploupe/protocol"
)

// extras is the parts of an entry that Resolve turns into variables and headers.
type extras struct {
	envFile string
	// forwarded names variables to pass on, and bearer the one that holds a token.
	forwarded []string
	bearer    string
	// headerVariables holds "Header=VARIABLE" pairs.
	headerVariables []string
}

// readEntry reads a server in the spelling of any host. The hosts' keys do not clash, except for timeout.
func readEntry(from source, entry node) Server {
	server := Server{
		Name: entry.name(), Host: from.host.id, HostTitle: from.host.title, Scope: from.scope,
		File: from.path, Line: entry.doc.line(entry), source: from, written: entry,
	}
	if !entry.IsObject() {
		server.Err = entry.problem("server %q must be a table with a command or a url", server.Name)
		return server
	}
	var f fields
	endpoint := &server.Written
	f.process(entry, endpoint, &server.extras)
	f.remote(entry, endpoint, &server.extras)
	if from.host.id == ownHost {
		endpoint.CA, endpoint.Cert, endpoint.Key = f.text(entry.get("ca")), f.text(entry.get("cert")), f.text(entry.get("key"))
	}
	f.chooseTransport(entry, endpoint)
	f.session(entry, endpoint, from.host.id == ownHost)
	enabled := entry.get("enabled")
	server.Disabled = f.flag(entry.get("disabled")) || enabled.Exists() && !f.flag(enabled)
	if len(f.problems) > 0 {
		server.Err = f.problems[0]
	}
	return server
}

func (f *fields) process(entry node, endpoint *Endpoint, more *extras) {
	holder, command := entry, entry.get("command")
	if command.IsObject() { // Zed's older form
		holder, command = command, command.get("path")
	}
	if command.IsArray() {
		endpoint.Command = f.texts(command)
	} else if program := f.text(command); program != "" {
		endpoint.Command = []string{program}
	}
	if args := f.texts(holder.get("args")); len(endpoint.Command) > 0 {
		endpoint.Command = append(endpoint.Command, args...)
	}
	endpoint.Dir = f.text(entry.get("cwd"))
	endpoint.Env = f.pairs(holder.get("env"), "=")
	for name, value := range holder.get("env").Members() {
		if value.Kind() == protocol.NullKind {
			endpoint.Unset = append(endpoint.Unset, name)
		}
	}
	more.envFile = f.text(entry.get("envFile", "env_file"))
	for _, variable := range entry.get("env_vars").List() {
		if variable.IsObject() {
			variable = variable.Get("name")
		}
		more.forwarded = append(more.forwarded, variable.Text())
	}
}

func (f *fields) remote(entry node, endpoint *Endpoint, more *extras) {
	endpoint.URL = strings.TrimSpace(f.text(entry.get("httpUrl", "serverUrl", "url")))
	endpoint.Headers = f.pairs(entry.get("headers", "http_headers"), ": ")
	more.bearer = f.text(entry.get("bearer_token_env_var"))
	more.headerVariables = f.pairs(entry.get("env_http_headers"), "=")
	if entry.get("headersHelper").Exists() {
		endpoint.Warnings = append(endpoint.Warnings, "headersHelper is not run: pass the headers that it prints with -H")
	}

	oauth := entry.get("oauth", "auth")
	scopes := oauth.get("scopes", "scope")
	if !scopes.Exists() {
		scopes = entry.get("scopes")
	}
	endpoint.OAuth = OAuth{
		ClientID:     f.text(oauth.get("clientId", "client_id")),
		ClientSecret: f.text(oauth.get("clientSecret", "client_secret")),
		RedirectURI:  f.text(oauth.get("redirectUri", "redirect_uri")),
		Scopes:       f.words(scopes),
	}
	if port := oauth.get("callbackPort", "callback_port"); port.Exists() {
		number, err := strconv.ParseUint(port.Display(), 10, 16)
		if err != nil {
			f.fail(port, "%s must be a port number", port.name())
		}
		endpoint.OAuth.CallbackPort = int(number)
	}
}

// chooseTransport decides between the command and the URL. A type of "http" gives
// AnyHTTP, since hosts fall back from it to SSE.
func (f *fields) chooseTransport(entry node, endpoint *Endpoint) {
	kind := entry.get("type", "transport")
	switch name := strings.ToLower(strings.TrimSpace(f.text(kind))); name {
	case "":
	case "stdio", "local":
		endpoint.URL = ""
	case "http", "streamable-http", "streamable_http", "streamablehttp", "remote":
		endpoint.Command = nil
	case "sse":
		endpoint.Command, endpoint.Transport = nil, SSE
	default:
		f.fail(kind, "%s %q is not supported: mcploupe speaks stdio, http and sse", kind.name(), name)
	}
	switch hasCommand, hasURL := len(endpoint.Command) > 0, endpoint.URL != ""; {
	case hasCommand && hasURL:
		f.fail(entry, "server %q has both a command and a url: remove one, or set its type", entry.name())
	case hasURL && !IsURL(endpoint.URL) && !strings.ContainsAny(endpoint.URL, "$%"):
		f.fail(entry, "the url of server %q is not an http:// or https:// address", entry.name())
	case hasCommand:
		endpoint.Transport = Stdio
	case hasURL:
		endpoint.Transport = cmp.Or(endpoint.Transport, AnyHTTP)
	case kind.Exists():
		f.fail(entry, "server %q lacks the command or url that its type %s needs", entry.name(), kind.JSON)
	case entry.get("settings").Exists():
		f.fail(entry, "server %q belongs to an extension, and this file does not hold its command", entry.name())
	default:
		f.fail(entry, "server %q has no command or url", entry.name())
	}
}

func (f *fields) session(entry node, endpoint *Endpoint, own bool) {
	if seconds := entry.get("tool_timeout_sec"); seconds.Exists() {
		endpoint.Timeout = f.duration(seconds, time.Second)
	} else if own {
		endpoint.Timeout = f.duration(entry.get("timeout"), time.Second)
	} else if timeout := f.duration(entry.get("requestTimeout", "timeout"), time.Millisecond); timeout >= time.Second {
		// Some tools write seconds here, which as milliseconds would time every call out.
		endpoint.Timeout = timeout
	}
	for _, root := range entry.get("roots").List() {
		if root.IsObject() {
			root = root.Get("uri")
		}
		endpoint.Roots = append(endpoint.Roots, root.Text())
	}
	switch era := entry.get("protocolEra"); {
	case era.Is("legacy"):
		endpoint.Protocol = protocol.LatestLegacy
	case era.Is("modern"):
		endpoint.Protocol = protocol.Latest
	}
	if pinned := entry.get("protocol"); own && pinned.Exists() {
		var err error
		if endpoint.Protocol, err = ParseRevision(f.text(pinned)); err != nil {
			f.fail(pinned, "protocol: %w", err)
		}
	}
}

// ParseRevision reads a revision that mcploupe speaks, or "auto", which gives the empty one.
func ParseRevision(text string) (protocol.Revision, error) {
	if strings.EqualFold(text, "auto") {
		return "", nil
	}
	if revision := protocol.Revision(text); revision.Known() {
		return revision, nil
	}
	return "", fmt.Errorf("%q is not auto or one of %v", text, protocol.Revisions())
}
