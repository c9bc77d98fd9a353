package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// host is a program that keeps a list of servers.
type host struct {
	id, title string
	syntax    syntax
	// projectFiles are relative to a project's root.
	projectFiles []string
	// markers are the names of a file or its folder by which --config knows the host's format.
	markers []string
}

const (
	ownHost      = "mcploupe"
	claudeCode   = "claude-code"
	scopeUser    = "user"
	scopeProject = "project"
)

func hosts() []host {
	const editor = envPrefix | workspace
	return []host{
		{ownHost, "mcploupe", braces | envPrefix, nil, nil},
		{claudeCode, "Claude Code", braces, []string{".mcp.json"}, []string{".mcp.json", ".claude.json", "managed-mcp.json"}},
		{"claude-desktop", "Claude Desktop", literal, nil, []string{"claude_desktop_config.json"}},
		{"vscode", "VS Code", editor | inputs, []string{".vscode/mcp.json", ".vscode/settings.json"}, []string{".vscode"}},
		{"copilot", "Copilot", braces, nil, []string{".copilot"}},
		{"cursor", "Cursor", editor, []string{".cursor/mcp.json"}, []string{".cursor"}},
		{"windsurf", "Windsurf", envPrefix | filePrefix, nil, []string{"windsurf", ".codeium"}},
		{"zed", "Zed", literal, []string{".zed/settings.json"}, []string{".zed"}},
		{"gemini", "Gemini CLI", braces | bare, []string{".gemini/settings.json"}, []string{".gemini"}},
		{"codex", "Codex", literal, []string{".codex/config.toml"}, []string{".codex"}},
		{"inspector", "MCP Inspector", literal, nil, []string{".mcp-inspector"}},
	}
}

// source is a file that may list servers.
type source struct {
	host        host
	scope, path string
	// root is the project's folder, against which relative paths are resolved.
	root string
}

// sources lists every file that a host may keep, for work in a folder.
func sources(folders Folders, dir string) []source {
	projects := projectFolders(dir)
	var found []source
	for _, h := range hosts() {
		own := userFiles(h.id, folders)
		for _, name := range h.projectFiles {
			for _, root := range projects {
				// In the home folder, a project's file would be the user's own.
				path := filepath.Join(root, filepath.FromSlash(name))
				if exists(path) && !slices.ContainsFunc(own, func(s source) bool { return s.path == path }) {
					found = append(found, source{h, scopeProject, path, root})
					break
				}
			}
		}
		for _, s := range own {
			if s.path != "" {
				found = append(found, source{h, s.scope, s.path, dir})
			}
		}
	}
	return found
}

// projectFolders returns dir and, inside a Git work tree, its parents up to the tree's root.
func projectFolders(dir string) []string {
	folders := []string{dir}
	for at := dir; !exists(filepath.Join(at, ".git")); {
		parent := filepath.Dir(at)
		if parent == at {
			return folders[:1]
		}
		at, folders = parent, append(folders, parent)
	}
	return folders
}

// userFiles returns the scope and path of a host's files outside any project.
func userFiles(id string, folders Folders) []source {
	home := homeDir()
	apps, _ := os.UserConfigDir()
	at := func(scope, base string, parts ...string) source {
		return source{scope: scope, path: under(base, parts...)}
	}
	moved := func(variable string, parts ...string) string {
		return cmp.Or(os.Getenv(variable), under(home, parts...))
	}
	switch id {
	case ownHost:
		return []source{at(scopeUser, folders.SettingsFile())}
	case claudeCode:
		system := byOS("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
		return []source{at(scopeUser, moved("CLAUDE_CONFIG_DIR"), ".claude.json"), at("managed", system, "managed-mcp.json")}
	case "claude-desktop":
		const name = "claude_desktop_config.json"
		packaged, _ := filepath.Glob(under(os.Getenv("LOCALAPPDATA"), "Packages", "Claude_*", "LocalCache", "Roaming", "Claude", name))
		if len(packaged) > 0 {
			return []source{at(scopeUser, packaged[0])}
		}
		return []source{at(scopeUser, apps, "Claude", name)}
	case "vscode":
		return []source{at(scopeUser, apps, "Code", "User", "mcp.json"), at("settings", apps, "Code", "User", "settings.json")}
	case "copilot":
		return []source{at(scopeUser, moved("COPILOT_HOME", ".copilot"), "mcp-config.json")}
	case "cursor":
		return []source{at(scopeUser, home, ".cursor", "mcp.json")}
	case "windsurf":
		return []source{at(scopeUser, home, ".codeium", "windsurf", "mcp_config.json"), at("plugin", home, ".codeium", "mcp_config.json")}
	case "zed":
		return []source{at(scopeUser, byOS(under(apps, "zed"), under(home, ".config", "zed"), under(apps, "Zed")), "settings.json")}
	case "gemini":
		system := byOS("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
		return []source{
			at(scopeUser, home, ".gemini", "settings.json"),
			at("system", system, "settings.json"), at("defaults", system, "system-defaults.json"),
		}
	case "codex":
		return []source{at(scopeUser, moved("CODEX_HOME", ".codex"), "config.toml")}
	default:
		return []source{at(scopeUser, moved("MCP_CATALOG_PATH", ".mcp-inspector", "mcp.json"))}
	}
}

// namedSource works out whose format a file is in, from its path and else from its keys.
func namedSource(folders Folders, root node, dir string) source {
	path := root.doc.file
	for _, known := range sources(folders, dir) {
		if known.path == filepath.Clean(path) {
			return known
		}
	}
	all := hosts()
	for _, h := range all {
		for _, name := range h.projectFiles {
			if project, ok := strings.CutSuffix(path, filepath.FromSlash("/"+name)); ok {
				return source{h, scopeProject, path, project}
			}
		}
	}
	id := ""
	switch {
	case root.get("mcp_servers").Exists():
		id = "codex"
	case root.get("context_servers").Exists():
		id = "zed"
	case strings.EqualFold(filepath.Ext(path), ".toml"):
		id = ownHost
	}
	for _, h := range all {
		if h.id == id || id == "" && (slices.Contains(h.markers, filepath.Base(path)) || slices.Contains(h.markers, filepath.Base(filepath.Dir(path)))) {
			return source{h, "file", path, dir}
		}
	}
	// The forms in braces do not clash, so a file of unknown origin may use any of them.
	return source{host{id: "file", title: "file", syntax: braces | envPrefix | workspace | inputs | filePrefix}, "file", path, dir}
}

func byOS(unix, macOS, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return macOS
	case "windows":
		return windows
	default:
		return unix
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
