package watch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	gitignore "github.com/sabhiram/go-gitignore"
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
	// rules holds each folder's .gitignore, nil where it has none.
	rules map[string]*gitignore.GitIgnore
}

func newIgnorer(skip []string) ignorer {
	i := ignorer{rules: map[string]*gitignore.GitIgnore{}}
	for _, path := range skip {
		if path != "" {
			i.skip = append(i.skip, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
		}
	}
	return i
}

func (i ignorer) forget(folder string) { delete(i.rules, folder) }

// ignores judges a path whose folder is among the watched ones.
func (i ignorer) ignores(path string, isFolder bool, watched map[string]bool) bool {
	name := filepath.Base(path)
	matches := func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	}
	if slices.Contains(i.skip, path) || isFolder && (name[0] == '.' || slices.Contains(skippedFolders, name)) ||
		!isFolder && slices.ContainsFunc(skippedFiles, matches) {
		return true
	}
	for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
		// A rule from above that ignores the very folder which the user named is overruled.
		if i.rulesIgnore(folder, path, isFolder) && (watched[folder] || !i.rulesIgnore(folder, filepath.Dir(path), true)) {
			return true
		}
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil || folder == filepath.Dir(folder) {
			return false
		}
	}
}

func (i ignorer) rulesIgnore(folder, path string, isFolder bool) bool {
	rules, read := i.rules[folder]
	if !read {
		if text, err := os.ReadFile(filepath.Join(folder, ignoreFile)); err == nil {
			rules = gitignore.CompileIgnoreLines(strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n")...)
		}
		i.rules[folder] = rules
	}
	relative, err := filepath.Rel(folder, path)
	if isFolder {
		relative += "/"
	}
	return rules != nil && err == nil && rules.MatchesPath(relative)
}
