// Package addr names the three kinds of number that all look like an address,
// so that the compiler refuses to mix them.
package addr

// Runtime is an address in a running process or kernel.
type Runtime uint64

// Offset is a position within a module: a file offset for an ELF file. It is
// the same in every process that maps the module.
type Offset uint64

// ELF is a link-time address, as objdump prints it and as symbols, DWARF and
// call frame information state it.
type ELF uint64

// Range is the half-open interval [Start, End).
type Range struct {
	Start, End ELF
}

// Contains reports whether a lies in the range.
func (r Range) Contains(a ELF) bool { return r.Start <= a && a < r.End }
