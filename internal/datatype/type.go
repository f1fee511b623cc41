// Package datatype describes a program's data types (Type), and what an instruction does
// with one (Access). It holds only results. Package catalog, below it, reads types from
// DWARF, and package infer finds the type that each instruction accesses.
package datatype

import "github.com/hotlens/hotlens/internal/format/dwarf"

// Type is a data type, without its typedefs and qualifiers. It is immutable, and owns its memory.
// Within one binary, equal types from different units are the same pointer.
type Type struct {
	// Name is written as in the language: struct node, unsigned int, shop::Account.
	// A struct without a name of its own has that of its typedef.
	Name     string
	Kind     Kind
	Language dwarf.Language
	Size     int64    // in bytes; 0 if unknown
	Align    int64    // in bytes, at least 1
	Members  []Member // by offset, without static members and virtual bases
	Elem     *Type    // of an array
	Count    int64    // of an array; 0 if it is flexible
}

// Kind is the sort of a type.
type Kind uint8

// The kinds of type.
const (
	KindOpaque  Kind = iota // declared, but defined nowhere
	KindInteger             // also characters, booleans and plain enumerations
	KindFloat
	KindPointer // also references
	KindArray
	KindStruct // also classes, and Go's slices, strings and interfaces
	KindUnion
	KindEnum // Rust's, whose variants overlap
	KindFunction
)

// HasMembers reports whether the type is a struct, a union or a Rust enum.
func (t *Type) HasMembers() bool { return t.Kind >= KindStruct && t.Kind <= KindEnum }

// Member is a part of a struct, a union or a Rust enum.
type Member struct {
	Name     string // for a base class, its type's name; empty if anonymous
	TypeName string // as declared, with typedefs and qualifiers
	Type     *Type
	// Offset and Size are in bytes. A bitfield has the bytes that it touches,
	// and an empty class has none.
	Offset, Size int64
	// BitOffset counts from the lowest bit of the byte at Offset. BitSize is 0 unless this is a bitfield.
	BitOffset, BitSize int64
	Role               Role
}

// Role tells ordinary fields from the members that a compiler adds or treats specially.
type Role uint8

// The roles of a member.
const (
	RoleField Role = iota
	RoleAnonymous
	RoleBase
	RoleVtablePointer
	RoleVariant      // of a Rust enum; its fields count from the start of the enum
	RoleDiscriminant // of a Rust enum; it may lie inside a variant's field
)

// MaxTypeSize is in bytes, and far above real types. A larger one is taken for damage.
const MaxTypeSize = 1 << 40
