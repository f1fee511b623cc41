// Package arch describes the processor architectures that hotlens knows.
//
// Code that depends on the architecture asks an Arch for the fact that it needs, such as
// whether a call pushes its return address. It never infers one architecture from the
// absence of another. To add one, describe it in a file of its own here, and list it in Of.
package arch

import "debug/elf"

// Arch describes one architecture. Each exists once, so pointers compare, and must not be modified.
type Arch struct {
	Name     string // as people write it
	Machine  elf.Machine
	WordSize int // bytes in a pointer

	// The registers that have a role.
	PC, StackPointer, FramePointer Reg
	// LinkRegister receives the return address of a call. It is NoReg where a call pushes that instead.
	LinkRegister Reg

	// Compat is the 32-bit architecture whose programs also run on this one's kernel, or nil.
	Compat *Arch

	// Code is nil for an architecture whose stacks are walked, but whose instructions are not decoded.
	*Code
}

// Code is what the analysis of instructions needs to know, beyond what the decoder says of each.
type Code struct {
	LongestInstruction int // in bytes
	// Vectors holds the floating-point and vector registers.
	Vectors RegSet
	// ArithmeticSetsFlags is true if every subtraction and bitwise and sets the condition
	// flags, and false if only special forms of them do, such as arm64's subs.
	ArithmeticSetsFlags bool
	// SelectTakesSecond says which operand a conditional move yields when its condition
	// holds: the second for x86's cmov, and the first for arm64's csel.
	SelectTakesSecond bool
	ThreadLocals      ThreadLayout
	// MutexSize is that of glibc's pthread_mutex_t, in bytes.
	MutexSize int64

	// C is the convention of C, C++ and Rust, and Go is Go's register-based one.
	C, Go     ABI
	GoRuntime GoRegisters
}

// ThreadLayout says where an executable's thread-local variables lie.
type ThreadLayout uint8

// The two variants of "ELF Handling For Thread-Local Storage".
const (
	AfterHeader        ThreadLayout = iota + 1 // variant I: above the thread pointer, after two words
	BelowThreadPointer                         // variant II
)

// Of returns the architecture of an ELF machine, or nil if it is not known.
func Of(machine elf.Machine) *Arch {
	switch machine {
	case elf.EM_X86_64:
		return AMD64
	case elf.EM_AARCH64:
		return ARM64
	case elf.EM_386:
		return I386
	case elf.EM_ARM:
		return ARM
	}
	return nil
}

func (a *Arch) String() string { return a.Name }

// CallPushes reports whether a call stores its return address on the stack, from where the return loads it.
func (a *Arch) CallPushes() bool { return a.LinkRegister == NoReg }

// ReturnColumn returns the register under which call frame information keeps the return address.
func (a *Arch) ReturnColumn() Reg {
	if a.CallPushes() {
		return a.PC
	}
	return a.LinkRegister
}

// ThreadBlock returns the offset from the thread pointer of an executable's
// thread-local variables, given the size and alignment of its PT_TLS segment.
func (a *Arch) ThreadBlock(size, align int64) int64 {
	align = max(align, 1)
	if a.ThreadLocals == BelowThreadPointer {
		return -(size + align - 1) / align * align
	}
	return max(align, 2*int64(a.WordSize))
}
