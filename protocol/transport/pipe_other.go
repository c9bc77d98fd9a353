//go:build !linux

package transport

import "os"

// Widen does nothing where a pipe's size cannot be set.
func Widen(*os.File) {}

// unreadBytes returns how much waits in a pipe, given its writing end. macOS gives that as the size, and other systems 0.
func unreadBytes(pipe *os.File) int {
	info, err := pipe.Stat()
	if err != nil {
		return 0
	}
	return int(info.Size())
}
