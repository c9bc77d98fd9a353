package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Server is an entry in a list of servers.
type Server struct {
	// Name is as the file has it, and ID is the shortest name that tells the entry
	// from all others: NAME, HOST:NAME or HOST/SCOPE:NAME.
	Name, ID string
	// Host is such as "cursor", HostTitle such as "Cursor", and Scope such as "user" or "project".
	Host, HostTitle, Scope string
	File                   string
	Line                   int
	Disabled               bool
	// Err says why the entry cannot be used.
	Err error
	// Written is the entry with its variables not yet expanded. It is for showing; Resolve gives the one to run.
	Written Endpoint

	source  source
	written node
	extras  extras
	inputs  []Question
}

// FullName returns the name that stays unambiguous whatever other files hold.
func (s Server) FullName() string { return s.Host + "/" + s.Scope + ":" + s.Name }

func (s Server) names() []string { return []string{s.Name, s.Host + ":" + s.Name, s.FullName()} }

// Servers is the configured servers, and what was wrong with the files that list them.
type Servers struct {
	List     []Server
	Problems []error

	switches []serverSwitch
}

// Discover reads the lists of every host, for work in the folder dir.
func Discover(folders Folders, dir string) Servers {
	var servers Servers
	for _, from := range sources(folders, dir) {
		if root := servers.open(from.path); root.Exists() {
			servers.read(from, root, dir)
		}
		if from.host.id == claudeCode && from.scope == scopeUser {
			servers.readInstalledPlugins(from.host, dir)
		}
	}
	servers.applySwitches()
	servers.identify()
	return servers
}

// ReadServers reads one file, in the format of any host.
func ReadServers(folders Folders, path, dir string) (Servers, error) {
	root, err := readDocument(filepath.Clean(absolute(path, dir)))
	if err != nil {
		return Servers{}, err
	}
	var servers Servers
	if !servers.read(namedSource(folders, root, dir), root, dir) {
		return servers, &Problem{File: root.doc.file, Err: errors.New(
			"lists no servers: expected mcpServers, servers, mcp, context_servers, mcp_servers or extensions at the top")}
	}
	servers.identify()
	return servers, nil
}

// identify gives each server its ID. Entries that not even the full name tells apart are numbered.
func (s *Servers) identify() {
	uses := map[string]int{}
	for _, server := range s.List {
		for _, name := range server.names() {
			uses[name]++
		}
	}
	repeats := map[string]int{}
	for i := range s.List {
		server := &s.List[i]
		names := server.names()
		if at := slices.IndexFunc(names, func(name string) bool { return uses[name] == 1 }); at >= 0 {
			server.ID = names[at]
			continue
		}
		repeats[server.FullName()]++
		server.ID = fmt.Sprintf("%s#%d", server.FullName(), repeats[server.FullName()])
	}
}

// ErrNoServer is what Find returns for a name that no entry has.
var ErrNoServer = errors.New("no such server")

// Find returns the server with a plain or qualified name. It never chooses between two.
func (s Servers) Find(name string) (Server, error) {
	var matches []Server
	for _, server := range s.List {
		if server.ID == name || slices.Contains(server.names(), name) {
			matches = append(matches, server)
		}
	}
	switch len(matches) {
	case 0:
		return Server{}, ErrNoServer
	case 1:
		return matches[0], nil
	}
	var choices strings.Builder
	for _, server := range matches {
		fmt.Fprintf(&choices, "\n  %s  (%s:%d)", server.ID, server.File, server.Line)
	}
	return Server{}, fmt.Errorf("%d servers are named %q; use one of these names:%s", len(matches), name, choices.String())
}
