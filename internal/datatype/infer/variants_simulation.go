package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// simulation runs the code after the read of a discriminant with one value of it,
// following every branch that the value does not decide.
type simulation struct {
	*variantFinder
	read   int                   // the instruction that reads the discriminant
	tag    int64                 // the value that it is taken to read
	states map[int32]knownValues // on entering each block reached
}

// knownValues holds the registers whose numbers are known, and the operands of the last comparison.
type knownValues struct {
	values      [32]int64
	known       disasm.RegSet
	left, right int64
	width       uint8 // of the comparison; 0 if its outcome is unknown
}

func (t *simulation) run() (complete bool) {
	g := t.Graph
	type visit struct {
		first int
		knownValues
	}
	for work := []visit{{first: t.read}}; len(work) > 0; {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		b := g.BlockOf(v.first)
		block := &g.Blocks[b]
		t.effort += block.End - v.first + len(block.Succs)
		if t.effort > maxSimulationEffort {
			return false
		}
		for i := v.first; i < block.End; i++ {
			t.step(&v.knownValues, i)
		}
		target, decided := t.destination(&v.knownValues, block.End-1)
		for _, to := range block.Succs {
			first := g.Blocks[to].First
			if decided && g.Insts[first].Addr != target || to == g.BlockOf(t.read) {
				continue
			}
			state, seen := t.states[to]
			if !seen {
				state = v.knownValues
			}
			if changed := state.meet(&v.knownValues); changed || !seen {
				t.states[to] = state
				work = append(work, visit{first, state})
			}
		}
	}
	return true
}

func (m *knownValues) meet(other *knownValues) (changed bool) {
	known, width := m.known&other.known, m.width
	for r, value := range m.values {
		if value != other.values[r] {
			known &^= 1 << r
		}
	}
	if m.left != other.left || m.right != other.right || m.width != other.width {
		width = 0
	}
	changed = known != m.known || width != m.width
	m.known, m.width = known, width
	return changed
}

func (t *simulation) register(m *knownValues, r disasm.Reg, inst int) (int64, bool) {
	if int(r) < len(m.values) && m.known.Has(r) {
		return m.values[r], true
	}
	v := t.RegisterAt(r, inst)
	return v.Offset, r == disasm.NoReg || v.Node == ssa.Zero || v.Node == ssa.Image
}

// memory returns the discriminant, or an entry of a jump table.
func (t *simulation) memory(m *knownValues, inst int) (int64, bool) {
	in := &t.Graph.Insts[inst]
	if t.Addresses[inst] == t.Addresses[t.read] {
		return t.tag, true
	}
	at, ok := t.address(m, inst)
	if !ok || !slices.ContainsFunc(t.Graph.Tables, func(table flow.JumpTable) bool { return table.Load == inst }) {
		return 0, false
	}
	var value int64
	for i, b := range t.binary.Read(addr.ELF(at), min(int(in.Mem.Size), pointerSize)) {
		value |= int64(b) << (8 * i)
	}
	return value, true
}

func (t *simulation) address(m *knownValues, inst int) (int64, bool) {
	mem := &t.Graph.Insts[inst].Mem
	base, hasBase := t.register(m, mem.Base, inst)
	index, hasIndex := t.register(m, mem.Index, inst)
	return base + mem.Extend.Apply(index)*int64(mem.Scale) + mem.Disp, hasBase && hasIndex
}

func (t *simulation) operands(m *knownValues, inst int) (x, y int64, hasX, hasY bool) {
	in := &t.Graph.Insts[inst]
	x, hasX = t.register(m, in.Src, inst)
	if in.Src == disasm.NoReg && in.Mem.Present() {
		x, hasX = t.memory(m, inst)
	}
	switch {
	case in.HasImm:
		y, hasY = in.Imm, true
	case in.Src2 == disasm.NoReg && in.Mem.Present():
		y, hasY = t.memory(m, inst)
	default:
		y, hasY = t.register(m, in.Src2, inst)
		y = in.Extend.Apply(y) << in.Shift
	}
	return x, y, hasX, hasY
}

