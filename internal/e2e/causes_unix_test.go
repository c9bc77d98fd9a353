//go:build unix

package e2e

import (
	"syscall"
	"testing"
)

func TestATapKnowsThatItsHostStoppedTheServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	p := u.Start("tap", "--", "sh", "-c", `trap 'exit 1' INT; echo ready; while :; do read -r _; done`)
	p.Stdout.WaitFor("ready")
	p.Signal(syscall.SIGINT)
	p.Wait().Exits(1)
	u.Run("log").Prints("exit disconnected")
}
