//go:build amd64 || arm64

package memory

// Go has no way to ask for a prefetch but assembly. The size must be positive.

//go:noescape
func prefetchRange(start *byte, size int)
