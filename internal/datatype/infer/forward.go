package infer

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// forwardFlow is the stage that derives each node's views from those of its operands: a load
// of a pointer member points to that member's type, a sum moves a pointer, and a phi joins several.
type forwardFlow struct {
	*function
	*factTable
	*matcher
	*resolver
	relevant *relevance
}

// settle repeats flowForward until nothing changes.
func (fw *forwardFlow) settle() {
	for range maxPasses {
		if !fw.flowForward() {
			return
		}
	}
}

// flowForward recomputes the views of the nodes whose operands changed, and reports whether any differ.
func (fw *forwardFlow) flowForward() (changed bool) {
	for _, id := range fw.relevant.nodes {
		n, f := &fw.Nodes[id], &fw.facts[id]
		if !f.isNeeded || n.Kind == ssa.Opaque || isIndex(n) {
			continue
		}
		if f.updates == maxUpdates || f.flowedForward > 0 && !fw.isStale(n, f) {
			continue
		}
		fw.clock++
		f.flowedForward = fw.clock
		views := fw.derive(fw.borrow(), id)
		views = keepBest(views)
		if !slices.EqualFunc(views, f.views, func(v, w pointerView) bool {
			return v.sameAs(&w) && v.stride == w.stride && v.rank == w.rank && v.array == w.array
		}) {
			changed = true
			f.views = append(f.views[:0], views...)
			f.updates++
			fw.touch(f)
		}
		fw.release(views)
	}
	return changed
}

// keepBest orders views by rank and then size, and drops all but the first few.
func keepBest(views []pointerView) []pointerView {
	if len(views) > 1 {
		slices.SortStableFunc(views, func(v, w pointerView) int {
			return cmp.Or(cmp.Compare(w.rank, v.rank), cmp.Compare(extent(w.shape), extent(v.shape)))
		})
	}
	// Many rivals from other paths mean that the pointer is generic.
	if len(views) > maxViews {
		views = views[:maxViews]
		for len(views) > 1 && views[len(views)-1].rank == rankElsewhere {
			views = views[:len(views)-1]
		}
	}
	return views
}

func extent(s *catalog.Shape) int64 {
	if s == nil {
		return datatype.MaxTypeSize
	}
	return s.Size
}

func (fw *forwardFlow) isStale(n *ssa.Node, f *fact) bool {
	for _, operand := range n.Operands {
		if fw.facts[operand.Node].changed > f.flowedForward {
			return true
		}
	}
	return fw.facts[n.A.Node].changed > f.flowedForward || fw.facts[n.B.Node].changed > f.flowedForward
}

func (fw *forwardFlow) derive(views []pointerView, id ssa.ID) []pointerView {
	switch n := &fw.Nodes[id]; n.Kind {
	case ssa.Load:
		return fw.loadedViews(views, id)
	case ssa.Sum:
		return fw.sumViews(views, n)
	case ssa.Phi:
		return fw.joinViews(views, id)
	case ssa.Result:
		return fw.resultViews(views, n)
	case ssa.Masked:
		if keepsPointer(n.Factor) {
			return fw.appendDerived(views, n.A, int(n.Inst))
		}
	case ssa.Entry:
		if fw.language == dwarf.LanguageGo && n.Reg == fw.arch.GoRuntime.Goroutine {
			return fw.conventionViews(views, "runtime.g")
		}
	case ssa.System:
		if n.Factor == disasm.SystemSPEL0 {
			return fw.conventionViews(views, "task_struct")
		}
	}
	return views
}

// keepsPointer reports whether a mask only takes tags out of a pointer's lowest and highest bits.
func keepsPointer(mask int64) bool {
	const address = 1<<47 - 8 // the bits of an aligned address in user space
	return mask&address == address
}

