package target

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcploupe/internal/config"
	"mcploupe/internal/text"
	"mcploupe/protocol/secrets"
	"mcploupe/recordings"
	"mcploupe/session"
)

// longestLabel bounds a name that a server gives itself, in bytes.
const longestLabel = 100

var (
	// runners are programs, and subcommands of theirs, that run a server which a later word names.
	runners = strings.Fields(`node nodejs npx npm pnpm pnpx yarn bun bunx deno tsx ts-node python py pypy uv uvx pipx poetry fastmcp mcp
		go cargo dotnet java ruby php perl docker podman sh bash zsh cmd env run exec dlx x tool start dev`)
	// runnerSwitches are their flags that take no value, or whose value names the server.
	runnerSwitches = strings.Fields("-y --yes -q --quiet -u -m -i -it --rm --init -A --allow-all -jar --project --release /c --")
	// genericNames are the files and folders of a project that say nothing of which project it is.
	genericNames = strings.Fields("index main __main__ server app cli dist build out bin lib src cmd")
)

// Label names a server until it has named itself: by the host of its URL, or by the
// script, package or image that its command runs. It is a guess, and only people read it.
func Label(endpoint config.Endpoint) string {
	if endpoint.Transport != config.Stdio {
		address, err := url.Parse(endpoint.URL)
		if err != nil {
			return ""
		}
		return address.Host
	}
	program := filepath.Base(endpoint.Command[0])
	if !isRunner(program) {
		return program
	}
	words := endpoint.Command[1:]
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case slices.Contains(runnerSwitches, word), isRunner(word):
		case strings.Contains(word, "=") && !strings.Contains(word, "=="):
		case strings.HasPrefix(word, "-"):
			i++ // The flag's value may be a secret.
		case strings.Contains(word, "://"):
			return program
		default:
			return operandName(word, endpoint.Dir)
		}
	}
	return program
}

func isRunner(word string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(word), ".exe"), ".cmd")
	return slices.Contains(runners, strings.TrimRight(name, "0123456789."))
}

// operandName returns a script, package or image without its folder, version or extension.
// A script with a generic name, such as dist/index.js, is named after its project's folder.
func operandName(operand, dir string) string {
	name := path.Base(filepath.ToSlash(operand))
	if version := strings.IndexAny(name, "@:="); version > 0 {
		name = name[:version]
	}
	if extension := path.Ext(name); len(extension) <= len(".tsx") {
		name = strings.TrimSuffix(name, extension)
	}
	if strings.Trim(name, ".") != "" && !slices.Contains(genericNames, name) {
		return name
	}
	if !filepath.IsAbs(operand) {
		operand, _ = filepath.Abs(filepath.Join(dir, operand))
	}
	if strings.Trim(name, ".") != "" {
		operand = filepath.Dir(operand)
	}
	for ; operand != filepath.Dir(operand); operand = filepath.Dir(operand) {
		if folder := filepath.Base(operand); !slices.Contains(genericNames, folder) {
			return folder
		}
	}
	return name
}

// relabelOnHandshake returns an observer that names a recording after its server, once that has given its name.
func relabelOnHandshake(log *recordings.Log, known *secrets.Set) func(*session.Update) {
	done := false
	return func(update *session.Update) {
		if done || update.Conn == nil {
			return
		}
		if name := strings.TrimSpace(update.Conn.Server.Info.Get("name").Text()); name != "" {
			done = true
			log.Relabel(text.Clip(known.MaskText(name), longestLabel))
		}
	}
}
