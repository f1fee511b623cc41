package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// backwardFlow is the stage that infers what a value points to from how it is used: where it
// is stored, what it is compared with or passed to, and what is computed from it. It only adds claims.
type backwardFlow struct {
	*function
	*factTable
	*matcher
	*resolver
	relevant     *relevance
	declarations *declarations // for the signatures of indirect calls, once those are known

	lastPass int32 // on the clock
}

// flowBackward makes one pass over the uses, and then over the nodes from last to first.
func (bw *backwardFlow) flowBackward() {
	since := bw.lastPass
	bw.lastPass = bw.clock
	for _, i := range bw.relevant.uses {
		bw.inferFromInstruction(int(i), since)
	}
	for _, id := range slices.Backward(bw.relevant.nodes) {
		if f := &bw.facts[id]; f.changed > f.flowedBack && bw.Nodes[id].Used {
			f.flowedBack = bw.clock
			bw.inferFromNode(id)
		}
	}
}

// inferFromInstruction passes over what has not changed since a time on the clock.
func (bw *backwardFlow) inferFromInstruction(i int, since int32) {
	switch in, address := &bw.Graph.Insts[i], bw.Addresses[i]; {
	case in.Op == disasm.OpCompare:
		x, y := bw.comparedWords(i)
		if bw.hasViews(y.Node) {
			x, y = y, x
		}
		if !bw.hasViews(y.Node) && bw.hasViews(x.Node) && bw.pointerLikelihood(y.Node) >= maybePointer {
			bw.share(x, i, y, claimAt(i, rankPossible), 0)
		}
	case in.Flow == disasm.FlowCall:
		bw.declarations.claimArguments(i, bw.calleeOf(i, bw.CallTarget(i)).signature)
	case since == 0 || bw.facts[address.Node].changed > since:
		for word, value := range bw.storedWords(i) {
			bw.inferFromStore(i, address.Plus(int64(word)*pointerSize), value)
		}
	}
}

// inferFromStore gives a value the type of the pointer that it is stored in.
func (bw *backwardFlow) inferFromStore(inst int, address, value ssa.Value) {
	if !bw.takesClaims(value) || !bw.isTypedByStore(address, value) || !bw.hasViews(address.Node) || bw.pointerLikelihood(value.Node) == noPointer {
		return
	}
	targets := bw.targetsOf(address, inst)
	found, reason := bw.choose(targets, catalog.Probe{Size: pointerSize})
	bw.release(targets)
	if reason != "" || found.Ambiguous || found.rank < rankUsed {
		return
	}
	views := bw.heldAt(bw.borrow(), &found, pointerView{evidence: max(found.evidence, datatype.EvidenceFlow), origin: origin{at: bw.Graph.Insts[inst].Addr, kind: datatype.FromStore}})
	for _, v := range views {
		bw.claim(value, v, claimAt(inst, rankUsed))
	}
	bw.release(views)
}

func (bw *backwardFlow) inferFromNode(id ssa.ID) {
	n, value := &bw.Nodes[id], ssa.Value{Node: id}
	inst := int(n.Inst)
	switch n.Kind {
	case ssa.Phi:
		for _, operand := range n.Operands {
			if operand.Node != id && bw.takesClaims(operand.Value) {
				bw.share(value, inst, operand.Value, claimAt(int(operand.Inst), bw.strengthFor(operand.Node)), 0)
			}
		}
	case ssa.Sum:
		if pointer, index, ok := bw.splitSum(n); ok {
			f := &bw.facts[index.Node]
			bw.share(value, inst, pointer.Plus(index.Offset+f.base), claimAt(inst, bw.strengthFor(pointer.Node)), f.stride)
		}
	case ssa.Masked:
		if keepsPointer(n.Factor) {
			bw.share(value, inst, n.A, claimAt(inst, bw.strengthFor(n.A.Node)), 0)
		}
	case ssa.Load:
		bw.share(value, inst, n.B, claimAt(inst, bw.strengthFor(n.B.Node)), 0)
	}
}

// strengthFor returns how much a node may take from the values computed from it.
// One with a struct type of its own may be the head of a list whose items they are.
func (bw *backwardFlow) strengthFor(id ssa.ID) rank {
	f := &bw.facts[id]
	isSureView := func(v pointerView) bool { return v.rank >= rankUsed && (v.shape == nil || !v.shape.IsScalar()) }
	isSureClaim := func(c claim) bool { return c.ranges[0].strength > rankUsed && !c.shape.IsScalar() }
	if slices.ContainsFunc(f.views, isSureView) || slices.ContainsFunc(f.claims, isSureClaim) {
		return rankPossible
	}
	return rankUsed
}

// share claims for one value the views of another that equals it, but for a multiple of stride.
func (bw *backwardFlow) share(from ssa.Value, inst int, to ssa.Value, at claimRange, stride int64) {
	if !bw.isTypedByUses(to) || !bw.takesClaims(to) {
		return
	}
	views, known := bw.appendDerived(bw.borrow(), from, inst), bw.viewsOf(bw.borrow(), to, int(at.first))
	for _, v := range views {
		if v.shape == nil || v.high != 0 || v.shape.Kind == datatype.KindFunction {
			continue
		}
		// A weak view that arrives by a weak rule is better than nothing, but no rival to anything.
		doubtful := v.rank < rankUsed || v.isGuess() || v.shape.IsScalar()
		if doubtful && at.strength < rankUsed && len(known) > 0 {
			continue
		}
		where := at
		where.strength = min(at.strength, v.rank)
		if v.step(stride); addsTo(known, &v, where.strength) {
			bw.claim(to, v, where)
		}
	}
	bw.release(views)
	bw.release(known)
}

// addsTo reports whether a view of some strength says more than the known ones. The same type
// at another offset does not, since offsets that drift round a loop would pile up.
func addsTo(known []pointerView, v *pointerView, strength rank) bool {
	for i := range known {
		w := &known[i]
		if w.shape == nil || w.shape.Type != v.shape.Type {
			continue
		}
		saysAsMuch := w.rank >= strength && (w.array || !v.array)
		if w.offset != v.offset || saysAsMuch {
			return false
		}
	}
	return true
}
