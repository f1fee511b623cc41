package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// eachUnlocated offers the structs behind the variables that could be a pointer
// of which DWARF says nothing, from the innermost scope to its function's.
func (a *analysis) eachUnlocated(d doubt, lenient bool, b *ballot, enter func(*shape)) {
	inst, n := d.inst, &a.Nodes[d.node]
	for s := a.scopeAt(inst); s >= 0 && !b.decided(); s = a.scopes[s].parent {
		for _, m := range a.mentionsIn(s) {
			// A local with a location elsewhere is dead here, but a parameter of an inlined call lives through it.
			parameter := lenient && s > 0 && m.isParameter
			// In C, where macros cast freely, parameters proved wrong more often than right.
			if m.isParameter && (a.language == dwarf.LanguageC || n.Kind == ssa.Load && (a.isWithin(int(n.Inst), s) || a.isLoadedFrom(n, m.shape))) {
				continue
			}
			if !m.isResult && !m.variable.Value(dwarf.AttrConstValue).Valid() && (!m.variable.Value(dwarf.AttrLocation).Valid() || parameter && !a.isLocated(m.variable, inst)) {
				enter(m.shape)
			}
		}
		if a.scopes[s].isInlined() {
			return
		}
	}
}

// looksLikeArray tells p[1].x from C's habit of keeping other data after a
// struct: the code also touches that member of another element.
func (a *analysis) looksLikeArray(known view, d doubt) bool {
	same := 0
	for i := max(0, d.inst-4*maxDoubts); i < min(len(a.Addresses), d.inst+4*maxDoubts); i++ {
		if other, m := a.Addresses[i], &a.Graph.Insts[i].Mem; other.Node == d.node && m.Present() && other.Offset != d.offset && (other.Offset-d.offset)%known.shape.Size == 0 {
			same++
		}
	}
	return same > 0 || slices.ContainsFunc(a.facts[d.node].claims, func(c claim) bool {
		return c.shape.Type == known.shape.Type && c.offset != known.offset && !c.isGuess()
	})
}

