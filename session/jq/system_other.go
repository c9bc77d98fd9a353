//go:build !linux

package jq

import "os"

func ownProgram() (string, error) { return os.Executable() }

// limitAddressSpace does nothing here, which leaves limitMemory's own watch.
func limitAddressSpace(int64) {}
