package memory

// Arena hands out many small values from few allocations. One value that is
// still in use keeps its whole block, so they should share a lifetime. The zero value is ready for use.
type Arena[T any] struct {
	free      []T
	blockSize int
}

// Make returns n zero values.
func (a *Arena[T]) Make(n int) []T {
	if n > len(a.free) {
		// Blocks start small, so that an arena which is hardly used wastes little.
		const smallest, largest = 16, 1024
		a.blockSize = min(max(smallest, 2*a.blockSize), largest)
		a.free = make([]T, max(n, a.blockSize))
	}
	values := a.free[:n:n]
	a.free = a.free[n:]
	return values
}

// New returns a pointer to a copy of a value.
func (a *Arena[T]) New(value T) *T {
	pointer := &a.Make(1)[0]
	*pointer = value
	return pointer
}
