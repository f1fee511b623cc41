// Package memory makes allocation cheap, for a few very large arrays and for many small values, and keeps the CPU from waiting for them.
package memory

import "unsafe"

const hugePage = 2 << 20

// Make is make, but asks for huge pages if the slice is large. Faulting in an array
// 4 KiB at a time costs more than filling it, above all in a virtual machine.
func Make[T any](length, capacity int) []T {
	slice := make([]T, length, capacity)
	var item T
	if size := uintptr(capacity) * unsafe.Sizeof(item); size >= hugePage {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slice))), size)
		adviseHugePages(bytes[-uintptr(unsafe.Pointer(&bytes[0]))%hugePage:])
	}
	return slice
}
