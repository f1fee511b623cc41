package unwind

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/hotlens/hotlens/internal/format/cfi"
)

// isGoExit recognises the return address at the root of every goroutine. It
// points into runtime.goexit, between a no-op and a call.
func (p place) isGoExit() bool {
	switch {
	case !p.isReturn:
		return false
	case p.arch == arm64:
		return p.instruction(-1) == arm64MovX0X0 && p.instruction(0).isBL()
	}
	return p.hasCode(-2, "\xcc\x90"+x86Call) && p.hasCode(5, "\x90")
}

// goRule corrects a row from Go's linker, which tracks only constant changes to
// the stack pointer and says nothing of the frame pointer.
func (p place) goRule(row *cfi.Row) rule {
	if p.isGoThreadStart(row) || p.hasSwitchedStacks(row) {
		return rule{method: outermost}
	}
	r := reduce(row, p.arch.layout())
	if r.method != fromSP {
		return r
	}
	r.flags = losesFP | losesOthers
	if kind, _ := p.precedingCall(); p.isReturn && kind == callsNothing {
		// The runtime fakes a call to preempt or to panic. On arm64 it also moves
		// the stack pointer, by an amount that no rule describes.
		if p.arch == arm64 {
			return rule{method: stuck, flags: isNotReturn}
		}
		p.isReturn = false
		r = p.rule()
		r.flags |= isNotReturn
	}
	return r
}

// isGoThreadStart recognises runtime.mstart, a call without a frame. Only on
// arm64 does the linker mark it as outermost.
func (p place) isGoThreadStart(row *cfi.Row) bool {
	const clearRBP = "\x48\xc7\xc5\x00\x00\x00\x00" // in newer releases
	size := p.address - row.Function.Start
	return p.arch == amd64 && p.isReturn && p.hasCode(0, "\xc3") && p.hasCode(-5, x86Call) &&
		(size == 5 || size == 12 && p.hasCode(-12, clearRBP))
}

// maxSwitcherSize is above the size, in bytes, of any of the runtime's assembly
// functions that switch stacks.
const maxSwitcherSize = 1024

// hasSwitchedStacks reports whether the function has loaded the stack pointer
// on its way here, as systemstack, mcall, morestack, clone and rt0_go do. What
// lies above such a frame is left over from other calls.
func (p place) hasSwitchedStacks(row *cfi.Row) bool {
	if row.Function.End-row.Function.Start > maxSwitcherSize {
		return false
	}
	size := int(p.address - row.Function.Start)
	if p.arch == arm64 {
		for index := -size / 4; index < 0; index++ {
			// mov sp, xN; but a prologue makes a large frame through x20.
			if i := p.instruction(index); i&0xfffffc1f == 0x9100001f && i>>5&31 != 20 {
				return true
			}
		}
		return false
	}
	if p.arch != amd64 {
		return false
	}
	for code := p.binary.Code(row.Function.Start, size); mayLoadRSP(code); {
		inst, err := x86asm.Decode(code, 64)
		if err != nil {
			return false
		}
		if inst.Args[0] == x86asm.RSP && (inst.Op == x86asm.MOV || inst.Op == x86asm.AND) {
			return true
		}
		code = code[max(1, inst.Len):]
	}
	return false
}

// mayLoadRSP looks for the bytes of a mov or an and into %rsp, which costs far
// less than decoding.
func mayLoadRSP(code []byte) bool {
	for i := 0; i+2 < len(code); i++ {
		rex, op, modRM := code[i], code[i+1], code[i+2]
		isMov := op == 0x89 && modRM&0xc7 == 0xc4 || op == 0x8b && modRM&0x38 == 0x20
		isAnd := op&0xfd == 0x81 && modRM == 0xe4
		if rex&0xf8 == 0x48 && (isMov || isAnd) {
			return true
		}
	}
	return false
}
