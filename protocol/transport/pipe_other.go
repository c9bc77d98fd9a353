//go:build !linux

package transport

import "os"

// Widen does nothing where a pipe's size cannot be set.
func Widen(*os.File) {}
