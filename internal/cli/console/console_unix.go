//go:build unix

package console

import "syscall"

// errReaderGone is what a write to a pipe gives once its reader has left.
const errReaderGone = syscall.EPIPE

func allowEscapes() {}
