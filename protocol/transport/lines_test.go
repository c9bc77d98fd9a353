package transport

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mcploupe/protocol"
)

func TestOnlyAWholeMessageIsTakenWithoutItsLineFeed(t *testing.T) {
	const (
		head, tail = `{"jsonrpc":"2.0","id":1,"result":{}`, `}`
		event      = `{"type":"unterminated","replies":1}`
	)
	synctest.Test(t, func(t *testing.T) {
		var got []string
		lines := newStdoutLines(func(frame protocol.Frame) { got = append(got, string(frame.Data)) })
		for _, piece := range []string{"working {a}", "\n", head, tail, "\r\n", head + tail + "\n"} {
			_, _ = lines.Write([]byte(piece))
			time.Sleep(time.Second)
		}
		_ = lines.Close()
		if want := []string{"working {a}", event, head + tail, head + tail}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
