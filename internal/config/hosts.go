package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// host is a program that keeps a list of servers.
type host struct {
	id, title string
	rules     rules
	// projectFiles are patterns relative to a project's root.
	projectFiles []string
	// markers are the names of a file or its folder by which --config knows the host's format.
	markers []string
}

// rules is the set of variable forms that a host expands, and of its ways of starting a command.
type rules uint32

const literal rules = 0

const (
	braces       rules = 1 << iota // ${V} and ${V:-default}
	emptyIsSet                     // an empty variable does not take the default
	bare                           // $V
	percent                        // %V%, on Windows
	envPrefix                      // ${env:V}
	filePrefix                     // ${file:PATH}
	inputs                         // ${input:ID}
	workspace                      // ${workspaceFolder}, ${userHome} and their kin
	plainBraces                    // {env:V} and {file:PATH}
	doubleBraces                   // ${{ secrets.V }}
	shellWords                     // all that a shell expands in a here-document
	homeInArgs                     // a leading ~ in an argument
	appendsPath                    // env.PATH goes after the user's own
	startsHere                     // a project's server starts in the working directory, not in the project's root
)

const (
	vsCodeRules = envPrefix | workspace | inputs | homeInArgs | appendsPath
	// The forms in ${...} do not clash, so a file of unknown origin may use any of them.
	unknownRules = braces | envPrefix | workspace | inputs | filePrefix
)

// The ids of the hosts that need code of their own.
const (
	ownHost      = "mcploupe"
	claudeCode   = "claude-code"
	copilot      = "copilot"
	zed          = "zed"
	gemini       = "gemini"
	codex        = "codex"
	opencode     = "opencode"
	crush        = "crush"
	goose        = "goose"
	continueHost = "continue"
	inspector    = "inspector"
	unknownHost  = "file"
)

func hosts() []host {
	return []host{
		{ownHost, "mcploupe", braces | envPrefix, nil, nil},
		{claudeCode, "Claude Code", braces | emptyIsSet, []string{".mcp.json"}, []string{".mcp.json", ".claude.json", "managed-mcp.json", pluginFolder}},
		{"claude-desktop", "Claude Desktop", literal, nil, []string{"claude_desktop_config.json"}},
		{"vscode", "VS Code", vsCodeRules, []string{".vscode/mcp.json", ".vscode/settings.json"}, []string{".vscode"}},
		{copilot, "Copilot", braces | bare | emptyIsSet | startsHere, []string{".github/mcp.json"}, []string{".copilot"}},
		{"cursor", "Cursor", envPrefix | workspace, []string{".cursor/mcp.json"}, []string{".cursor"}},
		{"windsurf", "Windsurf", envPrefix | filePrefix, nil, []string{"windsurf", ".codeium"}},
		{zed, "Zed", literal, []string{".zed/settings.json"}, []string{".zed"}},
		{gemini, "Gemini CLI", braces | bare | percent, []string{".gemini/settings.json"}, []string{".gemini"}},
		{codex, "Codex", literal, []string{".codex/config.toml"}, []string{".codex"}},
		{opencode, "opencode", plainBraces | startsHere, []string{".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"}, nil},
		{crush, "Crush", shellWords | startsHere, []string{".crush.json", "crush.json"}, nil},
		{goose, "Goose", braces | bare, nil, nil},
		{continueHost, "Continue", doubleBraces, continueFiles(".continue/"), []string{".continue"}},
		{inspector, "MCP Inspector", literal, nil, []string{".mcp-inspector"}},
	}
}

// continueFiles returns the patterns of the files that Continue reads in a project and in its own folder.
func continueFiles(prefix string) []string {
	patterns := []string{prefix + "mcpServers/*.json"}
	for _, folder := range []string{"mcpServers", "agents", "assistants"} {
		patterns = append(patterns, prefix+folder+"/*.yaml", prefix+folder+"/*.yml")
	}
	return patterns
}

// hostOf tells a file's host by its keys, and else by its name or its folder's.
func hostOf(root node) host {
	path, id := root.doc.file, hostByKeys(root)
	for _, h := range hosts() {
		marked := slices.Contains(h.markers, filepath.Base(path)) || slices.Contains(h.markers, filepath.Base(filepath.Dir(path)))
		if h.id == id || id == "" && marked {
			return h
		}
	}
	return host{id: unknownHost, title: "file", rules: unknownRules}
}

func hostByKeys(root node) string {
	schema := root.get("$schema").Text()
	switch {
	case root.get("mcp_servers").Exists():
		return codex
	case root.get("context_servers").Exists():
		return zed
	case root.doc.format == tomlFormat:
		return ownHost
	case root.doc.format == yamlFormat && root.get("mcpServers").IsArray(), root.get("experimental").get(continueOldList).Exists():
		return continueHost
	case root.doc.format == yamlFormat && root.get("extensions").Exists():
		return goose
	case strings.Contains(schema, "opencode.ai"):
		return opencode
	case strings.HasSuffix(schema, "/crush.json"):
		return crush
	}
	// Both keep their servers directly under mcp, but they have no type in common.
	for _, entry := range root.get("mcp").children() {
		if kind := entry.get("type"); kind.Is("local") || kind.Is("remote") {
			return opencode
		} else if isEntry(entry) {
			return crush
		}
	}
	return ""
}
