package memory

// A read that misses the CPU's cache stalls the core soon after, even if nothing needs its value.
// A prefetch does not, so it can fetch what the next sample needs while this one is worked on.

// Prefetch asks the CPU to bring some bytes into its cache, and does not wait for them.
func Prefetch(data []byte) {
	if len(data) > 0 {
		prefetchRange(&data[0], len(data))
	}
}
