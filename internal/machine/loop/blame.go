package loop

import "github.com/hotlens/hotlens/internal/machine/disasm"

// Blame returns the instruction that an imprecise sample on inst was most likely waiting for. An interrupt
// is taken when a slow instruction has finished, so its sample lands on the one that runs next.
//
// Where paths meet, it takes the loop's back edge if there is one, and among equals the block with the most
// samples. blockSamples has a count for each of Graph.Blocks. A sample at the function's entry stays there,
// since it follows a call in another function. One that follows a call goes to that call, for the callee's return.
func (f *Function) Blame(inst int, blockSamples []uint64) int {
	insts, blamed := f.Graph.Insts, f.runsBefore(inst, blockSamples)
	switch above := inst - 1; {
	case f.IsRepeated(inst):
		return inst // It is interrupted before it has finished.
	case f.divides(inst) && !f.canBeSlow(blamed):
		return inst // AMD's cores take the interrupt while an integer division is still under way.
	case insts[blamed].Flow == disasm.FlowJump && above >= 0 && insts[above].End() == insts[inst].Addr:
		// A slow instruction at the end of its block leaves no samples there, so its path only looks cold.
		if insts[above].Mem.Is(disasm.MemAtomic) || f.divides(above) {
			return above
		}
	}
	return blamed
}

// IsRepeated recognises x86's rep movs, rep stos and their kin.
func (f *Function) IsRepeated(inst int) bool {
	return f.Graph.Insts[inst].Mem.Is(disasm.MemString) && f.Form(inst).Unbounded
}

// divides looks at the operation first, since a form takes long to make.
func (f *Function) divides(inst int) bool {
	in := &f.Graph.Insts[inst]
	return in.Op == disasm.OpOther && in.Flow == disasm.FlowNext && f.Form(inst).Divides
}

func (f *Function) canBeSlow(inst int) bool {
	in := &f.Graph.Insts[inst]
	return in.Mem.Is(disasm.MemRead|disasm.MemWrite) || in.Flow == disasm.FlowCall || f.divides(inst)
}

// runsBefore returns the instruction that most likely ran just before one.
func (f *Function) runsBefore(inst int, blockSamples []uint64) int {
	g := f.Graph
	b := g.BlockOf(inst)
	block := &g.Blocks[b]
	if inst > block.First {
		return f.skipPadding(g.RetiresAs(inst - 1))
	}
	best, bestIsBack := int32(-1), false
	for _, pred := range block.Preds {
		if block.Reachable && !g.Blocks[pred].Reachable {
			continue // Padding never runs.
		}
		isBack := len(block.Preds) > 1 && f.closesLoop(pred, b)
		if best < 0 || isBack && !bestIsBack || isBack == bestIsBack && blockSamples[pred] > blockSamples[best] {
			best, bestIsBack = pred, isBack
		}
	}
	if best < 0 {
		return inst
	}
	return f.skipPadding(g.RetiresAs(g.Blocks[best].End - 1))
}

// closesLoop reports whether an edge goes back to the header of a natural loop.
func (f *Function) closesLoop(from, to int32) bool {
	// Every such edge goes back in the graph's own walk too, which spares most functions their dominators.
	if g := f.Graph; g.Blocks[from].Reachable && !g.IsBackEdge(from, to) {
		return false
	}
	return f.tree().BlockDominates(to, from)
}

// skipPadding steps back over the nops with which compilers align code, or mark an inlined call.
func (f *Function) skipPadding(inst int) int {
	first := f.Graph.Blocks[f.Graph.BlockOf(inst)].First
	for inst > first && f.Graph.Insts[inst].Op == disasm.OpNop {
		inst--
	}
	return inst
}
