package query

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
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
	Unnamed                   // an address that no symbol covers
)

// Frame is something that a stack passes through. Each exists once, so pointers compare.
type Frame struct {
	Module  *module.Module
	Linked  string          // the name before demangling; empty if Unnamed
	Address addr.ELF        // where it starts; 0 for Source
	Symbol  object.SymbolID // object.NoSymbol for Source and Unnamed
	Kind    FrameKind

	// A Source function's declaration, which tells apart static functions of one name.
	DeclaredIn string // the file's base name
	DeclaredAt int

	demangle bool
	name     atomic.Pointer[string]
}

// Name returns the name to show.
func (f *Frame) Name() string {
	if f.Kind != Unnamed && (!f.demangle || !symname.IsMangled(f.Linked)) {
		return f.Linked
	}
	if name := f.name.Load(); name != nil {
		return *name
	}
	name := fmt.Sprintf("0x%016x", uint64(f.Address))
	if f.Kind != Unnamed {
		name = symname.Demangle(f.Linked)
	}
	f.name.Store(&name)
	return name
}

// GroupName is Name, but gives all unnamed addresses of a module one name, as flame graphs need.
func (f *Frame) GroupName() string {
	switch {
	case f.Kind != Unnamed:
		return f.Name()
	case strings.HasPrefix(f.Module.Name, "["):
		return f.Module.Name
	}
	return "[" + f.Module.Name + "]"
}

// IsStackEnd reports whether the frame is the root that marks an incomplete stack.
func (f *Frame) IsStackEnd() bool { return f.Module.Kind == module.Marker }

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
		strings.Compare(a.DeclaredIn, b.DeclaredIn), cmp.Compare(a.DeclaredAt, b.DeclaredAt))
}

// Namer hands out frames. It is safe for concurrent use.
type Namer struct {
	demangle bool
	symbols  []symbolFrames // by module

	mutex  sync.Mutex
	others map[frameKey]*Frame
}

type symbolFrames struct {
	once   mmap.Once
	frames []atomic.Pointer[Frame]
}

type frameKey struct {
	module     *module.Module
	name, file string
	number     uint64 // the line of a declaration, or an unnamed address
}

// NewNamer returns a namer for a set whose modules have all been added.
func NewNamer(modules *module.Set, demangle bool) *Namer {
	return &Namer{demangle: demangle, symbols: make([]symbolFrames, len(modules.All())), others: map[frameKey]*Frame{}}
}

// Display returns a linker symbol as it is shown.
func (n *Namer) Display(linked string) string {
	if n.demangle {
		return symname.Demangle(linked)
	}
	return linked
}

// SymbolFrame returns the frame of a symbol.
func (n *Namer) SymbolFrame(m *module.Module, id object.SymbolID) *Frame {
	known, table := &n.symbols[m.ID], m.Symbols()
	known.once.Do(func() { known.frames = make([]atomic.Pointer[Frame], len(table.Symbols)) })
	if frame := known.frames[id].Load(); frame != nil {
		return frame
	}
	symbol := &table.Symbols[id]
	kind := [...]FrameKind{object.Function: Function, object.Label: Label, object.ColdPart: ColdPart}[symbol.Kind]
	known.frames[id].CompareAndSwap(nil, &Frame{Module: m, Linked: symbol.Name, Address: symbol.Start, Symbol: id, Kind: kind, demangle: n.demangle})
	return known.frames[id].Load()
}

// AppendSymbols appends the function at a place, and then its label if it has one.
func (n *Namer) AppendSymbols(dst []*Frame, p Place) []*Frame {
	if p.Symbol == object.NoSymbol {
		return append(dst, n.intern(frameKey{module: p.Module, number: uint64(p.Address)}, Unnamed))
	}
	if function := p.Function(); function != p.Symbol {
		dst = append(dst, n.SymbolFrame(p.Module, function))
	}
	return append(dst, n.SymbolFrame(p.Module, p.Symbol))
}

// SourceFrame returns the frame of the function that debug information describes.
// All units that hold a copy of one header's function give the same frame.
func (n *Namer) SourceFrame(m *module.Module, function dwarf.Frame) *Frame {
	key := frameKey{module: m, name: function.LinkageName}
	if !symname.IsMangled(key.name) {
		// In C, a linkage name is an assembler alias such as __GI_strlen.
		key.name = cmp.Or(function.QualifiedName(), key.name)
	}
	if file, line := function.Declaration(); file != "" {
		key.file, key.number = path.Base(file), uint64(line)
	}
	return n.intern(key, Source)
}

func (n *Namer) intern(key frameKey, kind FrameKind) *Frame {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	frame := n.others[key]
	if frame == nil {
		frame = &Frame{Module: key.module, Linked: key.name, Symbol: object.NoSymbol, Kind: kind, DeclaredIn: key.file, demangle: n.demangle}
		if kind == Unnamed {
			frame.Address = addr.ELF(key.number)
		} else {
			frame.DeclaredAt = int(key.number)
		}
		n.others[key] = frame
	}
	return frame
}
