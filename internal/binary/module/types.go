package module

import (
	"cmp"
	"debug/elf"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/object"
)

// NewAnalyzer returns a data-type analyzer for the module, or nil if its code
// cannot be decoded. It caches its answers, so callers keep it.
func (m *Module) NewAnalyzer() *datatype.Analyzer {
	file := m.loaded().file
	if file == nil || m.Arch() == nil || file.AddressSize != 8 {
		return nil
	}
	return datatype.New(typedBinary{m, file, sync.OnceValue(file.ThreadSlots), sync.OnceValue(func() *object.Table {
		return object.NewTable(cmp.Or(m.fileWith((*object.File).HasSymtab), file).ThreadSymbols())
	})})
}

// typedBinary is a module as package datatype sees it.
type typedBinary struct {
	*Module
	file          *object.File
	threadSlots   func() map[addr.ELF]int64
	threadSymbols func() *object.Table
}

func (b typedBinary) Read(a addr.ELF, n int) []byte {
	if b.Kind != Binary {
		return b.Code(a, n) // only the dynamic loader's files have pointers to fill in
	}
	return b.file.Relocated(a, n)
}

func (b typedBinary) FunctionAt(a addr.ELF) (name string, ranges []addr.Range, ok bool) {
	table := b.Symbols()
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return "", nil, false
	}
	id = table.Symbols[id].Function
	ranges = table.Ranges(id)
	for i := range ranges {
		ranges[i].End = ranges[i].Start + min(ranges[i].End-ranges[i].Start, maxFunctionSize)
	}
	return table.Symbols[id].Name, ranges, true
}

func (b typedBinary) ImportAt(a addr.ELF) (name string, ok bool) {
	if table := b.Symbols(); table.Lookup(a) != object.NoSymbol {
		return strings.CutSuffix(table.Symbols[table.Lookup(a)].Name, stubSuffix)
	}
	slot, _ := b.file.SlotAt(a)
	return slot.Name, slot.Name != ""
}

func (b typedBinary) DataSymbolAt(a addr.ELF) (name string, start addr.ELF, ok bool) {
	return symbolAt(b.Variables(), a)
}

func (b typedBinary) ThreadSymbolAt(offset int64) (name string, start int64, ok bool) {
	name, at, ok := symbolAt(b.threadSymbols(), addr.ELF(offset))
	return name, int64(at), ok
}

func symbolAt(table *object.Table, a addr.ELF) (name string, start addr.ELF, ok bool) {
	id := table.Lookup(a)
	if id == object.NoSymbol {
		return "", 0, false
	}
	return table.Symbols[id].Name, table.Symbols[id].Start, true
}

func (b typedBinary) ThreadStorage() (size, align int64) {
	if segment := b.file.Segment(elf.PT_TLS); segment != nil {
		return int64(segment.Memsz), int64(segment.Align)
	}
	return 0, 0
}

func (b typedBinary) ThreadSlotAt(a addr.ELF) (offset int64, ok bool) {
	offset, ok = b.threadSlots()[a]
	return offset, ok
}
