package unwind

import (
	"debug/elf"
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

type architecture uint8

const (
	unsupported architecture = iota
	amd64
	arm64
	i386
	arm
)

// numRegisters covers arm64's x0 to x30, sp and pc.
const numRegisters = 33

// none is a register number that is never valid.
const none = 63

// layout gives the DWARF numbers of the registers that have a role.
type layout struct {
	pc, sp, fp, lr uint8
	wordSize       uint8
}

func (a architecture) layout() layout {
	switch a {
	case amd64:
		return layout{pc: 16, sp: 7, fp: 6, lr: none, wordSize: 8}
	case i386:
		return layout{pc: 8, sp: 4, fp: 5, lr: none, wordSize: 4}
	case arm:
		return layout{pc: 15, sp: 13, fp: 11, lr: 14, wordSize: 4}
	}
	return layout{pc: 32, sp: 31, fp: 29, lr: 30, wordSize: 8}
}

// DWARF numbers by perf's numbers, from the kernel's asm/perf_regs.h. On x86
// those are ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments, r8 to r15.
var (
	amd64FromPerf = [...]uint8{0, 3, 2, 1, 4, 5, 6, 7, 16, none, none, none, none, none, none, none, 8, 9, 10, 11, 12, 13, 14, 15}
	i386FromPerf  = [...]uint8{0, 3, 1, 2, 6, 7, 5, 4, 8}
	arm64FromPerf = [...]uint8{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
		16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
	}
	// An arm64 kernel reports the pc of a 32-bit process in its own slot.
	armFromPerf = [...]uint8{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
		none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, none, 15,
	}
)

// The values of PERF_SAMPLE_REGS_ABI. Zero means a kernel thread.
const (
	abi32 = 1
	abi64 = 2
)

// Registers holds a thread's integer registers. Load fills it.
type Registers struct {
	values [numRegisters]uint64 // by DWARF number
	valid  uint64               // a bit for each value
	arch   architecture
	order  wire.Order
}

// Load replaces r with a PERF_SAMPLE_REGS_USER block: raw has eight bytes for
// each bit of mask. Machine is the recording's, and abi tells a 32-bit process
// on a 64-bit machine. Load fails for an unsupported machine, a sample without
// user registers, or a short block.
func (r *Registers) Load(machine elf.Machine, abi, mask uint64, raw []byte, order wire.Order) bool {
	r.valid, r.arch, r.order = 0, unsupported, order
	if len(raw) < 8*bits.OnesCount64(mask) {
		return false
	}
	var fromPerf []uint8
	switch abi &= abi32 | abi64; {
	case abi == abi64 && machine == elf.EM_X86_64:
		r.arch, fromPerf = amd64, amd64FromPerf[:]
	case abi == abi64 && machine == elf.EM_AARCH64:
		r.arch, fromPerf = arm64, arm64FromPerf[:]
	case abi == abi32 && (machine == elf.EM_X86_64 || machine == elf.EM_386):
		r.arch, fromPerf = i386, i386FromPerf[:]
	case abi == abi32 && (machine == elf.EM_AARCH64 || machine == elf.EM_ARM):
		r.arch, fromPerf = arm, armFromPerf[:]
	default:
		return false
	}
	for mask &= 1<<len(fromPerf) - 1; mask != 0; mask, raw = mask&(mask-1), raw[8:] {
		if number := fromPerf[bits.TrailingZeros64(mask)]; number != none {
			value := order.U64(raw)
			if abi == abi32 {
				value = uint64(uint32(value))
			}
			r.set(number, value)
		}
	}
	return true
}

// PC returns the address of the sampled instruction, or 0 if it was not recorded.
func (r *Registers) PC() addr.Runtime {
	pc, _ := r.Get(int(r.arch.layout().pc))
	return addr.Runtime(pc)
}

// Get returns a register by its DWARF number.
func (r *Registers) Get(number int) (uint64, bool) {
	if uint(number) >= numRegisters || !r.has(uint8(number)) {
		return 0, false
	}
	return r.values[number], true
}

func (r *Registers) has(number uint8) bool { return r.valid&bit(number) != 0 }

func (r *Registers) set(number uint8, value uint64) {
	r.values[number] = value
	r.valid |= bit(number)
}

func bit(number uint8) uint64 { return 1 << (number & 63) }
