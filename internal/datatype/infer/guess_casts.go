package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// eachUnlocated offers the structs behind the variables that could be a pointer
// of which DWARF says nothing, from the innermost scope to its function's.
func (gs *guesser) eachUnlocated(d untypedAccess, withParameters bool, b *candidates, enter func(*catalog.Shape)) {
	inst, n := d.inst, &gs.Nodes[d.node]
	for s := gs.scopeAt(inst); s >= 0 && !b.found(); s = gs.scopes[s].parent {
		for _, m := range gs.pointeesIn(s) {
			// A local with a location elsewhere is dead here, but a parameter of an inlined call lives through it.
			parameter := withParameters && s > 0 && m.isParameter
			// In C, where macros cast freely, parameters proved wrong more often than right.
			if m.isResult || m.isParameter && gs.language == dwarf.LanguageC {
				continue
			}
			// What the function loads itself, or loads from its parameter, is not that parameter.
			if m.isParameter && n.Kind == ssa.Load && (gs.isWithin(int(n.Inst), s) || gs.isLoadedFrom(n, m.shape)) {
				continue
			}
			if m.variable.Value(dwarf.AttrConstValue).Valid() {
				continue
			}
			if !m.variable.Value(dwarf.AttrLocation).Valid() || parameter && !gs.isLocated(m.variable, inst) {
				enter(m.shape)
			}
		}
		if gs.scopes[s].isInlined() {
			return
		}
	}
}

// looksLikeArray tells p[1].x from C's habit of keeping other data after a
// struct: the code also touches that member of another element.
func (gs *guesser) looksLikeArray(known pointerView, d untypedAccess) bool {
	const window = 96 // instructions either way, which is more than most loops have
	for i := max(0, d.inst-window); i < min(len(gs.Addresses), d.inst+window); i++ {
		samePointer := gs.Addresses[i].Node == d.node && gs.Graph.Insts[i].Mem.Present()
		if gap := gs.Addresses[i].Offset - d.offset; samePointer && gap != 0 && gap%known.shape.Size == 0 {
			return true
		}
	}
	return slices.ContainsFunc(gs.facts[d.node].claims, func(c claim) bool {
		return c.shape.Type == known.shape.Type && c.offset != known.offset && !c.isGuess()
	})
}

