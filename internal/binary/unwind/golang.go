package unwind

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/hotlens/hotlens/internal/format/cfi"
)

// isGoExit recognises the return address at the root of every goroutine. It
// points into runtime.goexit, between a no-op and a call.
func (p codePoint) isGoExit() bool {
	switch {
	case !p.isReturn:
		return false
	case p.arch == arm64:
		return p.instruction(-1) == arm64MovX0X0 && p.instruction(0).isBL()
	case p.arch == amd64, p.arch == i386:
		return p.hasCode(-2, x86Int3+x86Nop+x86Call) && p.hasCode(x86CallSize, x86Nop)
	}
	return false
}

// goRule corrects a row from Go's linker, which tracks only constant changes to
// the stack pointer and says nothing of the frame pointer.
func (p codePoint) goRule(row *cfi.Row) rule {
	if p.isGoThreadStart(row) {
		return rule{method: outermost}
	}
	if p.hasSwitchedStacks(row) {
		return rule{method: p.afterGoSwitch()}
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

// afterGoSwitch says what lies beyond a function of the runtime that has switched stacks.
func (p codePoint) afterGoSwitch() method {
	switch strings.TrimSuffix(p.functionName(), ".abi0") {
	case "runtime.rt0_go", "runtime.clone": // they set up a thread's first stack
		return outermost
	case "runtime.mcall", "runtime.morestack", "runtime.gogo", "gogo":
		return inGoScheduler
	}
	return onGoSystemStack
}

// isGoThreadStart recognises runtime.mstart, a call without a frame. Only on
// arm64 does the linker mark it as outermost.
func (p codePoint) isGoThreadStart(row *cfi.Row) bool {
	const clearRBP = "\x48\xc7\xc5\x00\x00\x00\x00" // in newer releases
	if p.arch != amd64 || !p.isReturn || !p.hasCode(0, x86Ret) || !p.hasCode(-x86CallSize, x86Call) {
		return false
	}
	size := int(p.address - row.Function.Start)
	return size == x86CallSize || size == len(clearRBP)+x86CallSize && p.hasCode(-size, clearRBP)
}

// maxSwitcherSize is above the size, in bytes, of any of the runtime's assembly
// functions that switch stacks.
const maxSwitcherSize = 1024

// hasSwitchedStacks reports whether the function has loaded the stack pointer
// on its way here, as systemstack, mcall, morestack, clone and rt0_go do. What
// lies above such a frame is left over from other calls.
func (p codePoint) hasSwitchedStacks(row *cfi.Row) bool {
	if row.Function.End-row.Function.Start > maxSwitcherSize {
		return false
	}
	size := int(p.address - row.Function.Start)
	switch p.arch {
	case amd64:
		return loadsRSP(p.binary.Code(row.Function.Start, size))
	case arm64:
		const largeFrameScratch = 20 // a prologue makes a large frame through x20
		for index := -size / 4; index < 0; index++ {
			if i := p.instruction(index); i.isMoveToSP() && i.source() != largeFrameScratch {
				return true
			}
		}
	}
	return false
}

func loadsRSP(code []byte) bool {
	for mayLoadRSP(code) {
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
