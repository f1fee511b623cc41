package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Bounds on the search for a type's containers.
const (
	maxContainers     = 256
	maxContainerDepth = 4
)

// OffsetsOf returns the offsets at which outer has an inner as a member, outside arrays.
func (c *Catalog) OffsetsOf(outer *Shape, inner *datatype.Type) []int64 {
	var offsets []int64
	steps := 0
	var search func(s *Shape, at int64)
	search = func(s *Shape, at int64) {
		for i, part := range s.Parts {
			if steps++; part.Type == inner {
				offsets = append(offsets, at+s.Members[i].Offset)
			} else if part.Size >= inner.Size && steps < MaxLocateSteps {
				search(part, at+s.Members[i].Offset)
			}
		}
	}
	if outer.Size > inner.Size || outer.OpenEnded {
		search(outer, 0)
	}
	return offsets
}

// OffsetOfBase returns where a class has a base class, direct or not.
func (s *Shape) OffsetOfBase(base *datatype.Type) (int64, bool) {
	var l Locator
	return l.searchBases(s, base)
}

func (l *Locator) searchBases(s *Shape, base *datatype.Type) (int64, bool) {
	for i := range s.Members {
		m := &s.Members[i]
		if l.steps++; m.Role != datatype.RoleBase || l.steps > MaxLocateSteps {
			continue
		}
		if m.Type == base {
			return m.Offset, true
		}
		if at, ok := l.searchBases(s.Parts[i], base); ok {
			return m.Offset + at, true
		}
	}
	return 0, false
}

// layoutKey nearly identifies a struct without building it.
type layoutKey struct {
	name string
	size int64
}

func keyOf(e dwarf.Entry) layoutKey { return layoutKey{e.Name(), number(e, dwarf.AttrByteSize)} }

type containerKey struct {
	inner dwarf.Ref
	unit  *dwarf.Unit
	file  int64 // 0 for any
}

// ContainersOf returns the structs in a unit that have a type as a member at some depth.
func (c *Catalog) ContainersOf(inner *Shape, unit *dwarf.Unit) []*Shape {
	if !inner.Entry.Valid() {
		return nil
	}
	return c.containers.Get(containerKey{inner.Entry, unit, 0}, func() []*Shape {
		embedders := c.embeddersIn(unit)
		found := []*Shape{inner}
		for first, depth := 0, 0; depth < maxContainerDepth; depth++ {
			level := found[first:]
			first = len(found)
			for _, s := range level {
				for _, ref := range embedders[keyOf(s.Entry.Entry())] {
					if len(found) == maxContainers {
						return found[1:]
					}
					if outer := c.Of(ref); outer != nil && !slices.Contains(found, outer) && len(c.OffsetsOf(outer, inner.Type)) > 0 {
						found = append(found, outer)
					}
				}
			}
		}
		return found[1:]
	})
}

// containersIn builds only the containers that a file declares.
func (c *Catalog) containersIn(file sourceFile, inner *Shape) (found []*Shape) {
	embedders, met := c.embeddersIn(file.unit), map[layoutKey]bool{}
	for work := []layoutKey{keyOf(inner.Entry.Entry())}; len(work) > 0; work = work[1:] {
		for _, ref := range embedders[work[0]] {
			e := structOf(ref.Entry())
			if key := keyOf(e); !met[key] {
				met[key] = true
				work = append(work, key)
			}
			if fileOf(e) != file {
				continue
			}
			if outer := c.Of(ref); outer != nil && len(found) < maxContainers && !slices.Contains(found, outer) {
				found = append(found, outer)
			}
		}
	}
	return found
}

// IsCommonHeader reports whether so many kinds of struct embed a type that one may fit by chance.
func (c *Catalog) IsCommonHeader(s *Shape) bool {
	const maxKinds = 3
	return s.Entry.Valid() && c.commonHeaders.Get(s.Entry, func() bool {
		var kinds []string
		for _, ref := range c.embeddersIn(s.Entry.Unit())[keyOf(s.Entry.Entry())] {
			if kind := TemplateOf(ref.Entry().Name()); !slices.Contains(kinds, kind) {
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
func (c *Catalog) embeddersIn(unit *dwarf.Unit) map[layoutKey][]dwarf.Ref {
	isShared := func(u *dwarf.Unit) bool { return u.Root().Tag() != dwarf.TagCompileUnit }
	if isShared(unit) {
		unit = nil
	}
	return c.embedders.Get(unit, func() map[layoutKey][]dwarf.Ref {
		embedders, typedefs := map[layoutKey][]dwarf.Ref{}, map[dwarf.Ref]dwarf.Ref{}
		units := []*dwarf.Unit{unit}
		if unit == nil {
			units = slices.DeleteFunc(c.index.data.AllUnits(), func(u *dwarf.Unit) bool { return !isShared(u) })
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
	w := unit.Root().Walk()
	for w.Next() {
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

// TemplateOf returns a type's name without its template arguments.
func TemplateOf(name string) string {
	name, _, _ = strings.Cut(name, "<")
	return name
}
