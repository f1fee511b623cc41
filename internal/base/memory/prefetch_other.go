//go:build !amd64 && !arm64

package memory

import "unsafe"

func prefetchRange(*byte, int) {}

func prefetchItems(unsafe.Pointer, uintptr, *uint32, int) {}
