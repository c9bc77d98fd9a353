package config

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	scopeUser    = "user"
	scopeProject = "project"
)

// source is a file that may list servers.
type source struct {
	host        host
	scope, path string
	// root is the folder in which its commands start, against which relative paths are resolved.
	root string
	// plugin is set for a file of a Claude Code plugin.
	plugin *plugin
}

func (s source) has(rule rules) bool { return s.host.rules&rule != 0 }

func projectSource(h host, path, project, dir string) source {
	if h.rules&startsHere != 0 {
		project = dir
	}
	return source{host: h, scope: scopeProject, path: path, root: project}
}

// sources lists every file that a host may keep, for work in a folder. Of a host's files, the one that wins comes first.
func sources(folders Folders, dir string) []source {
	projects := projectFolders(dir)
	var found []source
	for _, h := range hosts() {
		own := userFiles(h.id, folders)
		for _, pattern := range h.projectFiles {
			for _, project := range projects {
				// In the home folder, a project's file would be the user's own.
				paths := slices.DeleteFunc(matching(project, pattern), func(path string) bool {
					return slices.ContainsFunc(own, func(s source) bool { return s.path == path })
				})
				for _, path := range paths {
					found = append(found, projectSource(h, path, project, dir))
				}
				if len(paths) > 0 {
					break
				}
			}
		}
		for _, s := range own {
			if s.path != "" && !slices.ContainsFunc(found, func(other source) bool { return other.path == s.path }) {
				found = append(found, source{host: h, scope: s.scope, path: s.path, root: dir})
			}
		}
	}
	return found
}

// matching returns the paths in a folder that match a pattern.
func matching(folder, pattern string) []string {
	if folder == "" {
		return nil
	}
	paths, _ := fs.Glob(os.DirFS(folder), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(folder, path)
	}
	return paths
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

// inHome returns the folder that a variable names, or else one in the home folder.
func inHome(variable string, parts ...string) string {
	return cmp.Or(os.Getenv(variable), under(homeDir(), parts...))
}

// at returns the sources with these names in a folder.
func at(scope, folder string, names ...string) (found []source) {
	for _, name := range names {
		found = append(found, source{scope: scope, path: under(folder, name)})
	}
	return found
}

// userFiles returns the scope and path of a host's files outside any project.
func userFiles(id string, folders Folders) []source {
	home := homeDir()
	apps, _ := os.UserConfigDir()
	dotConfig := inHome("XDG_CONFIG_HOME", ".config")
	switch id {
	case ownHost:
		return at(scopeUser, folders.SettingsFile(), "")
	case claudeCode:
		system := byOS("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
		return slices.Concat(at(scopeUser, inHome("CLAUDE_CONFIG_DIR"), ".claude.json"), at("managed", system, "managed-mcp.json"))
	case "claude-desktop":
		const name = "claude_desktop_config.json"
		if packaged := matching(os.Getenv("LOCALAPPDATA"), "Packages/Claude_*/LocalCache/Roaming/Claude/"+name); len(packaged) > 0 {
			return at(scopeUser, packaged[0], "")
		}
		return at(scopeUser, apps, "Claude/"+name)
	case "vscode":
		return slices.Concat(at(scopeUser, apps, "Code/User/mcp.json"), at("settings", apps, "Code/User/settings.json"))
	case copilot:
		return at(scopeUser, inHome("COPILOT_HOME", ".copilot"), "mcp-config.json")
	case "cursor":
		return at(scopeUser, home, ".cursor/mcp.json")
	case "windsurf":
		return slices.Concat(at(scopeUser, home, ".codeium/windsurf/mcp_config.json"), at("plugin", home, ".codeium/mcp_config.json"))
	case zed:
		return at(scopeUser, byOS(under(apps, "zed"), under(home, ".config", "zed"), under(apps, "Zed")), "settings.json")
	case gemini:
		system := byOS("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
		return slices.Concat(at(scopeUser, inHome("GEMINI_CLI_HOME"), ".gemini/settings.json"),
			at("system", system, "settings.json"), at("defaults", system, "system-defaults.json"))
	case codex:
		return at(scopeUser, inHome("CODEX_HOME", ".codex"), "config.toml")
	case opencode:
		return opencodeUserFiles(dotConfig)
	case crush:
		data := cmp.Or(os.Getenv("XDG_DATA_HOME"), byOS(under(home, ".local/share"), under(home, ".local/share"), os.Getenv("LOCALAPPDATA")))
		return slices.Concat(at("data", cmp.Or(os.Getenv("CRUSH_GLOBAL_DATA"), under(data, "crush")), "crush.json"),
			at(scopeUser, cmp.Or(os.Getenv("CRUSH_GLOBAL_CONFIG"), under(dotConfig, "crush")), "crush.json"),
			at("system", byOS("/etc/crush", "/etc/crush", ""), "crush.json"))
	case goose:
		usual := byOS(under(dotConfig, "goose"), under(dotConfig, "goose"), under(apps, "Block/goose/config"))
		return at(scopeUser, cmp.Or(under(xdg("GOOSE_PATH_ROOT"), "config"), usual), "config.yaml")
	case continueHost:
		return continueUserFiles()
	default:
		return at(scopeUser, inHome("MCP_CATALOG_PATH", ".mcp-inspector", "mcp.json"), "")
	}
}

func opencodeUserFiles(dotConfig string) []source {
	names := []string{"opencode.jsonc", "opencode.json"}
	return slices.Concat(
		at("custom", os.Getenv("OPENCODE_CONFIG_DIR"), names...), at("custom", os.Getenv("OPENCODE_CONFIG"), ""),
		at(scopeUser, under(homeDir(), ".opencode"), names...), at(scopeUser, under(dotConfig, "opencode"), append(names, "config.json")...))
}

func continueFolder() string { return inHome("CONTINUE_GLOBAL_DIR", ".continue") }

func continueUserFiles() []source {
	folder, name := continueFolder(), "config.yaml"
	if !exists(under(folder, name)) {
		name = "config.json"
	}
	found := at(scopeUser, folder, name)
	for _, pattern := range continueFiles("") {
		for _, path := range matching(folder, pattern) {
			found = append(found, source{scope: scopeUser, path: path})
		}
	}
	return found
}

// namedSource works out whose format a file is in, from its path and else from its keys.
func namedSource(folders Folders, root node, dir string) source {
	file := filepath.Clean(root.doc.file)
	for _, known := range sources(folders, dir) {
		if known.path == file {
			return known
		}
	}
	parts := strings.Split(filepath.ToSlash(file), "/")
	for _, h := range hosts() {
		for _, pattern := range h.projectFiles {
			cut := max(len(parts)-1-strings.Count(pattern, "/"), 0)
			if matches, _ := path.Match(pattern, path.Join(parts[cut:]...)); matches {
				return projectSource(h, file, filepath.Clean(strings.Join(parts[:cut], "/")+"/"), dir)
			}
		}
	}
	return source{host: hostOf(root), scope: "file", path: file, root: dir}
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
