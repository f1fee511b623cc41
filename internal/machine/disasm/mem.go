package disasm

import "github.com/hotlens/hotlens/internal/base/addr"

// Mem is a memory operand at Segment + Base + Extend(Index)*Scale + Disp.
// An OpAddress fills in the address and has no access.
//
// Push, pop, call, ret and leave on x86 have only the flag MemStack, unless
// they also name an operand, as call *8(%rax) does: the rest then describes
// that operand. movs and cmps have two operands; Mem is the one at %rdi.
type Mem struct {
	Disp        int64
	Flags       MemFlags
	Size        uint16 // bytes, both halves of a pair together; 0 if unknown, as for SVE
	Base, Index Reg    // NoReg if absent
	Scale       uint8  // 0 with no Index
	Extend      Extend
	Segment     Segment
	// Step is what MemPreIndex and MemPostIndex add to Base; it is 0 when a register is added.
	Step int16
}

// MemFlags says how memory is accessed.
type MemFlags uint16

// The properties of an access.
const (
	MemRead        MemFlags = 1 << iota
	MemWrite                // together with MemRead for an update in place
	MemStack                // an implicit push or pop
	MemPrefetch             // set together with MemRead
	MemPCRelative           // Disp is the resolved address, and Base is NoReg
	MemPreIndex             // the access is at Base+Disp, which Base then holds
	MemPostIndex            // the access is at Base and Disp is 0; Base then grows by Step
	MemPair                 // two registers of Size/2 bytes each
	MemVectorIndex          // a gather or scatter: Index or Base is a vector, and Size is one element's
	MemString               // an x86 string instruction; Size is one element's
	MemAtomic               // locked, exclusive or an LSE atomic
	MemScalable             // Disp counts SVE vectors instead of bytes
)

// Segment is an x86 segment that has a base of its own.
type Segment uint8

// The segments.
const (
	SegmentNone Segment = iota
	SegmentFS
	SegmentGS
)

// Present reports whether the instruction reads or writes memory through the operand.
func (m *Mem) Present() bool { return m.Flags&(MemRead|MemWrite) != 0 }

// Is reports whether any of the flags is set.
func (m *Mem) Is(flags MemFlags) bool { return m.Flags&flags != 0 }

// Absolute returns the operand's address if it depends on no register or segment.
func (m *Mem) Absolute() (addr.ELF, bool) {
	fixed := m.Is(MemRead|MemWrite|MemPCRelative) && m.Base == NoReg && m.Index == NoReg && m.Segment == SegmentNone
	return addr.ELF(m.Disp), fixed
}
