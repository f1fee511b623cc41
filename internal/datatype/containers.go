package datatype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/dwarf"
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

// Bounds on the search for a type's containers.
const (
	maxContainers     = 256
	maxContainerDepth = 4
)

// offsetsOf returns the offsets at which outer has an inner as a member, outside arrays.
func (an *Analyzer) offsetsOf(outer *shape, inner *Type) []int64 {
	var offsets []int64
	steps := 0
	var search func(s *shape, at int64)
	search = func(s *shape, at int64) {
		for i, part := range s.parts {
			if steps++; part.Type == inner {
				offsets = append(offsets, at+s.Members[i].Offset)
			} else if part.Size >= inner.Size && steps < maxLocateSteps {
				search(part, at+s.Members[i].Offset)
			}
		}
	}
	if outer.Size > inner.Size || outer.open {
		search(outer, 0)
	}
	return offsets
}

// layoutKey nearly identifies a struct without building it.
type layoutKey struct {
	name string
	size int64
}

func keyOf(e dwarf.Entry) layoutKey { return layoutKey{e.Name(), number(e, dwarf.AttrByteSize)} }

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

type containerKey struct {
	inner dwarf.Ref
	unit  *dwarf.Unit
	file  int64 // 0 for any
}

// containersOf returns the structs in a unit that have a type as a member at some depth.
func (an *Analyzer) containersOf(inner *shape, unit *dwarf.Unit) []*shape {
	if !inner.entry.Valid() {
		return nil
	}
	return an.containers.get(containerKey{inner.entry, unit, 0}, func() []*shape {
		embedders := an.embeddersIn(unit)
		found := []*shape{inner}
		for first, depth := 0, 0; depth < maxContainerDepth; depth++ {
			level := found[first:]
			first = len(found)
			for _, s := range level {
				for _, ref := range embedders[keyOf(s.entry.Entry())] {
					if len(found) == maxContainers {
						return found[1:]
					}
					if outer := an.types.of(ref); outer != nil && !slices.Contains(found, outer) && len(an.offsetsOf(outer, inner.Type)) > 0 {
						found = append(found, outer)
					}
				}
			}
		}
		return found[1:]
	})
}

// isCommonHeader reports whether so many kinds of struct embed a type that one may fit by chance.
func (an *Analyzer) isCommonHeader(s *shape) bool {
	const maxKinds = 3
	return s.entry.Valid() && an.commonHeaders.get(s.entry, func() bool {
		var kinds []string
		for _, ref := range an.embeddersIn(s.entry.Unit())[keyOf(s.entry.Entry())] {
			if kind := templateOf(ref.Entry().Name()); !slices.Contains(kinds, kind) {
				if kinds = append(kinds, kind); len(kinds) > maxKinds {
					return true
				}
			}
		}
		return false
	})
}

// embeddersIn lists, for each struct, the structs in a unit that have it as a member or base.
// Type units and dwz's partial units hold a few types each, so they count as one unit.
func (an *Analyzer) embeddersIn(unit *dwarf.Unit) map[layoutKey][]dwarf.Ref {
	isShared := func(u *dwarf.Unit) bool { return u.Root().Tag() != dwarf.TagCompileUnit }
	if isShared(unit) {
		unit = nil
	}
	return an.embedders.get(unit, func() map[layoutKey][]dwarf.Ref {
		embedders, typedefs := map[layoutKey][]dwarf.Ref{}, map[dwarf.Ref]dwarf.Ref{}
		units := []*dwarf.Unit{unit}
		if unit == nil {
			units = slices.DeleteFunc(an.data.AllUnits(), func(u *dwarf.Unit) bool { return !isShared(u) })
		}
		for _, u := range units {
			findEmbedders(u, embedders, typedefs)
		}
		for _, refs := range embedders {
			for i, ref := range refs {
				refs[i] = cmp.Or(typedefs[ref], ref) // A typedef names a struct that has no name of its own.
			}
		}
		return embedders
	})
}

// structOf looks through typedefs and const.
func structOf(e dwarf.Entry) dwarf.Entry {
	for i := 0; i < maxContainerDepth && (e.Tag() == dwarf.TagTypedef || e.Tag() == dwarf.TagConstType); i++ {
		e = e.Value(dwarf.AttrType).Ref().Entry()
	}
	return e
}

func findEmbedders(unit *dwarf.Unit, embedders map[layoutKey][]dwarf.Ref, typedefs map[dwarf.Ref]dwarf.Ref) {
	var parents []dwarf.Ref
	for w := unit.Root().Walk(); w.Next(); {
		e := w.Entry
		parents = append(parents[:min(len(parents), w.Depth-1)], e.Ref)
		if e.Tag() == dwarf.TagSubprogram || e.Tag() == dwarf.TagEnumerationType {
			w.SkipChildren()
		}
		if e.Tag() == dwarf.TagTypedef {
			if named := e.Value(dwarf.AttrType).Ref().Entry(); isTagged(named.Tag()) && named.Name() == "" {
				typedefs[named.Ref] = e.Ref
			}
		}
		if e.Tag() != dwarf.TagMember && e.Tag() != dwarf.TagInheritance || len(parents) < 2 {
			continue
		}
		member := structOf(e.Value(dwarf.AttrType).Ref().Entry())
		if member.Tag() == dwarf.TagStructureType || member.Tag() == dwarf.TagClassType {
			key := keyOf(member.Definition())
			embedders[key] = append(embedders[key], parents[len(parents)-2])
		}
	}
}
