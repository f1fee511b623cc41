// Package catalog reads the types and global variables of one binary from its DWARF, as they
// are asked for, and finds the member that lies at an offset of a type. It knows nothing of instructions.
package catalog

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Catalog builds and shares the types of one binary. It is safe for concurrent use.
type Catalog struct {
	index *index
	seed  maphash.Seed
	void  *Shape

	mutexSize int64

	shapes        shared.Map[dwarf.Ref, *Shape] // nil if damaged
	tooDeep       shared.Map[dwarf.Ref, bool]   // the types that pass the limit on nesting, though their parts do not
	names         shared.Map[dwarf.Ref, string]
	types         shared.Map[typeKey, sharedType]
	definitions   shared.Map[*datatype.Type, dwarf.Ref] // of structs
	containers    shared.Map[containerKey, []*Shape]
	commonHeaders shared.Map[dwarf.Ref, bool]
	mainFiles     shared.Map[*dwarf.Unit, []sourceFile]
	embedders     shared.Map[*dwarf.Unit, map[layoutKey][]dwarf.Ref]

	drafts sync.Pool // of *draft
	spare  sync.Pool // of *Type, which finish has replaced
}

// New returns the catalog of some debug information, of which it reads nothing yet.
func New(data *dwarf.Data, machine *arch.Arch) *Catalog {
	c := &Catalog{index: newIndex(data), seed: maphash.MakeSeed(), mutexSize: machine.MutexSize}
	c.void = c.finish(&Shape{Type: &datatype.Type{Name: "void"}})
	return c
}

// TypesNamed returns the distinct types that have a name, in file order. It may
// be a typedef's, and may leave out a keyword such as struct, or outer namespaces.
func (c *Catalog) TypesNamed(name string) []*datatype.Type {
	for _, word := range [...]string{"struct ", "class ", "union ", "enum "} {
		name = strings.TrimPrefix(name, word)
	}
	entries := qualifiedAs(name, c.index.typesNamed)
	if len(entries) == 0 {
		entries = qualifiedAs(name, c.index.localTypesNamed)
	}
	var found []*datatype.Type
	for _, e := range entries {
		if s := c.Of(e.Ref); s != nil && s.Kind != datatype.KindOpaque && !slices.Contains(found, s.Type) {
			found = append(found, s.Type)
		}
	}
	return found
}

// StructNamed returns the first sound definition of a struct, or nil.
func (c *Catalog) StructNamed(name string) *Shape {
	for _, e := range c.index.aggregatesNamed(name) {
		if s := c.Of(e.Ref); s != nil && e.Tag() == dwarf.TagStructureType {
			return s
		}
	}
	return nil
}

// GoTypeAt returns the type whose runtime descriptor DWARF places at an address, if there is one.
func (c *Catalog) GoTypeAt(address int64) dwarf.Ref {
	if found := lastAtOrBefore(c.index.everything().goTypes, address); len(found) > 0 && found[0].address == address {
		return found[0].ref
	}
	return dwarf.Ref{}
}

// FunctionNamed returns a unit's first entry for the function with a symbol's name.
func (c *Catalog) FunctionNamed(u *dwarf.Unit, symbol string) dwarf.Entry {
	return c.index.function(u, symbol).Entry()
}

// HasTypes is false for a unit with only lines and names, as -g1 makes it.
func (c *Catalog) HasTypes(u *dwarf.Unit) bool { return len(c.index.unitWithBodies(u).types) > 0 }

// IsVoid tells void from the other opaque types.
func (c *Catalog) IsVoid(s *Shape) bool { return s == c.void }

// RefusedTarget returns a pointer's target if that is declared, but damaged or too deep.
func (c *Catalog) RefusedTarget(pointer *Shape) dwarf.Ref {
	if c.Of(pointer.target) == nil {
		return pointer.target
	}
	return dwarf.Ref{}
}

// StructBehind returns the struct that a pointer, or an iterator that is just a pointer, points to.
func (c *Catalog) StructBehind(typed dwarf.Entry) *Shape {
	s := c.TypeOf(typed)
	for s != nil && s.Kind == datatype.KindStruct && s.Size == pointerSize && len(s.Parts) == 1 {
		s = s.Parts[0]
	}
	if s == nil || s.Kind != datatype.KindPointer {
		return nil
	}
	if s = c.Pointee(s); s == nil || !s.HasMembers() || s.IsEmpty() {
		return nil
	}
	return s
}
