package infer

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// strideFinder is the stage that finds by what steps an index moves. It knows nothing of types.
type strideFinder struct {
	*function
	*factTable
}

// findStrides describes every node, taken as an integer, as a base plus any
// multiple of a stride. A loop counter's base is its first value.
func (sf *strideFinder) findStrides() {
	sf.facts[ssa.Zero].hasStride = true
	var open []ssa.ID // those whose strides may yet shrink
	for id := range ssa.ID(len(sf.Nodes)) {
		if id == ssa.Zero {
			continue
		}
		if sf.refine(id, true); sf.Nodes[id].Used && !sf.isSettled(id) {
			open = append(open, id)
		}
	}
	for pass, changed := 1, true; changed && pass < maxStridePasses; pass++ {
		changed = false
		for _, id := range open {
			changed = !sf.isSettled(id) && sf.refine(id, false) || changed
		}
	}
}

func (sf *strideFinder) isSettled(id ssa.ID) bool {
	return sf.facts[id].hasStride && sf.facts[id].stride == 1
}

// refine reports whether a node's stride has changed.
func (sf *strideFinder) refine(id ssa.ID, first bool) bool {
	f := &sf.facts[id]
	base, stride, ok := sf.strideOf(&sf.Nodes[id], f, first)
	if ok && f.hasStride {
		base, stride = f.base, arith.GCD(arith.GCD(f.stride, stride), base-f.base)
	}
	if !ok || f.hasStride && stride == f.stride {
		return false
	}
	f.base, f.stride, f.hasStride = base, stride, true
	return true
}

func (sf *strideFinder) strideOf(n *ssa.Node, f *fact, first bool) (base, stride int64, ok bool) {
	x, y := &sf.facts[n.A.Node], &sf.facts[n.B.Node]
	switch n.Kind {
	case ssa.Scaled:
		return (x.base + n.A.Offset) * n.Factor, arith.GCD(0, x.stride*n.Factor), x.hasStride
	case ssa.Sum:
		return x.base + n.A.Offset + y.base + n.B.Offset, arith.GCD(x.stride, y.stride), x.hasStride && y.hasStride
	case ssa.Masked:
		return 0, arith.GCD(0, n.Factor&-n.Factor), true
	case ssa.Phi:
		for _, operand := range n.Operands {
			if operand.Node == ssa.Zero && operand.Offset>>31 == 1 {
				operand.Offset -= 1 << 32 // a negative int, as a 32-bit move leaves it
			}
			if f := &sf.facts[operand.Node]; f.hasStride {
				if !ok {
					base, ok = f.base+operand.Offset, true
				}
				stride = arith.GCD(arith.GCD(stride, f.stride), f.base+operand.Offset-base)
			}
		}
		if ok {
			return base, stride, true
		}
	case ssa.Load, ssa.Result:
		if !first {
			return 0, 0, false
		}
		if offset, ok := sf.threadOffset(n); ok {
			return offset, 0, true
		}
		if f.isCPUOffset = sf.isCPUOffset(n); f.isCPUOffset {
			return 0, 0, true
		}
	}
	return 0, 1, true
}

// threadOffset returns the number that a node stands for if it is the
// offset of a thread-local variable.
func (sf *strideFinder) threadOffset(n *ssa.Node) (int64, bool) {
	if n.Kind == ssa.Result { // A TLS descriptor's function returns the offset.
		if n = &sf.Nodes[n.A.Node]; n.Kind != ssa.Load {
			return 0, false
		}
	}
	if n.A.Node == ssa.Image {
		if offset, ok := sf.binary.ThreadSlotAt(addr.ELF(n.A.Offset)); ok {
			return sf.threadBlock() + offset, true
		}
	}
	return 0, false
}

// isCPUOffset reports whether a node is what the kernel adds to reach one CPU's copy of a variable.
func (sf *strideFinder) isCPUOffset(n *ssa.Node) bool {
	if n.Kind != ssa.Load || n.A.Node != ssa.Image && !isAbsoluteAddress(n.A.Offset) {
		return false
	}
	name, _, _ := sf.binary.DataSymbolAt(addr.ELF(n.A.Offset))
	return name == "this_cpu_off" || name == "__per_cpu_offset"
}
