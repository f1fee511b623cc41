package arch

import "debug/elf"

// The DWARF numbers of x86-64's registers.
const (
	rax Reg = iota
	rdx
	rcx
	rbx
	rsi
	rdi
	rbp
	rsp
	r8
	r9
	r10
	r11
	_
	_
	r14
	_
	rip
	xmm0
	xmm15 = xmm0 + 15
)

const amd64Vectors = AllRegs &^ (1<<xmm0 - 1)

// AMD64 is x86-64.
var AMD64 = &Arch{
	Name: "x86-64", Machine: elf.EM_X86_64, WordSize: 8,
	PC: rip, StackPointer: rsp, FramePointer: rbp, LinkRegister: NoReg,
	Compat: I386,
	Code: &Code{
		LongestInstruction:  15,
		Vectors:             amd64Vectors,
		ArithmeticSetsFlags: true,
		SelectTakesSecond:   true,
		ThreadLocals:        BelowThreadPointer,
		MutexSize:           40,
		C: ABI{
			StackPointer: rsp, FramePointer: rbp, IndirectResult: rdi,
			CallerSaved:    1<<rax | 1<<rdx | 1<<rcx | 1<<rsi | 1<<rdi | 1<<r8 | 1<<r9 | 1<<r10 | 1<<r11 | amd64Vectors,
			Arguments:      []Reg{rdi, rsi, rdx, rcx, r8, r9},
			Results:        []Reg{rax, rdx},
			EntryCFAOffset: 8,
			Aggregates:     AsSystemV,
		},
		Go: ABI{
			StackPointer: rsp, FramePointer: rbp, IndirectResult: NoReg,
			CallerSaved:    AllRegs &^ (1<<rsp | 1<<rbp | 1<<r14 | 1<<xmm15),
			Arguments:      []Reg{rax, rbx, rcx, rdi, rsi, r8, r9, r10, r11},
			Results:        []Reg{rax, rbx, rcx, rdi, rsi, r8, r9, r10, r11},
			EntryCFAOffset: 8,
			Aggregates:     FieldByField,
		},
		GoRuntime: GoRegisters{Goroutine: r14, Closure: rdx, WriteBarrierBuffer: r11, Scratch: NoReg},
	},
}

// I386 is 32-bit x86.
var I386 = &Arch{
	Name: "32-bit x86", Machine: elf.EM_386, WordSize: 4,
	PC: 8, StackPointer: 4, FramePointer: 5, LinkRegister: NoReg,
}
