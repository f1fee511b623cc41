package datatype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// guessContainer explains accesses outside a pointer's type: by a downcast, container_of, or an array.
func (a *analysis) guessContainer(known view, group []doubt) (view, bool) {
	var b ballot
	var reach int64
	for _, d := range group {
		reach = max(reach, known.offset+d.offset+1)
	}
	enter := func(outer *shape) {
		if !outer.open && outer.Size < reach {
			return
		}
		offsets := a.offsetsOf(outer, known.shape.Type)
		if len(offsets) > maxEmbeddings {
			return
		}
		for _, at := range offsets {
			a.consider(&b, view{shape: outer, offset: known.offset + at, stride: known.stride, origin: origin{kind: fromContainer}}, group)
		}
	}
	common := a.isCommonHeader(known.shape)
	if a.eachUnlocated(group[0], !common, &b, enter); b.decided() {
		return b.view, !b.split
	}
	if common && distinctOffsets(group) < 3 {
		for _, outer := range a.containersBeside(known.shape, group[0].inst) {
			enter(outer)
		}
		return b.view, b.decided() && !b.split
	}
	var elements ballot
	containers, element := a.containersAt(known.shape, group[0].inst), known
	element.array, element.origin = true, origin{kind: fromArray}
	if a.consider(&elements, element, group); elements.decided() && !isHeader(known.shape, containers) && a.looksLikeArray(known, group[0]) {
		return elements.view, true
	}
	// Which instance of a template is meant shows in the function's other variables.
	if !common && a.language != dwarf.LanguageC {
		for _, outer := range a.allMentions() {
			enter(outer)
		}
	}
	mentioned := b
	b = ballot{}
	ownFamily := true
	for _, outer := range containers {
		if !mentioned.decided() || templateOf(outer.Name) != templateOf(mentioned.shape.Name) {
			enter(outer)
			ownFamily = ownFamily && (!b.decided() || mentioned.decided() && a.isInside(&mentioned.match, &b.match))
		}
	}
	if mentioned.decided() {
		return mentioned.view, !mentioned.split && ownFamily
	}
	// With no container either, this is the last element before an end pointer.
	if before := -known.offset - group[0].offset; !b.decided() && before > 0 && before <= known.shape.Size && known.shape.Language != dwarf.LanguageC {
		return elements.view, elements.decided()
	}
	return b.view, b.decided() && !b.split
}

// maxEmbeddings is how often a container may hold a type.
const maxEmbeddings = 8

func templateOf(name string) string {
	name, _, _ = strings.Cut(name, "<")
	return name
}

func distinctOffsets(group []doubt) int {
	count := 0
	for i, d := range group {
		if !slices.ContainsFunc(group[:i], func(other doubt) bool { return other.offset == d.offset }) {
			count++
		}
	}
	return count
}

// containersAt returns the containers of a type that the code at an instruction knows.
// After link-time optimisation, that code and the type may come from different units.
func (a *analysis) containersAt(inner *shape, inst int) []*shape {
	own := a.containersOf(inner, inner.entry.Unit())
	source := a.scopes[a.scopeAt(inst)].entry
	if unit := cmp.Or(source.Origin().Unit(), source.Unit()); unit != inner.entry.Unit() && !a.isCommonHeader(inner) {
		return slices.Concat(a.containersOf(inner, unit), own)
	}
	return own
}
