package unwind

import (
	"debug/elf"
	"math/bits"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// architecture stands for an arch.Arch in one byte, which keeps the keys of rules small.
type architecture uint8

const (
	unsupported architecture = iota
	amd64
	arm64
	i386
	arm
)

func architectureOf(a *arch.Arch) architecture {
	switch a {
	case arch.AMD64:
		return amd64
	case arch.ARM64:
		return arm64
	case arch.I386:
		return i386
	case arch.ARM:
		return arm
	}
	return unsupported
}

func (a architecture) description() *arch.Arch {
	return [...]*arch.Arch{unsupported: nil, amd64: arch.AMD64, arm64: arch.ARM64, i386: arch.I386, arm: arch.ARM}[a]
}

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
	d := a.description()
	if d == nil {
		return layout{pc: none, sp: none, fp: none, lr: none}
	}
	l := layout{pc: uint8(d.PC), sp: uint8(d.StackPointer), fp: uint8(d.FramePointer), lr: none, wordSize: uint8(d.WordSize)}
	if !d.CallPushes() {
		l.lr = uint8(d.LinkRegister)
	}
	return l
}

// arm64VG is the number, both DWARF's and perf's, of the register that holds the length of
// SVE vectors in units of 8 bytes. The rules of a frame that holds such vectors multiply by it.
const arm64VG = 46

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

func (a architecture) numbersFromPerf() []uint8 {
	switch a {
	case amd64:
		return amd64FromPerf[:]
	case arm64:
		return arm64FromPerf[:]
	case i386:
		return i386FromPerf[:]
	case arm:
		return armFromPerf[:]
	}
	return nil
}

// The values of PERF_SAMPLE_REGS_ABI. Zero means a kernel thread.
const (
	abi32 = 1
	abi64 = 2
)

// Registers holds a thread's integer registers. Load fills it.
type Registers struct {
	values [numRegisters]uint64 // by DWARF number
	valid  uint64               // a bit for each value
	// vectorLength is arm64's VG, or 0. It is apart from the rest, since it is the same in all frames.
	vectorLength uint64
	arch         architecture
	order        wire.Order
}

// Load replaces r with a PERF_SAMPLE_REGS_USER block: raw has eight bytes for
// each bit of mask. Machine is the recording's, and abi tells a 32-bit process
// on a 64-bit machine. Load fails for an unsupported machine, a sample without
// user registers, or a short block.
func (r *Registers) Load(machine elf.Machine, abi, mask uint64, raw []byte, order wire.Order) bool {
	r.valid, r.vectorLength = 0, 0
	r.order = order
	r.arch = processArchitecture(arch.Of(machine), abi)
	if r.arch == unsupported || len(raw) < 8*bits.OnesCount64(mask) {
		r.arch = unsupported
		return false
	}
	if r.arch == arm64 && mask&(1<<arm64VG) != 0 {
		before := bits.OnesCount64(mask & (1<<arm64VG - 1))
		r.vectorLength = order.U64(raw[8*before:])
	}
	fromPerf := r.arch.numbersFromPerf()
	for mask &= 1<<len(fromPerf) - 1; mask != 0; mask, raw = mask&(mask-1), raw[8:] {
		if number := fromPerf[bits.TrailingZeros64(mask)]; number != none {
			value := order.U64(raw)
			if abi&abi32 != 0 {
				value = uint64(uint32(value))
			}
			r.set(number, value)
		}
	}
	return true
}

// processArchitecture returns that of a process on a machine, which may be nil.
func processArchitecture(machine *arch.Arch, abi uint64) architecture {
	switch abi &= abi32 | abi64; {
	case machine == nil:
	case abi == abi64 && machine.WordSize == 8, abi == abi32 && machine.WordSize == 4:
		return architectureOf(machine)
	case abi == abi32:
		return architectureOf(machine.Compat)
	}
	return unsupported
}

// Arch returns the architecture of the thread, or nil if Load failed.
func (r *Registers) Arch() *arch.Arch { return r.arch.description() }

// SP returns the stack pointer, where the copy of the stack starts, or 0 if it was not recorded.
func (r *Registers) SP() addr.Runtime {
	sp, _ := r.Get(int(r.arch.layout().sp))
	return addr.Runtime(sp)
}

// PC returns the address of the sampled instruction, or 0 if it was not recorded.
func (r *Registers) PC() addr.Runtime {
	pc, _ := r.Get(int(r.arch.layout().pc))
	return addr.Runtime(pc)
}

// Get returns a register by its DWARF number.
func (r *Registers) Get(number int) (uint64, bool) {
	if number == arm64VG {
		return r.vectorLength, r.vectorLength != 0
	}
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
