// Spends its time in a leaf with no frame, in C, and on the runtime's system stack.
package main

/*
static volatile long sink;

__attribute__((noipa)) long spin_in_c(long n) {
	for (long i = 0; i < n; i++) sink++;
	return sink;
}
*/
import "C"

import "runtime"

var sum int

//go:noinline
func spin() {
	for i := 0; i < 150_000_000; i++ {
		sum += i
	}
}

//go:noinline
func inner() { spin(); sum++ }

//go:noinline
func callC() { sum += int(C.spin_in_c(150_000_000)) }

// runtime.Callers does its work on the system stack.
//
//go:noinline
func trace() {
	var callers [8]uintptr
	for i := 0; i < 300_000; i++ {
		sum += runtime.Callers(0, callers[:])
	}
}

func main() {
	inner()
	callC()
	trace()
}
