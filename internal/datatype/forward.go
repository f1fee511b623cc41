package datatype

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// flowForward recomputes the views of the nodes whose operands changed, and reports whether any differ.
func (a *analysis) flowForward() (changed bool) {
	for _, id := range a.nodes {
		n, f := &a.Nodes[id], &a.facts[id]
		if !f.isNeeded || n.Kind <= ssa.Integer || n.Kind == ssa.Scaled || f.updates == maxUpdates || f.flowed > 0 && !a.isStale(n, f) {
			continue
		}
		a.clock++
		f.flowed = a.clock
		views := a.derive(a.borrow(), id)
		views = keepBest(views)
		if !slices.EqualFunc(views, f.views, func(v, w view) bool {
			return v.sameAs(&w) && v.stride == w.stride && v.rank == w.rank && v.array == w.array
		}) {
			f.views, changed = append(f.views[:0], views...), true
			f.updates++
			a.touch(f)
		}
		a.release(views)
	}
	return changed
}

// keepBest orders views by rank and then size, and drops all but the first few.
func keepBest(views []view) []view {
	if len(views) > 1 {
		slices.SortStableFunc(views, func(v, w view) int {
			return cmp.Or(cmp.Compare(w.rank, v.rank), cmp.Compare(extent(w), extent(v)))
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

func extent(v view) int64 {
	if v.shape == nil {
		return maxTypeSize
	}
	return v.shape.Size
}

func (a *analysis) isStale(n *ssa.Node, f *fact) bool {
	for _, operand := range n.Operands {
		if a.facts[operand.Node].changed > f.flowed {
			return true
		}
	}
	return a.facts[n.A.Node].changed > f.flowed || a.facts[n.B.Node].changed > f.flowed
}

func (a *analysis) derive(views []view, id ssa.ID) []view {
	switch n := &a.Nodes[id]; n.Kind {
	case ssa.Load:
		return a.loadedViews(views, id)
	case ssa.Sum:
		return a.sumViews(views, n)
	case ssa.Phi:
		return a.joinViews(views, id)
	case ssa.Result:
		return a.resultViews(views, n)
	case ssa.Masked:
		if keepsPointer(n.Factor) {
			return a.appendDerived(views, n.A, int(n.Inst))
		}
	case ssa.Entry:
		if a.language == dwarf.LanguageGo && n.Reg == a.arch.GoRuntime.Goroutine {
			return a.conventionViews(views, "runtime.g")
		}
	case ssa.System:
		if n.Factor == disasm.SystemSPEL0 {
			return a.conventionViews(views, "task_struct")
		}
	}
	return views
}

// keepsPointer reports whether a mask only takes tags out of a pointer's lowest and highest bits.
func keepsPointer(mask int64) bool {
	const address = 1<<47 - 8
	return mask&address == address
}

func (a *analysis) appendDerived(views []view, value ssa.Value, inst int) []view {
	first := len(views)
	views = a.viewsOf(views, value, inst)
	for i := first; i < len(views); i++ {
		views[i] = views[i].derived()
	}
	return views[:first+len(keepBest(views[first:]))]
}

// loadedViews appends what the member that a node is loaded from points to.
func (a *analysis) loadedViews(views []view, id ssa.ID) []view {
	n, f := &a.Nodes[id], &a.facts[id]
	inst := int(n.Inst)
	p := probe{size: pointerSize}
	if f.isAddress {
		p.class = classPointer
	}
	sources := a.targetsOf(n.A, inst)
	defer func() { a.release(sources) }()
	if len(sources) == 0 && n.A.Node == ssa.Image {
		return a.slotViews(views, addr.ELF(n.A.Offset))
	}
	if found, _, reason := a.chooseVariant(sources, p, n.A, inst); reason == "" {
		v := view{rank: found.rank, evidence: found.evidence, origin: origin{at: a.Graph.Insts[inst].Addr, kind: fromLoad}}
		views = a.heldAt(views, &found, v.derived())
		f.isInteger = f.isInteger || found.leaf.Kind == KindInteger && found.fit == fitExact
		f.isVoid = f.isVoid || found.leaf.Kind == KindPointer
		// Behind a void pointer, DWARF may place a variable with a better type in the same bytes.
		for _, source := range sources {
			if source.shape.Kind == KindPointer && source.offset == 0 && source.rank >= rankNear {
				views = a.pointees(views, source.shape, 0, v.derived())
			}
		}
	}
	if n.B.Node != ssa.Undefined {
		stored := a.appendDerived(a.borrow(), n.B, inst)
		for _, v := range stored {
			v.rank = min(v.rank, rankUsed)
			views = merge(views, v)
		}
		a.release(stored)
	}
	return views
}

// heldAt appends, as copies of v, what the pointer that an access reads or writes points to.
func (a *analysis) heldAt(views []view, found *match, v view) []view {
	switch {
	case found.ambiguous:
		return weakenIfSeveral(a.pointees(views, found.leaf, found.within, v))
	case found.fit != fitExact || found.leaf.Kind != KindPointer:
	case found.leaf.class != nil:
		if v.shape = a.virtualMethod(found.leaf.class, found.offset/pointerSize); v.shape != nil {
			return append(views, v)
		}
	default:
		v.single = found.leaf.single
		if v.shape, v.array = a.pointeeOf(found.leaf, found.holds), found.holds.Valid(); v.shape != nil {
			return append(views, v)
		}
	}
	return views
}

// sumViews appends the views of the operand that is a pointer, moved by the other.
func (a *analysis) sumViews(views []view, n *ssa.Node) []view {
	if base, ok := a.virtualBaseIn(n); ok {
		return append(views, base)
	}
	pointer, index, ok := a.splitSum(n)
	if !ok {
		return views
	}
	f := &a.facts[index.Node]
	views = a.appendDerived(views, pointer.Plus(index.Offset+f.base), int(n.Inst))
	for i := range views {
		views[i] = views[i].step(f.stride)
	}
	return views
}

// splitSum tells the pointer in a sum from the index.
func (a *analysis) splitSum(n *ssa.Node) (pointer, index ssa.Value, ok bool) {
	pointer, index = n.A, n.B
	x, y := a.pointerness(pointer.Node), a.pointerness(index.Node)
	if y > x {
		pointer, index = index, pointer
	}
	if negated := &a.Nodes[index.Node]; negated.Kind == ssa.Scaled && negated.Factor == -1 && a.pointerness(negated.A.Node) >= likelyPointer {
		return pointer, index, false // the distance between two pointers
	}
	return pointer, index, x != y
}

// Degrees of belief that a node is a pointer.
const (
	noPointer = iota
	declaredInteger
	maybePointer
	likelyPointer
	surePointer
)

func isIndex(n *ssa.Node) bool { return n.Kind == ssa.Scaled || n.Kind == ssa.Integer }

func (a *analysis) pointerness(id ssa.ID) int {
	n, f := &a.Nodes[id], &a.facts[id]
	switch {
	case id >= ssa.Image && id <= ssa.Thread:
		return surePointer
	case n.Kind == ssa.Masked && slices.ContainsFunc(f.claims, func(c claim) bool { return c.shape.HasMembers() }):
		return likelyPointer // a header that is found by rounding an address down
	case isIndex(n) || f.stride != 1 && len(f.views) == 0:
		return noPointer
	case len(f.views) > 0 && f.views[0].shape == nil:
		return surePointer
	case a.hasViews(id) || f.isVoid:
		return likelyPointer
	case f.isInteger || n.Kind == ssa.Masked && !keepsPointer(n.Factor):
		return declaredInteger
	}
	return maybePointer
}
