package catalog

import (
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// vtablePointer is the name that a class's pointer to its vtable gets.
const vtablePointer = "_vptr"

func (c *Catalog) vtablePointerOf(class *Shape) *Shape {
	vtable := c.Word("(vtable)", datatype.KindPointer)
	vtable.VtableOf = class
	return c.PointerTo(vtable)
}

// VirtualMethod returns the function in a slot of a class's vtable, as a type.
func (c *Catalog) VirtualMethod(class *Shape, slot int64) *Shape {
	for ; class.HasMembers(); class = class.Parts[0] {
		for e := range class.Entry.Entry().Children {
			for _, expr := range e.Value(dwarf.AttrVtableElemLocation).Locations {
				for op := range expr.Ops {
					// clang gives every destructor slot 0.
					if op.Code == dwarf.OpConst && op.Number == slot && !strings.HasPrefix(e.Name(), "~") {
						return c.shapes.Get(e.Ref, func() *Shape {
							return &Shape{Type: &datatype.Type{Name: "(method)", Kind: datatype.KindFunction, Align: 1}, Entry: e.Ref}
						})
					}
				}
			}
		}
		if len(class.Members) == 0 || class.Members[0].Role != datatype.RoleBase {
			break
		}
	}
	return nil
}

// VirtualBase returns the base of a class whose distance lies some bytes before the vtable.
func (c *Catalog) VirtualBase(class *Shape, before int64) *Shape {
	for e := range class.Entry.Entry().Children {
		if e.Tag() != dwarf.TagInheritance || number(e, dwarf.AttrVirtuality) == 0 {
			continue
		}
		for _, expr := range e.Value(dwarf.AttrDataMemberLocation).Locations {
			for op := range expr.Ops {
				if op.Code == dwarf.OpConst && op.Number == before {
					return c.TypeOf(e)
				}
			}
		}
	}
	return c.streamVirtualBase(class, before)
}
