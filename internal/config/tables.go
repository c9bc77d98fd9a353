package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// continueOldList is the list in Continue's config.json, under experimental.
const continueOldList = "modelContextProtocolServers"

// fileDefaults is what a file says once for all of its servers.
type fileDefaults struct {
	questions []Question
	// timeout is for an entry that has none. So is callTimeout, but it does not limit the start.
	timeout, callTimeout node
}

// open reads a file that need not exist. It gives an empty node for one that is missing or, with a problem, unreadable.
func (s *Servers) open(path string) node {
	root, err := readDocument(path)
	if err != nil && !missing(err) {
		s.Problems = append(s.Problems, err)
	}
	return root
}

// read adds a file's servers, and reports whether it has a place for any.
func (s *Servers) read(from source, root node, dir string) bool {
	if folder := pluginRoot(from, root); folder != "" {
		// A plugin's server starts where its user works.
		from.plugin = s.openPlugin(folder, "")
		if !slices.Contains(projectFolders(dir), from.root) {
			from.root = dir
		}
		if from.plugin.manifest.Exists() && from.plugin.manifest.doc.file == from.path {
			before := len(s.List)
			s.readPluginFile(from, ".mcp.json")
			return s.readManifest(from, ".mcp.json") || len(s.List) > before
		}
	}
	return s.readTables(from, root)
}

func (s *Servers) readTables(from source, root node) bool {
	if !root.IsObject() {
		s.Problems = append(s.Problems, root.problem("expected an object at the top"))
		return false
	}
	found := false
	switch from.host.id {
	case opencode, crush:
		table := root.get("mcp")
		if servers := table.get("servers"); servers.IsObject() && !isEntry(servers) { // opencode 2
			return s.readTable(from, servers, fileDefaults{timeout: table.get("timeout")})
		}
		found = s.readTable(from, table, fileDefaults{callTimeout: root.get("experimental").get("mcp_timeout")})
	case goose:
		return s.readTable(from, root.get("extensions"), fileDefaults{timeout: root.get("GOOSE_DEFAULT_EXTENSION_TIMEOUT")})
	case continueHost:
		found = s.readContinueJSON(from, root)
	case claudeCode:
		found = s.readLocalScope(from, root)
	case unknownHost, copilot:
		if root.get("servers").Exists() || root.get("mcp").get("servers").Exists() { // a copy of VS Code's file
			from.host.rules |= vsCodeRules
		}
	}
	for _, parent := range []node{root, root.get("mcp")} {
		defaults := fileDefaults{questions: readQuestions(parent.get("inputs")), timeout: parent.get("context_server_timeout")}
		for _, key := range []string{"mcpServers", "servers", "context_servers", "mcp_servers"} {
			found = s.readTable(from, parent.get(key), defaults) || found
		}
	}
	return found || isFlat(from, root) && s.readTable(from, root, fileDefaults{})
}

// readLocalScope reads the servers that .claude.json keeps for this project.
func (s *Servers) readLocalScope(from source, root node) bool {
	projects := root.get("projects")
	for _, folder := range projectFolders(from.root) {
		from.scope, from.root = "local", folder
		if s.readTable(from, projects.get(folder, filepath.ToSlash(folder)).get("mcpServers"), fileDefaults{}) {
			return true
		}
	}
	return false
}

// readContinueJSON reads the servers that have no name: a file that is one entry, and the list in config.json.
func (s *Servers) readContinueJSON(from source, root node) bool {
	if isEntry(root) {
		name := strings.TrimSuffix(filepath.Base(from.path), filepath.Ext(from.path))
		s.List = append(s.List, readEntry(from, name, root, fileDefaults{}))
		return true
	}
	list := root.get("experimental").get(continueOldList)
	for i, item := range list.children() {
		name := cmp.Or(item.get("name").Text(), fmt.Sprintf("server-%d", i+1))
		s.List = append(s.List, readEntry(from, name, item.get("transport"), fileDefaults{}))
	}
	return list.Exists()
}

func isEntry(n node) bool { return n.get("command").Exists() || n.get(urlKeys()...).IsString() }

// isFlat reports whether a file has its servers at the top, as a plugin's may.
func isFlat(from source, root node) bool {
	members := root.children()
	switch name := filepath.Base(from.path); {
	case !slices.ContainsFunc(members, isEntry):
		return false
	case from.plugin != nil, name == ".mcp.json", from.host.id == copilot:
		return true
	}
	return from.host.id == unknownHost && !slices.ContainsFunc(members, func(n node) bool { return !isEntry(n) && n.name() != "$schema" })
}

// readTable adds the servers of a table, or of a list whose items have names.
func (s *Servers) readTable(from source, table node, defaults fileDefaults) bool {
	if !table.Exists() {
		return false
	}
	if !table.IsObject() && !table.IsArray() {
		s.Problems = append(s.Problems, table.problem("%s must be a table with a member for each server", table.name()))
	}
	if from.plugin != nil {
		defaults.questions = from.plugin.questions()
	}
	for i, entry := range table.children() {
		name := entry.name()
		if table.IsArray() {
			name = cmp.Or(entry.get("name", "uses").Display(), fmt.Sprintf("server-%d", i+1))
		}
		switch {
		case len(table.path) == 0 && !entry.IsObject(): // such as $schema in a flat file
		case from.host.id == goose && runsInsideGoose(entry):
		case (from.host.id == opencode || from.host.id == crush) && onlyAmends(entry):
			s.switches = append(s.switches, serverSwitch{from.host.id, name, len(s.List), entry})
		default:
			s.List = append(s.List, readEntry(from, name, entry, defaults))
		}
	}
	return true
}

// serverSwitch is an entry that turns on or off the server of that name in a file that is read later.
type serverSwitch struct {
	host, name string
	// next is the index in the list of the first server that was read after it.
	next  int
	entry node
}

// onlyAmends reports whether an entry holds nothing but a switch, or Crush's stored token.
func onlyAmends(entry node) bool {
	members := entry.children()
	return entry.IsObject() && len(members) > 0 && !slices.ContainsFunc(members, func(n node) bool {
		return !slices.Contains([]string{"enabled", "disabled", "oauth_token"}, n.name())
	})
}

// applySwitches lets the first switch of each server decide whether it is disabled.
func (s *Servers) applySwitches() {
	first := map[[2]string]serverSwitch{}
	for _, each := range slices.Backward(s.switches) {
		if each.entry.get("enabled", "disabled").Exists() {
			first[[2]string{each.host, each.name}] = each
		}
	}
	for i, server := range s.List {
		if each, ok := first[[2]string{server.Host, server.Name}]; ok && i >= each.next {
			s.List[i].Disabled = new(fields).disabled(each.entry)
		}
	}
}
