package module

import (
	"cmp"
	"debug/elf"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Image is a binary as its own code sees it in memory: bytes with pointers filled in, and the
// functions, imports, variables and thread-local storage that instructions refer to.
type Image struct {
	*Module
	file          *object.File
	threadSlots   func() map[addr.ELF]int64
	threadSymbols func() *object.Table
}

// Image returns the module's image, or nil unless it is 64-bit code that can be decoded.
// An image keeps the tables that it builds, so callers keep the image.
func (m *Module) Image() *Image {
	file := m.loaded().file
	if file == nil || m.Arch() == nil || file.AddressSize != 8 {
		return nil
	}
	threadSymbols := sync.OnceValue(func() *object.Table {
		return object.NewTable(cmp.Or(m.fileWith((*object.File).HasSymtab), file).ThreadSymbols())
	})
	return &Image{Module: m, file: file, threadSlots: sync.OnceValue(file.ThreadSlots), threadSymbols: threadSymbols}
}

// Read returns up to n bytes at an address, with relative relocations applied.
func (im *Image) Read(a addr.ELF, n int) []byte {
	if im.Kind != Binary {
		return im.Code(a, n) // only the dynamic loader's files have pointers to fill in
	}
	return im.file.Relocated(a, n)
}

// FunctionAt returns the function that holds an address: its name as linked, and its code, cold parts last.
func (im *Image) FunctionAt(a addr.ELF) (name string, ranges []addr.Range, ok bool) {
	table := im.Symbols()
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return "", nil, false
	}
	id = table.Symbols[id].Function
	return table.Symbols[id].Name, boundedRanges(table, id), true
}

// ImportAt returns the symbol, as linked, behind a PLT stub or a GOT slot.
func (im *Image) ImportAt(a addr.ELF) (name string, ok bool) {
	if table := im.Symbols(); table.Lookup(a) != object.NoSymbol {
		return strings.CutSuffix(table.Symbols[table.Lookup(a)].Name, stubSuffix)
	}
	slot, _ := im.file.SlotAt(a)
	return slot.Name, slot.Name != ""
}

// DataSymbolAt returns the data symbol that covers an address.
func (im *Image) DataSymbolAt(a addr.ELF) (name string, start addr.ELF, ok bool) {
	return symbolAt(im.Variables(), a)
}

// ThreadSymbolAt returns the thread-local symbol that covers an offset in the PT_TLS segment.
func (im *Image) ThreadSymbolAt(offset int64) (name string, start int64, ok bool) {
	name, at, ok := symbolAt(im.threadSymbols(), addr.ELF(offset))
	return name, int64(at), ok
}

func symbolAt(table *object.Table, a addr.ELF) (name string, start addr.ELF, ok bool) {
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return "", 0, false
	}
	return table.Symbols[id].Name, table.Symbols[id].Start, true
}

// ThreadStorage returns the size and alignment of the PT_TLS segment, or zeros.
func (im *Image) ThreadStorage() (size, align int64) {
	if segment := im.file.Segment(elf.PT_TLS); segment != nil {
		return int64(segment.Memsz), int64(segment.Align)
	}
	return 0, 0
}

// ThreadSlotAt returns the offset in the PT_TLS segment that a GOT slot stands for.
func (im *Image) ThreadSlotAt(a addr.ELF) (offset int64, ok bool) {
	offset, ok = im.threadSlots()[a]
	return offset, ok
}
