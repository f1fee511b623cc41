package disasm

import "github.com/hotlens/hotlens/internal/base/addr"

// Arch decodes and prints the instructions of one architecture. It is
// stateless and safe for concurrent use, and no input makes it panic.
type Arch interface {
	// Decode decodes the instruction that starts code. Its Size is at least 1,
	// and at most len(code) unless code is empty.
	Decode(code []byte, at addr.ELF) Inst
	// DecodeInto is Decode without the copy of the result.
	DecodeInto(in *Inst, code []byte, at addr.ELF)
	// AppendText appends the instruction as GNU objdump prints it, without
	// tabs. Cut code to the Inst's Size, so that raw bytes print as such.
	AppendText(dst, code []byte, at addr.ELF, syntax Syntax, namer Namer) []byte
	// Mnemonic returns the instruction's AT&T name without prefixes.
	Mnemonic(code []byte) string
	// RegisterName returns the name of the whole register, such as rax or x0.
	RegisterName(Reg) string
	// ABI returns the System V or AAPCS64 calling convention, which must not be modified.
	ABI() *ABI
	// GoABI returns Go's register-based calling convention, which must not be modified.
	GoABI() *ABI
}

// ABI is a calling convention.
type ABI struct {
	StackPointer, FramePointer Reg
	LinkRegister               Reg // NoReg where calls push the return address
	IndirectResult             Reg // points to a result that is returned in memory
	CallerSaved                RegSet
	Arguments, Results         []Reg // for integers and pointers
	EntryCFAOffset             int64 // the CFA less the stack pointer at a function's entry
}

// Syntax is a dialect of x86 assembly. Other architectures ignore it.
type Syntax uint8

// The dialects.
const (
	ATT Syntax = iota
	Intel
)

// Namer appends the name of an address, such as getppid@plt or main+0x1c, or
// nothing if it has none. A nil Namer names nothing.
type Namer func(dst []byte, a addr.ELF) []byte

// Reg is a DWARF register number.
type Reg uint8

// NoReg marks an absent register.
const NoReg Reg = 0xff

// RegSlots is the number of values that Reg.Slot takes for real registers.
const RegSlots = 64

// Slot numbers the general and vector registers of an architecture densely.
// Numbers below 33 are unchanged; NoReg gives a slot beyond RegSlots.
func (r Reg) Slot() int {
	if r >= 64 {
		return int(r) - 32
	}
	return int(r)
}

// RegSet is a set of registers, with one bit for each Reg.Slot.
type RegSet uint64

// AllRegs holds every register.
const AllRegs = ^RegSet(0)

// Set returns the set that holds only r, which is empty for NoReg.
func (r Reg) Set() RegSet { return 1 << uint(r.Slot()) }

// Has reports whether r is in the set.
func (s RegSet) Has(r Reg) bool { return s&r.Set() != 0 }
