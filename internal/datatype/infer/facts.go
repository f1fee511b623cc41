package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// factTable holds what is known of each node of a function. All stages read it. They
// add claims through claim; every other field of a fact has the one writer named there.
type factTable struct {
	*function
	facts      []fact // for each node
	clock      int32  // counts changes, so that a stage can pass over what is as it was
	assertions typeAssertions

	rangeArena []claimRange
	buffers    [][]pointerView // free for reuse
}

// reset forgets all facts, and keeps their memory.
func (ft *factTable) reset() {
	ft.facts = recycled(ft.facts, len(ft.Nodes))
	ft.clock = 0
	ft.assertions = typeAssertions{function: ft.function}
	ft.rangeArena = ft.rangeArena[:0]
}

// fact is what is known of one node.
type fact struct {
	claims  []claim // made about it from outside
	changed int32   // the clock when claims or views last changed

	// Written by backwardFlow.
	flowedBack int32 // the clock when its operands last took claims from it

	// Written by forwardFlow.
	views         []pointerView // that follow from its operands
	flowedForward int32         // the clock when views was last computed

	// Written by relevance.
	firstDependency int32 // in relevance.dependencies
	isAddress       bool  // of some access
	isNeeded        bool  // to compute an address
	isRelevant      bool  // to the answers that are wanted

	// Written by declarations and forwardFlow.
	isInteger bool  // by its declaration
	isVoid    bool  // a pointer to nothing known
	updates   uint8 // of views

	// Written by strideFinder. As an integer, the node is base plus any multiple of stride.
	hasStride    bool
	isCPUOffset  bool
	base, stride int64
}

// recycled returns n empty facts that keep the memory of the old ones' lists.
func recycled(facts []fact, n int) []fact {
	if n > cap(facts) {
		return make([]fact, n)
	}
	facts = facts[:n]
	for i := range facts {
		facts[i] = fact{claims: facts[i].claims[:0], views: facts[i].views[:0]}
	}
	return facts
}

// touch notes that a fact has changed.
func (ft *factTable) touch(f *fact) {
	ft.clock++
	f.changed = ft.clock
}

// viewsOf appends the views that a value has at an instruction.
func (ft *factTable) viewsOf(views []pointerView, value ssa.Value, inst int) []pointerView {
	switch value.Node {
	case ssa.Undefined:
		return views
	case ssa.Zero:
		if isAbsoluteAddress(value.Offset) {
			views = append(views, pointerView{space: ssa.Image, offset: value.Offset, rank: rankLive})
		}
		return views
	case ssa.Image, ssa.Frame, ssa.Thread:
		return append(views, pointerView{space: value.Node, offset: value.Offset, rank: rankLive})
	}
	f, first := &ft.facts[value.Node], len(views)
	views = append(views, f.views...)
	derived := len(views)
	for i := range f.claims {
		views = slices.Grow(views, 1)[:len(views)+1]
		v := &views[len(views)-1]
		ft.seeFrom(v, &f.claims[i], inst)
		if known := findSame(views[first:derived], v); known != nil {
			known.absorb(v)
			views = views[:len(views)-1]
		}
	}
	for i := first; i < len(views); i++ {
		views[i].offset += value.Offset
	}
	if len(ft.assertions.found) > 0 {
		views = append(views[:first], ft.withAsserted(views[first:], value, inst)...)
	}
	// Code that is not position independent adds an array's address to an index.
	at := value.Offset + f.base
	isInSpace := func(v pointerView) bool { return v.shape == nil }
	if (isAbsoluteAddress(at) || f.isCPUOffset) && !slices.ContainsFunc(f.views, isInSpace) {
		views = append(views, pointerView{space: ssa.Image, offset: at, stride: f.stride, rank: rankDeclared, evidence: datatype.EvidenceFlow})
	}
	return views
}

// withAsserted adds to a value's views what a type assertion shows of it.
func (ft *factTable) withAsserted(views []pointerView, value ssa.Value, inst int) []pointerView {
	asserted, how := ft.assertions.asserted(value, inst)
	if how == paired { // Weak views may be from other cases of the same type switch.
		views = slices.DeleteFunc(views, func(v pointerView) bool { return v.rank < rankUsed })
	}
	if asserted.shape == nil || how == maybePaired && len(ft.facts[value.Node].views) > 0 {
		return views
	}
	return append(views, asserted)
}

func (ft *factTable) hasViews(id ssa.ID) bool {
	return id >= ssa.Image && id <= ssa.Thread || len(ft.facts[id].views)+len(ft.facts[id].claims) > 0
}

// borrow returns an empty list to hand back with release.
func (ft *factTable) borrow() []pointerView {
	if n := len(ft.buffers) - 1; n >= 0 {
		views := ft.buffers[n]
		ft.buffers = ft.buffers[:n]
		return views[:0]
	}
	return make([]pointerView, 0, maxViews)
}