// loadedViews appends what the member that a node is loaded from points to.
func (fw *forwardFlow) loadedViews(views []pointerView, id ssa.ID) []pointerView {
	n, f := &fw.Nodes[id], &fw.facts[id]
	inst := int(n.Inst)
	p := catalog.Probe{Size: pointerSize}
	if f.isAddress {
		p.Class = catalog.ClassPointer
	}
	sources := fw.targetsOf(n.A, inst)
	defer func() { fw.release(sources) }()
	if len(sources) == 0 && n.A.Node == ssa.Image {
		return fw.slotViews(views, addr.ELF(n.A.Offset))
	}
	if found, _, reason := fw.chooseVariant(sources, p, n.A, inst); reason == "" {
		v := pointerView{rank: found.rank, evidence: found.evidence, origin: origin{at: fw.Graph.Insts[inst].Addr, kind: datatype.FromLoad}}
		v.passOn()
		views = fw.heldAt(views, &found, v)
		f.isInteger = f.isInteger || found.Leaf.Kind == datatype.KindInteger && found.Fit == catalog.FitExact
		f.isVoid = f.isVoid || found.Leaf.Kind == datatype.KindPointer
		// Behind a void pointer, DWARF may place a variable with a better type in the same bytes.
		for _, source := range sources {
			if source.shape.Kind == datatype.KindPointer && source.offset == 0 && source.rank >= rankNear {
				views = fw.pointees(views, source.shape, 0, v)
			}
		}
	}
	if n.B.Node != ssa.Undefined {
		stored := fw.appendDerived(fw.borrow(), n.B, inst)
		for _, v := range stored {
			v.rank = min(v.rank, rankUsed)
			views = merge(views, v)
		}
		fw.release(stored)
	}
	return views
}

// sumViews appends the views of the operand that is a pointer, moved by the other.
func (fw *forwardFlow) sumViews(views []pointerView, n *ssa.Node) []pointerView {
	if base, ok := fw.virtualBaseIn(n); ok {
		return append(views, base)
	}
	pointer, index, ok := fw.splitSum(n)
	if !ok {
		return views
	}
	f := &fw.facts[index.Node]
	views = fw.appendDerived(views, pointer.Plus(index.Offset+f.base), int(n.Inst))
	for i := range views {
		views[i].step(f.stride)
	}
	return views
}

// virtualBaseIn recognises the sum of an object's address and the distance to
// a virtual base, which is loaded from before the start of its vtable.
func (fw *forwardFlow) virtualBaseIn(sum *ssa.Node) (pointerView, bool) {
	for _, pair := range [...][2]ssa.Value{{sum.A, sum.B}, {sum.B, sum.A}} {
		distance := &fw.Nodes[pair[1].Node]
		vtable := &fw.Nodes[distance.A.Node]
		if distance.Kind != ssa.Load || distance.A.Offset >= 0 || vtable.Kind != ssa.Load || vtable.A.Node != pair[0].Node {
			continue
		}
		for _, v := range fw.facts[distance.A.Node].views {
			if v.shape == nil || v.shape.VtableOf == nil {
				continue
			}
			if v.shape = fw.types.VirtualBase(v.shape.VtableOf, -distance.A.Offset); v.shape != nil {
				v.offset = pair[0].Offset + pair[1].Offset - vtable.A.Offset
				return v, true
			}
		}
	}
	return pointerView{}, false
}

// resultViews appends the views of what a call returns.
func (fw *forwardFlow) resultViews(views []pointerView, n *ssa.Node) []pointerView {
	inst := int(n.Inst)
	c := fw.calleeOf(inst, n.A)
	v := pointerView{rank: rankDeclared, evidence: datatype.EvidenceFlow, origin: origin{at: fw.Graph.Insts[inst].Addr, kind: datatype.FromResult}}
	if special, ok := fw.runtimeResult(c.name, n, v); ok {
		return append(views, special)
	}
	if c.signature != nil {
		for _, p := range c.signature.results {
			if p.reg == n.Reg {
				views = fw.passedViews(views, p, v)
			}
		}
	}
	return weakenIfSeveral(views)
}
