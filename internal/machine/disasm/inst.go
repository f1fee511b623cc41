// Package disasm describes machine instructions in one form for all
// architectures, and finds the GOT slots that calls go through.
// The decoders are in the packages x86 and arm64 below it.
package disasm

import "github.com/hotlens/hotlens/internal/base/addr"

// Inst is a decoded instruction. It holds no pointers.
type Inst struct {
	Addr   addr.ELF
	Target addr.ELF // of a direct call, jump or branch
	Imm    int64    // valid with HasImm; sign-extended where the CPU does so
	Mem    Mem

	// Reads and Writes hold the general and vector registers that the
	// instruction uses, implicit ones and those of Mem included. What a callee
	// does is left out: see ABI. An unknown instruction writes every register.
	Reads, Writes RegSet

	Size     uint8 // in bytes, at least 1
	Valid    bool  // false for an unknown opcode and for raw bytes
	Flow     Flow
	Indirect bool // a call or jump through Src, or through Mem if Src is NoReg
	Cond     Cond // of a FlowBranch or an OpSelect
	Fusible  bool // a compare, a test, or arithmetic that sets flags, that can macro-fuse with a conditional jump after it
	// LandingPad marks endbr64 and bti, where an indirect jump or call may arrive.
	LandingPad bool

	Op              Op
	Dst, Dst2       Reg
	Src, Src2, Src3 Reg
	HasImm          bool
	Width           uint8  // bytes of the result, or of the value stored or compared
	Extend          Extend // applied to Src2, or to the source of OpLoad, OpExtend and OpShiftLeft
	Shift           uint8  // bits by which Src2 is shifted left, after Extend
}

// End returns the address of the next instruction.
func (in *Inst) End() addr.ELF { return in.Addr + addr.ELF(in.Size) }

// Reset makes in a valid instruction that has no operands, for a decoder to fill in.
func (in *Inst) Reset(at addr.ELF, size int) {
	*in = Inst{}
	in.Addr, in.Size, in.Valid = at, uint8(size), true
	in.Mem.Base, in.Mem.Index = NoReg, NoReg
	in.Dst, in.Dst2, in.Src, in.Src2, in.Src3 = NoReg, NoReg, NoReg, NoReg, NoReg
}

// SetUnknown makes in size bytes that could not be decoded.
func (in *Inst) SetUnknown(at addr.ELF, size int) {
	in.Reset(at, size)
	in.Valid, in.Writes = false, AllRegs
}

// Flow says where execution goes after an instruction.
type Flow uint8

// The kinds of control flow.
const (
	FlowNext   Flow = iota
	FlowJump        // always taken
	FlowBranch      // conditional
	FlowCall
	FlowReturn
	FlowTrap // ud2, int3, hlt, brk, udf: execution does not go on
)

// Cond is the outcome of a comparison that a branch or a select depends on.
// cbz and cbnz are CondEqual and CondNotEqual with Src set, against zero;
// tbz and tbnz also have the mask of their bit in Imm.
type Cond uint8

// The conditions. Above and Below are unsigned; Greater and Less are signed.
const (
	CondOther Cond = iota
	CondEqual
	CondNotEqual
	CondAbove
	CondAboveEqual
	CondBelow
	CondBelowEqual
	CondGreater
	CondGreaterEqual
	CondLess
	CondLessEqual
	CondNegative
	CondNotNegative
)

// Op is what an instruction does to values, as far as dataflow cares.
//
// B below is the second operand: Imm if HasImm, else Extend(Src2)<<Shift if
// Src2 is a register, else the value at Mem. Where x86 computes in memory
// (add %rax,(%rbx); cmpl $1,(%rbx)), Dst and Src are NoReg and Mem stands for
// them. A register in Writes that Op does not explain holds an unknown value.
// arm64's zero register never appears: it is NoReg as a destination and an
// immediate 0 as a source. Results of 4 bytes clear the upper half.
type Op uint8

// The operations.
const (
	OpOther              Op = iota
	OpNop                   // also endbr64, bti and the hints that sign or authenticate the return address
	OpMove                  // Dst = Src; also adding or stripping a pointer's signature or tag
	OpMoveImm               // Dst = Imm; also xor of a register with itself
	OpLoad                  // Dst = Extend(Mem)
	OpStore                 // Mem = Src, or Imm if HasImm
	OpLoadPair              // Dst, Dst2 = Extend(the halves of Mem)
	OpStorePair             // the halves of Mem = Src, Src2; NoReg stores zero
	OpAddress               // Dst = the address of Mem: lea, adr, adrp
	OpAdd                   // Dst = Src + B
	OpSub                   // Dst = Src - B
	OpMul                   // Dst = Extend(Src) * B; Src is NoReg in imul $3,(%rax),%rbx
	OpMulAdd                // Dst = Src3 + Extend(Src)*Extend(Src2)
	OpShiftLeft             // Dst = Extend(Src) << B; ubfiz and sbfiz round their field up to an Extend
	OpAnd                   // Dst = Src & B
	OpOr                    // Dst = Src | B
	OpXor                   // Dst = Src ^ B
	OpExtend                // Dst = Extend(Src)
	OpSelect                // Dst = Src or B
	OpExchange              // Dst = the old value at Mem, which is updated using Src; with no access, Dst and Src swap
	OpCompare               // flags = Src - B
	OpTest                  // flags = Src & B
	OpPush                  // of Src, or Imm if HasImm, or else the value at Mem
	OpPop                   // into Dst, or else into Mem
	OpLeave                 // stack pointer = frame pointer, then pop the frame pointer
	OpReadThreadPointer     // Dst = tpidr_el0, or rdfsbase
	OpReadSystemRegister    // Dst = the system register Imm
	OpInsertImm             // bits Shift to Shift+15 of Dst = Imm: movk
	OpExtractBits           // Dst = Src>>Shift & Imm, perhaps extended by its sign: shr, sar, lsr, asr, ubfx, sbfx
	OpInsertBits            // the bits Imm of Dst are replaced: bfi, bfxil, bfc
)

// The values of Imm in OpReadSystemRegister that Linux keeps pointers in.
const (
	SystemSPEL0    = 0xc208 // the current task
	SystemTPIDREL1 = 0xc684 // the per-CPU offset
	SystemTPIDREL2 = 0xe682 // the per-CPU offset of a kernel that runs at EL2
)

// Extend says how a narrow value is widened.
type Extend uint8

// The extensions, by the bits of the narrow value.
const (
	ExtendNone Extend = iota
	ZeroExtend8
	ZeroExtend16
	ZeroExtend32
	SignExtend8
	SignExtend16
	SignExtend32
)

// Extension returns the Extend from a value of size bytes: none unless size is 1, 2 or 4.
func Extension(size int, signed bool) Extend {
	if size != 1 && size != 2 && size != 4 {
		return ExtendNone
	}
	if signed {
		return SignExtend8 + Extend(size/2)
	}
	return ZeroExtend8 + Extend(size/2)
}

// Signed reports whether the extension copies the sign bit.
func (e Extend) Signed() bool { return e >= SignExtend8 }

// Bytes returns the size of the narrow value, 8 for ExtendNone.
func (e Extend) Bytes() int {
	if e == ExtendNone {
		return 8
	}
	return 1 << ((e - 1) % 3)
}

// Apply widens the low bits of v.
func (e Extend) Apply(v int64) int64 {
	unused := 64 - 8*e.Bytes()
	if e.Signed() {
		return v << unused >> unused
	}
	return int64(uint64(v) << unused >> unused)
}
