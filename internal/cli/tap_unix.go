//go:build unix

package cli

import (
	"fmt"
	"os"
	"syscall"

	"mcploupe/internal/cli/exit"

	"golang.org/x/sys/unix"
)

// passedSignals are those that a tap hands on to its server.
func passedSignals() []os.Signal {
	return []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT, unix.SIGALRM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH, unix.SIGCONT}
}

// dieBy ends the process by the named signal. If it cannot, it returns the code that a shell would report.
func dieBy(name string) int {
	number := int(unix.SignalNum(name))
	if number == 0 {
		// One with no name is spelled with its number.
		_, _ = fmt.Sscanf(name, "signal %d", &number)
	}
	// Go's runtime answers many signals with a stack dump and code 2, so a shell takes our place.
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", number, exit.Signal+number)}, nil)
	return exit.Signal + number
}
