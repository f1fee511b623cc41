package catalog

import "github.com/hotlens/hotlens/internal/format/dwarf"

// IsTooDeep reports whether a type that Of refuses is sound, but nests deeper than the limit.
// A type that holds itself never ends either, but that is damage.
func (c *Catalog) IsTooDeep(ref dwarf.Ref) bool {
	// Each step goes to a type that the last one holds, and that is refused too.
	const mostSteps = 100 * maxNesting
	seen := map[dwarf.Ref]bool{}
	for ; ref.Valid() && !seen[ref] && len(seen) < mostSteps; ref = c.refusedPart(ref.Entry()) {
		seen[ref] = true
		if isTooDeep, _ := c.tooDeep.Find(ref); isTooDeep {
			return true
		}
	}
	return false
}

// refusedPart returns the first of the types held by a type that Of refuses, or nothing.
func (c *Catalog) refusedPart(e dwarf.Entry) dwarf.Ref {
	if defined := e.Definition(); defined.Ref != e.Ref {
		return defined.Ref
	}
	if e.Value(dwarf.AttrDeclaration).Flag() {
		return c.index.definition(e)
	}
	if inner := e.Value(dwarf.AttrType).Ref(); inner.Valid() {
		return inner
	}
	for child := range e.Children {
		isHeld := child.Tag() == dwarf.TagInheritance || child.Tag() == dwarf.TagMember && !child.Value(dwarf.AttrDeclaration).Flag()
		if inner := child.Value(dwarf.AttrType).Ref(); isHeld && c.Of(inner) == nil {
			return inner
		}
	}
	return dwarf.Ref{}
}
