//go:build unix && !linux && !darwin

package transport

// processChildren finds none here, so only the server's own process group is ended.
func processChildren() func(pid int) []int {
	return func(int) []int { return nil }
}
