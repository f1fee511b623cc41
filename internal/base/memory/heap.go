package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	preparedHeap = 256 << 20
	ballastSize  = 48 << 20
	// The heap is mostly arrays without pointers, so collecting often costs little.
	growthPercent = 50
	// Most runs end before the heap reaches this, and so never collect.
	firstCollectionAt = 120 << 20
)

// PrepareHeap suits the heap to a short run that allocates a lot at once. Call it first
// thing in main, and keep the result alive.
//
// The runtime offers no way to ask for huge pages, but it reuses address space. So a
// block that is advised and then freed, untouched, leaves the heap on huge pages. Giving
// it back to the kernel tells the runtime that it still holds zeros, and need not be cleared again.
// The result is never touched either: it only spares the collections of a tiny heap.
func PrepareHeap() (ballast []byte) {
	if runtime.GOOS != "linux" || os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(-1)
	ballast = make([]byte, ballastSize)
	runtime.KeepAlive(Make[byte](preparedHeap, preparedHeap))
	debug.FreeOSMemory()
	debug.SetGCPercent(100 * firstCollectionAt / ballastSize)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, growthPercent)
	return ballast
}
