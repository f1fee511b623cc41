package disasm

const (
	// maxLookBack is how many instructions of straight-line code are searched for a register's definition.
	maxLookBack = 64
	// MaxTraceDepth is how many copies and additions a value is followed through.
	MaxTraceDepth = 6
)

// Tracer follows registers back to the instructions that wrote them.
type Tracer struct {
	Insts []Inst
	// Definitions returns the instructions whose write to r can reach Insts[i], or none if that is unknown.
	Definitions func(i int, r Reg) []int
}

// Clobbers reports whether the instruction writes r, given the registers that a callee may write.
func (in *Inst) Clobbers(r Reg, byCallee RegSet) bool {
	return in.Writes.Has(r) || in.Flow == FlowCall && byCallee.Has(r)
}

// straightDefinition finds the write to r that insts[i] reads, if no jump away lies between them.
func straightDefinition(insts []Inst, i int, r Reg, byCallee RegSet) []int {
	for j := i - 1; j >= max(0, i-maxLookBack); j-- {
		in := &insts[j]
		if in.End() != insts[j+1].Addr || in.Flow == FlowJump || in.Flow == FlowReturn || in.Flow == FlowTrap {
			return nil
		}
		if !in.Clobbers(r, byCallee) {
			continue
		}
		return []int{j}
	}
	return nil
}

// isJoinedBetween reports whether another path enters after insts[from], and no later than insts[to]. It reads the whole function.
func isJoinedBetween(insts []Inst, from, to int) bool {
	for k := range insts {
		if target := insts[k].Target; target > insts[from].Addr && target <= insts[to].Addr && (k < from || k > to) {
			return true
		}
	}
	return false
}

// Origin returns the one instruction that computed the value which r holds
// before insts[i], looking through copies.
func (t *Tracer) Origin(i int, r Reg) (int, bool) {
	for range MaxTraceDepth {
		found := t.Definitions(i, r)
		if len(found) == 0 || t.Insts[found[0]].Dst != r {
			break
		}
		in := &t.Insts[found[0]]
		for _, other := range found[1:] {
			if !sameFixedLoad(in, &t.Insts[other]) {
				return 0, false
			}
		}
		if in.Op != OpMove || in.Width != 8 {
			return found[0], true
		}
		i, r = found[0], in.Src
	}
	return 0, false
}

func sameFixedLoad(a, b *Inst) bool {
	_, fixed := a.Mem.Absolute()
	return fixed && a.Op == OpLoad && b.Op == OpLoad && a.Dst == b.Dst && a.Mem == b.Mem
}

// Constant returns the value of r before insts[i] if it is the same on every path. NoReg is 0.
func (t *Tracer) Constant(i int, r Reg, depth int) (int64, bool) {
	if r == NoReg || depth > MaxTraceDepth {
		return 0, r == NoReg
	}
	var value int64
	found := t.Definitions(i, r)
	for n, j := range found {
		v, ok := t.Result(j, r, depth+1)
		if !ok || n > 0 && v != value {
			return 0, false
		}
		value = v
	}
	return value, len(found) > 0
}

// Result returns the constant that insts[i] leaves in r.
func (t *Tracer) Result(i int, r Reg, depth int) (int64, bool) {
	in := &t.Insts[i]
	source, offset := in.Src, int64(0)
	switch {
	case in.Dst != r || in.Width < 4:
		return 0, false
	case in.Op == OpMoveImm:
		return in.Imm, true
	case in.Op == OpAddress && in.Mem.Index == NoReg:
		source, offset = in.Mem.Base, in.Mem.Disp
	case in.Op == OpAdd && in.HasImm:
		offset = in.Imm
	case in.Op != OpMove:
		return 0, false
	}
	v, ok := t.Constant(i, source, depth)
	return v + offset, ok
}
