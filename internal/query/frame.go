package query

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
)

// FrameKind says what a Frame stands for.
type FrameKind uint8

// The kinds of frame.
const (
	Function FrameKind = iota // a machine symbol
	Label                     // an assembler label within one
	ColdPart                  // the part of one that the compiler moved away
	Source                    // a function of the source, wherever it was compiled; in a stack, it is inlined
	Unnamed                   // an address that no symbol covers, or a stand-in for many
)

// Frame is something that a stack passes through. Each exists once, so pointers compare.
// It owns its strings, and so outlives the files that it was read from.
type Frame struct {
	Module  *module.Module
	Linked  string          // the name before demangling; if Unnamed, empty or a label such as [libc.so.6]
	Address addr.ELF        // where it starts; 0 for Source
	Symbol  object.SymbolID // object.NoSymbol for Source and Unnamed
	Kind    FrameKind

	// A Source function's declaration, which tells apart static functions of one name.
	DeclaredIn string // the file's base name
	DeclaredAt int
	// DeclaredWhere is the folder and the column, for a function that has no unique symbol. It is only to be compared.
	DeclaredWhere string

	// FoldedWith has the linked names of other functions with the very same code. A sample here can be of any of them.
	FoldedWith []string

	// Point is set only in a call graph that tells the lines or instructions of a function apart. It names one.
	Point string

	naming Naming
	name   atomic.Pointer[string]
}

// Naming says how the names of functions are shown. The zero value is perf's way.
type Naming struct {
	Mangled bool // as they are linked
	Short   bool // without template arguments
}

// Show returns a linker symbol as it is shown.
func (n Naming) Show(linked string) string {
	if n.Mangled {
		return linked
	}
	if n.Short {
		return symname.WithoutArguments(symname.Demangle(linked))
	}
	return symname.Demangle(linked)
}

// Name returns the name to show.
func (f *Frame) Name() string {
	isBareAddress := f.Kind == Unnamed && f.Linked == ""
	if !isBareAddress && !f.naming.Short && (f.naming.Mangled || !symname.IsMangled(f.Linked)) {
		return f.Linked
	}
	if name := f.name.Load(); name != nil {
		return *name
	}
	var name string
	if isBareAddress {
		name = fmt.Sprintf("0x%016x", uint64(f.Address))
	} else {
		name = f.naming.Show(f.Linked)
	}
	f.name.Store(&name)
	return name
}

// wholeName is Name with any template arguments.
func (f *Frame) wholeName() string {
	if f.naming.Short && f.Kind != Unnamed {
		return Naming{Mangled: f.naming.Mangled}.Show(f.Linked)
	}
	return f.Name()
}

// FoldedNames returns FoldedWith as names are shown.
func (f *Frame) FoldedNames() []string {
	var names []string
	for _, linked := range f.FoldedWith {
		name := f.naming.Show(linked)
		if name == f.Name() { // an overload
			name = symname.Signature(linked)
		}
		names = append(names, name)
	}
	return names
}

// DescribeFolding says in a sentence which functions share the frame's code, or returns "".
func (f *Frame) DescribeFolding() string {
	const mostNamed = 5
	names := f.FoldedNames()
	if len(names) == 0 {
		return ""
	}
	list := strings.Join(names[:min(len(names), mostNamed)], ", ")
	if len(names) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(names)-mostNamed)
	}
	return fmt.Sprintf("the code of %s is also that of %s, since equal functions were folded into one", f.Name(), list)
}

// GroupName is Name, but gives all bare addresses of a module one name, as flame graphs need.
func (f *Frame) GroupName() string {
	switch {
	case f.Linked != "" || f.Kind != Unnamed:
		return f.Name()
	case strings.HasPrefix(f.Module.Name, "["):
		return f.Module.Name
	}
	return "[" + f.Module.Name + "]"
}

// wholeGroupName is what the patterns of a stack filter are matched against.
func (f *Frame) wholeGroupName() string {
	if f.Kind == Unnamed {
		return f.GroupName()
	}
	return f.wholeName()
}

func (f *Frame) isPartOfFunction() bool { return f.Kind == Label || f.Kind == ColdPart }

// IsStackEnd reports whether the frame is the root that marks an incomplete stack.
func (f *Frame) IsStackEnd() bool { return f.Module.Kind == module.Marker }

// IsStandIn reports whether the frame has only a label, and no one address.
func (f *Frame) IsStandIn() bool { return f.IsStackEnd() || f.Kind == Unnamed && f.Linked != "" }

// CompareFrames gives an order that does not depend on how the work was scheduled. Frames may be nil.
func CompareFrames(a, b *Frame) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	if byName := strings.Compare(a.Linked, b.Linked); byName != 0 {
		return byName
	}
	return cmp.Or(cmp.Compare(a.Module.ID, b.Module.ID), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Kind, b.Kind),
		strings.Compare(a.DeclaredIn, b.DeclaredIn), cmp.Compare(a.DeclaredAt, b.DeclaredAt), strings.Compare(a.DeclaredWhere, b.DeclaredWhere))
}
