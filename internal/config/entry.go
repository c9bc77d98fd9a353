package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	// stored names the variables whose values the host keeps in its keychain, and secretVariable the one that is the client's secret.
	stored         []string
	secretVariable string
}

func urlKeys() []string { return []string{"httpUrl", "serverUrl", "url", "uri"} }

// readEntry reads a server in the spelling of any host. The hosts' keys do not clash, except for timeout.
func readEntry(from source, name string, entry node, defaults fileDefaults) Server {
	server := Server{
		Name: name, Host: from.host.id, HostTitle: from.host.title, Scope: from.scope,
		File: from.path, Line: entry.doc.line(entry), source: from, written: entry, inputs: defaults.questions,
	}
	if !entry.IsObject() {
		server.Err = entry.problem("server %q must be a table with a command or a url", name)
		return server
	}
	var f fields
	endpoint := &server.Written
	f.process(entry, endpoint, &server.extras)
	f.remote(entry, endpoint, &server.extras)
	f.oauth(entry, endpoint, &server.extras)
	switch from.host.id {
	case ownHost:
		endpoint.CA, endpoint.Cert, endpoint.Key = f.text(entry.get("ca")), f.text(entry.get("cert")), f.text(entry.get("key"))
	case continueHost:
		f.requestOptions(entry, endpoint)
	case goose:
		server.extras.stored = append(server.extras.stored, f.texts(entry.get("env_keys"))...)
	}
	f.chooseTransport(name, entry, endpoint)
	f.timeouts(from.host.id, entry, defaults, endpoint)
	f.session(entry, endpoint, from.host.id == ownHost)
	server.Disabled = f.disabled(entry) || from.plugin != nil && from.plugin.disabled
	if len(f.problems) > 0 {
		server.Err = f.problems[0]
	}
	return server
}

func (f *fields) disabled(entry node) bool {
	enabled := entry.get("enabled")
	return f.flag(entry.get("disabled")) || enabled.Exists() && !f.flag(enabled)
}

func (f *fields) process(entry node, endpoint *Endpoint, more *extras) {
	holder, command := entry, entry.get("command", "cmd")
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
	env := holder.get("environment", "envs", "env")
	endpoint.Env = f.pairs(env, "=")
	for name, value := range env.Members() {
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
	endpoint.URL = strings.TrimSpace(f.text(entry.get(urlKeys()...)))
	endpoint.Headers = f.pairs(entry.get("headers", "http_headers"), ": ")
	more.bearer = f.text(entry.get("bearer_token_env_var"))
	more.headerVariables = f.pairs(entry.get("env_http_headers"), "=")
	if entry.get("headersHelper").Exists() {
		endpoint.Warnings = append(endpoint.Warnings, "headersHelper is not run: pass the headers that it prints with -H")
	}
}

// requestOptions reads Continue's keys for a URL.
func (f *fields) requestOptions(entry node, endpoint *Endpoint) {
	options := entry.get("requestOptions")
	endpoint.Headers = append(endpoint.Headers, f.pairs(options.get("headers"), ": ")...)
	if key := f.text(entry.get("apiKey")); key != "" {
		endpoint.Headers = slices.DeleteFunc(endpoint.Headers, func(line string) bool { return strings.HasPrefix(strings.ToLower(line), "authorization:") })
		endpoint.Headers = append(endpoint.Headers, "Authorization: Bearer "+key)
	}
	if verify := options.get("verifySsl"); verify.Exists() && !f.flag(verify) {
		endpoint.Warnings = append(endpoint.Warnings, "verifySsl is not followed: pass --insecure to skip the check of the certificate")
	}
}

// oauth reads the client that signs in, from a table of its own or from keys of the entry.
func (f *fields) oauth(entry node, endpoint *Endpoint, more *extras) {
	oauth := entry.get("oauth", "auth")
	either := func(inTable node, inEntry ...string) node {
		if inTable.Exists() {
			return inTable
		}
		return entry.get(inEntry...)
	}
	endpoint.OAuth = OAuth{
		Off:          string(oauth.JSON) == "false",
		ClientID:     f.text(either(oauth.get("clientId", "client_id"), "oauthClientId", "oauth_client_id", "client_id")),
		ClientSecret: f.text(either(oauth.get("clientSecret", "client_secret"), "oauth_client_secret")),
		RedirectURI:  f.text(oauth.get("redirectUri", "redirect_uri")),
		Resource:     f.text(entry.get("oauth_resource")),
		Scopes:       f.words(either(oauth.get("scopes", "scope"), "scopes", "oauthScopes")),
	}
	if more.secretVariable = f.text(entry.get("client_secret_key")); more.secretVariable != "" {
		more.stored = append(more.stored, more.secretVariable)
	}
	if entry.get("oauthGrantType").Is("client_credentials") {
		endpoint.Warnings = append(endpoint.Warnings, "Copilot keeps this client's secret in its keychain: pass --client-credentials and --client-secret-env NAME")
	}
	if port := either(oauth.get("callbackPort", "callback_port"), "oauth_callback_port"); port.Exists() {
		number, err := strconv.ParseUint(port.Display(), 10, 16)
		if err != nil {
			f.fail(port, "%s must be a port number", port.name())
		}
		endpoint.OAuth.CallbackPort = int(number)
	}
}

// chooseTransport decides between the command and the URL. A type of "http" gives
// AnyHTTP, since hosts fall back from it to SSE.
func (f *fields) chooseTransport(server string, entry node, endpoint *Endpoint) {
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
		f.fail(entry, "server %q has both a command and a url: remove one, or set its type", server)
	case hasURL && !IsURL(endpoint.URL) && !strings.ContainsAny(endpoint.URL, "$%{`"):
		f.fail(entry, "the url of server %q is not an http:// or https:// address", server)
	case hasURL && entry.get("socket").Exists():
		f.fail(entry, "server %q is behind a Unix socket, which mcploupe does not support", server)
	case hasCommand:
		endpoint.Transport = Stdio
	case hasURL:
		endpoint.Transport = cmp.Or(endpoint.Transport, AnyHTTP)
	case entry.get("uses").Exists():
		f.fail(entry, "server %q is a block of Continue's hub, and this file does not hold its command", server)
	case kind.Exists():
		f.fail(entry, "server %q lacks the command or url that its type %s needs", server, kind.JSON)
	case entry.get("settings").Exists():
		f.fail(entry, "server %q belongs to an extension, and this file does not hold its command", server)
	default:
		f.fail(entry, "server %q has no command or url", server)
	}
}

func (f *fields) session(entry node, endpoint *Endpoint, own bool) {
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
