package profile

import "github.com/hotlens/hotlens/internal/base/addr"

// DataAddress is the memory that a sample used. The zero value is an unknown one.
type DataAddress struct {
	Address addr.Runtime
	Region  *Region // nil if no recorded mapping holds the address
	// Goroutine tells goroutines apart, since they move between threads. It is 0 outside Go.
	Goroutine uint32
	Size      uint16 // in bytes; 0 if unknown
	Use       Use
}

// Use says what a sample did with its address. The values are part of the bundle format.
type Use uint8

// The uses, of which an access can have several.
const (
	// Accessed is set for every access, even if the recording does not say whether it read or wrote.
	Accessed Use = 1 << iota
	// Written is also set for a load whose value goes back to the same place, as in counter++.
	Written
	Atomic
	// Passed marks the first argument of the system call that a thread waited in. For a futex, that is the lock.
	Passed

	AllUses = Passed<<1 - 1
)

// Has reports whether any of the wanted uses is present.
func (u Use) Has(wanted Use) bool { return u&wanted != 0 }

// Region is a part of an address space that has one meaning.
type Region struct {
	Kind RegionKind
	// Name is the path of a file, or else a label such as [heap].
	Name string
	// Module is the binary of an ImageRegion.
	Module ModuleID
	// Base is where address 0 of an ImageRegion's binary lies, or offset 0 of a mapped file.
	Base addr.Runtime
}

// RegionKind is the sort of a region. The values are part of the bundle format.
type RegionKind string

// The kinds of region.
const (
	ImageRegion RegionKind = "image" // the variables and constants of a binary
	// HeapRegion is the memory of brk. Allocators also take memory by mmap, which is an AnonymousRegion.
	HeapRegion      RegionKind = "heap"
	AnonymousRegion RegionKind = "anonymous"
	StackRegion     RegionKind = "stack"
	FileRegion      RegionKind = "file"
	// SharedRegion is memory that other processes can map too, each at an address of its own.
	SharedRegion RegionKind = "shared"
)

// Use returns what the processor said that an access did.
func (d DataSource) Use() Use {
	use := Accessed
	if d.IsStore() || d.IsLocked() {
		use |= Written
	}
	if d.IsLocked() {
		use |= Atomic
	}
	return use
}
