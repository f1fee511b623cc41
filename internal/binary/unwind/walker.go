package unwind

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// maxFrames is more than fit in the largest copy that perf can take, 64 KB.
const maxFrames = 1 << 14

// maxTouched bounds the bytes of a copy that are read ahead of a walk.
const maxTouched = 4096

// Walker unwinds stacks, and remembers the rules of the code it has seen. The
// zero value is ready to use. Each goroutine needs its own.
type Walker struct {
	rules ruleCache
	rows  map[codeKey]*cfi.Row
	// starts remembers isStart of the frames where walks have failed.
	starts map[codeKey]bool

	lastDepth uint64 // bytes of stack that the last walk used: a guess at the next
	touched   byte   // keeps the compiler from dropping the reads ahead

	// The walk in progress.
	layout
	space Space
	stack stackCopy
	regs  Registers // of the current frame
	state rowState  // kept here so that passing it does not allocate
	// restoresAll makes each step restore every register. Otherwise most steps
	// keep only the stack and frame pointers.
	restoresAll bool
	// whyLacking is how the walk ends if a rule needs a register that was lost.
	whyLacking End
	// spIsBound says that the stack pointer is only a lower bound, as it is
	// after following an arm64 frame pointer.
	spIsBound bool
	// chainedSP is the stack pointer of the last frame that was reached through
	// a frame pointer.
	chainedSP uint64
	// hasLeftStack says that the walk has passed from a signal's own stack to the interrupted one.
	hasLeftStack bool
}

// Walk appends the frames of a sample to dst, innermost first, starting with
// the sampled instruction. Stack is the valid part of the copy, which starts at
// the stack pointer. Without that register or the pc there are no frames. Walk
// allocates only for code that it has not seen before.
func (w *Walker) Walk(dst []Frame, regs *Registers, stack []byte, space Space) ([]Frame, End) {
	return w.walkFrom(dst, regs, stack, space, false)
}

// WalkAbove is Walk for a sample whose address does not fit its stack. It takes the
// word at an index of the copy for a return address, and starts with that frame.
// There are no frames if the word follows no call.
func (w *Walker) WalkAbove(dst []Frame, regs *Registers, stack []byte, space Space, index int) ([]Frame, End) {
	w.begin(regs, space)
	above := (index + 1) * int(w.wordSize)
	if !regs.has(w.sp) || above > len(stack) {
		return dst, BadFrame
	}
	whole := w.copyOf(regs, stack)
	pc, _ := whole.word(whole.start + uint64(above) - whole.wordSize)
	if s, mapped := w.locate(pc, true); !mapped || w.ruleAt(s).call == callsNothing {
		return dst, BadFrame
	}
	caller := *regs
	caller.set(w.pc, pc)
	caller.set(w.sp, whole.start+uint64(above))
	// If the word is part of a frame record, the other half is the caller's frame pointer.
	if record := whole.start + uint64(above) - 2*whole.wordSize; regs.values[w.fp] == record {
		if fp, ok := whole.word(record); ok {
			caller.set(w.fp, fp)
		}
	}
	return w.walkFrom(dst, &caller, stack[above:], space, true)
}

func (w *Walker) copyOf(regs *Registers, stack []byte) stackCopy {
	return stackCopy{data: stack, start: regs.values[w.sp], order: regs.order, wordSize: uint64(w.wordSize)}
}

func (w *Walker) walkFrom(dst []Frame, regs *Registers, stack []byte, space Space, isReturn bool) ([]Frame, End) {
	w.begin(regs, space)
	if !regs.has(w.pc) || !regs.has(w.sp) {
		return dst, BadFrame
	}
	whole := w.copyOf(regs, stack)
	w.stack, w.restoresAll = whole, false
	w.touched = w.stack.touch(w.lastDepth)
	frames, end := w.walk(dst, isReturn)
	if end == lacksRegister {
		// Few rules need other registers (the lazy binder's does), so walking
		// those stacks twice costs less than restoring registers in all.
		w.begin(regs, space)
		w.stack, w.restoresAll = whole, true
		frames, end = w.walk(frames[:len(dst)], isReturn)
		if end == lacksRegister {
			end = w.whyLacking
		}
	}
	w.lastDepth = min(w.regs.values[w.sp]-whole.start, maxTouched)
	switch {
	case end == Cut && w.hasLeftStack:
		end = OtherStack
	case (end == NoUnwindInfo || end == BadFrame) && w.reachesStart(frames[len(dst):]):
		end = Complete
	}
	return frames, end
}

func (w *Walker) begin(regs *Registers, space Space) {
	if w.rules.slots == nil {
		w.rules.makeRoom()
	}
	w.layout = regs.arch.layout()
	w.regs = *regs
	w.space = space
	w.spIsBound, w.hasLeftStack = false, false
	w.chainedSP = 0
	w.whyLacking = BadFrame
}

func (w *Walker) walk(dst []Frame, startsAtReturn bool) ([]Frame, End) {
	pc := w.regs.values[w.pc]
	s, mapped := w.locate(pc, startsAtReturn)
	if !mapped {
		return append(dst, Frame{PC: addr.Runtime(pc)}), BadFrame
	}
	for range maxFrames {
		r := w.ruleAt(s)
		dst = append(dst, Frame{})
		dst[len(dst)-1].fill(pc, s, r)
		end, isReturn := w.step(s, r)
		if end != stepped {
			return dst, end
		}
		pc = w.regs.values[w.pc]
		if pc == 0 && isReturn { // the ABIs' mark of the outermost frame
			return dst, Complete
		}
		pc, s, mapped = w.locateCaller(pc, isReturn)
		if !mapped {
			return dst, BadFrame
		}
		w.regs.set(w.pc, pc)
	}
	return dst, BadFrame
}

