package mmap

import "sync"

// Once is sync.Once for work on mapped files. If a fault ends the work, later
// callers meet that fault too, instead of a result that is half made.
type Once struct {
	once  sync.Once
	whole bool
}

// Do runs work the first time, and otherwise waits for it.
func (o *Once) Do(work func()) {
	o.once.Do(func() {
		work()
		o.whole = true
	})
	if !o.whole {
		RaiseFault()
	}
}

// Lazy is a value that is computed on first use. Unlike sync.OnceValue, it takes no closure before then.
type Lazy[T any] struct {
	once  Once
	value T
}

// Get returns the value.
func (l *Lazy[T]) Get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}
