//go:build amd64 || arm64

package memory

import "unsafe"

// Go has no way to ask for a prefetch but assembly. Both counts must be positive.

//go:noescape
func prefetchRange(start *byte, size int)

//go:noescape
func prefetchItems(table unsafe.Pointer, itemSize uintptr, indexes *uint32, count int)
