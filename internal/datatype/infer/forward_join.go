package infer

import (
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// phiInput is the views of one operand of a phi, as a range of a shared list.
type phiInput struct {
	first, end int
	back       bool
}

// maxPhiInputs is how many of a phi's operands are compared.
const maxPhiInputs = 8

// joinViews appends the views of a phi. One that every typed operand supports keeps its
// rank, even if some reach it through an enclosing type; the others become mere possibilities.
func (fw *forwardFlow) joinViews(views []pointerView, id ssa.ID) []pointerView {
	n := &fw.Nodes[id]
	var inputs [maxPhiInputs]phiInput
	var count int
	var stride int64 // of the loop that the phi heads
	incoming := fw.borrow()
	samePlace, space := true, ssa.Undefined
	for _, operand := range n.Operands {
		if step, ok := fw.stepFrom(id, operand.Value, 0); ok {
			stride = arith.GCD(stride, step)
			continue
		}
		first := len(incoming)
		if count < maxPhiInputs {
			incoming = fw.appendDerived(incoming, operand.Value, int(operand.Inst))
		}
		if len(incoming) == first {
			continue
		}
		if count == 0 {
			space = incoming[first].space
		}
		sameSpace := space != ssa.Undefined && incoming[first].space == space
		samePlace = samePlace && sameSpace && (operand.Back || incoming[first].offset == incoming[0].offset)
		inputs[count] = phiInput{first, len(incoming), operand.Back}
		count++
	}
	if !samePlace {
		incoming = fw.resolveInputs(incoming, inputs[:count], int(n.Inst))
	}
	for i, from := range inputs[:count] {
		for _, v := range incoming[from.first:from.end] {
			if findSame(views, &v) == nil && len(views) < 2*maxViews {
				views = fw.appendJoined(views, v, incoming, inputs[:count], i)
			}
		}
	}
	fw.release(incoming)
	for i := range views {
		views[i].step(stride)
	}
	for i := range fw.facts[id].claims {
		c := &fw.facts[id].claims[i]
		c.array = c.array || c.walksArrayBy(stride)
	}
	return views
}

// maxStepDepth bounds the sums and joins between a loop's phi and its next value.
const maxStepDepth = 4

// stepFrom reports whether a value is a phi plus a multiple of some step.
func (fw *forwardFlow) stepFrom(phi ssa.ID, v ssa.Value, depth int) (step int64, ok bool) {
	n := &fw.Nodes[v.Node]
	switch {
	case v.Node == phi:
		return arith.GCD(0, v.Offset), true
	case v.Node < phi || depth == maxStepDepth:
	case n.Kind == ssa.Sum:
		for _, pair := range [...][2]ssa.Value{{n.A, n.B}, {n.B, n.A}} {
			if step, ok := fw.stepFrom(phi, pair[0].Plus(v.Offset+pair[1].Offset+fw.facts[pair[1].Node].base), depth+1); ok {
				return arith.GCD(step, fw.facts[pair[1].Node].stride), true
			}
		}
	case n.Kind == ssa.Phi && len(n.Operands) <= maxStepDepth:
		for _, operand := range n.Operands {
			more, ok := arith.GCD(0, operand.Offset), operand.Node == v.Node
			if !ok {
				if more, ok = fw.stepFrom(phi, operand.Plus(v.Offset), depth+1); !ok {
					return 0, false
				}
			}
			step = arith.GCD(step, more)
		}
		return step, len(n.Operands) > 0
	}
	return 0, false
}

// resolveInputs turns addresses of variables into typed views, so that different variables of one type can join.
func (fw *forwardFlow) resolveInputs(incoming []pointerView, inputs []phiInput, inst int) []pointerView {
	resolved, one := fw.borrow(), fw.borrow()
	for i := range inputs {
		from := &inputs[i]
		one = fw.resolveSpaces(append(one[:0], incoming[from.first:from.end]...), inst)
		from.first = len(resolved)
		for _, v := range one {
			if v.low == 0 && v.high == v.shape.Size && !v.alias {
				v.high = 0
			}
			v.passOn()
			resolved = append(resolved, v)
		}
		from.end = len(resolved)
	}
	fw.release(one)
	fw.release(incoming)
	return resolved
}
