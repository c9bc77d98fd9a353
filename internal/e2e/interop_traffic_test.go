//go:build interop

package e2e

import (
	"testing"

	"mcploupe/internal/e2e/peers"
)

func TestInteropTrafficFindsAndCancelsASlowCall(t *testing.T) {
	s := newUser(t).OpenSized(160, 45, target(peers.Everything(t))...).WaitFor("get-tiny-image")
	s.openItem("echo").Type("first").Press("enter").WaitFor("Echo: first")
	s.Press("enter").Type("second").Press("enter").WaitFor("Echo: second")
	s.Press("4", "c").WaitFor("Compose a request").Type("tools/call").Press("tab").
		Type(`{"name":"trigger-long-running-operation","arguments":{"duration":50,"steps":1}}`).Press("enter").WaitGone("Compose a request")
	s.Press("/").Type("tool:trigger-* took>500ms").Press("enter").WaitFor("1 match", "x cancel").WaitGone("tools/list")
	s.Press("x").WaitFor("cancelled")
	s.Press("esc", "/").Type(`tool:echo "Echo: second"`).Press("enter").WaitFor("1 match", `"message": "second"`)
	s.Press("r").WaitFor("2 matches")
}
