package cli

import (
	"os"
	"syscall"

	"mcploupe/internal/cli/exit"
)

// passedSignals are those that a tap hands on to its server.
func passedSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// dieBy returns a failure's code, since Windows has no death by signal.
func dieBy(string) int { return exit.NoAnswer }
