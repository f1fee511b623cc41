package datatype

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/dwarf"
)

// mention is a struct that a scope has a pointer to, whether or not DWARF says where.
type mention struct {
	shape    *shape
	variable dwarf.Entry // invalid if it has no concrete entry
	isResult bool
}

func (s *scope) isInlined() bool { return s.entry.Tag() == dwarf.TagInlinedSubroutine }

// scopeAt returns the innermost scope of an instruction.
func (a *analysis) scopeAt(inst int) int32 {
	if a.innermost == nil {
		a.innermost = make([]int32, len(a.Graph.Insts))
		for s := int32(1); int(s) < len(a.scopes); s++ {
			for _, r := range a.runsOf(s) {
				for i := r.first; i < r.end; i++ {
					a.innermost[i] = s
				}
			}
		}
	}
	return a.innermost[inst]
}

func (a *analysis) isWithin(inst int, outer int32) bool {
	s := a.scopeAt(inst)
	for s > outer {
		s = a.scopes[s].parent
	}
	return s == outer
}

func (a *analysis) isLocated(variable dwarf.Entry, inst int) bool {
	for r := range variable.Value(dwarf.AttrLocation).Locations {
		if r.Contains(a.Graph.Insts[inst].Addr) {
			return true
		}
	}
	return false
}

// structBehind returns the struct that a pointer, or an iterator that is just a pointer, points to.
func (an *Analyzer) structBehind(typed dwarf.Entry) *shape {
	s := an.types.typeOf(typed)
	for s != nil && s.Kind == KindStruct && s.Size == pointerSize && len(s.parts) == 1 {
		s = s.parts[0]
	}
	if s == nil || s.Kind != KindPointer {
		return nil
	}
	if s = an.types.pointee(s); s == nil || !s.HasMembers() || s.isEmpty() {
		return nil
	}
	return s
}

// resultOf returns the struct that an inlined call returns a pointer to, or nil.
func (a *analysis) resultOf(index int32) *shape {
	if !a.scopes[index].isInlined() {
		return nil
	}
	return a.structBehind(a.scopes[index].entry)
}

func (a *analysis) mentionsIn(index int32) []mention {
	s := &a.scopes[index]
	if s.mentions != nil {
		return s.mentions
	}
	s.mentions = []mention{}
	if result := a.resultOf(index); result != nil {
		s.mentions = append(s.mentions, mention{shape: result, isResult: true})
	}
	var concrete []dwarf.Ref
	for i := s.lastVariable; i > 0; i = a.variables[i-1].previous {
		e := a.variables[i-1].entry
		concrete = append(concrete, e.Value(dwarf.AttrAbstractOrigin).Ref())
		if pointee := a.structBehind(e); pointee != nil {
			s.mentions = append(s.mentions, mention{shape: pointee, variable: e})
		}
	}
	// clang leaves out of a copy the variables that it optimised away.
	for e := range s.entry.Value(dwarf.AttrAbstractOrigin).Ref().Entry().Children {
		if (e.Tag() == dwarf.TagVariable || e.Tag() == dwarf.TagFormalParameter) && !slices.Contains(concrete, e.Ref) {
			if pointee := a.structBehind(e); pointee != nil {
				s.mentions = append(s.mentions, mention{shape: pointee})
			}
		}
	}
	return s.mentions
}

// allMentions returns the distinct structs that any scope of the function mentions.
func (a *analysis) allMentions() []*shape {
	if a.mentioned == nil {
		a.mentioned = []*shape{}
		seen := map[*Type]bool{}
		for s := range a.scopes {
			for _, m := range a.mentionsIn(int32(s)) {
				if !seen[m.shape.Type] {
					seen[m.shape.Type], a.mentioned = true, append(a.mentioned, m.shape)
				}
			}
		}
	}
	return a.mentioned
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
}

// containersOf returns the structs in a unit that have a type as a member at some depth.
func (an *Analyzer) containersOf(inner *shape, unit *dwarf.Unit) []*shape {
	if !inner.entry.Valid() {
		return nil
	}
	return an.containers.get(containerKey{inner.entry, unit}, func() []*shape {
		embedders := an.embeddersIn(unit)
		found := []*shape{inner}
		for first, depth := 0, 0; depth < maxContainerDepth; depth++ {
			level := found[first:]
			first = len(found)
			for _, s := range level {
				for _, ref := range embedders[keyOf(s.entry.Entry())] {
					outer := an.types.of(ref)
					if outer != nil && len(found) < maxContainers && !slices.Contains(found, outer) && len(an.offsetsOf(outer, inner.Type)) > 0 {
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

func (an *Analyzer) embeddersIn(unit *dwarf.Unit) map[layoutKey][]dwarf.Ref {
	return an.embedders.get(unit, func() map[layoutKey][]dwarf.Ref { return findEmbedders(unit) })
}

// findEmbedders lists, for each struct, the structs in a unit that have it as a member or base.
func findEmbedders(unit *dwarf.Unit) map[layoutKey][]dwarf.Ref {
	embedders, typedefs := map[layoutKey][]dwarf.Ref{}, map[dwarf.Ref]dwarf.Ref{}
	var parents []dwarf.Ref
	for w := unit.Root().Walk(); w.Next(); {
		e := w.Entry
		parents = append(parents[:min(len(parents), w.Depth-1)], e.Ref)
		if e.Tag() == dwarf.TagSubprogram || e.Tag() == dwarf.TagEnumerationType {
			w.SkipChildren()
		}
		if e.Tag() == dwarf.TagTypedef {
			typedefs[e.Value(dwarf.AttrType).Ref()] = e.Ref
		}
		if e.Tag() != dwarf.TagMember && e.Tag() != dwarf.TagInheritance || len(parents) < 2 {
			continue
		}
		member := e.Value(dwarf.AttrType).Ref().Entry()
		for i := 0; i < maxContainerDepth && (member.Tag() == dwarf.TagTypedef || member.Tag() == dwarf.TagConstType); i++ {
			member = member.Value(dwarf.AttrType).Ref().Entry()
		}
		if member.Tag() == dwarf.TagStructureType || member.Tag() == dwarf.TagClassType {
			key := keyOf(member.Definition())
			embedders[key] = append(embedders[key], parents[len(parents)-2])
		}
	}
	for _, refs := range embedders {
		for i, ref := range refs {
			if typedef, ok := typedefs[ref]; ok {
				refs[i] = typedef // which names a struct that has no name of its own
			}
		}
	}
	return embedders
}
