package jq

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ownProgram names the running program, even if its file has since been replaced.
func ownProgram() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		return os.Executable()
	}
	return self, nil
}

// limitAddressSpace lets the process grow by about so many bytes. It keeps a lower limit that is in force.
func limitAddressSpace(more int64) {
	// The runtime reserves the heap in large steps, and each thread has a stack.
	const slack = 256 << 20
	var pages uint64
	var limit unix.Rlimit
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &pages); err != nil || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return
	}
	limit.Cur = min(limit.Cur, pages*uint64(os.Getpagesize())+uint64(more)+slack)
	_ = unix.Setrlimit(unix.RLIMIT_AS, &limit) // limitMemory's own watch remains
}
