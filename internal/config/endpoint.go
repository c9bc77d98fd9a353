package config

import (
	"maps"
	"slices"
	"time"

	"mcploupe/protocol"
)

// Transport is the way in which a server is reached.
type Transport string

// The transports. All but Stdio go with a URL.
const (
	Stdio Transport = "stdio"
	// AnyHTTP tries Streamable HTTP and falls back to HTTP+SSE, as hosts do.
	AnyHTTP        Transport = "auto"
	StreamableHTTP Transport = "http"
	SSE            Transport = "sse"
)

// Endpoint says how to reach a server. Its Transport decides whether the Command or the URL applies.
type Endpoint struct {
	Transport Transport `json:"transport,omitempty"`

	Command []string `json:"command,omitempty"`
	Dir     string   `json:"cwd,omitempty"`
	// Env holds KEY=VALUE pairs, of which a later one wins, and Unset the variables not to inherit.
	Env   []string `json:"env,omitempty"`
	Unset []string `json:"unset,omitempty"`

	URL string `json:"url,omitempty"`
	// Headers holds "Name: value" lines.
	Headers []string `json:"headers,omitempty"`
	OAuth   OAuth    `json:"-"`
	// CA, Cert and Key are the paths of PEM files: authorities to trust, a client certificate and its key.
	CA   string `json:"caFile,omitempty"`
	Cert string `json:"certFile,omitempty"`
	Key  string `json:"keyFile,omitempty"`

	// Protocol is a pinned revision, or empty to find out.
	Protocol protocol.Revision `json:"protocol,omitempty"`
	// StartTimeout is for the handshake, CallTimeout for later requests, and Timeout for whichever of them is 0.
	Timeout      time.Duration `json:"-"`
	StartTimeout time.Duration `json:"-"`
	CallTimeout  time.Duration `json:"-"`
	Roots        []string      `json:"roots,omitempty"`

	// Secrets holds the values that the entry shows to be credentials, by name.
	Secrets map[string]string `json:"-"`
	// Warnings says what was skipped or left unexpanded.
	Warnings []string `json:"-"`
}

// CommandEndpoint returns the endpoint of a server that is started as a process.
func CommandEndpoint(words ...string) Endpoint { return Endpoint{Transport: Stdio, Command: words} }

// URLEndpoint returns the endpoint of a server at a URL, over either kind of HTTP.
func URLEndpoint(url string) Endpoint { return Endpoint{Transport: AnyHTTP, URL: url} }

// Clone returns a copy that shares no memory with the endpoint.
func (e Endpoint) Clone() Endpoint {
	for _, list := range []*[]string{&e.Command, &e.Env, &e.Unset, &e.Headers, &e.OAuth.Scopes, &e.Roots, &e.Warnings} {
		*list = slices.Clone(*list)
	}
	e.Secrets = maps.Clone(e.Secrets)
	return e
}

// OAuth is what an entry says about signing in.
type OAuth struct {
	// Off means that the entry forbids it.
	Off                    bool
	ClientID, ClientSecret string
	Scopes                 []string
	CallbackPort           int
	RedirectURI, Resource  string
}
