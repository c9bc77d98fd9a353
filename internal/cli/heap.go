package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// largeHeap is the live heap size above which we collect garbage sooner than Go would.
const largeHeap = 32 << 20

// limitGarbage keeps a long recording from taking twice the memory of its index, as it would at Go's own pace.
// After each collection it lets a large heap grow by largeHeap or by a third, whichever is more. GOGC turns it off.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The cleanup of an unreachable object runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(sample[0].Value.Uint64(), largeHeap)
		debug.SetGCPercent(int(100 * max(largeHeap, live/3) / live))
		limitGarbage()
	}, struct{}{})
}
