package config

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/protocol"
)

// pluginFolder holds the manifest of a Claude Code plugin.
const pluginFolder = ".claude-plugin"

// plugin is a Claude Code plugin.
type plugin struct {
	// root and data are the values of CLAUDE_PLUGIN_ROOT and CLAUDE_PLUGIN_DATA.
	root, data string
	// manifest is empty where the plugin has none.
	manifest node
	disabled bool
}

func claudeFolder() string { return inHome("CLAUDE_CONFIG_DIR", ".claude") }

// openPlugin reads the plugin in a folder. The id is NAME@MARKETPLACE, or empty for one that is not installed.
func (s *Servers) openPlugin(root, id string) *plugin {
	manifest := s.open(filepath.Join(root, pluginFolder, "plugin.json"))
	id = cmp.Or(id, cmp.Or(manifest.get("name").Text(), filepath.Base(root))+"@inline")
	folder := strings.Map(func(r rune) rune {
		if r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '-'
	}, id)
	return &plugin{root: root, data: under(claudeFolder(), "plugins", "data", folder), manifest: manifest}
}

// pluginRoot returns the folder of the plugin that a file belongs to, or "" if nothing shows that it has one.
func pluginRoot(from source, root node) string {
	folder := filepath.Dir(from.path)
	switch {
	case from.host.id != claudeCode && from.host.id != unknownHost, from.scope == scopeUser:
		return ""
	case filepath.Base(folder) == pluginFolder:
		return filepath.Dir(folder)
	case exists(filepath.Join(folder, pluginFolder, "plugin.json")), bytes.Contains(root.JSON, []byte("${CLAUDE_PLUGIN_")):
		return folder
	}
	return ""
}

// readInstalledPlugins adds the servers of the plugins that are installed for the user, or for the project at dir.
func (s *Servers) readInstalledPlugins(claude host, dir string) {
	installed := s.open(under(claudeFolder(), "plugins", "installed_plugins.json")).get("plugins").children()
	if len(installed) == 0 {
		return
	}
	projects, markets := projectFolders(dir), s.open(under(claudeFolder(), "plugins", "known_marketplaces.json"))
	var switches []node
	for _, project := range projects {
		for _, name := range []string{"settings.local.json", "settings.json"} {
			switches = append(switches, s.open(filepath.Join(project, ".claude", name)).get("enabledPlugins"))
		}
	}
	switches = append(switches, s.open(under(claudeFolder(), "settings.json")).get("enabledPlugins"))
	for _, copies := range installed {
		id := copies.name()
		for _, install := range copies.List() {
			root, project := install.Get("installPath").Text(), install.Get("projectPath").Text()
			if root == "" || project != "" && !slices.Contains(projects, project) {
				continue
			}
			name, market, _ := strings.Cut(id, "@")
			root = cmp.Or(s.localPlugin(markets.Get(market), name), root)
			from := source{host: claude, scope: "plugin-" + name, root: dir, plugin: s.openPlugin(root, id)}
			set := slices.IndexFunc(switches, func(table node) bool { return table.Get(id).Exists() })
			from.plugin.disabled = set < 0 || !switches[set].Get(id).Bool()
			s.readPluginFile(from, ".mcp.json")
			s.readManifest(from, ".mcp.json")
			break
		}
	}
}

// localPlugin returns the folder of a plugin whose marketplace is a folder, or "". Claude Code runs it there, not from its copy.
func (s *Servers) localPlugin(market protocol.JSON, name string) string {
	if !market.Get("source", "source").Is("directory") {
		return ""
	}
	folder := market.Get("source", "path").Text()
	for _, listed := range s.open(under(folder, pluginFolder, "marketplace.json")).Get("plugins").Items() {
		if listed.Get("name").Is(name) && listed.Get("source").IsString() {
			return filepath.Join(folder, listed.Get("source").Text())
		}
	}
	return ""
}

// readManifest adds the servers of a manifest's mcpServers, which is a table, the path of a file or a list of both.
// It leaves out a file that has been read already, and reports whether the manifest has that key.
func (s *Servers) readManifest(from source, done string) bool {
	listed := from.plugin.manifest.get("mcpServers")
	parts := []node{listed}
	if listed.IsArray() {
		parts = listed.children()
	}
	for _, part := range parts {
		switch name := filepath.Clean(part.Text()); {
		case part.IsObject():
			from.path = part.doc.file
			s.readTable(from, part, fileDefaults{})
		case part.IsString() && name != done && strings.EqualFold(filepath.Ext(name), ".json"):
			s.readPluginFile(from, name)
		}
	}
	return listed.Exists()
}

func (s *Servers) readPluginFile(from source, name string) {
	from.path = filepath.Join(from.plugin.root, name)
	if root := s.open(from.path); root.Exists() {
		s.readTables(from, root)
	}
}

// questions returns the values that the plugin asks for when it is enabled.
func (p *plugin) questions() (questions []Question) {
	for _, option := range p.manifest.get("userConfig").children() {
		questions = append(questions, Question{
			ID: option.name(), Prompt: cmp.Or(option.get("title").Text(), option.name()),
			Default: option.get("default").Display(), Secret: option.get("sensitive").Bool(),
		})
	}
	return questions
}
