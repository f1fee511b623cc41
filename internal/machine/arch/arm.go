package arch

import "debug/elf"

// The DWARF numbers of arm64's registers are those of x0 to x30, and then sp and pc.
const (
	arm64FP Reg = 29
	arm64LR Reg = 30
	arm64SP Reg = 31
	arm64PC Reg = 32

	arm64Goroutine Reg = 28
)

// In a RegSet, v0 to v31 are the upper half.
const (
	arm64Vectors = AllRegs &^ (1<<32 - 1)
	x19ToX29     = RegSet(0x7ff) << 19
	v8ToV15      = RegSet(0xff) << (32 + 8) // Callees save only their low halves.
)

// ARM64 is 64-bit Arm.
var ARM64 = &Arch{
	Name: "arm64", Machine: elf.EM_AARCH64, WordSize: 8,
	PC: arm64PC, StackPointer: arm64SP, FramePointer: arm64FP, LinkRegister: arm64LR,
	Compat: ARM,
	Code: &Code{
		LongestInstruction: 4,
		Vectors:            arm64Vectors,
		ThreadLocals:       AfterHeader,
		MutexSize:          48,
		C: ABI{
			StackPointer: arm64SP, FramePointer: arm64FP, IndirectResult: 8,
			CallerSaved: AllRegs &^ (x19ToX29 | 1<<arm64SP | v8ToV15),
			Arguments:   []Reg{0, 1, 2, 3, 4, 5, 6, 7},
			Results:     []Reg{0, 1},
			Aggregates:  AsAAPCS,
		},
		Go: ABI{
			StackPointer: arm64SP, FramePointer: arm64FP, IndirectResult: NoReg,
			CallerSaved: AllRegs &^ (1<<arm64Goroutine | 1<<arm64FP | 1<<arm64SP),
			Arguments:   []Reg{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
			Results:     []Reg{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
			Aggregates:  FieldByField,
		},
		GoRuntime: GoRegisters{Goroutine: arm64Goroutine, Closure: 26, WriteBarrierBuffer: 25, Scratch: 27},
	},
}

// ARM is 32-bit Arm.
var ARM = &Arch{
	Name: "32-bit Arm", Machine: elf.EM_ARM, WordSize: 4,
	PC: 15, StackPointer: 13, FramePointer: 11, LinkRegister: 14,
}
