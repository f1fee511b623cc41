package catalog

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// These types stand for memory that no entry describes.

// Word returns a type for a word of memory that no source declares.
func (c *Catalog) Word(name string, kind datatype.Kind) *Shape {
	return c.finish(&Shape{Type: &datatype.Type{Name: name, Kind: kind, Size: pointerSize, Align: pointerSize}})
}

// PointerTo returns a pointer type that no entry describes.
func (c *Catalog) PointerTo(target *Shape) *Shape {
	name := target.Name + " *"
	if target.Language == dwarf.LanguageGo {
		name = "*" + target.Name
	}
	pointer := c.Word(name, datatype.KindPointer)
	pointer.pointee.Store(target)
	return pointer
}

// Builtin returns one of C's integer types.
func (c *Catalog) Builtin(name string, size int64) *Shape {
	return c.finish(&Shape{Type: &datatype.Type{Name: name, Kind: datatype.KindInteger, Language: dwarf.LanguageC, Size: size, Align: size}})
}

// SelfPointer returns a type for a table of pointers to more such tables.
func (c *Catalog) SelfPointer(name string) *Shape {
	s := c.Word(name, datatype.KindPointer)
	s.pointee.Store(s)
	return s
}

// Field is a member of a struct that is made with Catalog.Struct.
type Field struct {
	Name   string
	Shape  *Shape
	Offset int64
}

// Struct returns a struct that ends with the last of its fields.
func (c *Catalog) Struct(name string, language dwarf.Language, fields []Field) *Shape {
	s := &Shape{Type: &datatype.Type{Name: name, Kind: datatype.KindStruct, Language: language}}
	parts := make([]part, len(fields))
	for i, f := range fields {
		parts[i] = part{Member: datatype.Member{Name: f.Name, TypeName: f.Shape.Name, Type: f.Shape.Type, Offset: f.Offset, Size: f.Shape.Size}, shape: f.Shape}
		s.Size = max(s.Size, f.Offset+f.Shape.Size)
	}
	s.setMembers(parts)
	return c.finish(s)
}
