//go:build !amd64 && !arm64

package memory

func prefetchRange(*byte, int) {}
