package datatype

import (
	"strings"

	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// virtualMethod returns the function in a slot of a class's vtable, as a type.
func (an *Analyzer) virtualMethod(class *shape, slot int64) *shape {
	for ; class.HasMembers(); class = class.parts[0] {
		for e := range class.entry.Entry().Children {
			for _, expr := range e.Value(dwarf.AttrVtableElemLocation).Locations {
				for op := range expr.Ops {
					// clang gives every destructor slot 0.
					if op.Code == dwarf.OpConst && op.Number == slot && !strings.HasPrefix(e.Name(), "~") {
						return an.types.shapes.get(e.Ref, func() *shape {
							return &shape{Type: &Type{Name: "(method)", Kind: KindFunction, Align: 1}, entry: e.Ref}
						})
					}
				}
			}
		}
		if len(class.Members) == 0 || class.Members[0].Role != RoleBase {
			break
		}
	}
	return nil
}

// virtualBaseIn recognises the sum of an object's address and the distance to
// a virtual base, which is loaded from before the start of its vtable.
func (a *analysis) virtualBaseIn(sum *ssa.Node) (view, bool) {
	for _, pair := range [...][2]ssa.Value{{sum.A, sum.B}, {sum.B, sum.A}} {
		distance := &a.Nodes[pair[1].Node]
		vtable := &a.Nodes[distance.A.Node]
		if distance.Kind != ssa.Load || distance.A.Offset >= 0 || vtable.Kind != ssa.Load || vtable.A.Node != pair[0].Node {
			continue
		}
		for _, v := range a.facts[distance.A.Node].views {
			if v.shape == nil || v.shape.class == nil {
				continue
			}
			if v.shape = a.virtualBase(v.shape.class, -distance.A.Offset); v.shape != nil {
				v.offset = pair[0].Offset + pair[1].Offset - vtable.A.Offset
				return v, true
			}
		}
	}
	return view{}, false
}

// virtualBase returns the base of a class whose distance lies some bytes before the vtable.
func (an *Analyzer) virtualBase(class *shape, before int64) *shape {
	for e := range class.entry.Entry().Children {
		if e.Tag() != dwarf.TagInheritance || number(e, dwarf.AttrVirtuality) == 0 {
			continue
		}
		for _, expr := range e.Value(dwarf.AttrDataMemberLocation).Locations {
			for op := range expr.Ops {
				if op.Code == dwarf.OpConst && op.Number == before {
					return an.types.typeOf(e)
				}
			}
		}
	}
	return nil
}
