package datatype

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// findStrides describes every node, taken as an integer, as a base plus any
// multiple of a stride. A loop counter's base is its first value.
func (a *analysis) findStrides() {
	a.facts[ssa.Zero].hasStride = true
	for pass, changed := 0, true; changed && pass < 4*maxPasses; pass++ {
		changed = false
		for id := range a.Nodes {
			n, f := &a.Nodes[id], &a.facts[id]
			if ssa.ID(id) == ssa.Zero || pass > 0 && (!n.Used || f.hasStride && f.stride == 1) {
				continue
			}
			base, stride, ok := a.strideOf(n, f, pass == 0)
			if ok && f.hasStride {
				base, stride = f.base, gcd(gcd(f.stride, stride), base-f.base)
			}
			if ok && (!f.hasStride || stride != f.stride) {
				f.base, f.stride, f.hasStride, changed = base, stride, true, true
			}
		}
	}
}

func (a *analysis) strideOf(n *ssa.Node, f *fact, first bool) (base, stride int64, ok bool) {
	x, y := &a.facts[n.A.Node], &a.facts[n.B.Node]
	switch n.Kind {
	case ssa.Scaled:
		return (x.base + n.A.Offset) * n.Factor, gcd(0, x.stride*n.Factor), x.hasStride
	case ssa.Sum:
		return x.base + n.A.Offset + y.base + n.B.Offset, gcd(x.stride, y.stride), x.hasStride && y.hasStride
	case ssa.Masked:
		return 0, gcd(0, n.Factor&-n.Factor), true
	case ssa.Phi:
		for _, operand := range n.Operands {
			if operand.Node == ssa.Zero && operand.Offset>>31 == 1 {
				operand.Offset -= 1 << 32 // a negative int, as a 32-bit move leaves it
			}
			if f := &a.facts[operand.Node]; f.hasStride {
				if !ok {
					base, ok = f.base+operand.Offset, true
				}
				stride = gcd(gcd(stride, f.stride), f.base+operand.Offset-base)
			}
		}
		if ok {
			return base, stride, true
		}
	case ssa.Load, ssa.Result:
		if !first {
			return 0, 0, false
		}
		if offset, ok := a.threadOffset(n); ok {
			return offset, 0, true
		}
		if f.isCPUOffset = a.isCPUOffset(n); f.isCPUOffset {
			return 0, 0, true
		}
	}
	return 0, 1, true
}

// threadOffset returns the number that a node stands for if it is the
// offset of a thread-local variable.
func (a *analysis) threadOffset(n *ssa.Node) (int64, bool) {
	if n.Kind == ssa.Result { // A TLS descriptor's function returns the offset.
		if n = &a.Nodes[n.A.Node]; n.Kind != ssa.Load {
			return 0, false
		}
	}
	if n.A.Node == ssa.Image {
		if offset, ok := a.binary.ThreadSlotAt(addr.ELF(n.A.Offset)); ok {
			return a.threadBlock() + offset, true
		}
	}
	return 0, false
}

// isCPUOffset reports whether a node is what the kernel adds to reach one CPU's copy of a variable.
func (a *analysis) isCPUOffset(n *ssa.Node) bool {
	if n.Kind != ssa.Load || n.A.Node != ssa.Image && !isAbsoluteAddress(n.A.Offset) {
		return false
	}
	name, _, _ := a.binary.DataSymbolAt(addr.ELF(n.A.Offset))
	return name == "this_cpu_off" || name == "__per_cpu_offset"
}
