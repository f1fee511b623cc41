package memory

import "unsafe"

// A read that misses the CPU's cache stalls the core soon after, even if nothing needs its value.
// A prefetch does not, so it can fetch what the next sample needs while this one is worked on.

// Prefetch asks the CPU to bring some bytes into its cache, and does not wait for them.
func Prefetch(data []byte) {
	if len(data) > 0 {
		prefetchRange(&data[0], len(data))
	}
}

// PrefetchEach is Prefetch for some items of a table. An index beyond the table does no harm.
func PrefetchEach[T any](table []T, indexes []uint32) {
	if len(table) > 0 && len(indexes) > 0 {
		prefetchItems(unsafe.Pointer(&table[0]), unsafe.Sizeof(table[0]), &indexes[0], len(indexes))
	}
}
