package unwind

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// maxTraced bounds the instructions decoded for one point.
const maxTraced = 256

// tracedPath is the state of one way through x86-64 code. Stack positions are in
// bytes from the stack pointer at the start.
type tracedPath struct {
	at     addr.ELF
	sp     int
	fpSlot int  // where the frame pointer was popped from, or negative
	lostFP bool // it was written and not popped
	// callAlignment is a set: bit n says that a call was made with sp%16 == n.
	callAlignment uint16
}

// traceToReturn finds the frame of code that has no call frame information and
// perhaps no frame pointer, by following it to a return and adding up what it
// pops on the way.
func (p codePoint) traceToReturn() (rule, bool) {
	start := tracedPath{at: p.address, fpSlot: -1}
	if p.isReturn {
		start.callAlignment = 1
	}
	pending := []tracedPath{start}
	seen := make([]addr.ELF, 0, maxTraced)
	for len(pending) > 0 && len(seen) < maxTraced {
		t := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if slices.Contains(seen, t.at) {
			continue
		}
		seen = append(seen, t.at)
		code := p.code(int(t.at-p.address), 15)
		if strings.HasPrefix(code, x86Endbr64) {
			t.at += addr.ELF(len(x86Endbr64))
			pending = append(pending, t)
			continue
		}
		inst, err := x86asm.Decode([]byte(code), 64)
		if err != nil || inst.Op == 0 {
			continue
		}
		t.at += addr.ELF(inst.Len)
		distance, isDirect := inst.Args[0].(x86asm.Rel)
		target := t
		target.at += addr.ELF(distance)
		switch {
		case inst.Op == x86asm.RET && inst.Args[0] == nil:
			if r, ok := t.rule(); ok {
				return r, true
			}
		case inst.Op == x86asm.RET, inst.Op == x86asm.INT, inst.Op == x86asm.UD2, inst.Op == x86asm.HLT:
		case inst.Op == x86asm.CALL:
			t.callAlignment |= 1 << (t.sp & 15)
			pending = append(pending, t)
		case inst.Op == x86asm.JMP:
			if isDirect {
				pending = append(pending, target)
			}
		case isDirect:
			pending = append(pending, target, t)
		case t.apply(&inst):
			pending = append(pending, t)
		default:
			return rule{}, false
		}
	}
	return rule{}, false
}

// apply follows an instruction that is no branch. It fails for one that sets
// the stack pointer to something unknown, such as the frame pointer.
func (t *tracedPath) apply(inst *x86asm.Inst) bool {
	destination := inst.Args[0]
	switch inst.Op {
	case x86asm.CMP, x86asm.TEST:
		return true
	case x86asm.LEAVE, x86asm.ENTER:
		return false
	case x86asm.PUSH, x86asm.PUSHFQ:
		t.sp -= 8
		return true
	case x86asm.POP, x86asm.POPFQ:
		if destination == x86asm.RBP {
			t.fpSlot, t.lostFP = t.sp, false
		}
		t.sp += 8
		return destination != x86asm.RSP
	}
	amount, isConstant := inst.Args[1].(x86asm.Imm)
	switch {
	case destination == x86asm.RSP && isConstant && inst.Op == x86asm.ADD:
		t.sp += int(amount)
	case destination == x86asm.RSP && isConstant && inst.Op == x86asm.SUB:
		t.sp -= int(amount)
	case destination == x86asm.RSP, inst.Op == x86asm.XCHG && inst.Args[1] == x86asm.RSP:
		return false
	case destination == x86asm.RBP, destination == x86asm.EBP:
		t.fpSlot, t.lostFP = -1, true
	}
	return true
}

// rule describes the frame of a path that has reached a return.
func (t *tracedPath) rule() (rule, bool) {
	cfa := t.sp + 8
	// A path may run past a call that never returns, into the next function. It
	// then has the call at a function's entry, where the ABI's alignment forbids one.
	isAligned := t.callAlignment&^(1<<(cfa&15)) == 0
	fpOffset := t.fpSlot - cfa
	isPossibleSize := t.sp >= 0 && t.sp%8 == 0 && cfa <= maxStackSize
	fpFits := t.fpSlot < 0 || fpOffset == int(int16(fpOffset))
	if !isAligned || !isPossibleSize || !fpFits {
		return rule{}, false
	}
	r := rule{method: fromSP, cfaOffset: int32(cfa), raOffset: -8, flags: losesOthers}
	if t.fpSlot >= 0 {
		r.fpOffset = int16(fpOffset)
	} else if t.lostFP {
		r.flags |= losesFP
	}
	return r, true
}
