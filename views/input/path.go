package input

import "os"

// ExpandHome reads a typed path as a shell would, as far as a ~/ at its start goes.
func ExpandHome(path string) (string, error) {
	if len(path) < 2 || path[0] != '~' || !os.IsPathSeparator(path[1]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + path[1:], err
}
