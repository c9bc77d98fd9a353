package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// quietHeap is the size below which garbage is not collected. With Go's own goQuietHeap,
	// every start would pay for a collection, and a busy session for dozens each second.
	quietHeap   = 16 << 20
	goQuietHeap = 4 << 20
	// ampleGarbage is as much as is let pile up, until that is less than a third of what is live.
	// Go would let a long recording's index take twice its size.
	ampleGarbage = 32 << 20
)

// paceCollector suits the collector to a heap that is small or large, unless the user has set its pace.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		paceFor(0)
	}
}

// paceFor sets the pace for a live heap of this size, and again after each collection.
func paceFor(live int64) {
	live = max(live, goQuietHeap)
	garbage := max(quietHeap-live, min(live, ampleGarbage), live/3)
	debug.SetGCPercent(int(100 * garbage / live))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		paceFor(int64(sample[0].Value.Uint64()))
	}, struct{}{})
}
