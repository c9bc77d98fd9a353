package traffic

import (
	"fmt"
	"testing"

	"mcploupe/protocol"
	"mcploupe/session/sessiontest"
	"mcploupe/themes"
	"mcploupe/views/pane"
	"mcploupe/views/viewtest"
)

// BenchmarkKey moves the cursor and draws, which should cost the same in a session of any length.
func BenchmarkKey(b *testing.B) {
	for _, frames := range []int{200, 1_000_000} {
		b.Run(fmt.Sprint(frames), func(b *testing.B) {
			live := sessiontest.New(b, nil)
			for id := range frames / 2 {
				live.Append(protocol.Frame{Conn: 1, Data: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id)})
				live.Append(protocol.Frame{Conn: 1, From: protocol.Server, Data: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"result":{}}`, id)})
			}
			live.Sync()
			p := New(&pane.Workspace{Context: b.Context(), Theme: viewtest.Theme(themes.Options{}), Session: live, State: live.State()})
			driver := viewtest.Drive(b, p, 160, 45).Run(p.Refresh())
			for i := 0; b.Loop(); i++ {
				driver.Press([]string{"up", "down"}[i%2])
			}
		})
	}
}