func (ft *factTable) release(views []pointerView) { ft.buffers = append(ft.buffers, views) }

func (ft *factTable) appendDerived(views []pointerView, value ssa.Value, inst int) []pointerView {
	first := len(views)
	views = ft.viewsOf(views, value, inst)
	for i := first; i < len(views); i++ {
		views[i].passOn()
	}
	return views[:first+len(keepBest(views[first:]))]
}

// splitSum tells the pointer in a sum from the index.
func (ft *factTable) splitSum(n *ssa.Node) (pointer, index ssa.Value, ok bool) {
	pointer, index = n.A, n.B
	x, y := ft.pointerLikelihood(pointer.Node), ft.pointerLikelihood(index.Node)
	if y > x {
		pointer, index = index, pointer
	}
	if negated := &ft.Nodes[index.Node]; negated.Kind == ssa.Scaled && negated.Factor == -1 && ft.pointerLikelihood(negated.A.Node) >= likelyPointer {
		return pointer, index, false // the distance between two pointers
	}
	return pointer, index, x != y
}

// isTypedByUses reports whether a value takes types from its uses.
func (ft *factTable) isTypedByUses(v ssa.Value) bool {
	return v.Computed() && ft.facts[v.Node].isNeeded
}

// isTypedByStore reports whether a store can type its value. A stack slot that no pointer reaches is left to claimSlots.
func (ft *factTable) isTypedByStore(address, value ssa.Value) bool {
	return ft.isTypedByUses(value) && (address.Node != ssa.Frame || ft.Exposed(address.Offset))
}

func (ft *factTable) isOnStack(address ssa.Value) bool {
	views := ft.facts[address.Node].views
	return address.Node == ssa.Frame || len(views) > 0 && views[0].space == ssa.Frame
}

// probeAt describes an instruction's access.
func (ft *factTable) probeAt(inst int) catalog.Probe {
	in := &ft.Graph.Insts[inst]
	p := catalog.Probe{Size: int64(in.Mem.Size)}
	if in.Mem.Is(disasm.MemPair) {
		p.Size /= 2
	}
	if in.Mem.Is(disasm.MemPrefetch) || ft.isNilCheck(in) {
		p.Size = 0
	}
	switch {
	case p.Size > pointerSize:
	case (in.Reads|in.Writes)&ft.arch.Vectors != 0:
		p.Class = catalog.ClassFloat
	case in.Indirect || p.Size == pointerSize && ft.loadsAddress(inst):
		p.Class = catalog.ClassPointer
	default:
		p.Class = catalog.ClassInteger
	}
	return p
}

// loadsAddress reports whether an instruction loads a value that another then uses as an address.
func (ft *factTable) loadsAddress(inst int) bool {
	in := &ft.Graph.Insts[inst]
	return in.Op == disasm.OpLoad && ft.facts[ft.After(ft.Register(in.Dst), inst).Node].isAddress
}

// calleeOf returns the target of a call, which the types known so far may reveal for an indirect one.
func (ft *factTable) calleeOf(inst int, target ssa.Value) callee {
	c := *ft.calls.at(inst)
	if c.signature != nil || c.name != "" || !target.Computed() {
		return c
	}
	if n := &ft.Nodes[target.Node]; n.Kind == ssa.Load && n.A.Node == ssa.Image {
		if c = ft.calleeInSlot(addr.ELF(n.A.Offset)); c.name != "" {
			return c
		}
	}
	views := ft.viewsOf(ft.borrow(), target, inst)
	defer ft.release(views)
	for _, v := range views {
		if v.shape != nil && v.shape.Kind == datatype.KindFunction && v.rank >= rankUsed {
			c.signature = ft.signatureOf(v.shape.Entry.Entry(), 0, "")
		}
	}
	return c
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

func (ft *factTable) pointerLikelihood(id ssa.ID) int {
	n, f := &ft.Nodes[id], &ft.facts[id]
	switch {
	case id >= ssa.Image && id <= ssa.Thread:
		return surePointer
	case n.Kind == ssa.Masked && slices.ContainsFunc(f.claims, func(c claim) bool { return c.shape.HasMembers() }):
		return likelyPointer // a header that is found by rounding an address down
	case isIndex(n) || f.stride != 1 && len(f.views) == 0:
		return noPointer
	case len(f.views) > 0 && f.views[0].shape == nil:
		return surePointer
	case ft.hasViews(id) || f.isVoid:
		return likelyPointer
	case f.isInteger || n.Kind == ssa.Masked && !keepsPointer(n.Factor):
		return declaredInteger
	}
	return maybePointer
}
