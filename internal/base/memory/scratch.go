package memory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Scratch returns an empty slice with room for many values, which must hold no pointers. Only the part
// that is used takes memory, and release gives that back at once. The slice must not be used after that.
//
// A slice from make would be cleared whole, and would stay until the next collection. If the
// room is small or cannot be had, the slice has none, and append finds it on the heap as usual.
func Scratch[T any](capacity int) (empty []T, release func()) {
	var item T
	size := capacity * int(unsafe.Sizeof(item))
	if size < hugePage {
		return nil, func() {}
	}
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, func() {}
	}
	adviseHugePages(mapped[-uintptr(unsafe.Pointer(&mapped[0]))%hugePage:])
	empty = unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), capacity)[:0]
	return empty, func() { _ = unix.Munmap(mapped) } // fails only for what is not mapped
}
