package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype/ssa"
	"github.com/hotlens/hotlens/internal/disasm"
)

// flowBackward learns about values from how they are used, and reports whether it learnt anything.
func (a *analysis) flowBackward() (news bool) {
	since := a.learnt
	a.learnt = a.clock
	for i := range a.Graph.Insts {
		news = a.learnFromInstruction(i, since) || news
	}
	for id := len(a.Nodes) - 1; id >= 0; id-- {
		if f := &a.facts[id]; f.changed > f.learnt && a.Nodes[id].Used {
			f.learnt = a.clock
			news = a.learnFromNode(ssa.ID(id)) || news
		}
	}
	return news
}

// learnFromInstruction passes over what has not changed since a time on the clock.
func (a *analysis) learnFromInstruction(i int, since int32) bool {
	switch in := &a.Graph.Insts[i]; {
	case in.Mem.Is(disasm.MemWrite) && since > 0 && a.facts[a.Addresses[i].Node].changed <= since:
	case in.Op == disasm.OpStore && in.Mem.Size == pointerSize && in.Src != disasm.NoReg:
		return a.learnFromStore(i, a.Addresses[i], a.RegisterAt(in.Src, i))
	case in.Op == disasm.OpStorePair && in.Mem.Size == 2*pointerSize:
		first := a.learnFromStore(i, a.Addresses[i], a.RegisterAt(in.Src, i))
		return a.learnFromStore(i, a.Addresses[i].Plus(pointerSize), a.RegisterAt(in.Src2, i)) || first
	case in.Op == disasm.OpCompare && in.Width == pointerSize && in.Src != disasm.NoReg && in.Src2 != disasm.NoReg:
		x, y := a.RegisterAt(in.Src, i), a.RegisterAt(in.Src2, i)
		if a.hasViews(y.Node) {
			x, y = y, x
		}
		return !a.hasViews(y.Node) && a.hasViews(x.Node) && a.pointerness(y.Node) >= maybePointer && a.share(x, i, y, siteAt(i, rankPossible), 0)
	case in.Indirect && in.Flow == disasm.FlowCall && a.calls[i].signature == nil:
		return a.claimArguments(i, a.calleeOf(i, a.CallTarget(i)).signature)
	}
	return false
}

// learnFromStore gives a value the type of the pointer that it is stored in.
func (a *analysis) learnFromStore(inst int, address, value ssa.Value) (news bool) {
	if !value.Computed() || !a.facts[value.Node].isNeeded || !a.hasViews(address.Node) || a.pointerness(value.Node) == noPointer {
		return false
	}
	if address.Node == ssa.Frame && !a.Exposed(address.Offset) {
		return false // claimSlots has done this.
	}
	targets := a.targetsOf(address, inst)
	found, reason := a.choose(targets, probe{size: pointerSize})
	a.release(targets)
	if reason != "" || found.ambiguous || found.rank < rankUsed {
		return false
	}
	views := a.heldAt(a.borrow(), &found, view{evidence: max(found.evidence, EvidenceFlow), origin: origin{at: a.Graph.Insts[inst].Addr, kind: fromStore}})
	for _, v := range views {
		news = a.claim(value, v, siteAt(inst, rankUsed)) || news
	}
	a.release(views)
	return news
}

func (a *analysis) learnFromNode(id ssa.ID) (news bool) {
	n, value := &a.Nodes[id], ssa.Value{Node: id}
	inst := int(n.Inst)
	switch n.Kind {
	case ssa.Phi:
		for _, operand := range n.Operands {
			if operand.Node != id && a.facts[operand.Node].isNeeded {
				news = a.share(value, inst, operand.Value, siteAt(int(operand.Inst), a.strengthFor(operand.Node)), 0) || news
			}
		}
	case ssa.Sum:
		if pointer, index, ok := a.splitSum(n); ok && pointer.Computed() {
			f := &a.facts[index.Node]
			return a.share(value, inst, pointer.Plus(index.Offset+f.base), siteAt(inst, a.strengthFor(pointer.Node)), f.stride)
		}
	case ssa.Masked:
		return keepsPointer(n.Factor) && a.share(value, inst, n.A, siteAt(inst, a.strengthFor(n.A.Node)), 0)
	case ssa.Load:
		return n.B.Computed() && a.share(value, inst, n.B, siteAt(inst, a.strengthFor(n.B.Node)), 0)
	}
	return news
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
func (a *analysis) share(from ssa.Value, inst int, to ssa.Value, at site, stride int64) (news bool) {
	if !to.Computed() || !a.facts[to.Node].isNeeded {
		return false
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
			news = a.claim(to, v, site) || news
		}
	}
	a.release(views)
	a.release(known)
	return news
}