// fill sets f to the frame at an address.
func (f *Frame) fill(pc uint64, s codeKey, r *rule) {
	f.PC, f.Module, f.Offset = addr.Runtime(pc), s.module, s.offset
	f.Mapped, f.IsReturn = true, s.isReturn && r.flags&isNotReturn == 0
}

func (w *Walker) locate(pc uint64, isReturn bool) (codeKey, bool) {
	var back uint64
	if isReturn { // a call may be the last instruction of its mapping
		back = 1
	}
	id, offset, mapped := w.space.Locate(addr.Runtime(pc - back))
	return codeKey{offset + addr.Offset(back), id, w.regs.arch, isReturn}, mapped
}

// locateCaller locates a saved address, and returns it without the bits that
// are no part of an address.
func (w *Walker) locateCaller(pc uint64, isReturn bool) (uint64, codeKey, bool) {
	switch w.regs.arch {
	case arm:
		pc &^= 1 // the Thumb bit
	case arm64:
		return w.locateSigned(pc, isReturn)
	}
	s, mapped := w.locate(pc, isReturn)
	return pc, s, mapped
}

// locateSigned strips an arm64 pointer authentication code. That fills the bits
// above the kernel's address width, which a recording does not state.
func (w *Walker) locateSigned(pc uint64, isReturn bool) (uint64, codeKey, bool) {
	for _, width := range [...]uint{48, 47, 42, 39} {
		stripped := pc & (1<<width - 1)
		if s, mapped := w.locate(stripped, isReturn); mapped {
			return stripped, s, true
		}
		if w.stack.start>>(width-1) != 0 { // addresses are at least this wide
			break
		}
	}
	return 0, codeKey{}, false
}

// step replaces the registers with the caller's. It also reports whether the
// new pc is a return address.
func (w *Walker) step(s codeKey, r *rule) (end End, isReturn bool) {
	if w.spIsBound && !w.recoverSP(r) {
		return NoUnwindInfo, false
	}
	switch r.method {
	case fromSP, fromFP:
		if w.restoresAll && r.flags&hasRow != 0 {
			return w.stepByRow(s)
		}
		return w.stepByOffsets(r), true
	case byRow:
		return w.stepByRow(s)
	case bySignalFrame:
		return w.stepOverSignal(), false
	case byFramePointer:
		return w.stepByFramePointer(s, r), true
	case afterClone:
		const rax = 0 // the system call returns 0 in the new thread
		if result, ok := w.regs.Get(rax); ok && result == 0 {
			return Complete, false
		}
		return w.stepByOffsets(r), true
	case outermost:
		return Complete, false
	case onGoSystemStack:
		return GoSystemStack, false
	case inGoScheduler:
		return GoScheduler, false
	}
	return NoUnwindInfo, false
}

func (w *Walker) stepByOffsets(r *rule) End {
	regs := &w.regs
	sp := regs.values[w.sp]
	cfa := sp
	if r.method == fromFP {
		if !regs.has(w.fp) {
			return lacksRegister
		}
		cfa = regs.values[w.fp]
	}
	cfa += uint64(r.cfaOffset)

	var ra uint64
	var ok bool
	switch {
	case cfa < sp, cfa == sp && r.raOffset != 0:
		return BadFrame
	case r.raOffset != 0:
		if ra, ok = w.stack.word(cfa + uint64(r.raOffset)); !ok {
			return w.stack.whyNot(cfa + uint64(r.raOffset))
		}
	case regs.has(w.lr):
		ra = regs.values[w.lr]
	default:
		return BadFrame
	}

	if w.restoresAll && r.flags&losesOthers == 0 { // a stub, or the edge of a function: the rest are the caller's
		regs.valid &^= bit(w.lr)
	} else {
		regs.valid &= bit(w.sp) | bit(w.fp)
	}
	// In an epilogue gcc leaves the rule of a register that is already popped.
	if at := cfa + uint64(r.fpOffset); r.fpOffset != 0 && at >= w.stack.start {
		fp, ok := w.stack.word(at)
		if !ok {
			return Cut
		}
		regs.set(w.fp, fp)
	} else if r.flags&losesFP != 0 {
		regs.valid &^= bit(w.fp)
	}
	regs.values[w.sp], regs.values[w.pc] = cfa, ra
	return stepped
}

// LeafCaller returns the caller that a chain of frame pointers misses. On arm64
// a function that has not made its frame record has its return address only in
// the link register, which perf records for this purpose. Regs need hold no
// other register, and pc is the first user address of the chain.
func (w *Walker) LeafCaller(pc addr.Runtime, regs *Registers, space Space) (Frame, bool) {
	if regs.arch != arm64 || !regs.has(arm64.layout().lr) {
		return Frame{}, false
	}
	w.begin(regs, space)
	w.stack = stackCopy{start: uint64(pc)} // the only hint of how wide addresses are
	s, mapped := w.locate(uint64(pc), false)
	if !mapped || w.ruleAt(s).flags&callerInLR == 0 {
		return Frame{}, false
	}
	caller, s, mapped := w.locateCaller(regs.values[w.lr], true)
	if !mapped {
		return Frame{}, false
	}
	var frame Frame
	frame.fill(caller, s, w.ruleAt(s))
	return frame, true
}
