package loop

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// MostIterations returns the most iterations that an innermost loop runs for each entry, if constants in the
// code set that to no more than limit. It runs the way into the loop and then the loop itself on symbols,
// until a comparison of two values that differ by a constant ends it.
func (f *Function) MostIterations(loop, limit int) (count int, isKnown bool) {
	l := &f.Loops[loop]
	if l.HasInner || !f.isBlock(l.Header) {
		return 0, false
	}
	t := &trial{iteration: &iteration{Function: f, addresses: map[int]value{}, loads: map[int]int32{}}, loop: loop}
	for range t.cells.count() {
		t.state = append(t.state, t.add(atHeader))
	}
	t.zero = t.add(constant)
	for _, block := range f.wayInto(loop) {
		t.runBlock(block)
	}
	block := l.Header
	for range limit*len(l.Blocks) + 1 {
		t.runBlock(block)
		next, ok := t.successor(block)
		if !ok {
			break
		}
		// A loop that tests at its top leaves before the iteration has done anything.
		if next == l.Header || !t.holds(next) && slices.Contains(l.Latches, block) {
			count++
		}
		if !t.holds(next) {
			return count, count > 0 && count <= limit
		}
		block = next
	}
	return 0, false
}

// wayInto returns the blocks that always run just before a loop, in their order.
func (f *Function) wayInto(loop int) (way []int32) {
	const mostBlocks = 8
	preds := slices.DeleteFunc(slices.Clone(f.Graph.Blocks[f.Loops[loop].Header].Preds), func(b int32) bool { return f.Innermost(b) == loop })
	for len(way) < mostBlocks {
		preds = slices.DeleteFunc(preds, func(b int32) bool { return !f.Graph.Blocks[b].Reachable }) // padding
		if len(preds) != 1 {
			break
		}
		way = append(way, preds[0])
		if preds[0] == f.Graph.Entry {
			break // the caller leads here too
		}
		preds = slices.Clone(f.Graph.Blocks[preds[0]].Preds)
	}
	slices.Reverse(way)
	return way
}

// trial is a run of a loop on symbols, one iteration after another.
type trial struct {
	*iteration
	loop  int
	flags comparison
}

// comparison is what the condition flags say of two values.
type comparison struct {
	left, right value
	width       uint8
	isKnown     bool
	onlyEquals  bool // the other conditions mean something else
}

func (t *trial) holds(block int32) bool { return t.Innermost(block) == t.loop }

func (t *trial) runBlock(block int32) {
	for i, end := t.span(block); i < end; i++ {
		in := &t.Graph.Insts[i]
		left, right := t.read(in.Src), t.read(in.Src2)
		if in.HasImm {
			right = t.zero.plus(in.Imm)
		}
		t.run(i)
		isPlain := !in.Mem.Present() && in.Src != disasm.NoReg && in.Shift == 0
		switch {
		case in.Flow != disasm.FlowCall && !t.Form(i).WritesFlags:
		case isPlain && (in.Op == disasm.OpCompare || in.Op == disasm.OpSub):
			// x86's dec leaves the carry flag alone, but no compiler then tests it.
			t.flags = comparison{left: left, right: right, width: in.Width, isKnown: true}
		case isPlain && in.Op == disasm.OpAdd && in.Dst != disasm.NoReg:
			t.flags = comparison{left: t.read(in.Dst), right: t.zero, width: in.Width, isKnown: true, onlyEquals: true}
		default:
			t.flags = comparison{}
		}
	}
}

// successor returns the block that runs next. Where the data decides whether to leave the loop, it stays.
func (t *trial) successor(block int32) (next int32, ok bool) {
	b := &t.Graph.Blocks[block]
	if in := &t.Graph.Insts[b.End-1]; in.Flow == disasm.FlowBranch && len(b.Succs) == 2 {
		flags := t.flags
		if in.Src != disasm.NoReg { // arm64's cbz, or with an immediate tbz
			flags = comparison{left: t.read(in.Src), right: t.zero, width: in.Width, isKnown: !in.HasImm}
		}
		if isTaken, isKnown := flags.decide(in.Cond, t.zero); isKnown {
			for _, succ := range b.Succs {
				if (t.Graph.Insts[t.Graph.Blocks[succ].First].Addr == in.Target) == isTaken {
					return succ, true
				}
			}
		}
	}
	inside := slices.DeleteFunc(slices.Clone(b.Succs), func(succ int32) bool { return !t.holds(succ) })
	if len(inside) != 1 {
		return 0, false
	}
	return inside[0], true
}

// decide takes two values with the same symbol to be too near for one to have wrapped round.
func (c comparison) decide(cond disasm.Cond, zero value) (holds, isKnown bool) {
	if !c.isKnown || c.left.node != c.right.node {
		return false, false
	}
	left, right := c.left.offset, c.right.offset
	if c.width == 4 {
		left, right = int64(int32(left)), int64(int32(right))
	}
	isUnsigned := cond >= disasm.CondAbove && cond <= disasm.CondBelowEqual
	switch {
	case cond == disasm.CondEqual || cond == disasm.CondNotEqual:
		return (left == right) == (cond == disasm.CondEqual), true
	case c.onlyEquals, isUnsigned && c.left.node == zero.node && min(left, right) < 0:
		return false, false
	case cond == disasm.CondAbove || cond == disasm.CondGreater:
		return left > right, true
	case cond == disasm.CondAboveEqual || cond == disasm.CondGreaterEqual:
		return left >= right, true
	case cond == disasm.CondBelow || cond == disasm.CondLess:
		return left < right, true
	case cond == disasm.CondBelowEqual || cond == disasm.CondLessEqual:
		return left <= right, true
	}
	return false, false
}
