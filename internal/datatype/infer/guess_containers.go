package infer

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/arith"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// guessContainer explains accesses outside a pointer's type: by a downcast, container_of, or an array.
func (gs *guesser) guessContainer(known pointerView, group []untypedAccess) (pointerView, bool) {
	var b candidates
	var reach int64
	for _, d := range group {
		reach = max(reach, known.offset+d.offset+1)
	}
	enter := func(outer *catalog.Shape) {
		if !outer.OpenEnded && outer.Size < reach {
			return
		}
		offsets := gs.types.OffsetsOf(outer, known.shape.Type)
		if len(offsets) > maxEmbeddings {
			return
		}
		for _, at := range offsets {
			gs.consider(&b, pointerView{shape: outer, offset: known.offset + at, stride: known.stride, origin: origin{kind: datatype.FromContainer}}, group)
		}
	}
	common := gs.types.IsCommonHeader(known.shape)
	gs.eachUnlocated(group[0], !common, &b, enter)
	if b.found() {
		return b.pointerView, !b.conflict
	}
	if common && distinctOffsets(group) < goodEvidence {
		for _, outer := range gs.containersBeside(known.shape, group[0].inst) {
			enter(outer)
		}
		return b.pointerView, b.found() && !b.conflict
	}
	var elements candidates
	containers, element := gs.containersAt(known.shape, group[0].inst), known
	element.array, element.origin = true, origin{kind: datatype.FromArray}
	gs.consider(&elements, element, group)
	if elements.found() && !isHeader(known.shape, containers) && !gs.startsWithHeader(known.shape) && gs.looksLikeArray(known, group[0]) && !gs.isInOtherStruct(known, group[0]) {
		return elements.pointerView, true
	}
	// Which instance of a template is meant shows in the function's other variables.
	if !common && gs.language != dwarf.LanguageC {
		for _, outer := range gs.allPointees() {
			enter(outer)
		}
	}
	inScope := b
	b = candidates{}
	ownFamily := true
	for _, outer := range containers {
		if !inScope.found() || catalog.TemplateOf(outer.Name) != catalog.TemplateOf(inScope.shape.Name) {
			enter(outer)
			ownFamily = ownFamily && (!b.found() || inScope.found() && gs.isInside(&inScope.match, &b.match))
		}
	}
	if inScope.found() {
		return inScope.pointerView, !inScope.conflict && ownFamily
	}
	// With no container either, this is the last element before an end pointer.
	before := -known.offset - group[0].offset
	if !b.found() && before > 0 && before <= known.shape.Size && known.shape.Language != dwarf.LanguageC && known.rank >= rankUsed {
		return elements.pointerView, elements.found()
	}
	return b.pointerView, b.found() && !b.conflict
}

// startsWithHeader reports whether a C struct is one of a family whose members are cast to each other, and allocated one by one.
func (gs *guesser) startsWithHeader(s *catalog.Shape) bool {
	return s.Language == dwarf.LanguageC && len(s.Parts) > 0 && s.Parts[0].HasMembers() && gs.types.IsCommonHeader(s.Parts[0])
}

// isInOtherStruct reports whether the pointer also leads to a struct that an array of the known type has no place for.
func (gs *guesser) isInOtherStruct(known pointerView, d untypedAccess) bool {
	views := gs.viewsOf(gs.borrow(), ssa.Value{Node: d.node}, d.inst)
	defer gs.release(views)
	return slices.ContainsFunc(views, func(v pointerView) bool {
		if !v.isWholeStruct() || v.isGuess() || v.shape.Type == known.shape.Type || known.shape.Size == 0 {
			return false
		}
		// Another type at the very same address is mostly a cast, and counts only against a type that is in doubt itself.
		isRival := v.rank >= rankUsed && v.offset != known.offset || known.rank < rankUsed
		return isRival && !gs.Encloses(known.shape, arith.Modulo(known.offset-v.offset, known.shape.Size), v.shape.Type)
	})
}

// maxEmbeddings is how often a container may hold a type.
const maxEmbeddings = 8

func distinctOffsets(group []untypedAccess) int {
	count := 0
	for i, d := range group {
		if !slices.ContainsFunc(group[:i], func(other untypedAccess) bool { return other.offset == d.offset }) {
			count++
		}
	}
	return count
}

// containersAt returns the containers of a type that the code at an instruction knows.
// After link-time optimisation, that code and the type may come from different units.
func (gs *guesser) containersAt(inner *catalog.Shape, inst int) []*catalog.Shape {
	own := gs.types.ContainersOf(inner, inner.Entry.Unit())
	source := gs.scopes[gs.scopeAt(inst)].entry
	if unit := cmp.Or(source.Origin().Unit(), source.Unit()); unit != inner.Entry.Unit() && !gs.types.IsCommonHeader(inner) {
		return slices.Concat(gs.types.ContainersOf(inner, unit), own)
	}
	return own
}

// containersBeside returns, for an instruction of a function that is inlined from a C header, the
// containers of a type that the same header declares. Such an accessor casts to its own struct.
func (gs *guesser) containersBeside(inner *catalog.Shape, inst int) []*catalog.Shape {
	inlined := gs.scopes[gs.functionAt(inst)]
	if gs.language != dwarf.LanguageC || !inlined.isInlined() {
		return nil
	}
	return gs.types.ContainersInHeaderOf(inlined.entry.Origin(), inner)
}