// isHeader reports whether a type seems made to be embedded: it is a base class, a
// link of a list or tree, or the first member of several types.
func isHeader(s *catalog.Shape, containers []*catalog.Shape) bool {
	first := 0
	for _, outer := range containers {
		if len(outer.Members) > 1 && outer.Members[0].Type == s.Type && outer.Members[1].Type != s.Type {
			first++
			if first > 1 || outer.Members[0].Role == datatype.RoleBase {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.Members, func(m datatype.Member) bool {
		return m.Role == datatype.RoleVtablePointer || m.Type.Name == s.Name+" *"
	})
}

func (gs *guesser) isLoadedFrom(load *ssa.Node, s *catalog.Shape) bool {
	sources := gs.targetsOf(load.A, int(load.Inst))
	defer gs.release(sources)
	return slices.ContainsFunc(sources, func(v pointerView) bool { return v.shape.Type == s.Type })
}

// guessFromSameMember types a void pointer as DWARF does another load of the same member.
func (gs *guesser) guessFromSameMember(group []untypedAccess) (pointerView, bool) {
	n := &gs.Nodes[group[0].node]
	if n.Kind != ssa.Load || n.A.Node == ssa.Frame || len(gs.facts[group[0].node].views) > 0 {
		return pointerView{}, false
	}
	member := gs.memberLoadedBy(n)
	if member.In == nil {
		return pointerView{}, false
	}
	if !gs.relevant.isAll {
		gs.wantsAll = true
		return pointerView{}, false
	}
	var b candidates
	for _, id := range gs.castLoads()[member] {
		for _, c := range gs.facts[id].claims {
			if c.shape.HasMembers() && !c.isGuess() && c.high == 0 {
				gs.consider(&b, pointerView{shape: c.shape, offset: c.offset, array: c.array, origin: origin{kind: datatype.FromSameMember}}, group)
			}
		}
	}
	return b.pointerView, b.found() && !b.conflict
}

// castLoads returns, by member, the loads of void pointers that have been given a type.
func (gs *guesser) castLoads() map[datatype.Step][]ssa.ID {
	if gs.casts == nil {
		gs.casts = map[datatype.Step][]ssa.ID{}
		for id := range gs.Nodes {
			if n, f := &gs.Nodes[id], &gs.facts[id]; n.Kind == ssa.Load && len(f.views) == 0 && len(f.claims) > 0 {
				member := gs.memberLoadedBy(n)
				gs.casts[member] = append(gs.casts[member], ssa.ID(id))
			}
		}
	}
	return gs.casts
}

func (gs *guesser) memberLoadedBy(load *ssa.Node) datatype.Step {
	sources := gs.targetsOf(load.A, int(load.Inst))
	defer gs.release(sources)
	if found, reason := gs.choose(sources, catalog.Probe{Size: pointerSize}); reason == "" && !found.InArray && !found.Ambiguous {
		return gs.lastStep(&found)
	}
	return datatype.Step{}
}

// guessFromScope types a pointer by what the code around it would have called
// it: the result of the inlined function that computed it, or a variable
// whose location the compiler did not record.
func (gs *guesser) guessFromScope(views []pointerView, group []untypedAccess) (pointerView, bool) {
	d := group[0]
	base := pointerView{origin: origin{kind: datatype.FromScope}}
	if n := &gs.Nodes[d.node]; n.Kind == ssa.Sum {
		pointer, index, ok := gs.splitSum(n)
		if !ok {
			return pointerView{}, false
		}
		base.offset, base.stride = pointer.Offset+index.Offset+gs.facts[index.Node].base, gs.facts[index.Node].stride
	}
	var b candidates
	enter := func(s *catalog.Shape, array bool) {
		v := base
		v.shape, v.stride = s, 0
		if array && d.offset < 0 && d.offset >= -s.Size { // The pointer is the top of a stack.
			v.offset += s.Size
		}
		if v.step(base.stride); gs.agreesWithScalars(v, views) && gs.sidesWithOneOf(v, views, d) {
			gs.consider(&b, v, group)
		}
	}
	enterResults := func(inst int) {
		for s := gs.scopeAt(inst); s > 0 && !b.found() && !gs.isWithin(d.inst, s); s = gs.scopes[s].parent {
			if result := gs.resultOf(s); result != nil {
				enter(result, true)
			}
		}
	}
	for _, inst := range gs.definitions(d.node) {
		enterResults(inst)
	}
	if gs.language != dwarf.LanguageGo && gs.Nodes[d.node].Kind != ssa.Entry && d.probe.Size <= pointerSize {
		gs.eachUnlocated(d, true, &b, func(s *catalog.Shape) { enter(s, len(views) > 0) })
	}
	// Scheduling and shared subexpressions move code out of the call that returned the pointer.
	block := &gs.Graph.Blocks[gs.Graph.BlockOf(d.inst)]
	for distance := 1; distance <= maxNeighbours && !b.found() && len(views) > 0; distance++ {
		for _, inst := range [...]int{d.inst - distance, d.inst + distance} {
			if inst >= block.First && inst < block.End && gs.reads(inst, d.node) {
				enterResults(inst)
			}
		}
	}
	return b.pointerView, b.found() && !b.conflict
}

// maxNeighbours is how far from an access, in instructions, the code that made its pointer is looked for.
const maxNeighbours = 8

func (fn *function) reads(inst int, node ssa.ID) bool {
	in := &fn.Graph.Insts[inst]
	return fn.Addresses[inst].Node == node || fn.RegisterAt(in.Src, inst).Node == node
}

// agreesWithScalars reports whether a guess has the scalars that the pointer is known to lead to.
func (mt *matcher) agreesWithScalars(guess pointerView, views []pointerView) bool {
	for _, v := range views {
		// Bytes and pointers say nothing: code casts anything to them.
		isTelling := v.shape != nil && v.shape.Size > 1 && v.shape.Kind != datatype.KindPointer
		if isTelling && v.rank >= rankUsed && v.high == 0 && !mt.Encloses(guess.shape, guess.wrapped()-v.offset, v.shape.Type) {
			return false
		}
	}
	return true
}

// sidesWithOneOf reports whether a guess only settles a conflict between the structs that fit an access, if there are any.
func (mt *matcher) sidesWithOneOf(guess pointerView, views []pointerView, d untypedAccess) bool {
	var guessed, known match
	if guess = guess.plus(d.offset); !mt.try(&guessed, &guess, d.probe) {
		return false
	}
	isOpen := true
	for _, v := range views {
		if v = v.plus(d.offset); v.isWholeStruct() && v.rank >= rankPossible && !v.isGuess() && mt.try(&known, &v, d.probe) && known.Fit == catalog.FitExact {
			if mt.isSameObject(&guessed, &known) {
				return true
			}
			isOpen = false
		}
	}
	return isOpen
}

// definitions returns the instructions that compute a node, looking through one join.
func (fn *function) definitions(id ssa.ID) []int {
	n := &fn.Nodes[id]
	insts := []int{int(n.Inst)}
	for _, operand := range n.Operands[:min(len(n.Operands), maxStepDepth)] {
		insts = append(insts, int(fn.Nodes[operand.Node].Inst))
	}
	if n.Kind == ssa.Sum {
		insts = append(insts, int(fn.Nodes[n.A.Node].Inst), int(fn.Nodes[n.B.Node].Inst))
	}
	return slices.DeleteFunc(insts, func(inst int) bool { return fn.Graph.Insts[inst].Op == disasm.OpNop })
}
