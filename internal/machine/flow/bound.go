package flow

import "github.com/hotlens/hotlens/internal/machine/disasm"

// operand is a register, or with reg NoReg a memory operand.
type operand struct {
	reg, base, index disasm.Reg
	disp             int64
}

func inRegister(r disasm.Reg) operand { return operand{reg: r} }
func inMemory(m *disasm.Mem) operand  { return operand{disasm.NoReg, m.Base, m.Index, m.Disp} }

// sourceOf returns where the first source of an instruction is.
func sourceOf(in *disasm.Inst) operand {
	if in.Src == disasm.NoReg {
		return inMemory(&in.Mem)
	}
	return inRegister(in.Src)
}

// indexTrace is the state of a walk back from a table's load to its range check.
type indexTrace struct {
	index, checked operand
	count          int64       // the values that pass the check of checked; 0 before a check is seen
	cond           disasm.Cond // that held on the way here, until its comparison is seen
}

const maxBoundBlocks = 4

// bound returns how many values the index in r can have before insts[i], or 0 if that is unknown.
func (t *tracer) bound(i int, r disasm.Reg) int {
	count := t.boundFrom(t.graph.blockOf[i], i-1, indexTrace{index: inRegister(r)}, 0)
	if count < 0 || count > maxTableEntries {
		return 0
	}
	return int(count)
}

func (t *tracer) boundFrom(b int32, i int, s indexTrace, depth int) int64 {
	block := &t.graph.Blocks[b]
	for ; i >= block.First; i-- {
		t.steps++
		if count, done := s.undo(&t.Insts[i], t.writes(&t.Insts[i], s.index.reg)); done {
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
		if last := &t.Insts[end]; last.Flow == disasm.FlowBranch {
			next.cond = rangeCheck(last.Cond, last.Target == t.Insts[block.First].Addr)
		}
		count := t.boundFrom(pred, end, next, depth+1)
		// A call that leads here past the check is one that never returns, such as abort.
		if count <= 0 && t.Insts[end].Flow != disasm.FlowCall {
			return 0
		}
		most = max(most, count)
	}
	return most
}

// rangeCheck returns CondBelow or CondBelowEqual if one of them holds after a branch.
func rangeCheck(cond disasm.Cond, taken bool) disasm.Cond {
	switch {
	case taken && cond == disasm.CondBelow, !taken && cond == disasm.CondAboveEqual:
		return disasm.CondBelow
	case taken && cond == disasm.CondBelowEqual, !taken && cond == disasm.CondAbove:
		return disasm.CondBelowEqual
	}
	return disasm.CondOther
}

// undo steps back over an instruction. When it is done, count is the bound or 0.
func (s *indexTrace) undo(in *disasm.Inst, writesIndex bool) (count int64, done bool) {
	copies := in.Op == disasm.OpMove || in.Op == disasm.OpExtend || in.Op == disasm.OpLoad
	switch {
	case s.cond != disasm.CondOther && (in.Op == disasm.OpCompare || in.Op == disasm.OpSub && in.Fusible && !writesIndex):
		// clang -O0 compares by subtracting from a copy.
		if in.HasImm {
			if s.checked, s.count = sourceOf(in), in.Imm; in.Width == 1 {
				s.count &= 0xff
			}
			if s.cond == disasm.CondBelowEqual {
				s.count++
			}
		}
		s.cond = disasm.CondOther
	case writesIndex && (copies || in.Op == disasm.OpShiftLeft || in.Op == disasm.OpAdd && in.HasImm && in.Imm > maxTableEntries):
		// gcc -O0 scales the index and adds the table in steps of their own.
		s.index = sourceOf(in)
	case writesIndex && in.Op == disasm.OpAddress && in.Mem.Base == disasm.NoReg && in.Mem.Index != disasm.NoReg:
		s.index = inRegister(in.Mem.Index)
	case writesIndex && in.Op == disasm.OpAnd && in.HasImm:
		return in.Imm + 1, true
	case writesIndex:
		return 0, true
	case in.Op == disasm.OpStore && in.Src != disasm.NoReg && inMemory(&in.Mem) == s.index:
		s.index = inRegister(in.Src)
	case s.count > 0 && in.Writes.Has(s.checked.reg):
		if s.checked = sourceOf(in); !copies {
			s.count = 0
		}
	}
	return s.count, s.count > 0 && s.checked == s.index
}
