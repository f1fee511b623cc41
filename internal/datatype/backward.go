package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// flowBackward learns about values from how they are used.
func (a *analysis) flowBackward() {
	since := a.learnt
	a.learnt = a.clock
	for _, i := range a.lessons {
		a.learnFromInstruction(int(i), since)
	}
	for _, id := range slices.Backward(a.nodes) {
		if f := &a.facts[id]; f.changed > f.learnt && a.Nodes[id].Used {
			f.learnt = a.clock
			a.learnFromNode(id)
		}
	}
}

// learnFromInstruction passes over what has not changed since a time on the clock.
func (a *analysis) learnFromInstruction(i int, since int32) {
	switch in, address := &a.Graph.Insts[i], a.Addresses[i]; {
	case in.Op == disasm.OpCompare:
		x, y := a.comparedWords(i)
		if a.hasViews(y.Node) {
			x, y = y, x
		}
		if !a.hasViews(y.Node) && a.hasViews(x.Node) && a.pointerness(y.Node) >= maybePointer {
			a.share(x, i, y, siteAt(i, rankPossible), 0)
		}
	case in.Flow == disasm.FlowCall:
		a.claimArguments(i, a.calleeOf(i, a.CallTarget(i)).signature)
	case since == 0 || a.facts[address.Node].changed > since:
		for word, value := range a.storedWords(i) {
			a.learnFromStore(i, address.Plus(int64(word)*pointerSize), value)
		}
	}
}

// storedWords returns the registers that an instruction stores whole, or undefined values.
func (a *analysis) storedWords(i int) (words [2]ssa.Value) {
	switch in := &a.Graph.Insts[i]; {
	case in.Op == disasm.OpStore && in.Mem.Size == pointerSize:
		words[0] = a.RegisterAt(in.Src, i)
	case in.Op == disasm.OpStorePair && in.Mem.Size == 2*pointerSize:
		words[0], words[1] = a.RegisterAt(in.Src, i), a.RegisterAt(in.Src2, i)
	}
	return words
}

// comparedWords is storedWords for a comparison.
func (a *analysis) comparedWords(i int) (x, y ssa.Value) {
	if in := &a.Graph.Insts[i]; in.Op == disasm.OpCompare && in.Width == pointerSize && in.Src != disasm.NoReg && in.Src2 != disasm.NoReg {
		return a.RegisterAt(in.Src, i), a.RegisterAt(in.Src2, i)
	}
	return x, y
}

// learnsFromStore leaves to claimSlots the stack slots that no pointer reaches.
func (a *analysis) learnsFromStore(address, value ssa.Value) bool {
	return a.canLearn(value) && (address.Node != ssa.Frame || a.Exposed(address.Offset))
}

// learnFromStore gives a value the type of the pointer that it is stored in.
func (a *analysis) learnFromStore(inst int, address, value ssa.Value) {
	if !a.takesClaims(value) || !a.learnsFromStore(address, value) || !a.hasViews(address.Node) || a.pointerness(value.Node) == noPointer {
		return
	}
	targets := a.targetsOf(address, inst)
	found, reason := a.choose(targets, probe{size: pointerSize})
	a.release(targets)
	if reason != "" || found.ambiguous || found.rank < rankUsed {
		return
	}
	views := a.heldAt(a.borrow(), &found, view{evidence: max(found.evidence, EvidenceFlow), origin: origin{at: a.Graph.Insts[inst].Addr, kind: fromStore}})
	for _, v := range views {
		a.claim(value, v, siteAt(inst, rankUsed))
	}
	a.release(views)
}

func (a *analysis) learnFromNode(id ssa.ID) {
	n, value := &a.Nodes[id], ssa.Value{Node: id}
	inst := int(n.Inst)
	switch n.Kind {
	case ssa.Phi:
		for _, operand := range n.Operands {
			if operand.Node != id && a.takesClaims(operand.Value) {
				a.share(value, inst, operand.Value, siteAt(int(operand.Inst), a.strengthFor(operand.Node)), 0)
			}
		}
	case ssa.Sum:
		if pointer, index, ok := a.splitSum(n); ok {
			f := &a.facts[index.Node]
			a.share(value, inst, pointer.Plus(index.Offset+f.base), siteAt(inst, a.strengthFor(pointer.Node)), f.stride)
		}
	case ssa.Masked:
		if keepsPointer(n.Factor) {
			a.share(value, inst, n.A, siteAt(inst, a.strengthFor(n.A.Node)), 0)
		}
	case ssa.Load:
		a.share(value, inst, n.B, siteAt(inst, a.strengthFor(n.B.Node)), 0)
	}
}

// strengthFor returns how much a node may learn from the values computed from it.
// One with a struct type of its own may be the head of a list whose items they are.
func (a *analysis) strengthFor(id ssa.ID) rank {
	f := &a.facts[id]
	if slices.ContainsFunc(f.views, func(v view) bool { return v.rank >= rankUsed && (v.shape == nil || !v.shape.isScalar()) }) ||
		slices.ContainsFunc(f.claims, func(c claim) bool { return c.sites[0].strength > rankUsed && !c.shape.isScalar() }) {
		return rankPossible
	}
	return rankUsed
}

// share claims for one value the views of another that equals it, but for a multiple of stride.
func (a *analysis) share(from ssa.Value, inst int, to ssa.Value, at site, stride int64) {
	if !a.canLearn(to) || !a.takesClaims(to) {
		return
	}
	views, known := a.appendDerived(a.borrow(), from, inst), a.viewsOf(a.borrow(), to, int(at.first))
	for _, v := range views {
		doubtful := v.rank < rankUsed || v.isGuess() || v.shape != nil && v.shape.isScalar()
		if v.shape == nil || v.high != 0 || v.shape.Kind == KindFunction || doubtful && at.strength < rankUsed && len(known) > 0 {
			continue
		}
		site := at
		site.strength = min(at.strength, v.rank)
		v = v.step(stride)
		// Offsets that drift round a loop must not pile up.
		if !slices.ContainsFunc(known, func(w view) bool {
			return w.shape != nil && w.shape.Type == v.shape.Type && (w.rank >= site.strength || w.offset != v.offset) && (w.array || !v.array || w.offset != v.offset)
		}) {
			a.claim(to, v, site)
		}
	}
	a.release(views)
	a.release(known)
}
