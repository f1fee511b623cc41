package disasm

// place is a register, or with reg NoReg a memory operand.
type place struct {
	reg, base, index Reg
	disp             int64
}

func placeIn(r Reg) place  { return place{reg: r} }
func placeAt(m *Mem) place { return place{NoReg, m.Base, m.Index, m.Disp} }

// sourceOf returns where the first source of an instruction is.
func sourceOf(in *Inst) place {
	if in.Src == NoReg {
		return placeAt(&in.Mem)
	}
	return placeIn(in.Src)
}

// indexTrace is the state of a walk back from a table's load to its range check.
type indexTrace struct {
	index, checked place
	count          int64 // the values that pass the check of checked; 0 before a check is seen
	cond           Cond  // that held on the way here, until its comparison is seen
}

const maxBoundBlocks = 4

// bound returns how many values the index in r can have before insts[i], or 0 if that is unknown.
func (t *tracer) bound(i int, r Reg) int {
	count := t.boundFrom(t.graph.blockOf[i], i-1, indexTrace{index: placeIn(r)}, 0)
	if count < 0 || count > maxTableEntries {
		return 0
	}
	return int(count)
}

func (t *tracer) boundFrom(b int32, i int, s indexTrace, depth int) int64 {
	block := &t.graph.Blocks[b]
	for ; i >= block.First; i-- {
		t.steps++
		if count, done := s.undo(&t.insts[i], t.writes(&t.insts[i], s.index.reg)); done {
			return count
		}
	}
	if t.steps += len(block.Preds); depth == maxBoundBlocks || t.steps > maxTraceSteps {
		return 0
	}
	var most int64
	for _, pred := range block.Preds {
		if !t.graph.Blocks[pred].Reachable && block.Reachable {
			continue
		}
		end := t.graph.Blocks[pred].End - 1
		next := s
		if last := &t.insts[end]; last.Flow == FlowBranch {
			next.cond = rangeCheck(last.Cond, last.Target == t.insts[block.First].Addr)
		}
		count := t.boundFrom(pred, end, next, depth+1)
		// A call that leads here past the check is one that never returns, such as abort.
		if count <= 0 && t.insts[end].Flow != FlowCall {
			return 0
		}
		most = max(most, count)
	}
	return most
}

// rangeCheck returns CondBelow or CondBelowEqual if one of them holds after a branch.
func rangeCheck(cond Cond, taken bool) Cond {
	switch {
	case taken && cond == CondBelow, !taken && cond == CondAboveEqual:
		return CondBelow
	case taken && cond == CondBelowEqual, !taken && cond == CondAbove:
		return CondBelowEqual
	}
	return CondOther
}

// undo steps back over an instruction. When it is done, count is the bound or 0.
func (s *indexTrace) undo(in *Inst, writesIndex bool) (count int64, done bool) {
	copies := in.Op == OpMove || in.Op == OpExtend || in.Op == OpLoad
	switch {
	case s.cond != CondOther && (in.Op == OpCompare || in.Op == OpSub && in.Fusible && !writesIndex):
		// clang -O0 compares by subtracting from a copy.
		if in.HasImm {
			if s.checked, s.count = sourceOf(in), in.Imm; in.Width == 1 {
				s.count &= 0xff
			}
			if s.cond == CondBelowEqual {
				s.count++
			}
		}
		s.cond = CondOther
	case writesIndex && (copies || in.Op == OpShiftLeft || in.Op == OpAdd && in.HasImm && in.Imm > maxTableEntries):
		// gcc -O0 scales the index and adds the table in steps of their own.
		s.index = sourceOf(in)
	case writesIndex && in.Op == OpAddress && in.Mem.Base == NoReg && in.Mem.Index != NoReg:
		s.index = placeIn(in.Mem.Index)
	case writesIndex && in.Op == OpAnd && in.HasImm:
		return in.Imm + 1, true
	case writesIndex:
		return 0, true
	case in.Op == OpStore && in.Src != NoReg && placeAt(&in.Mem) == s.index:
		s.index = placeIn(in.Src)
	case s.count > 0 && in.Writes.Has(s.checked.reg):
		if s.checked = sourceOf(in); !copies {
			s.count = 0
		}
	}
	return s.count, s.count > 0 && s.checked == s.index
}
