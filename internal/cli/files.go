package cli

import (
	"os"
	"strings"
)

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// shortPath writes a path from the home folder as ~, and one below the working directory as relative.
func shortPath(path string) string {
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	if rest, ok := strings.CutPrefix(path, dir+string(os.PathSeparator)); ok && dir != home && dir != "" {
		return rest
	}
	if rest, ok := strings.CutPrefix(path, home+string(os.PathSeparator)); ok && home != "" {
		return "~" + string(os.PathSeparator) + rest
	}
	return path
}
