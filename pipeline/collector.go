package pipeline

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastGarbage is how far the heap may always grow between two collections.
	leastGarbage = 48 << 20
	// smallestHeap is the size at which Go stops scaling that growth down with the live heap.
	smallestHeap = 4 << 20
)

// TuneCollector keeps the garbage collector from running every few megabytes, as it would in a process that has
// a small live heap and goes through many files. A large heap keeps the default. It also asks for large pages.
// It does nothing if GOGC is set.
func TuneCollector() {
	if os.Getenv("GOGC") == "" {
		preferHugePages()
		retune(struct{}{})
	}
}

// retune runs again after each collection.
func retune(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100, 100*leastGarbage/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*byte), retune, struct{}{})
}