// isHeader reports whether a type seems made to be embedded: it is a base class, a
// link of a list or tree, or the first member of several types.
func isHeader(s *shape, containers []*shape) bool {
	first := 0
	for _, outer := range containers {
		if len(outer.Members) > 1 && outer.Members[0].Type == s.Type && outer.Members[1].Type != s.Type {
			if first++; first > 1 || outer.Members[0].Role == RoleBase {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.Members, func(m Member) bool { return m.Role == RoleVtablePointer || m.Type.Name == s.Name+" *" })
}

func (a *analysis) isLoadedFrom(load *ssa.Node, s *shape) bool {
	sources := a.targetsOf(load.A, int(load.Inst))
	defer a.release(sources)
	return slices.ContainsFunc(sources, func(v view) bool { return v.shape.Type == s.Type })
}

// guessFromTwin types a void pointer as DWARF does another load of the same member.
func (a *analysis) guessFromTwin(group []doubt) (view, bool) {
	n := &a.Nodes[group[0].node]
	if n.Kind != ssa.Load || n.A.Node == ssa.Frame || len(a.facts[group[0].node].views) > 0 {
		return view{}, false
	}
	member := a.memberLoadedBy(n)
	if member.In == nil {
		return view{}, false
	}
	if !a.isAll {
		a.wantsAll = true
		return view{}, false
	}
	var b ballot
	for _, id := range a.castLoads()[member] {
		for _, c := range a.facts[id].claims {
			if c.shape.HasMembers() && !c.isGuess() && c.high == 0 {
				a.consider(&b, view{shape: c.shape, offset: c.offset, array: c.array, origin: origin{kind: fromTwin}}, group)
			}
		}
	}
	return b.view, b.decided() && !b.split
}

// castLoads returns, by member, the loads of void pointers that have been given a type.
func (a *analysis) castLoads() map[Step][]ssa.ID {
	if a.casts == nil {
		a.casts = map[Step][]ssa.ID{}
		for id := range a.Nodes {
			if n, f := &a.Nodes[id], &a.facts[id]; n.Kind == ssa.Load && len(f.views) == 0 && len(f.claims) > 0 {
				member := a.memberLoadedBy(n)
				a.casts[member] = append(a.casts[member], ssa.ID(id))
			}
		}
	}
	return a.casts
}

func (a *analysis) memberLoadedBy(load *ssa.Node) Step {
	sources := a.targetsOf(load.A, int(load.Inst))
	defer a.release(sources)
	if found, reason := a.choose(sources, probe{size: pointerSize}); reason == "" && !found.inArray && !found.ambiguous {
		return a.lastStep(&found)
	}
	return Step{}
}

// guessFromScope types a pointer by what the code around it would have called
// it: the result of the inlined function that computed it, or a variable
// whose location the compiler did not record.
func (a *analysis) guessFromScope(views []view, group []doubt) (view, bool) {
	d := group[0]
	base := view{origin: origin{kind: fromScope}}
	if n := &a.Nodes[d.node]; n.Kind == ssa.Sum {
		pointer, index, ok := a.splitSum(n)
		if !ok {
			return view{}, false
		}
		base.offset, base.stride = pointer.Offset+index.Offset+a.facts[index.Node].base, a.facts[index.Node].stride
	}
	var b ballot
	enter := func(s *shape, array bool) {
		v := base
		v.shape, v.stride = s, 0
		if array && d.offset < 0 && d.offset >= -s.Size { // The pointer is the top of a stack.
			v.offset += s.Size
		}
		if v = v.step(base.stride); a.agreesWithScalars(v, views) {
			a.consider(&b, v, group)
		}
	}
	enterResults := func(inst int) {
		for s := a.scopeAt(inst); s > 0 && !b.decided() && !a.isWithin(d.inst, s); s = a.scopes[s].parent {
			if result := a.resultOf(s); result != nil {
				enter(result, true)
			}
		}
	}
	for _, inst := range a.definitions(d.node) {
		enterResults(inst)
	}
	if a.language != dwarf.LanguageGo && a.Nodes[d.node].Kind != ssa.Entry && d.probe.size <= pointerSize {
		a.eachUnlocated(d, true, &b, func(s *shape) { enter(s, len(views) > 0) })
	}
	// Scheduling and shared subexpressions move code out of the call that returned the pointer.
	block := &a.Graph.Blocks[a.Graph.BlockOf(d.inst)]
	for distance := 1; distance <= maxNeighbours && !b.decided() && len(views) > 0; distance++ {
		for _, inst := range [...]int{d.inst - distance, d.inst + distance} {
			if inst >= block.First && inst < block.End && a.reads(inst, d.node) {
				enterResults(inst)
			}
		}
	}
	return b.view, b.decided() && !b.split
}

// maxNeighbours is how far from an access, in instructions, the code that made its pointer is looked for.
const maxNeighbours = 8

func (a *analysis) reads(inst int, node ssa.ID) bool {
	in := &a.Graph.Insts[inst]
	return a.Addresses[inst].Node == node || a.RegisterAt(in.Src, inst).Node == node
}

// agreesWithScalars reports whether a guess has the scalars that the pointer is known to lead to.
func (a *analysis) agreesWithScalars(guess view, views []view) bool {
	for _, v := range views {
		if v.shape != nil && v.shape.Size > 1 && v.rank >= rankUsed && v.high == 0 && v.shape.Kind != KindPointer &&
			!a.encloses(guess.shape, guess.wrapped()-v.offset, v.shape.Type) {
			return false
		}
	}
	return true
}

// definitions returns the instructions that compute a node, looking through one join.
func (a *analysis) definitions(id ssa.ID) []int {
	n := &a.Nodes[id]
	insts := []int{int(n.Inst)}
	for _, operand := range n.Operands[:min(len(n.Operands), maxStepDepth)] {
		insts = append(insts, int(a.Nodes[operand.Node].Inst))
	}
	if n.Kind == ssa.Sum {
		insts = append(insts, int(a.Nodes[n.A.Node].Inst), int(a.Nodes[n.B.Node].Inst))
	}
	return slices.DeleteFunc(insts, func(inst int) bool { return a.Graph.Insts[inst].Op == disasm.OpNop })
}
