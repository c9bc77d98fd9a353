package recordings

import (
	"flag"
	"fmt"
	"testing"

	"mcploupe/protocol"
	"mcploupe/protocol/secrets"
)

var benchFrames = flag.Int("frames", 100_000, "the number of frames in the benchmarks' recording")

// benchFrame is a tool call or its result, of about 400 bytes.
func benchFrame(n int) protocol.Frame {
	frame := wire(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"create_order","arguments":{"customer":"sample-%d",`+
		`"items":[{"sku":"A-17","qty":2},{"sku":"B-4","qty":1}],"express":false,"note":"Leave the parcel at the side door, and ring twice."},`+
		`"_meta":{"progressToken":%d,"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`, n/2, n, n))
	if n%2 == 1 {
		frame = wire(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"Order %d is placed.\nIt leaves the warehouse `+
			`tomorrow, and should arrive within three working days."},{"type":"text","text":"{\"order\":%d,\"total\":41.5}"}],`+
			`"structuredContent":{"order":%d,"total":41.5,"currency":"EUR","state":"placed"},"isError":false}}`, n/2, n, n, n))
		frame.From = protocol.Server
	}
	frame.Valid = true
	return frame
}

func BenchmarkAppend(b *testing.B) {
	known := secrets.New()
	known.LearnEnv([]string{"SHOP_KEY=sk-0123456789abcdef", "DB_PASSWORD=p@ss/word+1="})
	for name, known := range map[string]*secrets.Set{"plain": nil, "secrets": known} {
		b.Run(name, func(b *testing.B) {
			l, frames := create(b, Options{Secrets: known}), []protocol.Frame{benchFrame(0), benchFrame(1)}
			b.ReportAllocs()
			for b.Loop() {
				add(l, frames...)
			}
		})
	}
}

func BenchmarkRecording(b *testing.B) {
	l := create(b, Options{})
	for n := range *benchFrames {
		add(l, benchFrame(n))
	}
	l.Flush()
	measure := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(l.store.end())
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
		})
	}
	measure("Read", func() {
		opened, err := Open(l.Status().Path)
		must(b, err)
		must(b, opened.Read(b.Context(), false, func(protocol.Frame) {}))
		must(b, opened.Close())
	})
	measure("Scan", func() { must(b, l.Scan(b.Context(), 1, l.Len(), func(protocol.Frame) bool { return true })) })
	for _, text := range []string{"sample-4242", "timeout", "order", "订单"} {
		measure("Search/"+text, func() {
			_, err := l.Search(b.Context(), text, 1, l.Len())
			must(b, err)
		})
	}
}
