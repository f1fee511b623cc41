package disasm

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// GOTSlot returns the GOT slot that the PLT stub at the start of code jumps
// through. It is false for the head of a PLT, and for the lazy half of an IBT
// stub, which names no slot.
func GOTSlot(arch Arch, code []byte, at addr.ELF) (addr.ELF, bool) {
	// The longest stub is bti, adrp, ldr, add, autia1716, br.
	var stub [6]Inst
	for i := range stub {
		in := arch.Decode(code, at)
		stub[i] = in
		if !in.Valid || in.Op == OpPush || in.Mem.Is(MemWrite) {
			break
		}
		if in.Flow == FlowJump {
			return IndirectSlot(arch, stub[:], i)
		}
		// Padding belongs to the stub before.
		padding := i == 0 && in.Op == OpNop && !in.LandingPad
		if in.Flow != FlowNext || padding {
			break
		}
		code, at = code[in.Size:], in.End()
	}
	return 0, false
}

// IndirectSlot returns the fixed address, usually a GOT slot, from which the
// indirect call or jump insts[i] takes its target. It looks back only through
// straight-line code.
func IndirectSlot(arch Arch, insts []Inst, i int) (addr.ELF, bool) {
	var steps [][2]int // from a write to its use
	t := Tracer{Insts: insts, Definitions: func(i int, r Reg) []int {
		found := straightDefinition(insts, i, r, arch.Spec().C.CallerSaved)
		if found != nil {
			steps = append(steps, [2]int{found[0], i})
		}
		return found
	}}
	// Most indirect calls have no slot, so the costly test comes last.
	slot, ok := t.slotOf(i)
	if !ok || slices.ContainsFunc(steps, func(step [2]int) bool { return isJoinedBetween(insts, step[0], step[1]) }) {
		return 0, false
	}
	return slot, true
}

func (t *Tracer) slotOf(i int) (addr.ELF, bool) {
	in := &t.Insts[i]
	if !in.Indirect {
		return 0, false
	}
	if in.Src != NoReg {
		var ok bool
		if i, ok = t.Origin(i, in.Src); !ok || t.Insts[i].Op != OpLoad {
			return 0, false
		}
		in = &t.Insts[i]
	}
	if in.Mem.Index != NoReg || in.Mem.Segment != SegmentNone || in.Mem.Size != 8 {
		return 0, false
	}
	base, ok := t.Constant(i, in.Mem.Base, 0)
	return addr.ELF(base + in.Mem.Disp), ok
}
