package unwind

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// method is a way to get from a frame to its caller.
type method uint8

const (
	fromSP          method = iota // the frame address is the stack pointer plus a constant
	fromFP                        // it is the frame pointer plus a constant
	byRow                         // the row does not reduce to either
	bySignalFrame                 // the kernel saved the registers on the stack
	byFramePointer                // there is no call frame information
	afterClone                    // parent and child both come here, and only one has a caller
	outermost                     // there is no caller
	onGoSystemStack               // the caller is on a goroutine's stack
	inGoScheduler                 // the goroutine that called has been set aside
	stuck                         // the caller cannot be found
)

type flags uint8

const (
	hasRow      flags = 1 << iota // the rule stands for a row of call frame information
	isMissing                     // the binary is
	isNotReturn                   // the address was pushed as if by a call, but follows none
	isEntry                       // like the start of a process or thread, if the frame pointer is zero
	losesFP                       // the function changes the frame pointer without saying so
	losesOthers                   // it may change other registers, and the rule does not restore them
	callerInLR                    // arm64: the link register holds a caller that the frame pointer does not lead to
)

// rule is what a walk needs to know of one address, in 16 bytes.
type rule struct {
	cfaOffset int32
	raOffset  int16 // from the CFA; 0 if the return address is in the link register
	fpOffset  int16 // from the CFA; 0 if the frame pointer is unchanged
	callee    int32 // for callsBareCode, the distance from the address to the target
	method    method
	flags     flags
	call      callKind
}

// codePoint is a codeKey with its binary at hand, for working out its rule.
type codePoint struct {
	codeKey
	binary  Module // nil if it is missing
	address addr.ELF
}

func (w *Walker) pointAt(s codeKey) codePoint {
	return pointIn(w.space.Module(s.module), s)
}

func pointIn(module Module, s codeKey) codePoint {
	p := codePoint{codeKey: s}
	if module != nil {
		// A call may be the last instruction of its segment.
		if address, ok := module.Address(s.offset - addr.Offset(p.lookBack())); ok {
			p.binary, p.address = module, address+p.lookBack()
		}
	}
	return p
}

// lookBack is the distance to an address inside the frame's current instruction.
func (p codePoint) lookBack() addr.ELF {
	if p.isReturn {
		return 1
	}
	return 0
}

func (p codePoint) row() (cfi.Row, bool) {
	if p.binary == nil {
		return cfi.Row{}, false
	}
	return p.binary.CallFrames().Row(p.address - p.lookBack())
}

func (p codePoint) rule() rule {
	if p.binary == nil {
		return rule{method: byFramePointer, flags: isMissing}
	}
	if p.isSignalTrampoline() {
		return rule{method: bySignalFrame, flags: isNotReturn}
	}
	if p.isGoExit() {
		return rule{method: outermost}
	}
	if p.isContextExit() {
		return rule{method: outermost, flags: isNotReturn}
	}
	var r rule
	row, ok := p.row()
	switch {
	case !ok:
		r = p.ruleFromCode()
	case row.IsGo:
		r = p.goRule(&row)
	default:
		r = reduce(&row, p.arch.layout())
	}
	if p.isReturn && r.flags&isNotReturn == 0 {
		r.call, r.callee = p.precedingCall()
	}
	if p.arch == arm64 && !p.isReturn {
		isUnsaved := r.method == fromSP && r.raOffset == 0 || ok && isUnchanged(row.Registers[row.ReturnRegister])
		if isUnsaved || p.isBeforeFrameLink() {
			r.flags |= callerInLR
		}
	}
	return r
}

// reduce keeps of a row only what the stack pointer, the frame pointer and the
// return address need.
func reduce(row *cfi.Row, l layout) rule {
	whole := rule{method: byRow, flags: hasRow}
	ra, fp, sp := row.Registers[row.ReturnRegister], row.Registers[l.fp], row.Registers[l.sp]
	switch {
	case ra.Kind == cfi.Undefined:
		return rule{method: outermost}
	case row.IsSignal:
		whole.flags |= isNotReturn
		return whole
	case row.CFA.IsExpression, row.CFA.Offset != int64(int32(row.CFA.Offset)):
		return whole
	case sp.Kind != cfi.Unspecified && sp != cfi.Rule{Kind: cfi.IsOffset}: // the caller's stack pointer is not the CFA
		return whole
	}
	r := rule{cfaOffset: int32(row.CFA.Offset), flags: hasRow}
	switch row.CFA.Register {
	case int(l.sp):
		r.method = fromSP
	case int(l.fp):
		r.method = fromFP
	default:
		return whole
	}
	var raFits, fpFits bool
	r.raOffset, raFits = reduceSlot(ra)
	r.fpOffset, fpFits = reduceSlot(fp)
	isInOtherRegister := r.raOffset == 0 && row.ReturnRegister != int(l.lr)
	if !raFits || !fpFits || isInOtherRegister {
		return whole
	}
	return r
}

// reduceSlot returns the offset of a saved register, or 0 for an unchanged one.
func reduceSlot(r cfi.Rule) (int16, bool) {
	if isUnchanged(r) {
		return 0, true
	}
	return int16(r.Value), r.Kind == cfi.AtOffset && r.Value != 0 && r.Value == int32(int16(r.Value))
}

func isUnchanged(r cfi.Rule) bool { return r.Kind == cfi.Unspecified || r.Kind == cfi.SameValue }
