package ssa

import (
	"math"
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

const (
	slotSize = 8
	// maxState bounds blocks times slots. Beyond it, the slots left over are plain memory.
	maxState = 1 << 23
	// exposedBytes is how far above an address that is taken a callee is expected to write.
	exposedBytes = 64
	notInFrame   = math.MinInt64
)

// stack knows where the stack and frame pointers are, as offsets from the frame address.
type stack struct {
	pointers []stackPointers // before each instruction
	slots    []int64         // sorted; a slot's position is its Location
	taken    []int64         // sorted offsets whose address is computed
	body     *stackPointers  // the commonest, once asked for
}

type stackPointers struct{ sp, fp int64 }

// FrameOffset returns where the stack or frame pointer points before an instruction.
// After alloca or realignment, offsets go on in a far region of their own.
func (f *Function) FrameOffset(r disasm.Reg, inst int) (int64, bool) {
	return f.pointers[inst].offset(r, f.ABI)
}

func (p stackPointers) offset(r disasm.Reg, abi *arch.ABI) (int64, bool) {
	switch r {
	case abi.StackPointer:
		return p.sp, true
	case abi.FramePointer:
		return p.fp, p.fp != notInFrame
	}
	return 0, false
}

// Slot returns the location of the 8 bytes at an offset from the frame address.
func (f *Function) Slot(offset int64) Location {
	if i, found := slices.BinarySearch(f.slots, offset); found {
		return Location(i)
	}
	return NoLocation
}

// Exposed reports whether a part of the stack may be reached through a pointer.
func (f *Function) Exposed(offset int64) bool {
	i := sort.Search(len(f.taken), func(i int) bool { return f.taken[i] > offset })
	return i > 0 && offset-f.taken[i-1] < exposedBytes
}

func (f *Function) trackStack() {
	g := f.Graph
	f.pointers = zeroed(f.pointers, len(g.Insts))
	after := make([]stackPointers, len(f.blocks))
	body := stackPointers{-f.ABI.EntryCFAOffset, notInFrame}
	for _, b := range f.Order {
		p := body // A landing pad has the frame of the calls that throw.
		preds := f.Vertices[b].Preds
		if len(preds) > 0 {
			p = after[preds[0]]
		}
		if int(b) < len(g.Blocks) {
			first := g.Blocks[b].First
			// The walk alone is wrong after a loop that probes the stack.
			if len(preds) != 1 || slices.Contains(f.Vertices[preds[0]].Succs, preds[0]) {
				p = f.fromCFA(p, first)
			}
			for i := first; i < g.Blocks[b].End; i++ {
				f.pointers[i] = p
				f.noteStackUse(i)
				if g.Insts[i].Flow == disasm.FlowCall && g.Blocks[b].Reachable {
					body = p
				}
				p = f.stepStack(p, i)
			}
		}
		after[b] = p
	}
	slices.Sort(f.slots)
	slices.Sort(f.taken)
	f.slots, f.taken = slices.Compact(f.slots), slices.Compact(f.taken)
	f.slots = f.slots[:min(len(f.slots), maxState/len(f.blocks))]
}

func (f *Function) fromCFA(p stackPointers, inst int) stackPointers {
	switch r, offset, ok := f.CFA(f.Graph.Insts[inst].Addr); {
	case ok && r == f.ABI.StackPointer:
		p.sp = -offset
	case ok && r == f.ABI.FramePointer:
		p.fp = -offset
	}
	return p
}

func (f *Function) stepStack(p stackPointers, i int) stackPointers {
	in, sp, fp := &f.Graph.Insts[i], f.ABI.StackPointer, f.ABI.FramePointer
	next := p
	if in.Flow != disasm.FlowNext || !in.Valid {
		return p
	}
	if in.Writes.Has(fp) {
		next.fp = notInFrame
		if offset, ok := f.frameAddress(in, p); ok && in.Dst == fp {
			next.fp = offset
		}
	}
	if !in.Writes.Has(sp) {
		return next
	}
	switch offset, ok := f.frameAddress(in, p); {
	case in.Op == disasm.OpPush:
		next.sp -= slotSize
	case in.Op == disasm.OpPop:
		next.sp += slotSize
	case in.Op == disasm.OpLeave && p.fp != notInFrame:
		next.sp = p.fp + slotSize
	case in.Mem.Is(disasm.MemPreIndex | disasm.MemPostIndex):
		next.sp += int64(in.Mem.Step)
	case ok:
		next.sp = offset
	default:
		next.sp = -int64(i+1) << 32
		if i+1 < len(f.Graph.Insts) {
			next = f.fromCFA(next, i+1)
		}
	}
	return next
}

// frameAddress returns the result of an instruction that adds a constant to the stack or frame pointer.
func (f *Function) frameAddress(in *disasm.Inst, p stackPointers) (int64, bool) {
	source, delta := in.Src, int64(0)
	switch {
	case in.Op == disasm.OpAddress:
		source, delta = in.Mem.Base, in.Mem.Disp
		if in.Mem.Index != disasm.NoReg {
			return 0, false
		}
	case in.Op == disasm.OpAdd && in.HasImm:
		delta = in.Imm
	case in.Op == disasm.OpSub && in.HasImm:
		delta = -in.Imm
	case in.Op != disasm.OpMove:
		return 0, false
	}
	offset, ok := p.offset(source, f.ABI)
	return offset + delta, ok
}

// stackOperand returns the place in the frame that an instruction's operand names outright.
func (f *Function) stackOperand(i int) (int64, bool) {
	m := &f.Graph.Insts[i].Mem
	offset, ok := f.FrameOffset(m.Base, i)
	return offset + m.Disp, ok && m.Present() && m.Index == disasm.NoReg && m.Segment == disasm.SegmentNone
}

func (f *Function) noteStackUse(i int) {
	in := &f.Graph.Insts[i]
	if offset, ok := f.frameAddress(in, f.pointers[i]); ok && in.Dst != f.ABI.StackPointer {
		f.taken = append(f.taken, offset)
	}
	if offset, ok := f.stackOperand(i); ok && in.Mem.Is(disasm.MemRead) {
		if in.Mem.Size == slotSize {
			f.slots = append(f.slots, offset)
		} else if in.Op == disasm.OpLoadPair && in.Mem.Size == 2*slotSize {
			f.slots = append(f.slots, offset, offset+slotSize)
		}
	}
}

// writtenSlots returns the range of the slots that an instruction overwrites, in whole or in part.
func (f *Function) writtenSlots(i int) (first, end Location) {
	if f.Graph.Insts[i].Op == disasm.OpPush {
		return f.slotsOver(f.pointers[i].sp-slotSize, slotSize)
	}
	return f.operandSlots(i, disasm.MemWrite)
}

// operandSlots returns the range of the slots that an instruction's operand covers, if it is used in some way.
func (f *Function) operandSlots(i int, use disasm.MemFlags) (first, end Location) {
	if m := &f.Graph.Insts[i].Mem; m.Is(use) {
		if offset, ok := f.stackOperand(i); ok {
			return f.slotsOver(offset, int64(m.Size))
		}
	}
	return 0, 0
}

func (f *Function) slotsOver(offset, size int64) (first, end Location) {
	low, _ := slices.BinarySearch(f.slots, offset-slotSize+1)
	high, _ := slices.BinarySearch(f.slots, offset+size)
	return Location(low), Location(high)
}

// BodyOffset returns where the stack or frame pointer points between the
// prologue and the epilogue, which is what a frame base in a register means.
func (f *Function) BodyOffset(r disasm.Reg) (int64, bool) {
	if r != f.ABI.StackPointer && r != f.ABI.FramePointer {
		return 0, false
	}
	if f.body == nil {
		f.body = &f.pointers[0]
		counts, most := map[stackPointers]int{}, 0
		for i := range f.Graph.Insts {
			in := &f.Graph.Insts[i]
			if _, ok := f.stackOperand(i); ok && !in.Writes.Has(f.ABI.StackPointer) || in.Flow == disasm.FlowCall {
				if counts[f.pointers[i]]++; counts[f.pointers[i]] > most {
					f.body, most = &f.pointers[i], most+1
				}
			}
		}
	}
	return f.body.offset(r, f.ABI)
}
