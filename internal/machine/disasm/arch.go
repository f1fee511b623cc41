package disasm

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Arch decodes and prints the instructions of one architecture. It is
// stateless and safe for concurrent use, and no input makes it panic.
type Arch interface {
	// Decode decodes the instruction that starts code. Its Size is at least 1,
	// and at most len(code) unless code is empty.
	Decode(code []byte, at addr.ELF) Inst
	// DecodeInto is Decode without the copy of the result.
	DecodeInto(in *Inst, code []byte, at addr.ELF)
	// Remembering returns a decoder with the same results, for one goroutine that has much to
	// decode. It may keep some hundred kilobytes of instructions that it has seen.
	Remembering() Arch
	// AppendText appends the instruction as GNU objdump prints it, without
	// tabs. Cut code to the Inst's Size, so that raw bytes print as such.
	AppendText(dst, code []byte, at addr.ELF, syntax Syntax, namer Namer) []byte
	// Mnemonic returns the instruction's AT&T name without prefixes.
	Mnemonic(code []byte) string
	// RegisterName returns the name of the whole register, such as rax or x0.
	RegisterName(Reg) string
	// Spec returns the description of the architecture. Its Code is not nil.
	Spec() *arch.Arch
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

// Registers are numbered by package arch. Nearly every user of an Inst needs these names.
type (
	// Reg is a DWARF register number.
	Reg = arch.Reg
	// RegSet is a set of registers.
	RegSet = arch.RegSet
)

// See package arch.
const (
	NoReg    = arch.NoReg
	AllRegs  = arch.AllRegs
	RegSlots = arch.RegSlots
)
