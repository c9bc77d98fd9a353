package watch

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-pkgs/gitignore"
)

const ignoreFile = ".gitignore"

// Names that are never a server's source: dependencies, caches, tools' own files, editors' scratch files, logs and databases.
var (
	skippedFolders = []string{"node_modules", "__pycache__", "venv", "site-packages", "coverage"}
	skippedFiles   = []string{
		"*~", "*.sw[a-px]", "4913", "#*#", ".#*", "*.tmp", "*.tmp.*", "*___jb_*___", ".goutputstream-*", ".DS_Store",
		"*.log", "*.pyc", "*.pid", "*.tsbuildinfo", "*.db", "*.sqlite", "*.sqlite3", "*-journal", "*-wal", "*-shm",
	}
)

// ignorer says which paths do not count.
type ignorer struct {
	// skip holds what mcploupe itself writes.
	skip []string
	// rules caches what applies in each folder.
	rules map[string]*rules
}

func newIgnorer(skip []string) ignorer {
	i := ignorer{rules: map[string]*rules{}}
	for _, path := range skip {
		if path != "" {
			i.skip = append(i.skip, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	return i
}

// forget is called when any .gitignore has changed.
func (i ignorer) forget() { clear(i.rules) }

// ignores judges a path whose folder is among the watched ones.
func (i ignorer) ignores(path string, isFolder bool) bool {
	name := filepath.Base(path)
	matches := func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	}
	if slices.Contains(i.skip, path) || isFolder && (name[0] == '.' || slices.Contains(skippedFolders, name)) ||
		!isFolder && slices.ContainsFunc(skippedFiles, matches) {
		return true
	}
	return i.gitIgnores(path, isFolder)
}

// gitIgnores reports whether git would ignore a path. If git ignores the folder that the path is in, the user
// must have named that folder, and then only the .gitignore files from that folder down apply.
func (i ignorer) gitIgnores(path string, isFolder bool) bool {
	rules := i.rulesIn(filepath.Dir(path))
	return rules.matcher.MatchPath(rules.relative(path), isFolder)
}

// rules are the .gitignore files that apply in a folder.
type rules struct {
	// top is the folder that the files' patterns are relative to.
	top string
	// folders hold the files, the outermost first.
	folders []string
	matcher *gitignore.Matcher
}

func (r *rules) relative(path string) string {
	relative, _ := filepath.Rel(r.top, path) // both are absolute, and on one volume
	if relative == "." {
		return ""
	}
	return filepath.ToSlash(relative)
}

func (i ignorer) rulesIn(folder string) *rules {
	if known := i.rules[folder]; known != nil {
		return known
	}
	found := &rules{top: folder, matcher: gitignore.New("")}
	if _, err := os.Lstat(filepath.Join(folder, ".git")); err != nil && folder != filepath.Dir(folder) && !i.gitIgnores(folder, true) {
		found = i.rulesIn(filepath.Dir(folder))
	}
	if _, err := os.Stat(filepath.Join(folder, ignoreFile)); err == nil {
		found = &rules{top: found.top, folders: append(slices.Clip(found.folders), folder), matcher: gitignore.New("")}
		for _, holder := range found.folders {
			// A file that cannot be read has no rules.
			patterns, _ := os.ReadFile(filepath.Join(holder, ignoreFile))
			found.matcher.AddPatterns(bytes.TrimPrefix(patterns, []byte("\ufeff")), found.relative(holder))
		}
	}
	i.rules[folder] = found
	return found
}