func (t *simulation) step(m *knownValues, inst int) {
	in := &t.Graph.Insts[inst]
	x, y, hasX, hasY := t.operands(m, inst)
	value, known := x, hasX && hasY
	switch in.Op {
	case disasm.OpMove:
		known = hasX
	case disasm.OpLoad, disasm.OpExtend:
		if in.Op == disasm.OpLoad && !in.Extend.Signed() {
			x = disasm.Extension(int(in.Mem.Size), false).Apply(x)
		}
		value, known = in.Extend.Apply(x), hasX
	case disasm.OpMoveImm:
		value, known = y, true
	case disasm.OpAddress:
		value, known = t.address(m, inst)
	case disasm.OpAdd:
		value += y
	case disasm.OpSub, disasm.OpCompare:
		value -= y
	case disasm.OpAnd, disasm.OpTest:
		value &= y
	case disasm.OpXor:
		value ^= y
	case disasm.OpSelect:
		holds, decided := m.holds(in.Cond)
		known = decided && hasX
		if holds == t.arch.SelectTakesSecond {
			value, known = y, decided && hasY
		}
	default:
		known = false
	}
	t.setFlags(m, in, x, y, value, known)
	m.known &^= in.Writes
	if in.Flow == disasm.FlowCall {
		m.known, m.width = m.known&^t.abi.CallerSaved, 0
	}
	if known && int(in.Dst) < len(m.values) && in.Width <= pointerSize {
		m.values[in.Dst] = disasm.Extension(int(in.Width), false).Apply(value)
		m.known |= in.Dst.Set()
	}
}

func (t *simulation) setFlags(m *knownValues, in *disasm.Inst, x, y, result int64, known bool) {
	switch in.Op {
	case disasm.OpNop, disasm.OpMove, disasm.OpLoad, disasm.OpStore, disasm.OpLoadPair, disasm.OpStorePair,
		disasm.OpExtend, disasm.OpAddress, disasm.OpSelect, disasm.OpPush, disasm.OpPop:
	case disasm.OpCompare, disasm.OpSub, disasm.OpTest, disasm.OpAnd:
		if !t.arch.ArithmeticSetsFlags && !in.Fusible && in.Op != disasm.OpCompare {
			return
		}
		m.left, m.right, m.width = x, y, in.Width
		if in.Op == disasm.OpTest || in.Op == disasm.OpAnd {
			m.left, m.right = result, 0
		}
		if !known {
			m.width = 0
		}
	default:
		const longestXor = 3 // An xor that zeroes a register also sets the flags; a mov does not.
		if in.Flow == disasm.FlowNext && (in.Op != disasm.OpMoveImm || in.Size <= longestXor) {
			m.width = 0
		}
	}
}

// holds says whether the last comparison meets a condition.
func (m *knownValues) holds(cond disasm.Cond) (holds, decided bool) {
	signed, unsigned := disasm.Extension(int(m.width), true), disasm.Extension(int(m.width), false)
	x, y := signed.Apply(m.left), signed.Apply(m.right)
	ux, uy := uint64(unsigned.Apply(m.left)), uint64(unsigned.Apply(m.right))
	negative := signed.Apply(x-y) < 0
	return [...]bool{
		disasm.CondEqual: x == y, disasm.CondNotEqual: x != y,
		disasm.CondAbove: ux > uy, disasm.CondAboveEqual: ux >= uy, disasm.CondBelow: ux < uy, disasm.CondBelowEqual: ux <= uy,
		disasm.CondGreater: x > y, disasm.CondGreaterEqual: x >= y, disasm.CondLess: x < y, disasm.CondLessEqual: x <= y,
		disasm.CondNegative: negative, disasm.CondNotNegative: !negative,
	}[cond], m.width != 0 && cond != disasm.CondOther
}

// destination returns where the last instruction of a block goes, if the known values decide that.
func (t *simulation) destination(m *knownValues, inst int) (addr.ELF, bool) {
	in := &t.Graph.Insts[inst]
	switch {
	case in.Flow == disasm.FlowJump && in.Indirect:
		x, _, known, _ := t.operands(m, inst)
		return addr.ELF(x), known
	case in.Flow != disasm.FlowBranch:
		return 0, false
	}
	flags := *m
	if in.Src != disasm.NoReg { // cbz and tbz test a register themselves.
		x, known := t.register(m, in.Src, inst)
		if in.HasImm {
			x &= in.Imm
		}
		if !known {
			return 0, false
		}
		flags.left, flags.right, flags.width = x, 0, in.Width
	}
	taken, decided := flags.holds(in.Cond)
	if taken {
		return in.Target, decided
	}
	return in.End(), decided
}
