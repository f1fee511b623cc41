package query

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Namer hands out frames. It is safe for concurrent use.
type Namer struct {
	naming  Naming
	symbols []symbolFrames // by module
	others  shared.Map[frameKey, *Frame]
	points  shared.Map[framePoint, *Frame]
}

type symbolFrames struct {
	once   mmap.Once
	frames []atomic.Pointer[Frame]
}

type frameKey struct {
	module            *module.Module
	name, file, where string
	number            uint64 // the line of a declaration, or an unnamed address
}

// NewNamer returns a namer for a set whose modules have all been added.
func NewNamer(modules *module.Set, naming Naming) *Namer {
	return &Namer{naming: naming, symbols: make([]symbolFrames, len(modules.All()))}
}

// Grow makes room for the modules that have been added since. Nothing else may use the namer meanwhile.
func (n *Namer) Grow(modules *module.Set) {
	n.symbols = append(n.symbols, make([]symbolFrames, len(modules.All())-len(n.symbols))...)
}

// Display returns a linker symbol as it is shown.
func (n *Namer) Display(linked string) string { return strings.Clone(n.naming.Show(linked)) }

// SymbolFrame returns the frame of a symbol.
func (n *Namer) SymbolFrame(m *module.Module, id object.SymbolID) *Frame {
	known, table := &n.symbols[m.ID], m.Symbols()
	known.once.Do(func() { known.frames = make([]atomic.Pointer[Frame], len(table.Symbols)) })
	if frame := known.frames[id].Load(); frame != nil {
		return frame
	}
	symbol := &table.Symbols[id]
	kind := [...]FrameKind{object.Function: Function, object.Label: Label, object.ColdPart: ColdPart}[symbol.Kind]
	frame := &Frame{Module: m, Linked: strings.Clone(symbol.Name), Address: symbol.Start, Symbol: id, Kind: kind, naming: n.naming}
	for _, name := range m.FoldedWith(id) {
		frame.FoldedWith = append(frame.FoldedWith, strings.Clone(name))
	}
	known.frames[id].CompareAndSwap(nil, frame)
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
	key := frameKey{module: m, name: function.SharedLinkageName()}
	if !symname.IsMangled(key.name) {
		// In C, a linkage name is an assembler alias such as __GI_strlen.
		key.name = cmp.Or(function.QualifiedName(), key.name)
	}
	if place := function.Definition(); place.File != "" {
		key.file, key.number = path.Base(place.File), uint64(place.Line)
		key.where = whereDeclared(function, place)
	}
	return n.intern(key, Source)
}

// whereDeclared tells apart what a name, a file's base name and a line do not: two lambdas
// in one line, and the static functions of a/util.c and b/util.c. The folder of a header
// does not count, since units can reach one header by different paths.
func whereDeclared(function dwarf.Frame, place dwarf.Definition) string {
	var where string
	switch path.Ext(place.File) {
	case ".c", ".cc", ".cpp", ".cxx":
		where = path.Dir(place.File)
	}
	// Only gcc records columns, so one would split a header's function between two compilers' units.
	if strings.HasPrefix(function.Name, "operator()") && !symname.IsMangled(function.LinkageName) {
		where += ":" + strconv.Itoa(place.Column)
	}
	return where
}

// Grouped returns the frame itself, or for a bare address the one frame that stands for all those of its module.
func (n *Namer) Grouped(f *Frame) *Frame {
	if f.Kind != Unnamed || f.Linked != "" {
		return f
	}
	return n.standIn(f.Module, f.GroupName())
}

type framePoint struct {
	frame *Frame
	point string
}

// AtPoint returns a frame like another, with its Point set.
func (n *Namer) AtPoint(f *Frame, point string) *Frame {
	return n.points.Get(framePoint{f, point}, func() *Frame {
		return &Frame{Module: f.Module, Linked: f.Linked, Address: f.Address, Symbol: f.Symbol, Kind: f.Kind,
			DeclaredIn: f.DeclaredIn, DeclaredAt: f.DeclaredAt, Point: point, naming: f.naming}
	})
}

// standIn returns a frame that has a label and no code.
func (n *Namer) standIn(m *module.Module, label string) *Frame {
	return n.intern(frameKey{module: m, name: label}, Unnamed)
}

func (n *Namer) intern(key frameKey, kind FrameKind) *Frame {
	if frame, known := n.others.Find(key); known {
		return frame
	}
	if key.module.Kind != module.Given { // the only kind whose names lie in no mapped file
		key.name, key.file = strings.Clone(key.name), strings.Clone(key.file)
	}
	frame := &Frame{Module: key.module, Linked: key.name, Symbol: object.NoSymbol, Kind: kind, DeclaredIn: key.file, DeclaredWhere: key.where, naming: n.naming}
	if kind == Unnamed {
		frame.Address = addr.ELF(key.number)
	} else {
		frame.DeclaredAt = int(key.number)
	}
	return n.others.Add(key, frame)
}
