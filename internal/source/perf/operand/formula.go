package operand

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// machine is the state of a sample.
type machine struct {
	bias          uint64
	register      func(arch.Reg) (uint64, bool)
	lacksRegister bool
}

// formula computes a value from the state of a sample. nil is a value that cannot be known.
type formula func(*machine) uint64

func constant(value int64) formula { return func(*machine) uint64 { return uint64(value) } }

func combine(x, y formula, op func(x, y uint64) uint64) formula {
	if x == nil || y == nil {
		return nil
	}
	return func(m *machine) uint64 { return op(x(m), y(m)) }
}

func add(x, y formula) formula { return combine(x, y, func(x, y uint64) uint64 { return x + y }) }

func shifted(x, bits formula) formula {
	return combine(x, bits, func(x, bits uint64) uint64 { return x << (bits & 63) })
}

func extended(x formula, how disasm.Extend) formula {
	if x == nil || how == disasm.ExtendNone {
		return x
	}
	return func(m *machine) uint64 { return uint64(how.Apply(int64(x(m)))) }
}

// history is the instructions of a block that ran up to a sample. The sample has the registers after the last.
type history struct{ insts []disasm.Inst }

// maxSteps bounds how many instructions are computed again for one value. Compilers form an address in two or three.
const maxSteps = 4

// address returns the address of an operand of the instruction with an index.
func (h history) address(mem *disasm.Mem, index, steps int) formula {
	if mem.Segment != disasm.SegmentNone || mem.Is(disasm.MemVectorIndex|disasm.MemScalable) {
		return nil // a sample has neither the base of a segment nor vectors
	}
	sum := constant(mem.Disp)
	if mem.Is(disasm.MemPCRelative) {
		sum = add(sum, func(m *machine) uint64 { return m.bias })
	}
	if mem.Base != arch.NoReg {
		sum = add(sum, h.before(mem.Base, index, steps))
	}
	if mem.Index != arch.NoReg {
		value := extended(h.before(mem.Index, index, steps), mem.Extend)
		sum = add(sum, combine(value, constant(int64(mem.Scale)), func(x, y uint64) uint64 { return x * y }))
	}
	return sum
}

func changes(inst *disasm.Inst, r arch.Reg) bool {
	return inst.Writes.Has(r) || inst.Flow == disasm.FlowCall
}

// before returns the value that a register had before the instruction with an index.
func (h history) before(r arch.Reg, index, steps int) formula {
	later := slices.IndexFunc(h.insts[index:], func(inst disasm.Inst) bool { return changes(&inst, r) })
	if later < 0 {
		return func(m *machine) uint64 {
			value, ok := m.register(r)
			m.lacksRegister = m.lacksRegister || !ok
			return value
		}
	}
	if steps == maxSteps {
		return nil
	}
	if undone := h.undo(r, index+later, steps+1); undone != nil {
		return undone
	}
	for i, inst := range slices.Backward(h.insts[:index]) {
		if changes(&inst, r) {
			return h.redo(r, i, steps+1)
		}
	}
	return nil
}

// undo returns a register's value before an instruction that only added a constant to it.
func (h history) undo(r arch.Reg, index, steps int) formula {
	inst := &h.insts[index]
	stepsItself := inst.Dst == r && inst.Src == r && inst.HasImm && inst.Width == 8
	switch {
	case inst.Mem.Is(disasm.MemPreIndex|disasm.MemPostIndex) && inst.Mem.Base == r && inst.Mem.Step != 0 && inst.Dst != r && inst.Dst2 != r:
		return add(h.before(r, index+1, steps), constant(-int64(inst.Mem.Step)))
	case inst.Op == disasm.OpAdd && stepsItself:
		return add(h.before(r, index+1, steps), constant(-inst.Imm))
	case inst.Op == disasm.OpSub && stepsItself:
		return add(h.before(r, index+1, steps), constant(inst.Imm))
	}
	return nil
}

// redo returns the value that an instruction gave a register, if that came from no memory.
func (h history) redo(r arch.Reg, index, steps int) formula {
	inst := &h.insts[index]
	if inst.Dst != r || inst.Mem.Present() || inst.Width < 4 {
		return nil
	}
	source := func(r arch.Reg) formula {
		if r == arch.NoReg {
			return nil
		}
		return h.before(r, index, steps)
	}
	second := func() formula {
		if inst.HasImm {
			return constant(inst.Imm)
		}
		return shifted(extended(source(inst.Src2), inst.Extend), constant(int64(inst.Shift)))
	}
	var value formula
	switch inst.Op {
	case disasm.OpMove:
		value = source(inst.Src)
	case disasm.OpMoveImm:
		value = constant(inst.Imm)
	case disasm.OpAddress:
		value = h.address(&inst.Mem, index, steps)
	case disasm.OpExtend:
		value = extended(source(inst.Src), inst.Extend)
	case disasm.OpAdd:
		value = add(source(inst.Src), second())
	case disasm.OpSub:
		value = combine(source(inst.Src), second(), func(x, y uint64) uint64 { return x - y })
	case disasm.OpAnd:
		value = combine(source(inst.Src), second(), func(x, y uint64) uint64 { return x & y })
	case disasm.OpShiftLeft:
		if inst.HasImm {
			value = shifted(extended(source(inst.Src), inst.Extend), constant(inst.Imm))
		}
	}
	if inst.Width == 4 {
		return extended(value, disasm.ZeroExtend32)
	}
	return value
}
